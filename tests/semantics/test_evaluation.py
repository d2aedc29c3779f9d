"""Folding, C, NumPy and lavapipe agree on every operation in the table."""

import functools
from typing import NamedTuple

import numpy as np
import pytest

from predraw.semantics import fold, is_exact
from predraw.semantics.table import OPERATIONS
from predraw.spirv import Instruction, Module, Op, constant_bits
from tests.host.running import FUSING, SANITIZED, run_c, run_numpy
from tests.semantics.cases import FAMILIES, Shader, build, parse_type
from tests.support.dispatch import run_compute
from tests.support.tools import validate

TAME_ROWS = 48
ROWS = 256
FLOAT_EDGES = [0, 0.5, 1, 1.5, 2.5, 1e-3, 127, 128, 255.5, 256, 65504, 65520, 2**15, 2**31, 2**32, 2**63, 2**64]
# Outside these, an operation is either undefined or too ill-conditioned to compare within a tolerance.
TAME_RANGES = dict.fromkeys(["GlslSqrt", "GlslInverseSqrt", "GlslLog", "GlslLog2", "GlslPow", "GlslAcosh"], (1.1, 4))
TAME_RANGES |= dict.fromkeys(["GlslAsin", "GlslAcos", "GlslAtanh", "GlslTan", "GlslRefract"], (-0.9, 0.9))
TOLERANCES = {16: 2e-2, 32: 1e-3, 64: 1e-9}


class Run(NamedTuple):
    shader: Shader
    inputs: np.ndarray
    numpy: np.ndarray


def column(rows, scalar, *, as_float=False):
    size = scalar.type.width // 8
    return rows[:, scalar.offset : scalar.offset + size].view(f"{'f' if as_float else 'u'}{size}")[:, 0]


def scalars(places):
    return [scalar for place in places for scalar in place.scalars()]


def float_samples(random, width, low, high):
    limits = np.finfo(f"f{width // 8}")
    edges = [*FLOAT_EDGES, np.inf, np.nan, limits.max, limits.tiny, limits.smallest_subnormal, 1 + limits.eps]
    with np.errstate(over="ignore"):
        values = (random.choice(edges, ROWS) * random.choice([-1, 1], ROWS)).astype(limits.dtype)
    values[-32:] = np.frombuffer(random.bytes(4 * width), limits.dtype)
    values[:TAME_ROWS] = random.uniform(low, high, TAME_ROWS)
    return values.view(f"u{width // 8}")


def integer_samples(random, width):
    top = 1 << (width - 1)
    edges = [0, 0, 1, 2, 7, width - 1, width, width + 1, top - 1, top, top + 1, 2 * top - 7, 2 * top - 1]
    values = random.choice(np.array(edges, f"u{width // 8}"), ROWS)
    anything = np.frombuffer(random.bytes(ROWS * width // 8), values.dtype)
    values = np.where(random.random(ROWS) < 0.3, anything, values)
    values[:TAME_ROWS] = random.integers(0, 8, TAME_ROWS)
    return values


@functools.cache
def run(name):
    shader, random = build(FAMILIES[name], per_workgroup=False), np.random.default_rng(5)
    inputs = np.zeros((ROWS, shader.input_size), np.uint8)
    for case, operands in zip(FAMILIES[name], shader.operands, strict=True):
        for scalar in scalars(operands):
            width = scalar.type.width
            if scalar.type.is_float:
                column(inputs, scalar)[:] = float_samples(random, width, *TAME_RANGES.get(case.name, (-2, 2)))
            else:
                column(inputs, scalar)[:] = integer_samples(random, width)
        if case.name == "GlslMatrixInverse":
            for at in range(operands[0].length):
                column(inputs, operands[0].child(at).child(at), as_float=True)[:TAME_ROWS] += 8
        if case.name == "GlslSmoothStep":
            column(inputs, operands[1], as_float=True)[:TAME_ROWS] += 4
    outputs = run_numpy(validate(shader.spirv), [inputs], bytes(shader.output_size), floats=floats_of(shader))
    return Run(shader, inputs, outputs)


def floats_of(shader):
    results = (scalar for results in shader.results for scalar in scalars(results))
    return [(scalar.offset, scalar.type.width) for scalar in results if scalar.type.is_float]


@functools.cache
def on_lavapipe(name):
    shader = build(FAMILIES[name], per_workgroup=True)
    buffers = {0: run(name).inputs.tobytes(), 1: bytes(ROWS * shader.output_size)}
    return np.frombuffer(run_compute(validate(shader.spirv), buffers, groups=(ROWS,))[1], np.uint8).reshape(ROWS, -1)


def instruction_for(module, case, operands, row):
    def bits(place, is_bool):
        if not place.type.is_scalar:
            return tuple(bits(place.child(at), is_bool) for at in range(place.length))
        value = int.from_bytes(row[place.offset : place.end], "little")
        return int(value != 0) if is_bool else value

    pairs = zip(case.operands, operands, strict=True)
    args = [module.constant(parse_type(module, text), bits(place, text[0] == "b")) for text, place in pairs]
    return Instruction(case.op, parse_type(module, case.result), args, case.literals)


def leaves(bits):
    return [bits] if isinstance(bits, int) else [leaf for part in bits for leaf in leaves(part)]


def each_case(name):
    return zip(FAMILIES[name], run(name).shader.operands, run(name).shader.results, strict=True)


def test_the_cases_cover_the_table():
    covered = {case.op for family in FAMILIES.values() for case in family}
    in_other_tests = {Op.CopyLogical, Op.CompositeConstructReplicateEXT}
    assert covered | in_other_tests == {op for op, row in OPERATIONS.items() if row.evaluation}


@pytest.mark.parametrize(
    ("name", "compiler"), [*((name, SANITIZED) for name in FAMILIES), ("float32", FUSING), ("float64", FUSING)]
)
def test_c_matches_numpy(name, compiler, tmp_path):
    shader, inputs, expected = run(name)
    got = run_c(
        tmp_path, shader.spirv, [inputs], bytes(shader.output_size), compiler=compiler, floats=floats_of(shader)
    )
    wrong = []
    for case, _, results in each_case(name):
        for scalar in scalars(results):
            same = column(got, scalar) == column(expected, scalar)
            if scalar.type.is_float:
                same |= np.isnan(column(got, scalar, as_float=True)) & np.isnan(column(expected, scalar, as_float=True))
            wrong += [] if same.all() else [case]
    assert not wrong


@pytest.mark.parametrize("name", FAMILIES)
def test_whatever_folds_matches_numpy_and_lavapipe(name):
    module, wrong = Module(), {}
    for case, operands, results in each_case(name):
        folded_rows, places = 0, scalars(results)
        for at, row in enumerate(map(bytes, run(name).inputs)):
            instruction = instruction_for(module, case, operands, row)
            if not is_exact(instruction):
                assert fold(module, instruction, floats=True) is None
                break
            if (folded := fold(module, instruction, floats=True)) is None:
                continue
            folded_rows += 1
            for source, rows in (("NumPy", run(name).numpy), ("lavapipe", on_lavapipe(name))):
                got = [int.from_bytes(rows[at, place.offset : place.end].tobytes(), "little") for place in places]
                if got != leaves(constant_bits(folded)):
                    given = [hex(leaf) for arg in instruction.args for leaf in leaves(constant_bits(arg))]
                    wrong.setdefault((source, case), (given, got, constant_bits(folded)))
        else:
            assert folded_rows >= 8, case
    assert not wrong, "\n".join(map(str, wrong.items()))


@pytest.mark.parametrize("name", [name for name in FAMILIES if not name.startswith("int")])
def test_inexact_operations_are_close_to_lavapipe(name):
    wrong = {}
    for case, operands, results in each_case(name):
        if is_exact(instruction_for(Module(), case, operands, bytes(run(name).inputs[0]))):
            continue
        for scalar in scalars(results):
            ours, theirs = (
                column(rows, scalar, as_float=scalar.type.is_float)[:TAME_ROWS]
                for rows in (run(name).numpy, on_lavapipe(name))
            )
            if case.name == "GlslPackHalf2x16":
                close = np.isclose(ours.copy().view("f2"), theirs.copy().view("f2"), rtol=2e-3)
            else:
                tolerance = TOLERANCES[scalar.type.width] if scalar.type.is_float else 0
                close = np.isclose(ours, theirs, rtol=tolerance, atol=tolerance)
            if not close.all():
                wrong[case] = (ours[~close][:3], theirs[~close][:3])
    assert not wrong, "\n".join(map(str, wrong.items()))


@pytest.mark.parametrize("name", ["float16", "float32", "float64"])
def test_comparisons_match_lavapipe_on_nan_and_infinity(name):
    for case, operands, results in each_case(name):
        if case.result == "b1":
            sizes = [abs(column(run(name).inputs, operand, as_float=True)) for operand in operands]
            # A device may flush denormals.
            kept = ~np.any([(size > 0) & (size < np.finfo(size.dtype).tiny) for size in sizes], axis=0)
            assert (column(run(name).numpy, results[0]) == column(on_lavapipe(name), results[0]))[kept].all(), case

"""How many wrong shaders `verify` catches. Each corpus shader gets one live instruction changed, chosen by a seed.

python benchmarks/verify_mutants.py CORPUS [--every N] [--seed N] [--jobs N]

An instruction is live if an output or a branch depends on it, and if spirv-opt does not make the mutant and the
original into the same code. No other mutant is excused: a change in a block that no input reaches counts as a miss, as
does one that happens to compute the same thing, and so does an inconclusive verdict.
"""

import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from verify_corpus import arguments_parser, by_set, each_shader

from predraw.analysis.memory import root_of
from predraw.spirv import (
    NO_TYPE,
    Function,
    Instruction,
    Module,
    Op,
    StorageClass,
    bits_to_float,
    constant_bits,
    decode,
    encode,
    op_name,
)
from predraw.spirv.calls import reached_functions
from predraw.verifier.session import Verifier

GOAL = 0.95
_TRIES = 20
_PAIRS = (
    *((Op.FAdd, Op.FSub), (Op.FMul, Op.FDiv), (Op.IAdd, Op.ISub), (Op.BitwiseAnd, Op.BitwiseOr)),
    *((Op.LogicalAnd, Op.LogicalOr), (Op.UDiv, Op.UMod), (Op.SDiv, Op.SMod), (Op.Any, Op.All), (Op.DPdx, Op.DPdy)),
    *((Op.ShiftLeftLogical, Op.ShiftRightLogical), (Op.IEqual, Op.INotEqual), (Op.FOrdEqual, Op.FOrdNotEqual)),
    *((Op.SLessThan, Op.SGreaterThanEqual), (Op.SGreaterThan, Op.SLessThanEqual)),
    *((Op.ULessThan, Op.UGreaterThanEqual), (Op.UGreaterThan, Op.ULessThanEqual)),
    *((Op.FOrdLessThan, Op.FOrdGreaterThanEqual), (Op.FOrdGreaterThan, Op.FOrdLessThanEqual)),
    *((Op.GlslFMin, Op.GlslFMax), (Op.GlslUMin, Op.GlslUMax), (Op.GlslSMin, Op.GlslSMax), (Op.GlslSin, Op.GlslCos)),
    *((Op.GlslFloor, Op.GlslCeil), (Op.GlslExp, Op.GlslExp2), (Op.GlslLog, Op.GlslLog2)),
    *((Op.GlslSqrt, Op.GlslInverseSqrt), (Op.GlslFAbs, Op.GlslFSign)),
)
_OTHER_OP: dict[int, int] = {
    **dict(_PAIRS),
    **{second: first for first, second in _PAIRS},
    Op.IMul: Op.IAdd,
    Op.BitwiseXor: Op.BitwiseOr,
    Op.SRem: Op.SDiv,
    Op.GlslFract: Op.GlslFloor,
    **dict.fromkeys((Op.FNegate, Op.LogicalNot, Op.GlslNormalize, Op.GlslTanh), Op.CopyObject),
}
_SWAPPED = {Op.Select: 1, Op.BranchConditional: 1, Op.GlslFMix: 0, Op.GlslPow: 0, Op.GlslStep: 0, Op.GlslCross: 0}
"""The first of two operands that can change places."""
_WITH_CONSTANTS = {
    *(Op.FAdd, Op.FSub, Op.FMul, Op.FDiv, Op.IAdd, Op.ISub, Op.IMul, Op.Store, Op.VectorTimesScalar),
    *(Op.CompositeConstruct, Op.GlslPow, Op.GlslFma),
}
_LOCAL = (StorageClass.Function, StorageClass.Private, StorageClass.Workgroup)


class Mutant(NamedTuple):
    spirv: bytes
    change: str


def mutate(spirv: bytes, seed: str) -> Mutant | None:
    """The module with one live instruction changed. None if it has none that can be."""
    chance, baseline = random.Random(seed), _canonical(spirv)
    for _ in range(_TRIES):
        module = decode(spirv)
        changes = [(each, found) for each in _live(module) if (found := list(_changes(module, each)))]
        if not changes:
            return None
        instruction, choices = chance.choice(changes)
        where = f"%{instruction.id or instruction.block.id} {op_name(instruction.op)}"
        what, apply = chance.choice(choices)
        apply()
        if _canonical(mutant := encode(module)) not in (baseline, None):
            return Mutant(mutant, f"{where}: {what}")
    return None


def _changes(module: Module, instruction: Instruction) -> Iterator[tuple[str, Callable[[], None]]]:
    op, args, literals = instruction.op, instruction.args, instruction.literals

    def becomes(op: int, args: list[Instruction], literals: tuple[int, ...] = literals) -> Callable[[], None]:
        return lambda: instruction.rewrite(op, args, literals)

    if op in _OTHER_OP:
        yield f"made {op_name(_OTHER_OP[op])}", becomes(_OTHER_OP[op], args)
    if (at := _SWAPPED.get(op)) is not None:
        yield "operands swapped", becomes(op, [*args[:at], args[at + 1], args[at], *args[at + 2 :]])
    if op in (Op.CompositeExtract, Op.VectorShuffle) and args[0].type.op == Op.TypeVector:
        yield "next component", becomes(op, args, ((literals[0] + 1) % args[0].type.components, *literals[1:]))
    if op == Op.Store and root_of(args[0]).type.storage_class not in (*_LOCAL, StorageClass.Output):
        yield "removed", instruction.remove
    for at, arg in enumerate(args if op in _WITH_CONSTANTS else ()):
        if arg.op == Op.Constant and isinstance(bits := constant_bits(arg), int):
            if arg.type.is_float:
                other = module.float_constant(arg.type, 1.25 * bits_to_float(bits, arg.type.width) or 0.25)
            else:
                other = module.constant(arg.type, bits + 1)
            yield "constant changed", becomes(op, [*args[:at], other, *args[at + 1 :]])


def _live(module: Module) -> list[Instruction]:
    """The instructions that an output or a branch depends on, taking each variable as a whole."""
    functions = reached_functions(module, module.entry_points[0].function)
    instructions = [instruction for function in functions for instruction in function.instructions()]
    stores: dict[Instruction, list[Instruction]] = {}
    pending = []
    for each in instructions:
        target = root_of(each.args[0]) if each.op == Op.Store else None
        if target is not None and target.op == Op.Variable and target.type.storage_class in _LOCAL:
            stores.setdefault(target, []).append(each)
        elif each.type is NO_TYPE or each.op == Op.FunctionCall or "Atomic" in op_name(each.op):
            pending.append(each)
    live: set[Instruction] = set()
    while pending:
        if (each := pending.pop()) not in live and not isinstance(each, Function):
            live.add(each)
            pending += (*each.args, *stores.get(each, ()))
    return [each for each in instructions if each in live]


def _canonical(spirv: bytes) -> bytes | None:
    """None if the module is not valid."""
    command = ["spirv-opt", "--target-env=vulkan1.3", "--strip-debug", "-O", "--compact-ids", "-", "-o", "-"]
    done = subprocess.run(command, input=spirv, capture_output=True)
    return None if done.returncode else done.stdout


def trial(verifier: Verifier, path: Path, seed: int) -> tuple[str, str]:
    """The outcome for one shader's mutant, and a line about it."""
    original = path.read_bytes()
    if (mutant := mutate(original, f"{seed} {path.name}")) is None:
        return "no mutant", ""
    verdict = verifier.verify(original, mutant.spirv)
    return verdict.outcome, f"{mutant.change}; {verdict.reason or f'{verdict.coverage:.0%} of blocks reached'}"


def main() -> int:
    parser = arguments_parser(__doc__)
    parser.add_argument("--goal", type=float, default=GOAL, help="the share to catch, for exit status 0")
    arguments = parser.parse_args()
    outcomes = {}
    for path, (outcome, details) in each_shader(
        arguments, lambda verifier, path: trial(verifier, path, arguments.seed)
    ):
        if outcome != "differs":
            print(f"{path.relative_to(arguments.corpus)}: {outcome}: {details}", flush=True)
        if outcome != "no mutant":
            outcomes[path] = outcome
    print(f"{'set':14} {'mutants':>8} {'caught':>7} {'inconclusive':>13} {'share':>7}")
    for name, listed in by_set(arguments.corpus, outcomes).items():
        share = listed.count("differs") / len(listed)
        print(f"{name:14} {len(listed):8} {listed.count('differs'):7} {listed.count('inconclusive'):13} {share:7.1%}")
    return 0 if share >= arguments.goal else 1


if __name__ == "__main__":
    sys.exit(main())

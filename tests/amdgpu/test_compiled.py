"""Real output of clang."""

import re

import pytest

from predraw.amdgpu.pipeline import optimize
from tests.amdgpu.machine import disassemble
from tests.amdgpu.programs import checked, opencl
from tests.support.tools import ROOT, SAMPLES

KERNELS = ROOT / "benchmarks" / "amdgpu_kernels"


@pytest.mark.parametrize("gpu", ["gfx1030", "gfx1100", "gfx1201"])
def test_the_sample_has_no_packed_literal_left(gpu):
    result = checked(opencl(SAMPLES / "packed_signs.cl", gpu), gpu)
    assert [len(each.words) for each in disassemble(result.text, gpu)["conjugate"] if "v_pk" in each.text] == [2] * 3
    assert result.bytes_saved == 12


@pytest.mark.parametrize("gpu", ["gfx900", "gfx90a", "gfx942"])
def test_the_sample_loses_its_three_moves(gpu):
    text = opencl(SAMPLES / "packed_signs.cl", gpu)
    assert text.count("s_mov_b32") - checked(text, gpu).text.count("s_mov_b32") == 3


@pytest.mark.parametrize("gpu", ["gfx900", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1201"])
@pytest.mark.parametrize("source", ["signal.cl", "random.cl", "layers.cl"])
def test_kernels_keep_their_values_and_declare_their_registers(source, gpu):
    before = opencl(KERNELS / source, gpu)
    result = checked(before, gpu, paths=2)
    assert result.bytes_saved > 0 and not result.warnings
    assert not any("not modelled" in note for _, note in result.notes)
    assert optimize(result.text, None, True).text == result.text

    def counts(text, key):
        return [int(count) for count in re.findall(rf"{key}\s+(\d+)", text)]

    for old, new, old_total, new_total, name in zip(
        *(counts(text, key) for key in ("next_free_sgpr", "sgpr_count:") for text in (before, result.text)),
        re.findall(r"\.amdhsa_kernel (\w+)", before),
        strict=True,
    ):
        code = " ".join(each.text for each in disassemble(result.text, gpu)[name])
        assert max(map(int, re.findall(r"\bs(?:\[\d+:)?(\d+)", code))) < new
        assert new_total - old_total == new - old


def test_debug_information_changes_nothing():
    plain, debug = (checked(opencl(KERNELS / "signal.cl", "gfx90a", *flags), "gfx90a") for flags in ([], ["-g"]))
    assert (debug.folded, debug.deleted) == (plain.folded, plain.deleted)

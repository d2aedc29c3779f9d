"""Wait states, against LLVM's hazard recognizer and the rules that only Mesa's ACO has."""

import pytest

from predraw.amdgpu import hazards
from predraw.amdgpu.pipeline import optimize
from tests.amdgpu.machine import code_bytes
from tests.amdgpu.test_timing import around
from tests.support.tools import ROOT
from tools.hazard_judge import MACHINES, judge
from tools.hazard_sequences import Machine

INPUTS = ROOT / "tests" / "shaders" / "amdgpu"
LONG_IMAGE = "image_sample_d v0, [v1, v3, v5, v7, v9, v11], s[0:7], s[8:11] dmask:0x1 dim:SQ_RSRC_IMG_2D"


def mnemonics(text):
    return [line.split()[0] for line in text.splitlines() if line.startswith("\t") and "." not in line.split()[0]]


@pytest.mark.parametrize("name", ["dgemm_gfx90a", "dpp_load_gfx90a", "nsa_exec_gfx1030"])
def test_a_needed_wait_state_stays(name):
    text = (INPUTS / f"{name}.s").read_text()
    result = optimize(text, None, True)
    assert result.folded == 1
    assert [name.replace("s_nop", "s_mov_b32") for name in mnemonics(result.text)] == mnemonics(text)
    assert code_bytes(result.text, name.rpartition("_")[2]) > 0


def test_selectors_stay_where_the_next_instruction_would_have_to_wait():
    text = (INPUTS / "opsel_gfx942.s").read_text()
    products = [line for line in optimize(text, None, True).text.splitlines() if "v_pk" in line]
    assert ["op_sel_hi:[0,1]" in line for line in products] == [True, True]
    assert optimize(text.replace("gfx942", "gfx90a"), None, True).folded == 2


@pytest.mark.parametrize(
    ("gpu", "first", "second"),
    [
        ("gfx1030", "s_or_b32 exec_lo, exec_lo, s20", LONG_IMAGE),
        ("gfx1010", "v_writelane_b32 v1, s0, 1", LONG_IMAGE),
        ("gfx1010", LONG_IMAGE, "buffer_load_dword v1, off, s[0:3], 0 offset:2"),
        ("gfx900", "s_store_dword s0, s[2:3], 0", "s_load_dword s1, s[4:5], 0"),
        ("gfx900", "s_mov_b32 m0, s0", "ds_read_addtid_b32 v1"),
        ("gfx900", "s_mov_b32 m0, s0", "s_ttracedata"),
        ("gfx1100", "s_nop 0", "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)"),
    ],
)
@pytest.mark.parametrize("move", "SV")
def test_the_rules_of_aco(gpu, first, second, move):
    result = optimize(around(f"{first} / {move} / {second}"), gpu, True)
    assert (result.folded, result.deleted) == (1, 0)


@pytest.mark.parametrize("machine", MACHINES, ids=lambda machine: f"{machine.gpu}-{machine.lanes}")
def test_llvm_finds_nothing_to_add(machine):
    judged, deleted, _, faults = judge(machine, 120)
    assert not faults, faults[0]
    assert judged > 100 and deleted > 10


def test_the_judge_notices_a_careless_deletion(monkeypatch):
    monkeypatch.setattr(hazards, "_is_quiet", lambda _: True)
    assert judge(Machine("gfx90a"), 60).faults

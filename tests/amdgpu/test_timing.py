import pytest

from predraw.amdgpu.pipeline import optimize
from tests.amdgpu.machine import disassemble
from tests.amdgpu.programs import SIGNS, checked, function

MOVES = {
    "S": (f"s_mov_b32 s40, {SIGNS}", "v_pk_mul_f16 v41, v42, s40"),
    "V": (f"v_mov_b32 v40, {SIGNS}", "v_pk_mul_f16 v41, v42, v40"),
}
PAD = "s_setprio 0"
LITERAL = f"v_pk_mul_f16 v0, v1, {SIGNS}"
MFMA = "v_mfma_f32_32x32x2f32 a[0:15], v0, v1, a[0:15]"


def padding(count):
    return " / ".join([PAD] * count)


def vectors(count):
    return " / ".join(["v_or_b32 v20, v21, v22"] * count)


def around(body):
    """Put a move in place of the `S` or `V` in `body`, and its only use far after it."""
    parts = body.split(" / ")
    move, use = MOVES["S" if "S" in parts else "V"]
    return function(" / ".join([move if part in MOVES else part for part in parts] + [padding(8), use]))


@pytest.mark.parametrize(
    ("gpu", "first", "second", "needed"),
    [
        ("gfx900", "v_readfirstlane_b32 s4, v0", "global_load_dword v1, v2, s[4:5]", 5),
        ("gfx900", "v_cmp_eq_u32 vcc, v0, v1", "v_div_fmas_f32 v0, v1, v2, v3", 4),
        ("gfx900", "v_readfirstlane_b32 s4, v0", "v_readlane_b32 s5, v1, s4", 4),
        ("gfx900", "v_add_f32 v0, v1, v2", "v_mov_b32 v3, v0 row_shr:1", 2),
        ("gfx900", "v_cmpx_eq_u32 vcc, v0, v1", "v_mov_b32 v3, v4 row_shr:1", 5),
        ("gfx900", "s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s0", "s_getreg_b32 s1, hwreg(HW_REG_MODE)", 2),
        ("gfx900", "s_mov_b32 m0, s0", "s_sendmsg sendmsg(MSG_INTERRUPT)", 1),
        ("gfx900", "s_load_dwordx2 s[0:1], s[2:3], 0", "s_load_dword s2, s[4:5], 0", 1),
        ("gfx900", "global_load_dword v0, v[2:3], off", "global_load_dword v2, v[4:5], off", 1),
        ("gfx942", "global_store_dwordx4 v[0:1], v[4:7], off", "v_add_f32 v5, v0, v0", 2),
        ("gfx942", "v_exp_f32 v0, v1", "v_add_f32 v2, v0, v0", 1),
        ("gfx942", "v_cmp_eq_u32 s[0:1], v0, v1", "v_cndmask_b32 v2, v3, v4, s[0:1]", 2),
        ("gfx90a", "v_dot2_f32_f16 v0, v1, v2, v3", "v_add_f32 v4, v0, v0", 3),
        ("gfx90a", "v_add_f32 v0, v1, v2", MFMA, 2),
        ("gfx90a", MFMA, "v_accvgpr_read_b32 v2, a3", 19),
        ("gfx1010", "global_atomic_fmax v[0:1], v2, off", "s_denorm_mode 15", 3),
    ],
)
@pytest.mark.parametrize("move", "SV")
def test_a_move_that_is_a_wait_state_stays(gpu, first, second, needed, move):
    tight = " / ".join([first, *[PAD] * (needed - 1), move, second])
    result = checked(around(tight), gpu, paths=1)
    assert (result.folded, result.deleted) == (1, 0)
    assert ("s_nop 0" in result.text) == gpu.startswith("gfx9")
    quiet = " / ".join(["v_or_b32 v20, v21, v22 / s_add_u32 s20, s20, 1"] * 16)
    loose = f"{first} / {quiet} / {move} / {quiet} / {second}"
    assert optimize(around(loose), gpu, True).deleted == 1


def test_a_move_near_an_unseen_caller_stays():
    text = around("S") + function("s_branch k", "other")
    assert "cannot all be seen" in optimize(text, "gfx900", True).notes[0][1]


def test_two_moves_do_not_count_on_each_other():
    moves = f"s_mov_b32 s8, {SIGNS} / s_mov_b32 s9, {SIGNS}"
    uses = "v_pk_mul_f16 v8, v8, s8 / v_pk_mul_f16 v9, v9, s9"
    body = f"global_load_dword v0, v[2:3], off / {moves} / global_load_dword v2, v[4:5], off / {uses}"
    assert checked(function(body), "gfx900").deleted == 1


@pytest.mark.parametrize(
    ("gpu", "body", "deleted"),
    [
        ("gfx900", "v_readfirstlane_b32 s4, v0 / s_branch .L0 / .L0: / S / global_load_dword v1, v2, s[4:5]", 0),
        ("gfx900", ".L0: / S / global_load_dword v1, v2, s[4:5] / v_readfirstlane_b32 s4, v0 / s_cbranch_scc0 .L0", 0),
        ("gfx1010", "s_load_dword s0, s[4:5], 0 / s_nop 7 / s_setprio 0 / S / v_readfirstlane_b32 s4, v0", 0),
        ("gfx1010", "s_load_dword s0, s[4:5], 0 / s_add_u32 s1, s1, 1 / S", 1),
        ("gfx1010", f"global_load_dword v1, v2, s[4:5] / {padding(6)} / V / s_mov_b32 s4, 0", 0),
        ("gfx1010", f"v_cmpx_eq_u32 v0, v1 / {padding(6)} / V / v_permlane16_b32 v2, v3, s0, s1", 0),
        ("gfx1030", "s_clause 2 / v_add_f32 v0, v0, v0 / v_add_f32 v1, v1, v1 / V / v_add_f32 v2, v2, v2", 0),
        ("gfx1030", f"s_clause 20 / {vectors(17)} / V", 0),
        ("gfx1030", f"s_clause 16 / {vectors(17)} / V", 1),
        ("gfx1100", "v_exp_f32 v0, v1 / V / v_add_f32 v2, v0, v0", 0),
        ("gfx1100", f"v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7] / {padding(6)} / V", 0),
        ("gfx1100", "v_add_f32 v0, v1, v1 / V / s_waitcnt_depctr 0x1fff", 0),
        ("gfx1100", f"V / {vectors(13)} / s_waitcnt_depctr 0xefff", 0),
        ("gfx1201", "v_add_f32 v0, v1, v1 / V / s_wait_alu depctr_va_vdst(1)", 0),
        ("gfx1100", "v_add_f32 v0, v1, v1 / V / s_delay_alu instid0(VALU_DEP_2) / v_add_f32 v2, v0, v0", 0),
        ("gfx1100", f"S / {vectors(8)} / s_delay_alu instid0(VALU_DEP_1) / v_add_f32 v2, v0, v0", 1),
        ("gfx1100", "s_add_u32 s0, s0, 1 / S / s_delay_alu instid0(SALU_CYCLE_1) / s_add_u32 s1, s0, 1", 0),
        ("gfx1201", f"s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_2) | instid1(VALU_DEP_1) / {padding(2)} / S", 0),
        ("gfx1201", f"s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_2) | instid1(VALU_DEP_1) / {padding(8)} / S", 1),
        ("gfx1201", f"s_delay_alu 0xd1 / {padding(4)} / S", 0),
        ("gfx1201", "v_add_f32 v0, s1, v0 / s_add_u32 s0, s2, 1 / S / s_add_u32 s3, s0, 1", 0),
        ("gfx1100", "v_add_f32 v0, v1, v1 / V / s_and_b64 exec, exec, s[0:1] / v_add_f32 v2, v3, v3", 0),
    ],
)
def test_other_rules_that_count_instructions(gpu, body, deleted):
    result = optimize(around(body), gpu, True)
    assert (result.folded, result.deleted) == (1, deleted)


@pytest.mark.parametrize(("mask", "folded"), [("s[4:5]", 0), ("s4", 1)])
def test_a_literal_that_ends_the_wave64_mask_hazard_stays(mask, folded):
    text = function(f"v_cndmask_b32 v0, v1, v2, {mask} / {LITERAL} / s_mov_b32 s4, 0")
    assert optimize(text, "gfx1100", True).folded == folded


@pytest.mark.parametrize(
    "body",
    [
        f"s_cbranch_scc0 3 / {LITERAL}",
        f"{LITERAL} / s_cbranch_scc0 65532",
        f"s_branch .L0+12 / .L0: / {LITERAL}",
        f".set far, 3 / s_branch far / {LITERAL}",
        f".long 0xbf820003 / {LITERAL}",
        f"s_call_b64 s[0:1], 3 / {LITERAL}",
        f"s_getpc_b64 s[0:1] / s_add_u32 s0, s0, 24 / s_addc_u32 s1, s1, 0 / s_setpc_b64 s[0:1] / {LITERAL}",
        f"s_getpc_b64 s[0:1] / s_add_u32 s0, s0, s2 / s_addc_u32 s1, s1, 0 / s_setpc_b64 s[0:1] / {LITERAL}",
        f".macro skip / s_branch 3 / .endm / skip / {LITERAL}",
        f".if 1 / s_branch 3 / .endif / {LITERAL}",
    ],
)
def test_code_that_counts_bytes_is_left_alone(body):
    result = optimize(function(body), "gfx1030", True)
    assert result.text == function(body)
    assert "it may count bytes" in result.warnings[-1][1]


@pytest.mark.parametrize(("gpu", "folded"), [("gfx1100", 0), ("gfx1030", 1)])
def test_a_source_that_hides_the_wave64_forwarding_hazard_stays(gpu, folded):
    body = f"v_mov_b32 v1, v9 / s_mov_b64 exec, s[0:1] / v_mov_b32 v2, v9 / {MOVES['V'][0]}"
    assert optimize(function(f"{body} / v_pk_fma_f16 v0, v1, v2, v40"), gpu, True).folded == folded


def test_a_numeric_branch_pins_only_the_functions_that_it_can_reach():
    near, far = (function(f"s_branch {words} / s_nop 0") + function(LITERAL, "next") for words in (1, 70))
    assert (optimize(near, "gfx1030", True).folded, optimize(far, "gfx1030", True).folded) == (1, 0)


def test_nothing_moves_between_getpc_and_its_offsets():
    move, use = MOVES["S"]
    address = "s_add_u32 s0, s0, table@rel32@lo+24 / s_addc_u32 s1, s1, table@rel32@hi+32"
    text = function(f"{LITERAL} / s_getpc_b64 s[0:1] / {move} / {LITERAL} / {address} / {use}")
    result = checked(text, "gfx1030")
    code = disassemble(result.text, "gfx1030")["k"]
    assert (result.folded, code[4].address - code[1].address) == (2, 24)

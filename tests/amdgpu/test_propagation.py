import random

import pytest

from predraw.amdgpu.pipeline import optimize
from tests.amdgpu.programs import SIGNS, checked, function, kernel

S, USE_S = f"s_mov_b32 s4, {SIGNS}", "v_pk_mul_f16 v0, v1, s4"
V, USE_V = f"v_mov_b32 v4, {SIGNS}", "v_pk_mul_f16 v0, v1, v4"
NARROW, WIDEN = "s_and_saveexec_b64 s[8:9], vcc", "s_or_b64 exec, exec, s[8:9]"
STORE_V = "global_store_dword v[2:3], v4, off"
GAP = " / ".join(["s_add_u32 s20, s20, 1"] * 5)


@pytest.mark.parametrize(
    ("body", "folded", "deleted"),
    [
        (f"{V} / {USE_V}", 1, 1),
        (f"{S} / s_mov_b32 s5, s4 / v_mov_b32 v4, s5 / {USE_V}", 1, 3),
        (f"s_movk_i32 s4, 0xbc00 / {USE_S} op_sel_hi:[1,0]", 1, 1),
        (f"s_movk_i32 s4, 0xbc00 / {USE_S}", 0, 0),
        (f"v_bfrev_b32 v4, 1 / {USE_V}", 1, 1),
        (f"s_mov_b32 s4, 1.0 / {USE_S}", 0, 0),
        (f"s_mov_b32 s9, {SIGNS} / {S} / {USE_S}", 1, 1),
        # Control flow.
        (f"{S} / .L0: / {USE_S} / s_cbranch_scc0 .L0", 1, 1),
        (f"{S} / .L0: / {USE_S} / s_add_u32 s4, s4, 1 / s_cbranch_scc0 .L0", 0, 0),
        (f"{S} / s_cbranch_scc0 .L0 / s_mov_b32 s4, 0 / .L0: / {USE_S}", 0, 0),
        (f"s_cbranch_scc0 .L0 / {S} / .L0: / {USE_S}", 0, 0),
        (f"s_cbranch_scc0 .L0 / {S} / s_branch .L1 / .L0: / {S} / .L1: / {USE_S}", 1, 2),
        (f".L0: / s_add_u32 s5, s4, 1 / {S} / {USE_S} / s_cbranch_scc0 .L0", 1, 0),
        # Ranges, and instructions that write or read more than they seem to.
        (f"{S} / s_load_dwordx8 s[0:7], s[8:9], 0 / {USE_S}", 0, 0),
        (f"{S} / {USE_S} / buffer_load_dword v0, off, s[4:7], 0", 1, 0),
        (f"s_mov_b32 s5, {SIGNS} / v_add_co_u32 v2, s[4:5], v2, v3 / v_pk_mul_f16 v0, v1, s5", 0, 0),
        (f"{S} / v_cmp_eq_u32 s[4:5], v2, v3 / {USE_S}", 0, 0),
        (f"{S} / {USE_S} / s_cmp_eq_u32 s4, s5", 1, 0),
        (f"{S} / {USE_S} / s_cmov_b32 s4, 1 / s_add_u32 s5, s4, 1", 1, 0),
        (f"{S} / {USE_S} / v_cmp_eq_u32 s4, v1", 1, 0),
        (f"{V} / v_swap_b32 v5, v4 / {USE_V}", 0, 0),
        (f"{V} / {USE_V} / v_fmac_f32 v4, v1, v2 / {STORE_V}", 1, 0),
        (f"{V} / {USE_V} / v_pk_fmac_f16 v4, v1, v2 / {STORE_V}", 1, 0),
        (f"{V} / {USE_V} / v_fma_mixlo_f16 v4, v1, v2, v3 / {STORE_V}", 1, 0),
        (f"{V} / {USE_V} / v_writelane_b32 v4, s0, 1 / {STORE_V}", 1, 0),
        (f"{V} / {USE_V} / v_mov_b32 v4, v1 row_shr:1 / {STORE_V}", 1, 0),
        (f"{V} / {USE_V} / global_load_short_d16 v4, v[2:3], off / {STORE_V}", 1, 0),
        (f"{V} / {USE_V} / global_load_dwordx2 v[4:5], v[2:3], off / {STORE_V}", 1, 1),
        # Lanes.
        (f"{V} / {GAP} / {NARROW} / {USE_V} / {WIDEN}", 1, 1),
        (f"{NARROW} / {V} / {WIDEN} / {USE_V}", 0, 0),
        (f"{NARROW} / {V} / s_andn2_b64 exec, s[8:9], exec / {USE_V}", 0, 0),
        (f"{NARROW} / {GAP} / {S} / {GAP} / {WIDEN} / {USE_S}", 1, 1),
        (f"{V} / {USE_V} / {NARROW} / v_mov_b32 v4, 0 / {WIDEN} / {STORE_V}", 1, 0),
        (f"{V} / {USE_V} / v_cmpx_eq_u32 vcc, v0, v1 / v_mov_b32 v4, 0 / v_readlane_b32 s0, v4, 1", 1, 0),
        # Calls and returns.
        (f"{S} / s_swappc_b64 s[30:31], s[16:17] / {USE_S}", 0, 0),
        (f"{S} / {USE_S} / {GAP} / s_swappc_b64 s[30:31], s[16:17]", 1, 0),
        (f"{V} / {USE_V} / {GAP} / s_setpc_b64 s[30:31]", 1, 0),
        (f"{S} / {USE_S} / s_mov_b32 s4, 0 / {GAP} / s_setpc_b64 s[30:31]", 1, 1),
    ],
)
def test_constants_reach_their_uses_and_dead_moves_go(body, folded, deleted):
    result = checked(function(body), "gfx90a")
    assert (result.folded, result.deleted) == (folded, deleted)


@pytest.mark.parametrize(
    "text",
    [
        function(f"{S} / .Lin: / {USE_S}") + function("s_branch .Lin", "other"),
        function(f"{S} / .Lin: / {USE_S}") + ".rodata\n.quad .Lin\n",
        function(f"v_dual_mov_b32 v0, .Lin@abs32@lo :: v_dual_mov_b32 v1, 0 / {S} / .Lin: / {USE_S}"),
        function(f"{S} / .globl in / in: / {USE_S}"),
        function(f"{S} / 1: / {USE_S} / s_mov_b32 s4, 0 / s_cbranch_scc0 1b"),
    ],
)
def test_nothing_is_known_where_other_code_may_enter(text):
    assert optimize(text, "gfx90a", True).text == text


def test_debug_information_is_no_entry():
    text = function(f"{S} / .Ltmp0: / {USE_S}") + '.section .debug_info,"",@progbits\n.quad .Ltmp0\n'
    assert checked(text, "gfx90a").deleted == 1


@pytest.mark.parametrize(
    "strange",
    [
        "s_movreld_b32 s0, s1",
        "v_movrels_b32 v0, v1",
        "v_invented_b32 v0, v1",
        "v_mov_b32 v[base+1], 0",
        "v_add_co_u32 v2 s4, v2, v3",
        "s_mov_b32 s[010], 0",
        "s_setreg_b32 hwreg(HW_REG_MODE), s0",
        ".long 0x7e000280",
    ],
)
def test_a_function_with_something_unmodelled_gets_only_local_folds(strange):
    body = f"{S} / {USE_S} / v_pk_add_f16 v0, v0, {SIGNS}"
    result = optimize(function(f"{body} / {strange}") + function(body, "clean"), "gfx1030", True)
    assert (result.folded, result.deleted) == (1 + 2, 1)


def random_body(rng, gpu, name):
    wide = gpu.startswith("gfx9")
    mask, exec_, size = ("s[8:9]", "exec", 64) if wide else ("s8", "exec_lo", 32)
    add = "v_add_u32" if wide else "v_add_nc_u32"
    without = "andn2" if gpu < "gfx11" or wide else "and_not1"

    def statement():
        s, t, v, w = f"s{rng.randrange(3)}", f"s{rng.randrange(3)}", f"v{rng.randrange(4)}", f"v{rng.randrange(4)}"
        constant = rng.choice([SIGNS, SIGNS, "0x3800b800", "0x10001", "0x12345678", "0x1234", "0", "2.0"])
        return rng.choice(
            [
                *[f"s_mov_b32 {s}, {constant}", f"v_mov_b32 {v}, {constant}"] * 3,
                *[f"v_pk_mul_f16 {v}, {w}, {s}", f"v_pk_add_u16 v9, {w}, {v} op_sel:[0,1]"] * 3,
                f"s_mov_b32 {s}, {t}",
                f"v_mov_b32 {v}, {rng.choice([s, w])}",
                f"s_mov_b64 s[0:1], {rng.choice(['-1', '2.0', 's[2:3]'])}",
                f"s_add_i32 {s}, {t}, {constant}",
                f"{add} {v}, {constant}, {w}",
                f"v_fmac_f32 {v}, {constant}, {w}",
                f"v_readlane_b32 {s}, {v}, 1",
                f"global_store_dword v[0:1], {v}, off",
                f"s_and_saveexec_b{size} {mask}, {'s[10:11]' if wide else 's10'}",
                f"s_{rng.choice(['or', 'xor', without])}_b{size} {exec_}, {exec_}, {mask}",
                f"s_cbranch_scc0 .L{name}{rng.randrange(2)}",
            ]
        )

    lines = [statement() for _ in range(rng.randrange(4, 30))]
    for label in range(2):
        lines.insert(rng.randrange(len(lines) + 1), f".L{name}{label}:")
    return "\n".join(lines)


@pytest.mark.parametrize("gpu", ["gfx90a", "gfx942", "gfx1030", "gfx1201"])
def test_random_programs_keep_their_values(gpu, seed=0):
    rng = random.Random(f"{gpu}{seed}")
    result = checked("".join(kernel(random_body(rng, gpu, n), gpu, name=f"k{n}") for n in range(200)), gpu)
    assert result.folded > 40 and result.deleted > 5 and result.promoted > 5

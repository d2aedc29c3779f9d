import re

import pytest

from predraw.amdgpu.pipeline import optimize
from tests.amdgpu.machine import code_bytes, disassemble
from tests.amdgpu.programs import checked, function, kernel

USE = "v_mul_f32 v0, 0x40490fdb, v0"


def repeated(line, times=4):
    return " / ".join([line] * times)


def many(count):
    """The constant with number n has 4 + n uses."""
    return " / ".join(repeated(f"v_mul_f32 v0, {0x12345600 + n:#x}, v0", 4 + n) for n in range(count))


def declared(text):
    return int(re.search(r"next_free_sgpr (\d+)", text)[1])


@pytest.mark.parametrize(
    ("gpu", "line", "saved"),
    [
        ("gfx900", USE, 8),
        ("gfx900", "v_add_f16 v0, 0x4248, v0", 12),
        ("gfx900", "v_add_u32 v0, -100, v0", 12),
        ("gfx900", "v_and_b32 v0, 0xffff, v0", 8),
        ("gfx900", "s_mul_i32 s0, s0, 0x12345", 8),
        ("gfx900", "v_cmp_lt_f32 vcc, 0x42c80000, v0", 8),
        ("gfx1030", "v_fma_f32 v0, 0x40490fdb, s0, 0x40490fdb", 8),
        ("gfx1030", "v_cndmask_b32 v0, 0x7f800000, v0, vcc_lo", 8),
        ("gfx1030", "v_pk_mul_f16 v0, 0x40003c00, v0 op_sel:[1,0] op_sel_hi:[0,1]", 8),
        ("gfx1030", "v_mad_u64_u32 v[0:1], s0, 0xd2511f53, v2, v[0:1]", 8),
        ("gfx1030", "v_fma_f64 v[0:1], v[0:1], 0x40240000, s[0:1]", 4),
        ("gfx1100", "v_dual_mul_f32 v0, 0x40490fdb, v2 :: v_dual_add_f32 v1, 0x40490fdb, v3", 8),
        ("gfx1100", "v_dual_mul_f32 v0, 0x40490fdb, v2 :: v_dual_add_f32 v1, s0, v3", 8),
        ("gfx1100", "v_dual_mul_f32 v0, 0x40490fdb, v2 :: v_dual_fmaak_f32 v1, v5, v3, 0x40490fdb", 0),
        ("gfx1030", "v_fmamk_f32 v0, v0, 0x40490fdb, v1", 0),
        ("gfx1030", "v_mul_f32 v0, 0x3f800000, v0", 0),
        ("gfx1030", "v_mul_f16 v0, 0x3c00, v0", 0),
        ("gfx1030", "v_add_nc_u16 v0, 0xfff0, v0", 0),
        ("gfx1030", "v_lshlrev_b64 v[0:1], v2, 0x12345678", 0),
        ("gfx1030", "s_and_b64 s[0:1], s[0:1], 0x12345678", 0),
        ("gfx1030", "s_addk_i32 s0, 0x1234", 0),
        ("gfx1030", "s_getreg_b32 s0, 0x1801", 0),
        ("gfx1030", "s_load_dword s0, s[2:3], 0x1234", 0),
        ("gfx1030", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), 0xf0", 0),
    ],
)
def test_which_literals_take_a_register(gpu, line, saved):
    assert checked(kernel(repeated(line), gpu, sgprs=15), gpu).bytes_saved == saved


def test_two_uses_are_not_worth_an_instruction():
    assert checked(kernel(repeated("v_add_u32 v0, 0x100, v0", 2), "gfx900"), "gfx900").promoted == 0


@pytest.mark.parametrize(
    ("gpu", "sgprs", "vgprs", "expected"),
    [
        # With the 6 reserved registers, 64 is the most for ten waves and 80 for eight.
        ("gfx900", 56, 16, 58),
        ("gfx900", 58, 16, 58),
        ("gfx90a", 71, 16, 74),
        ("gfx942", 74, 16, 74),
        # Vector registers already hold these to four waves.
        ("gfx900", 58, 64, 66),
        ("gfx90a", 99, 128, 102),
        ("gfx1030", 103, 16, 106),
    ],
)
def test_occupancy_limits_the_registers_and_the_hottest_literals_win(gpu, sgprs, vgprs, expected):
    result = checked(kernel(many(8), gpu, sgprs, vgprs), gpu)
    assert (declared(result.text), result.promoted) == (expected, expected - sgprs)
    assert result.bytes_saved == sum(4 * (4 + n) - 8 for n in range(8 - result.promoted, 8))


@pytest.mark.parametrize(("uses", "promoted"), [(4, 0), (17, 1)])
def test_alignment_never_makes_a_kernel_larger(uses, promoted):
    text = kernel(f"{repeated('s_setprio 0', 16)} / .p2align 6 / {repeated(USE, uses)}", "gfx1030")
    result = checked(text, "gfx1030")
    assert result.promoted == promoted and code_bytes(result.text, "gfx1030") <= code_bytes(text, "gfx1030")


def test_gfx12_shares_no_pair_of_registers_with_the_kernel():
    assert "s_mov_b32 s16, 0x40490fdb" in checked(kernel(repeated(USE), "gfx1201", sgprs=15), "gfx1201").text


def test_registers_beyond_the_declared_count_are_not_spare():
    assert "s_mov_b32 s21," in checked(kernel(f"s_mov_b32 s20, 0 / {repeated(USE)}", "gfx1030"), "gfx1030").text


def test_the_load_stays_out_of_a_loop_at_the_start():
    result = checked(kernel(f".L0: / {repeated(USE)} / s_cbranch_scc0 .L0", "gfx1201"), "gfx1201")
    assert "k:\n\ts_mov_b32 s16, 0x40490fdb\n.L0:\n" in result.text


@pytest.mark.parametrize(
    "header",
    [
        "s_load_dwordx2 s[2:3], s[0:1], 0x0 / s_waitcnt lgkmcnt(0) / s_branch .L0 / .p2align 8 / .L0:",
        "s_trap 2 / .fill 63, 4, 0xbf800000",
    ],
)
@pytest.mark.parametrize("start", [0, 256])
def test_both_entries_of_a_kernel_with_preloaded_arguments_load_the_constants(header, start):
    fields = ["user_sgpr_kernarg_segment_ptr 1", "user_sgpr_kernarg_preload_length 2"]
    result = checked(kernel(f"{header} / {repeated(USE)}", "gfx942", fields=fields), "gfx942", start=start)
    assert next(each.address for each in disassemble(result.text, "gfx942")["k"] if "s_mov" in each.text) == 256


@pytest.mark.parametrize(
    "text",
    [
        function(repeated(USE)),
        kernel(f"s_swappc_b64 s[30:31], s[4:5] / {repeated(USE)}", "gfx1030"),
        kernel(f"{repeated(USE)} / s_cbranch_scc0 other", "gfx1030") + function("", "other"),
        kernel(repeated(USE), "gfx1030") + function("s_branch k", "other"),
        kernel(f"{repeated(USE)} / s_cbranch_scc0 k", "gfx1030"),
        ".type alias,@function\nalias:\n" + kernel(repeated(USE), "gfx1030").partition("\n")[2],
        kernel(f"s_movrels_b32 s0, s1 / {repeated(USE)}", "gfx1030"),
        kernel(repeated(USE), "gfx1030", sgprs=".amdgcn.next_free_sgpr"),
        kernel(
            f"{repeated('s_nop 0', 64)} / {repeated(USE)}", "gfx1030", fields=["user_sgpr_kernarg_preload_length 2"]
        ),
        kernel(repeated(USE), "gfx1030") + ".amdgpu_metadata\namdhsa.kernels: []\n.end_amdgpu_metadata\n",
    ],
)
def test_no_promotion_where_registers_cannot_be_accounted_for(text):
    assert optimize(text, "gfx1030", True).text == text


def test_the_usage_symbols_of_newer_compilers_are_updated():
    text = kernel(repeated(USE), "gfx1030") + "\t.set .Lk.numbered_sgpr, 16\n"
    assert checked(text, "gfx1030").text.endswith(".set .Lk.numbered_sgpr, 17\n")

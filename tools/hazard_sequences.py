"""Random sequences from every class of AMD instruction, each spelled as assembly and as LLVM's machine IR."""

import random
import re
from typing import NamedTuple

SIGNS = 0xBC003C00


class Line(NamedTuple):
    assembly: str
    mir: str


class Machine(NamedTuple):
    gpu: str
    lanes: int = 64

    @property
    def generation(self) -> int:
        return int(self.gpu[3:-2])


# The GPUs that have it, the assembly, and the IR. In braces, `a` to `c` are vector registers, `A` and `B` pairs,
# `Q` and `R` four and `W` and `X` eight. `s` and `t` are scalar registers, `S` a pair, and `M` a lane mask.
_ANY, _GFX9, _RDNA = "", "9", "1"
_FLOAT = "implicit $mode, implicit $exec"
_QUIET = (
    (_ANY, "v_add_f32 {a}, {b}, {c}", f"{{a}} = V_ADD_F32_e32 {{b}}, {{c}}, {_FLOAT}"),
    (_ANY, "v_and_b32 {a}, {s}, {c}", "{a} = V_AND_B32_e32 {s}, {c}, implicit $exec"),
    (_ANY, "v_mul_f16 {a}, {b}, {c}", f"{{a}} = V_MUL_F16{{h}}_e32 {{b}}, {{c}}, {_FLOAT}"),
    (_ANY, "v_fma_f64 {A}, {B}, {B}, {A}", f"{{A}} = V_FMA_F64_e64 0, {{B}}, 0, {{B}}, 0, {{A}}, 0, 0, {_FLOAT}"),
    (_ANY, "s_add_u32 {s}, {t}, 1", "{s} = S_ADD_U32 {t}, 1, implicit-def $scc"),
    (_ANY, "s_load_dword {s}, {S}, 0", "{s} = S_LOAD_DWORD_IMM {S}, 0, 0"),
    (_ANY, "global_load_dword {a}, {b}, {S}", "{a} = GLOBAL_LOAD_DWORD_SADDR {S}, {b}, 0, 0, implicit $exec"),
    (_ANY, "global_store_dword {A}, {a}, off", "GLOBAL_STORE_DWORD {A}, {a}, 0, 0, implicit $exec"),
    (_ANY, "ds_read_b32 {a}, {b}", "{a} = DS_READ_B32_gfx9 {b}, 0, 0, implicit $exec"),
    (_ANY, "ds_write_b32 {a}, {b}", "DS_WRITE_B32_gfx9 {a}, {b}, 0, 0, implicit $exec"),
    (_ANY, "s_waitcnt 0", "S_WAITCNT 0"),
    (_ANY, "s_setprio 0", "S_SETPRIO 0"),
)
_OTHERS = (
    (_ANY, "v_exp_f32 {a}, {b}", f"{{a}} = V_EXP_F32_e32 {{b}}, {_FLOAT}"),
    (_ANY, "v_readfirstlane_b32 {s}, {a}", "{s} = V_READFIRSTLANE_B32 {a}, implicit $exec"),
    (_ANY, "v_readlane_b32 {s}, {a}, {t}", "{s} = V_READLANE_B32 {a}, {t}"),
    (_ANY, "v_writelane_b32 {a}, 1, {t}", "{a} = V_WRITELANE_B32 1, {t}, {a}"),
    (_ANY, "v_cmp_eq_u32 {M}, {a}, {b}", "{M} = V_CMP_EQ_U32_e64 {a}, {b}, implicit $exec"),
    (_ANY, "v_cmp_eq_u32 {V}, {a}, {b}", "V_CMP_EQ_U32_e32 {a}, {b}, implicit-def $vcc, implicit $exec"),
    (_ANY, "v_cndmask_b32 {a}, {b}, {c}, {M}", "{a} = V_CNDMASK_B32_e64 0, {b}, 0, {c}, {M}, implicit $exec"),
    (_ANY, "v_div_fmas_f32 {a}, {b}, {c}, {a}",
     "{a} = V_DIV_FMAS_F32_e64 0, {b}, 0, {c}, 0, {a}, 0, 0, implicit $mode, implicit $vcc, implicit $exec"),
    (_ANY, "v_mov_b32 {a}, {b} row_shr:1", "{a} = V_MOV_B32_dpp {a}, {b}, 273, 15, 15, 0, implicit $exec"),
    ("9|10", "v_mov_b32_sdwa {a}, {b} dst_sel:WORD_1", "{a} = V_MOV_B32_sdwa 0, {b}, 0, 5, 0, 6, implicit $exec"),
    (_ANY, "s_mov_b32 m0, {s}", "$m0 = S_MOV_B32 {s}"),
    (_ANY, "s_mov_b{n} {E}, {M}", "{E} = S_MOV_B{n} {M}"),
    (_ANY, "s_mov_b{n} {M}, {E}", "{M} = S_MOV_B{n} {E}"),
    (_ANY, "s_sendmsg 1", "S_SENDMSG 1, implicit $exec, implicit $m0"),
    (_ANY, "s_setreg_b32 hwreg(1, 0, 2), {s}", "S_SETREG_B32 {s}, 2049, implicit-def $mode, implicit $mode"),
    (_ANY, "s_getreg_b32 {s}, hwreg(1, 0, 2)", "{s} = S_GETREG_B32 2049, implicit $mode"),
    (_ANY, "global_store_dwordx4 {A}, {Q}, off", "GLOBAL_STORE_DWORDX4 {A}, {Q}, 0, 0, implicit $exec"),
    ("9|10|11", "buffer_load_dword {a}, off, s[0:3], {s} offset:2",
     "{a} = BUFFER_LOAD_DWORD_OFFSET $sgpr0_sgpr1_sgpr2_sgpr3, {s}, 2, 0, 0, implicit $exec"),
    (_GFX9, "v_cmpx_eq_u32 vcc, {a}, {b}",
     "V_CMPX_EQ_U32_e32 {a}, {b}, implicit-def $vcc, implicit-def $exec, implicit $exec"),
    ("90[8a]|94|95|103", "v_dot2_f32_f16 {a}, {b}, {c}, {a}",
     f"{{a}} = V_DOT2_F32_F16 8, {{b}}, 8, {{c}}, 8, {{a}}, 0, 0, 0, 0, 0, {_FLOAT}"),
    ("90[8a]|94|95", "v_accvgpr_write_b32 a1, {a}", "$agpr1 = V_ACCVGPR_WRITE_B32_e64 {a}, implicit $exec"),
    ("90[8a]|94|95", "v_accvgpr_read_b32 {a}, a1", "{a} = V_ACCVGPR_READ_B32_e64 $agpr1, implicit $exec"),
    ("90[8a]|94|95", "v_mfma_f32_32x32x2f32 a[0:15], {a}, {b}, a[0:15]",
     f"{{G}} = V_MFMA_F32_32X32X2F32_mac_e64 {{a}}, {{b}}, {{G}}, 0, 0, 0, {_FLOAT}"),
    ("90a|94|95", "v_mfma_f32_4x4x1f32 {Q}, {a}, {b}, {R}",
     f"{{Q}} = V_MFMA_F32_4X4X1F32_vgprcd_e64 {{a}}, {{b}}, {{R}}, 0, 0, 0, {_FLOAT}"),
    ("90a|94|95", "v_mfma_f64_4x4x4f64 {A}, {B}, {B}, {A}",
     f"{{A}} = V_MFMA_F64_4X4X4F64_vgprcd_e64 {{B}}, {{B}}, {{A}}, 0, 0, 0, {_FLOAT}"),
    ("90a|94|95", "v_mfma_f64_16x16x4f64 {W}, {A}, {B}, {W}",
     f"{{W}} = V_MFMA_F64_16X16X4F64_mac_vgprcd_e64 {{A}}, {{B}}, {{W}}, 0, 0, 0, {_FLOAT}"),
    (_RDNA, "v_cmpx_eq_u32 {a}, {b}", "V_CMPX_EQ_U32_nosdst_e32 {a}, {b}, implicit-def $exec, implicit $exec"),
    (_RDNA, "v_permlane16_b32 {a}, {b}, {s}, {t}",
     "{a} = V_PERMLANE16_B32_e64 0, {b}, 0, {s}, 0, {t}, {a}, 0, implicit $exec"),
    (_RDNA, "s_denorm_mode 15", "S_DENORM_MODE 15, implicit-def $mode, implicit $mode"),
    ("10|11", "global_atomic_fmax {A}, {a}, off", "GLOBAL_ATOMIC_FMAX {A}, {a}, 0, 0, implicit $exec"),
    ("10", "image_sample_d {a}, [v1, v3, v5, v7, v9, v11], s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_2D",
     "{a} = IMAGE_SAMPLE_D_V1_V6_nsa_gfx10 $vgpr1, $vgpr3, $vgpr5, $vgpr7, $vgpr9, $vgpr11, {I}, "
     "$sgpr8_sgpr9_sgpr10_sgpr11, 1, 1, 0, 0, 0, 0, 0, 0, 0, implicit $exec :: (load (s32))"),
    ("11", "v_wmma_f32_16x16x16_f16 {W}, {X}, {X}, {W}",
     "{W} = V_WMMA_F32_16X16X16_F16_twoaddr_w32 8, {X}, 8, {X}, 8, {W}, 0, 0, implicit $exec"),
    ("12", "v_wmma_f32_16x16x16_f16 {W}, {Q}, {Q}, {W}",
     "{W} = V_WMMA_F32_16X16X16_F16_w32_twoaddr 8, {Q}, 8, {Q}, 8, {W}, 0, 0, implicit $exec"),
)  # fmt: skip
_PACKED = re.compile(r"v_pk_mul_f16 (\w+), (\S+), (\S+)(.*)")
_SELECTOR_BITS = {"neg_lo": 1, "neg_hi": 2, "op_sel": 4, "op_sel_hi": 8}


def random_sequence(rng: random.Random, machine: Machine) -> list[Line]:
    """Constants in registers, their packed uses, and other instructions. Some sequences are nearly all quiet."""
    quiet, others = ([row for row in rows if _exists(row[0], row[1], machine)] for rows in (_QUIET, _OTHERS))
    share_of_others = rng.choice([0.0, 0.03, 0.1, 0.3])
    lines: list[Line] = []
    constants: list[str] = []
    for _ in range(rng.randrange(6, 30)):
        if (draw := rng.random()) < 0.15:
            constants.append(f"{rng.choice('sv')}{32 + len(lines)}")
            lines.append(move(constants[-1]))
        elif draw < 0.3:
            sources = [f"v{rng.randrange(8)}", constants.pop() if constants else f"v{rng.randrange(8)}"]
            rng.shuffle(sources)
            selectors = rng.choice(["", " op_sel_hi:[0,1]", " op_sel:[1,0] op_sel_hi:[0,0]"])
            lines.append(packed(f"v_pk_mul_f16 v{rng.randrange(8)}, {', '.join(sources)}{selectors}"))
        else:
            _, assembly, mir = rng.choice(others if rng.random() < share_of_others else quiet)
            names = _random_names(rng, machine)
            lines.append(
                Line(*(text.format(**spelling) for text, spelling in zip((assembly, mir), names, strict=True)))
            )
    return lines + [use(constant) for constant in constants]


def move(register: str) -> Line:
    if register[0] == "s":
        return Line(f"s_mov_b32 {register}, {SIGNS:#x}", f"{_operand(register)} = S_MOV_B32 {SIGNS}")
    return Line(f"v_mov_b32 {register}, {SIGNS:#x}", f"{_operand(register)} = V_MOV_B32_e32 {SIGNS}, implicit $exec")


def use(register: str) -> Line:
    return packed(f"v_pk_mul_f16 v30, v31, {register}")


def packed(assembly: str) -> Line:
    """Translates a packed product, with whatever selectors and constants predraw gave it."""
    match = _PACKED.fullmatch(assembly)
    assert match, assembly
    given = {"op_sel_hi": "1,1"} | dict(re.findall(r"(\w+):\[(.*?)\]", match[4]))
    first, second = (sum(_SELECTOR_BITS[name] * int(bits[at]) for name, bits in given.items()) for at in (0, 2))
    result, left, right = map(_operand, match.groups()[:3])
    return Line(assembly, f"{result} = V_PK_MUL_F16 {first}, {left}, {second}, {right}, 0, 0, 0, 0, 0, {_FLOAT}")


def _operand(text: str) -> str:
    """Timing depends only on whether a constant is inline, so one stands for all."""
    return f"${text[0]}gpr{text[1:]}" if text[0] in "sv" else "1"


def _exists(gpus: str, assembly: str, machine: Machine) -> bool:
    return re.match(gpus, machine.gpu[3:]) is not None and ("wmma" not in assembly or machine.lanes == 32)


def _random_names(rng: random.Random, machine: Machine) -> tuple[dict[str, str], dict[str, str]]:
    """For the assembly and for the IR. The registers are few, so that instructions often depend on one another."""
    widths = {"v": {"a": 1, "b": 1, "c": 1, "A": 2, "B": 2, "Q": 4, "R": 4, "W": 8, "X": 8}}
    widths["s"] = {"s": 1, "t": 1, "S": 2, "M": machine.lanes // 32}
    low = "_lo" * (machine.lanes == 32)
    assembly = {"n": str(machine.lanes), "E": f"exec{low}", "V": f"vcc{low}"}
    mir = {"n": str(machine.lanes), "E": f"$exec{low}", "G": _range("a", 0, 16), "I": _range("s", 0, 8)}
    mir["h"] = "_fake16" * (machine.generation >= 11)
    for file, names in widths.items():
        for name, width in names.items():
            first = rng.randrange(0, max(8, 2 * width) if file == "v" else 4, width)
            assembly[name] = f"{file}{first}" if width == 1 else f"{file}[{first}:{first + width - 1}]"
            mir[name] = _range(file, first, width)
    return assembly, mir


def _range(file: str, first: int, count: int) -> str:
    return "$" + "_".join(f"{file}gpr{number}" for number in range(first, first + count))

import itertools

import pytest

from predraw.amdgpu.constants import Element, inline_pairs
from predraw.amdgpu.pipeline import optimize
from tests.amdgpu.machine import disassemble, packed_sources
from tests.amdgpu.programs import FOLDED, SIGNS, checked, function

OPERATIONS = {Element.F16: "v_pk_mul_f16", Element.I16: "v_pk_add_u16"}


def with_modifiers(line, setting):
    names = ("op_sel", "op_sel_hi", "neg_lo", "neg_hi")
    return line + "".join(f" {name}:[{bit},{1 - bit}]" for name, bit in zip(names, setting, strict=False))


def settings(element):
    return list(itertools.product((0, 1), repeat=4 if element is Element.F16 else 2))


def pairs_of(text, gpu):
    return [packed_sources(each, lambda code: 0)[0] for each in disassemble(text, gpu)["k"][:-1]]


@pytest.mark.parametrize(("element", "count"), [(Element.F16, 1016), (Element.I16, 267)])
def test_the_search_finds_every_pair_that_the_encoding_has(element, count):
    constants = [*range(-16, 65), 0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, 0.15915494]
    lines = [with_modifiers(f"{OPERATIONS[element]} v0, {c}, v1", s) for c in constants for s in settings(element)]
    assert set(inline_pairs(element)) == set(pairs_of(function("\n".join(lines)), "gfx1030"))
    assert len(inline_pairs(element)) == count


@pytest.mark.parametrize("element", OPERATIONS)
def test_every_pair_folds_and_keeps_its_value_under_every_modifier(element):
    words = [low | high << 16 for low, high in inline_pairs(element)] + [0x40003C00, 0xFFFF0000, 0x12343C00]
    lines = [with_modifiers(f"{OPERATIONS[element]} v0, {w:#x}, v1", s) for w in words for s in settings(element)]
    before = function("\n".join(lines))
    after = optimize(before, "gfx1030", promote=False).text
    for old, new in zip(*(disassemble(text, "gfx1030")["k"][:-1] for text in (before, after)), strict=True):
        pairs = packed_sources(old, lambda code: 0x12345678)
        assert packed_sources(new, lambda code: 0x12345678) == pairs
        assert len(new.words) == (2 if pairs[0] in inline_pairs(element) else 3)


@pytest.mark.parametrize("gpu", ["gfx900", "gfx942", "gfx1201"])
@pytest.mark.parametrize("element", OPERATIONS)
def test_every_pair_folds_from_a_register(element, gpu):
    lines = [
        f"s_mov_b32 s0, {low | high << 16:#x} / {OPERATIONS[element]} v{number % 2}, v2, s0"
        for number, (low, high) in enumerate(inline_pairs(element))
    ]
    assert checked(function("\n".join(lines)), gpu, paths=1).deleted == len(lines)


@pytest.mark.parametrize(
    ("element", "pair", "expected"),
    [
        (Element.F16, (0x3C00, 0xBC00), ("1.0", (0, 0, 0, 1))),
        (Element.F16, (0x8000, 0x3C00), ("1.0", (1, 0, 1, 0))),
        (Element.I16, (0x3F80, 0x3F80), ("1.0", (1, 1, 0, 0))),
        (Element.I16, (0xFFFF, 0xFFFE), ("-2", (1, 0, 0, 0))),
        (Element.F16, (0x3C00, 0x4000), None),
        (Element.I16, (0, 0xFFFF), None),
        # The rule that Mesa began with gets these two wrong.
        (Element.F16, (0, 0xFFFE), None),
        (Element.I16, (0x3C00, 0x3C00), None),
    ],
)
def test_worked_examples(element, pair, expected):
    assert inline_pairs(element).get(pair) == expected
    result = checked(function(f"{OPERATIONS[element]} v0, v1, {pair[0] | pair[1] << 16:#x}"), "gfx1100")
    assert result.folded == (expected is not None)


def test_the_documented_encoding():
    result = checked(function(f"s_mov_b32 s0, {SIGNS} / v_pk_mul_f16 v0, v1, s0"), "gfx900")
    assert FOLDED in result.text
    assert disassemble(result.text, "gfx900")["k"][0].words == [0xD3904200, 0x0801E501]


@pytest.mark.parametrize(
    ("gpu", "line", "folded"),
    [
        ("gfx1030", f"v_pk_fma_f16 v0, {SIGNS}, v1, {SIGNS} neg_lo:[0,1,1] clamp", 2),
        ("gfx1030", f"V_PK_FMA_F16 v0, v1, v2, {SIGNS} op_sel_hi:[1,1]", 1),
        ("gfx1030", "v_pk_fma_f16 v0, 0x12343c00, v1, 0x12343c00 op_sel_hi:[0,1,1]", 0),
        ("gfx1030", "v_pk_add_f16 v0, v1, -1140835328", 1),
        ("gfx1030", "v_pk_add_f16 v0, v1, 027400036000", 1),
        ("gfx1030", "v_pk_add_f16 v0, v1, 0x3c00", 0),
        ("gfx1030", f"v_pk_add_f16 v0, v1, {SIGNS} + 1", 0),
        ("gfx1030", f"v_pk_add_f16 v0, v1, {SIGNS} -1", 0),
        ("gfx1030", "v_pk_add_u16 v0, 0x10001, v1 neg_lo:[1,0]", 0),
        ("gfx1201", f"v_pk_maximum_f16 v0, v1, {SIGNS}", 1),
        ("gfx1030", f"v_dot2_f32_f16 v0, v1, {SIGNS}, v2", 1),
        ("gfx1030", "v_dot2_u32_u16 v0, v1, 0x10001, v2", 1),
        ("gfx1030", f"v_dot2_f32_f16 v0, v1, v2, {SIGNS}", 0),
        ("gfx1100", f"v_dot2_f32_f16 v0, v1, {SIGNS}, v2", 0),
        ("gfx1201", f"v_dot2_f32_f16 v0, v1, {SIGNS}, v2", 0),
        ("gfx942", f"s_mov_b32 s0, {SIGNS} / v_dot2_f32_f16 v0, v1, s0, v2", 0),
        ("gfx90a", f"s_mov_b32 s0, {SIGNS} / v_dot2_f32_f16 v0, v1, s0, v2", 1),
        ("gfx1100", "v_dot4_i32_iu8 v0, v1, 0x10001, v2 neg_lo:[1,1,0]", 0),
        ("gfx1100", f"v_dot2_f32_bf16 v0, v1, {SIGNS}, v2", 0),
        ("gfx1030", f"s_mov_b32 s0, {SIGNS} / v_fma_mix_f32 v0, v1, s0, v2 op_sel_hi:[1,1,0]", 0),
        ("gfx1100", f"v_pk_fmac_f16 v0, {SIGNS}, v1", 0),
    ],
)
def test_what_folds_and_what_must_not(gpu, line, folded):
    assert checked(function(line), gpu).folded == folded


@pytest.mark.parametrize("gpu", ["gfx90a", "gfx942"])
@pytest.mark.parametrize(
    ("moves", "modifiers", "deleted"),
    [
        ("s_mov_b32 s0, 2.0 / s_mov_b32 s1, -2.0", "", 2),
        ("s_mov_b32 s0, 0 / s_brev_b32 s1, 1", "neg_lo:[0,1]", 2),
        ("s_mov_b64 s[0:1], 0", "", 1),
        ("s_mov_b32 s1, 4.0", "op_sel:[0,1]", 1),
        ("s_mov_b32 s0, 4.0", "", 0),
        ("s_mov_b32 s0, 4.0 / s_mov_b32 s1, 0", "", 0),
        ("s_mov_b64 s[0:1], 1.0", "", 0),
    ],
)
def test_packed_f32(gpu, moves, modifiers, deleted):
    assert checked(function(f"{moves} / v_pk_mul_f32 v[0:1], v[2:3], s[0:1] {modifiers}"), gpu).deleted == deleted


def test_gfx950_keeps_its_packed_f32_selectors():
    text = function("s_mov_b32 s1, 4.0 / v_pk_mul_f32 v[0:1], s[0:1], v[2:3] op_sel:[1,1]")
    assert (optimize(text, "gfx950", False).folded, optimize(text, "gfx942", False).folded) == (0, 1)

"""Which constants move to the uniforms."""

import struct

import pytest

from tests.preamble.running import assert_same_bits, explanation, hoist, initial_data, kernel, preamble_operations
from tests.support.tools import SAMPLES, glsl_file


def promoted(body, declarations="", **options):
    spirv = kernel(body, declarations)
    result = hoist(spirv, **{"forced": ("promote",), **options})
    if not declarations:
        assert_same_bits(spirv, result, seeds=1)
    data = initial_data(result) or b"".join(result.files.values())
    return [round(value, 4) for (value,) in struct.iter_unpack("<f", data) if value]


def test_the_sample_reads_its_addends_from_the_buffer():
    spirv = glsl_file(SAMPLES / "polynomial.comp")
    result = hoist(spirv, forced=(), target="intel-xe")
    assert result.passes == {"shader.spv": ("promote",)} and result.manifest.preamble is None
    assert struct.pack("<f", 0.42318) in initial_data(result)
    assert_same_bits(spirv, result)


@pytest.mark.parametrize("target", ["amd-rdna2", "nvidia-ampere", "apple-m1", "adreno-750", "generic"])
def test_where_constants_are_free_it_does_nothing(target):
    spirv = glsl_file(SAMPLES / "polynomial.comp")
    assert hoist(spirv, forced=(), target=target).spirv == spirv


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("apple-m1", [0.1, 32]),
        ("amd-rdna2", [0.1, 2.5, 31, 32]),
        ("intel-xe", [0.1]),
        ("intel-arc", [0.1, 2.5, 4, 31, 32]),
    ],
)
def test_free_immediates_are_skipped(target, expected):
    body = "".join(f"x = fma(x, x, {addend});" for addend in ("0.1", "-2.5", "4.0", "-31.0", "32.0", "1.0"))
    assert sorted(promoted(body, target=target)) == expected


def test_a_constant_and_its_negative_share_a_slot():
    assert promoted("x = fma(x, x, 0.37); x = fma(x, x, -0.37);") == [0.37]


def test_uses_in_a_loop_win_short_space():
    body = "x = fma(x, x, 0.11); x = fma(x, x, 0.11); for (uint k = 0u; k < id; k++) x = fma(x, x, 0.23);"
    assert promoted(body, "// no buffer", bind=None, push="0:4") == [0.23]


def test_a_level_of_detail_takes_only_a_slot_that_it_reaches(tmp_path, assert_equal):
    target = tmp_path / "near.toml"
    target.write_text("format = 1\n[promote]\nlod_reach = 4\n")
    body = "x = fma(x, x, 0.11); x = fma(x, x, 0.11); x += textureLod(picture, vec2(x), 1.3).x;"
    spirv = kernel(body, "layout(binding = 2) uniform sampler2D picture;")
    result = hoist(spirv, forced=("promote",), target=target)
    assert "0.11, with 2 uses, moves to offset 0" in explanation(result)
    assert struct.pack("<f", 1.3) in result.spirv and struct.pack("<f", 0.11) not in result.spirv
    assert_equal(spirv, result)


def test_the_preamble_keeps_its_own_constants():
    result = hoist(kernel("x = fma(x, fma(u.last, u.last, 0.29), 0.37);"), forced=("preamble", "promote"))
    assert "Fma" in preamble_operations(result)
    assert struct.pack("<f", 0.37) in initial_data(result) and struct.pack("<f", 0.29) not in initial_data(result)

"""What goes into the granted buffer, and how it is read."""

import struct

import pytest

from predraw.api.optimize import optimize_linked
from predraw.spirv import Capability, Op, decode
from tests.support.dispatch import run_compute
from tests.support.tools import glsl, validate
from tests.tables.running import (
    BUFFER,
    array,
    assert_removed,
    explanation,
    local_arrays,
    noise,
    optimized,
    shader,
    table_bytes,
)

WORDS = noise(256)
UNIFORM = BUFFER + ":uniform"


def packed(values, kind="I"):
    return struct.pack(f"<{len(values)}{kind}", *values)


@pytest.mark.parametrize("environment", ["vulkan1.0", "vulkan1.1", "vulkan1.3"])
@pytest.mark.parametrize(("bind", "descriptor"), [(BUFFER, "storage-buffer"), (UNIFORM, "uniform-buffer")])
def test_a_large_table_moves_with_no_new_capability(environment, bind, descriptor):
    spirv = shader(array("t", WORDS), "r = t[r & 255u];", environment=environment)
    result = assert_removed(spirv, forced=False, bind=[bind])
    validate(result.spirv, environment)
    (resource,) = result.manifest.resources
    assert (resource.role, resource.descriptor, resource.size) == ("tables", descriptor, 1024)
    assert table_bytes(result) == packed(WORDS)
    assert decode(result.spirv).capabilities == decode(spirv).capabilities


@pytest.mark.parametrize("bind", [BUFFER, UNIFORM])
def test_equal_tables_and_slices_are_stored_once(bind):
    tables = array("t", WORDS) + array("signed", WORDS, "int") + array("part", WORDS[37:101])
    spirv = shader(tables, "r = t[r & 255u] + uint(signed[r >> 24] >> 3) + part[id & 63u];")
    assert table_bytes(assert_removed(spirv, bind=[bind])) == packed(WORDS)


def test_equal_bytes_read_as_words_and_as_vectors():
    pairs = ", ".join(f"uvec2({low}u, {high}u)" for low, high in zip(WORDS[::2], WORDS[1::2], strict=True))
    tables = array("t", WORDS) + f"const uvec2 pairs[128] = uvec2[]({pairs});"
    assert_removed(shader(tables, "uvec2 p = pairs[r >> 25]; r = t[r & 255u] + p.x - p.y;"), bind=[BUFFER])


def test_only_the_components_that_are_read_and_that_vary_are_stored():
    rows = ", ".join(f"uvec3({value}u, 7u, {at}u)" for at, value in enumerate(WORDS))
    spirv = shader(f"const uvec3 t[256] = uvec3[]({rows});", "uvec2 p = t[r & 255u].xy; r = p.x + p.y;")
    assert table_bytes(assert_removed(spirv, bind=[BUFFER])) == packed(WORDS)


@pytest.mark.parametrize("bind", [BUFFER, UNIFORM])
def test_a_record_longer_than_one_load(bind):
    rows = ", ".join(f"uint[]({', '.join(f'{value}u' for value in WORDS[at : at + 7])})" for at in range(0, 224, 7))
    body = "uint row[7] = t[r & 31u]; r = row[0] ^ row[1] + row[2] ^ row[3] + row[4] ^ row[5] + row[6];"
    assert_removed(shader(f"const uint t[32][7] = uint[32][7]({rows});", body), bind=[bind])


def test_linked_stages_share_their_tables():
    head = f"#version 450\n{array('t', WORDS)}\nlayout(location = 0) out uint y;\n"
    stages = {
        "a.vert.spv": glsl(head + "void main() { y = t[gl_VertexIndex]; }", "vert"),
        "a.frag.spv": glsl(head + "void main() { y = t[int(gl_FragCoord.x)]; }", "frag"),
    }
    result = optimize_linked(stages, bind=[BUFFER])
    assert [local_arrays(validate(spirv)) for spirv in result.modules.values()] == [0, 0]
    assert table_bytes(result) == packed(WORDS)
    assert sorted(result.manifest.resources[0].stages) == ["fragment", "vertex"]


@pytest.mark.parametrize(
    ("bits", "allow", "environment", "kind", "requires"),
    [
        (8, [], "vulkan1.1", "I", []),
        (8, ["storage8", "storage16"], "vulkan1.1", "B", ["storage8"]),
        (8, ["storage16"], "vulkan1.1", "H", ["storage16"]),
        (8, ["storage8", "storage16"], "vulkan1.0", "H", ["storage16"]),
        (16, ["storage8"], "vulkan1.2", "I", []),
        (16, ["storage16"], "vulkan1.2", "H", ["storage16"]),
    ],
)
def test_elements_are_narrowed_as_far_as_is_allowed(bits, allow, environment, kind, requires):
    values = noise(256, bits)
    spirv = shader(array("t", values), "r = t[r & 255u];", environment=environment)
    result = assert_removed(spirv, bind=[BUFFER], allow=allow)
    assert table_bytes(result) == packed(values, kind)
    assert list(result.manifest.requires) == requires
    assert not {Capability.Int8, Capability.Int16} & set(decode(result.spirv).capabilities)


def test_what_the_module_declares_is_allowed():
    values = noise(256, 8)
    own = "layout(binding = 3) buffer Bytes { uint8_t bytes[]; };"
    result = optimized(shader(own + array("t", values), "r = t[bytes[id]];"), bind=[BUFFER])
    assert table_bytes(result) == bytes(values)
    assert not result.manifest.requires


def test_a_uniform_buffer_is_squeezed_into_16_kib():
    values = noise(8192, 16)
    result = optimized(shader(array("t", values), "r = t[r >> 19];"), bind=[UNIFORM])
    assert table_bytes(result) == packed(values, "H")
    # Lavapipe takes minutes to compile the original.
    output = run_compute(result.spirv, {1: packed(WORDS[:64]), 2: table_bytes(result)})[1]
    assert output == packed([values[word >> 19] for word in WORDS[:64]])


def test_what_does_not_fit_a_uniform_buffer_stays():
    spirv = shader(array("t", noise(4097)) + array("u", WORDS[::-1]), "r = t[r % 4097u] + u[id];")
    result = optimized(spirv, bind=[UNIFORM])
    assert len(table_bytes(result)) == 1024
    assert "does not fit in the buffer's 16,384 bytes" in explanation(result)
    assert local_arrays(result.spirv) == 1


@pytest.mark.parametrize("length", [200, 256])
def test_a_wild_index_stays_inside_the_table(length):
    # Lavapipe reads zero outside a buffer, and the table holds no zero.
    result = optimized(shader(array("t", WORDS[:length]), "r = t[int(r)];"), bind=[BUFFER])
    output = run_compute(result.spirv, {1: packed(noise(64, seed=1)), 2: table_bytes(result)})[1]
    assert set(struct.unpack("<64I", output)) <= set(WORDS[:length])


@pytest.mark.parametrize(
    ("body", "clamps"),
    [
        ("r = t[r % 200u];", 0),
        ("r = t[(r & 63u) * 3u + 10u];", 0),
        ("r = t[r >> 25];", 0),
        ("r = t[clamp(int(r), 0, 199)];", 0),
        ("if (r < 200u) r = t[r];", 0),
        ("for (int k = 0; k < 200; k++) r += t[k];", 0),
        ("for (uint k = 0u; k < 192u; k += 64u) r += t[k + gl_LocalInvocationIndex];", 0),
        ("r = t[gl_LocalInvocationID.x + 136u];", 0),
        ("for (int k = -1; k < 200; k++) r += t[k];", 1),
        ("for (int k = 9; k < 200; k--) r += t[k];", 1),
        ("for (int k = 0; k < int(r); k += 1 << 20) if (k < 200) r += t[k];", 1),
        ("for (uint k = 0u; k < 200u; k += 64u) r += t[k + gl_LocalInvocationIndex];", 1),
        ("r = t[gl_LocalInvocationID.x + 137u];", 1),
        ("r = t[r % 201u];", 1),
        ("r = t[(r & 63u) * 3u + 11u];", 1),
        ("r = t[r >> 24];", 1),
        ("r = t[clamp(int(r), -1, 199)];", 1),
        ("if (r < 200u) r++; else r = t[r];", 1),
        ("if (int(r) < 200) r = t[r];", 1),
    ],
)
def test_the_clamp_is_left_out_where_the_index_is_known_to_be_in_range(body, clamps):
    result = optimized(shader(array("t", WORDS[:200]), body), bind=[BUFFER])
    assert len(decode(result.spirv).functions[0].find_all(Op.GlslUMin)) == clamps


@pytest.mark.parametrize(
    ("length", "place", "clamps"),
    [
        (200, "r", 0),
        (201, "r", 1),
        (208, "r + 8u", 1),
        (400, "2u * r + 2u", 1),
        (200, "r - 8u", 1),
        (200, "r + 0xFFFFFFF8u", 1),
        (401, "2u * r + 1u", 0),
        (402, "2u * r + 1u", 1),
        (800, "r << 2", 0),
        (801, "r << 2", 1),
        (8, "1u << r", 1),
    ],
)
def test_a_store_to_shared_memory_only_vouches_for_indices_that_it_keeps_in_range(length, place, clamps):
    body = f"s[{place}] = mix(0u, t[r], r < 200u); barrier(); r = s[id & 7u];"
    result = optimized(shader(f"shared uint s[{length}]; {array('t', WORDS[:200])}", body), bind=[BUFFER])
    assert len(decode(result.spirv).functions[0].find_all(Op.GlslUMin)) == clamps

"""Behind buffer addresses, the preamble reads only what the shader would, and nothing that the shader writes."""

import struct

import pytest

import predraw
from tests.preamble.running import hoist
from tests.support.tools import glsl

HEAD = """#version 460
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };
layout(push_constant) uniform Push { Node first, other; uint low, high, count; } push;
layout(constant_id = 0) const uint64_t HEAP = 0;
layout(binding = 0) buffer B { uint data[]; };
"""
FIRST, SECOND = 0x1000, 0x2000


def hoisted(body):
    spirv = glsl(f"{HEAD}void main() {{ {body} }}", environment="vulkan1.2")
    return hoist(spirv, preamble_inputs="all")


def follows_addresses(result):
    return any(entry.descriptor == "addresses" for one in result.manifest.all_preambles for entry in one.inputs)


@pytest.mark.parametrize("address", ["push.first", "Node(uvec2(push.low, push.high))", "Node(HEAP + push.low)"])
def test_a_read_stays_behind_a_write_through_its_address(address):
    read = "data[0] += node.value * node.value * 7u;"
    assert not follows_addresses(hoisted(f"Node node = {address}; node.value = data[1]; {read}"))
    assert follows_addresses(hoisted(f"Node node = {address}; push.other.value = data[1]; {read}"))


@pytest.mark.parametrize(
    ("body", "count", "read"),
    [
        ("if (push.count > 0u) sum = n.value;", 0, set()),
        ("if (push.count == 0u) return; sum = n.value;", 0, set()),
        ("if (uint64_t(n.next) != 0ul && uint64_t(n.next.next) != 0ul) sum = n.next.next.value;", 0, {FIRST, SECOND}),
        ("while (uint64_t(n) != 0ul) { sum += n.value; n = n.next; }", 0, {FIRST, SECOND}),
        ("for (uint i = 0u; i < push.count; i++) { sum += n.value; n = n.next; }", 0, set()),
        ("for (uint i = 0u; i < 4u; i++) { if (i == push.count) break; sum += n.value; n = n.next; }", 1, {FIRST}),
    ],
    ids=["branch", "return", "short circuit", "list", "no trip", "break"],
)
def test_no_address_is_followed_that_the_shader_would_not_follow(body, count, read):
    result = hoisted(f"Node n = push.first; uint sum = 0u; {body} data[0] += sum * sum * 7u;")
    assert follows_addresses(result)
    nodes, asked = {FIRST: struct.pack("QQ", SECOND, 3), SECOND: struct.pack("QQ", 0, 5)}, set()

    def find(address):
        asked.add(address & ~15)
        return nodes.get(address & ~15, b"")[address & 15 :]

    inputs = {"push": struct.pack("QQIII", FIRST, 0, 0, 0, count), "addresses": find}
    predraw.run_preamble(result.manifest, inputs, files=result.files)
    assert asked == read

"""Small inputs for the command's tests, and a view of what it wrote."""

import struct
from pathlib import Path

from tests.support.tools import SAMPLES, glsl, glsl_file

PLAIN_SOURCE = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer B { uint data[]; };
void main() { data[gl_GlobalInvocationID.x] += 1u; }
"""
_FIRST_ELEMENT = 0x2265B1F5


def plain_shader():
    return glsl(PLAIN_SOURCE)


def sample(name):
    return glsl_file(SAMPLES / name)


def table_shader(variant=0):
    """A module with a table of 1 KiB. Variants differ in the table's first element."""
    original, first = sample("big_table.comp"), struct.pack("<I", _FIRST_ELEMENT)
    assert original.count(first) == 1
    return original.replace(first, struct.pack("<I", _FIRST_ELEMENT + variant))


def write_variants(folder, count):
    Path(folder).mkdir()
    for variant in range(count):
        Path(folder, f"{variant:03}.spv").write_bytes(table_shader(variant))


def tree(folder):
    """Every file under a folder, hidden ones too."""
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}

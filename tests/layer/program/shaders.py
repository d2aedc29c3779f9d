"""The program's modules, which are all made of `shader.glsl`."""

from pathlib import Path

from tests.support.tools import glsl

# A table that undoes itself: swapping the digits of a byte, between two scramblings.
_TABLE = ",".join(str((((n ^ 0x5B) * 0x101 >> 4) & 0xFF) ^ 0x5B) for n in range(256))
READERS = {
    "compute": ("comp",),
    "tables": ("comp", f"-DTABLE={_TABLE}"),
    "second-set": ("comp", "-DUNIFORM_SET=1"),
    "wide": ("comp", "-DWIDE"),
    "vertex": ("vert",),
    "feedback-vertex": ("vert", "-DFEEDBACK"),
    "fragment": ("frag",),
}
WRITERS = {
    name: ("comp", f"-D{name.upper().replace('-', '_')}") for name in ("writer", "texel-writer", "address-writer")
}


def module(name, *flags):
    return glsl(Path(__file__).with_name("shader.glsl").read_text(), *(READERS | WRITERS)[name], *flags)


def write_modules(folder):
    folder.mkdir()
    for name in READERS | WRITERS:
        (folder / f"{name}.spv").write_bytes(module(name))
    return folder


def hashed(value):
    key = value * 2654435761 % 2**32
    key = (key ^ key >> 15) * 2246822519 % 2**32
    return key % (key >> 20 | 1000003)

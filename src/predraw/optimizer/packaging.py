"""Names a result: its manifest, the files that go with that, and its C function."""

import base64
import hashlib
import re
from collections.abc import Sequence

from predraw.host.manifest import (
    PUSH_CONSTANTS,
    Assumed,
    AssumedValue,
    FixedConstant,
    Manifest,
    ModuleEntry,
    Preamble,
    Resource,
)
from predraw.optimizer.result import PreambleCode, Result
from predraw.passes.known import KnownValue
from predraw.passes.settings import Binding
from predraw.spirv.specialization import number_of
from predraw.spirv.stages import scan_entry_points

SIDE_SUFFIXES = (".tables.bin", ".uniforms.bin", ".push.bin", ".preamble.spv", ".preamble.h", ".preamble.bin")
"""Every file that can go with a manifest is named by its stem and one of these."""


def package(result: Result, names: Sequence[str], stem: str) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest and its files, for modules with these `names` and files whose names start with `stem`."""
    digests = (hashlib.sha256(spirv).hexdigest() for spirv in result.modules)
    entries = [
        [ModuleEntry(name, digest, *entry) for entry in scan_entry_points(spirv)]
        for name, digest, spirv in zip(names, digests, result.modules, strict=True)
    ]
    files, resources = {}, []
    for role, place, data, readers, offset in result.buffers:
        files[name := f"{stem}.{role}.bin"] = data
        stages = tuple(dict.fromkeys(entry.stage for reader in readers for entry in entries[reader]))
        if isinstance(place, Binding):
            resources.append(Resource(role, place.descriptor, stages, len(data), name, *place[:2], offset))
        else:
            resources.append(Resource("uniforms", PUSH_CONSTANTS, stages, len(data), name, offset=place.offset))
    preamble = _package_preamble(result.preamble, stem, files) if result.preamble else None
    modules = tuple(entry for module in entries for entry in module)
    # An entry point's name could be any text, and so stays out of the names of files.
    several = tuple(_package_preamble(code, f"{stem}.{at}", files) for at, code in enumerate(result.preambles))
    assumed = _package_assumed(result, stem, files)
    return Manifest(result.target, modules, result.requires, tuple(resources), preamble, several, assumed), files


def _package_preamble(code: PreambleCode, stem: str, files: dict[str, bytes]) -> Preamble:
    if code.description.output is None:
        preamble = code.description._replace(program=base64.b64encode(code.spirv).decode())
    else:
        files[name := f"{stem}.preamble.spv"] = code.spirv
        preamble = code.description._replace(spirv=name)
    if code.c_header:
        symbol = c_symbol(stem.rpartition("/")[2])
        files[name := f"{stem}.preamble.h"] = symbol.join(code.c_header).encode()
        preamble = preamble._replace(c=name, symbol=symbol)
    if code.bytecode:
        files[name := f"{stem}.preamble.bin"] = code.bytecode
        preamble = preamble._replace(bytecode=name)
    return preamble


def _package_assumed(result: Result, stem: str, files: dict[str, bytes]) -> Assumed | None:
    reliances = [stage.reliance for stage in result.stages]
    values = {_describe_value(value): None for reliance in reliances for value in reliance.values}
    constants = sorted({constant for reliance in reliances for constant in reliance.constants})
    if not values and not constants:
        return None
    from predraw.host.c_check import check_header

    assumed = Assumed(
        tuple(sorted(values, key=lambda value: (value.buffer is None, value.buffer, value.offset))),
        tuple(FixedConstant(number, type, number_of(bits, type)) for number, type, bits in constants),
        name := f"{stem}.preamble.h",
        symbol := c_symbol(stem.rpartition("/")[2]).removesuffix("preamble") + "assumptions_hold",
    )
    files[name] = b"\n".join([*filter(None, [files.get(name)]), check_header(assumed, symbol).encode()])
    return assumed


def _describe_value(known: KnownValue) -> AssumedValue:
    descriptor = "uniform-buffer" if known.place else PUSH_CONSTANTS
    number = number_of(int.from_bytes(known.data, "little"), known.type)
    value = AssumedValue(known.name, descriptor, known.offset, known.type, number, known.data.hex())
    set, binding = known.place or (None, None)
    return value._replace(guarded=known.tested_by == "shader", set=set, binding=binding, element=known.element)


def c_symbol(name: str) -> str:
    """The function's name for a shader's file name: `blur_frag_preamble` for `blur.frag.spv` or `blur.frag`."""
    spelled = "".join(letter if letter.isascii() else f"u{ord(letter):04x}" for letter in name.removesuffix(".spv"))
    words = re.findall("[A-Za-z0-9]+", spelled)
    if not words or words[0][0].isdigit():
        words.insert(0, "shader")
    return "_".join(words if len(words) > 1 and words[-1] == "preamble" else [*words, "preamble"])

"""Builds the manifest, and the files that it names, from what the passes left."""

import base64
import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from predraw.host.manifest import (
    PUSH_CONSTANTS,
    Manifest,
    ModuleEntry,
    Preamble,
    PreambleInput,
    Resource,
    Specialization,
)
from predraw.passes.context import Context, Storage
from predraw.passes.settings import FEATURES, Grants, Settings
from predraw.spirv.layout import align
from predraw.spirv.stages import scan_entry_points

if TYPE_CHECKING:
    from predraw.passes.hoisted import Hoisted

SIDE_SUFFIXES = (".tables.bin", ".uniforms.bin", ".push.bin", ".preamble.spv", ".preamble.h")
"""Every file that can go with a manifest is named by its stem and one of these."""


class Named(NamedTuple):
    """An output module. It has no `stage` if predraw could not read it."""

    name: str
    spirv: bytes
    stage: Context | None = None


def deliver(
    outputs: Sequence[Named], settings: Settings, storage: Storage, hoisted: "Hoisted | None", stem: str
) -> tuple[Manifest, dict[str, bytes]]:
    entries = [
        ModuleEntry(output.name, hashlib.sha256(output.spirv).hexdigest(), entry_point, stage)
        for output in outputs
        for entry_point, stage in scan_entry_points(output.spirv)
    ]
    contexts = {output.name: output.stage for output in outputs if output.stage and output.stage.paid}
    files: dict[str, bytes] = {}
    resources = []
    grants = storage.grants
    for kind, data in (("tables", storage.tables), ("uniforms", storage.uniforms), ("push", storage.push)):
        readers = (each.stage for each in entries if each.path in contexts and kind in contexts[each.path].roles)
        if not (stages := tuple(dict.fromkeys(readers))):
            continue
        name = f"{stem}.{kind}.bin"
        place = {"tables": grants.tables, "uniforms": grants.uniforms}.get(kind)
        # A uniform block's size is rounded up to 16 bytes, and a driver may fetch all of that.
        files[name] = bytes(data).ljust(align(len(data), 16 if place and place.is_uniform else 4), b"\0")
        if place is not None:
            resources.append(Resource(kind, place.descriptor, stages, len(files[name]), name, place.set, place.binding))
        elif grants.push is not None:
            size, offset = len(files[name]), grants.push.offset
            resources.append(Resource("uniforms", PUSH_CONSTANTS, stages, size, name, offset=offset))
    requires = tuple(name for name in FEATURES if any(name in context.requires for context in contexts.values()))
    preamble = hoisted and _add_preamble(hoisted, settings, grants, stem, files)
    return Manifest(settings.target.name, tuple(entries), requires, tuple(resources), preamble), files


def _add_preamble(
    hoisted: "Hoisted", settings: Settings, grants: Grants, stem: str, files: dict[str, bytes]
) -> Preamble:
    """Describe the preamble, and add its forms to `files`."""
    # Most runs have no preamble, and a build starts a process for each shader.
    from predraw.host.c_header import c_header, c_symbol

    inputs = tuple(PreambleInput(*resource) for resource in hoisted.inputs)
    specialization = tuple(Specialization(*constant) for constant in hoisted.specialization)
    preamble = Preamble(inputs, specialization, cost=hoisted.cost, saving=hoisted.saving, break_even=hoisted.break_even)
    if not settings.preamble.runs_on_gpu or grants.preamble_output is None:
        preamble = preamble._replace(program=base64.b64encode(hoisted.spirv).decode())
    else:
        name = f"{stem}.preamble.spv"
        preamble = preamble._replace(spirv=name, output=grants.preamble_output[:2])
        files[name] = hoisted.spirv
    if settings.preamble.has_c_header:
        name = f"{stem}.preamble.h"
        preamble = preamble._replace(c=name, symbol=c_symbol(stem.rpartition("/")[2]))
        initial = (files.get(f"{stem}.{kind}.bin", b"") for kind in ("uniforms", "push"))
        files[name] = c_header(hoisted.module, preamble, *initial).encode()
    return preamble

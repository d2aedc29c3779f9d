"""Builds the manifest, and the files that it names, from what the passes left."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from predraw.host.manifest import PUSH_CONSTANTS, Manifest, ModuleEntry, Resource
from predraw.passes.context import Storage
from predraw.passes.pipeline import Stage
from predraw.passes.settings import FEATURES, Settings
from predraw.spirv.layout import align
from predraw.spirv.stages import scan_entry_points

SIDE_SUFFIXES = (".tables.bin", ".uniforms.bin", ".push.bin", ".preamble.spv", ".preamble.h")
"""Every file that can go with a manifest is named by its stem and one of these."""


class Named(NamedTuple):
    """An output module. It has no `stage` if predraw could not read it."""

    name: str
    spirv: bytes
    stage: Stage | None = None


def deliver(
    outputs: Sequence[Named], settings: Settings, storage: Storage, hoisted: None, stem: str
) -> tuple[Manifest, dict[str, bytes]]:
    entries = [
        ModuleEntry(output.name, hashlib.sha256(output.spirv).hexdigest(), entry_point, stage)
        for output in outputs
        for entry_point, stage in scan_entry_points(output.spirv)
    ]
    contexts = {output.name: output.stage.context for output in outputs if output.stage and output.stage.paid}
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
    preamble = None
    return Manifest(settings.target.name, tuple(entries), requires, tuple(resources), preamble), files

"""What earlier runs left beside an output. Only a file that one of our manifests accounts for is ever removed."""

import contextlib
import hashlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from predraw.build.arrays import ARRAY_SUFFIX, formatted
from predraw.build.paths import PIPE
from predraw.build.plan import PIPELINE_MANIFEST, Unit, manifest_beside, side_files
from predraw.host.manifest import Manifest, ModuleEntry, read_manifest
from predraw.support.errors import PredrawError


class OldManifest(NamedTuple):
    """A manifest that was on disk before this run."""

    path: Path
    manifest: Manifest

    @property
    def readers(self) -> list[ModuleEntry]:
        """The modules that do not work without it."""
        stages = {stage for resource in self.manifest.resources for stage in resource.stages}
        return [entry for entry in self.manifest.modules if entry.stage in stages]

    def is_needed_by(self, spirv: bytes) -> bool:
        digest = hashlib.sha256(spirv).hexdigest()
        return any(entry.sha256 == digest for entry in self.readers)


def find_replaced(unit: Unit) -> list[OldManifest]:
    """The manifests that describe one of the unit's outputs, or that its own will replace."""
    outputs = [output for output in unit.outputs if output != PIPE]
    found = []
    for old in _manifests_near(outputs, unit.manifest):
        described = (os.path.realpath(old.path.parent / entry.path) for entry in old.manifest.modules)
        if old.path == unit.manifest or not set(described).isdisjoint(map(os.path.realpath, outputs)):
            found.append(old)
    return found


def find_already_optimized(
    unit: Unit, modules: Sequence[bytes], replaced: Sequence[OldManifest]
) -> dict[str, OldManifest]:
    """For each input that predraw has already given resources to, a line that says so, and their manifest."""
    known = [*replaced, *_manifests_near([item.path for item in unit.inputs if item.path != PIPE], None)]
    needs = {}
    for item, spirv in zip(unit.inputs, modules, strict=True):
        if old := next((old for old in known if old.is_needed_by(spirv)), None):
            needs[f"{item.label}: predraw has already optimized it, and it needs what {old.path} lists"] = old
    return needs


def remove_stale(replaced: Sequence[OldManifest], written: Collection[Path], inputs: Collection[Path]) -> None:
    """Remove what the earlier manifests brought and this run did not write, unless a module still needs it."""
    for old in replaced:
        # Another stage of a pipeline that is no longer linked may be removing the same files.
        with contextlib.suppress(FileNotFoundError):
            # A rebuild from the cache leaves nothing over, and is spared the cost of resolving paths.
            if not (left_over := [path for path in [*_files_of(old), old.path] if path not in written]):
                continue
            rewritten = set(map(os.path.realpath, written))
            kept = rewritten.union(map(os.path.realpath, inputs))
            if os.path.realpath(old.path) in rewritten or not _is_in_use(old, rewritten):
                for path in left_over:
                    if os.path.realpath(path) not in kept:
                        path.unlink(missing_ok=True)


def _manifests_near(modules: Sequence[Path], chosen: Path | None) -> list[OldManifest]:
    paths = [place for path in modules for place in (manifest_beside(path), path.parent / PIPELINE_MANIFEST)]
    found = []
    for path in filter(os.path.isfile, dict.fromkeys([*paths, chosen] if chosen else paths)):
        # Anything else of that name is the user's.
        with contextlib.suppress(PredrawError, OSError):
            found.append(OldManifest(path, read_manifest(path)))
    return found


def _is_in_use(old: OldManifest, rewritten: Collection[str]) -> bool:
    """Whether a stage of its pipeline is still as it left it, with no manifest of its own."""
    for entry in old.readers:
        module = old.path.parent / entry.path
        has_another = manifest_beside(module) != old.path and manifest_beside(module).exists()
        is_left = module.is_file() and os.path.realpath(module) not in rewritten and not has_another
        if is_left and old.is_needed_by(module.read_bytes()):
            return True
    return False


def _files_of(old: OldManifest) -> list[Path]:
    """Those that it lists under the names we give them, their C arrays, and the empty ones of `--fixed-outputs`."""
    manifest = old.manifest
    listed: list[str | None] = [resource.data for resource in manifest.resources]
    for preamble in manifest.all_preambles:
        listed += (preamble.spirv, preamble.c, preamble.bytecode)
    if manifest.assumed:
        listed.append(manifest.assumed.c)
    files = []
    numbered = [path for at in range(len(manifest.preambles)) for path in side_files(old.path, f".{at}")]
    for path in side_files(old.path) + [path for path in numbered if path.name in listed]:
        array = Path(f"{path}{ARRAY_SUFFIX}")
        if path.name in listed:
            files += [path, array] if _is_array_of(array, path) else [path]
        else:
            files += (file for file in (path, array) if file.is_file() and not file.stat().st_size)
    return files


def _is_array_of(array: Path, data: Path) -> bool:
    if not (array.is_file() and data.is_file()) or data.stat().st_size % 4:
        return False
    return array.read_bytes().strip(b"{}\n") == formatted(data.read_bytes(), "num", is_module=False).strip()

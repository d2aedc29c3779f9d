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


class Earlier(NamedTuple):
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


def find_earlier(unit: Unit) -> list[Earlier]:
    """The manifests that describe one of the unit's outputs, or that its own will replace."""
    outputs = [output for output in unit.outputs if output != PIPE]
    found = []
    for earlier in _manifests_near(outputs, unit.chosen_manifest):
        described = {os.path.realpath(earlier.path.parent / entry.path) for entry in earlier.manifest.modules}
        if earlier.path == unit.manifest or not described.isdisjoint(map(os.path.realpath, outputs)):
            found.append(earlier)
    return found


def find_needs(unit: Unit, modules: Sequence[bytes], replaced: Sequence[Earlier]) -> dict[str, Earlier]:
    """For each input that predraw has already given resources to, a line that says so, and their manifest."""
    known = [*replaced, *_manifests_near([item.path for item in unit.inputs if item.path != PIPE], None)]
    needs = {}
    for item, spirv in zip(unit.inputs, modules, strict=True):
        if earlier := next((each for each in known if each.is_needed_by(spirv)), None):
            needs[f"{item.label}: predraw has already optimized it, and it needs what {earlier.path} lists"] = earlier
    return needs


def remove_stale(replaced: Sequence[Earlier], written: Collection[Path], inputs: Collection[Path]) -> None:
    """Remove what the earlier manifests brought and this run did not write, unless a module still needs it."""
    if not replaced:
        return
    rewritten = set(map(os.path.realpath, written))
    kept = rewritten.union(map(os.path.realpath, inputs))
    for earlier in replaced:
        if os.path.realpath(earlier.path) in rewritten or not _is_in_use(earlier, rewritten):
            # Another stage of a pipeline that is no longer linked may be removing the same files.
            with contextlib.suppress(FileNotFoundError):
                for path in [*_files_of(earlier), earlier.path]:
                    if os.path.realpath(path) not in kept:
                        path.unlink(missing_ok=True)


def _manifests_near(modules: Sequence[Path], chosen: Path | None) -> list[Earlier]:
    paths = [place for path in modules for place in (manifest_beside(path), path.parent / PIPELINE_MANIFEST)]
    found = []
    for path in filter(os.path.isfile, dict.fromkeys([*paths, chosen] if chosen else paths)):
        # Anything else of that name is the user's.
        with contextlib.suppress(PredrawError, OSError):
            found.append(Earlier(path, read_manifest(path)))
    return found


def _is_in_use(earlier: Earlier, rewritten: Collection[str]) -> bool:
    """Whether a stage of its pipeline is still as it left it, with no manifest of its own."""
    for entry in earlier.readers:
        module = earlier.path.parent / entry.path
        has_another = manifest_beside(module) != earlier.path and manifest_beside(module).exists()
        is_left = module.is_file() and os.path.realpath(module) not in rewritten and not has_another
        if is_left and earlier.is_needed_by(module.read_bytes()):
            return True
    return False


def _files_of(earlier: Earlier) -> list[Path]:
    """Those that it lists under the names we give them, their C arrays, and the empty ones of `--fixed-outputs`."""
    manifest = earlier.manifest
    listed: list[str | None] = [resource.data for resource in manifest.resources]
    if manifest.preamble:
        listed += (manifest.preamble.spirv, manifest.preamble.c)
    files = []
    for path in side_files(earlier.path):
        array = Path(f"{path}{ARRAY_SUFFIX}")
        if path.name in listed:
            files += [path, array] if _is_array_of(array, path) else [path]
        else:
            files += (each for each in (path, array) if each.is_file() and not each.stat().st_size)
    return files


def _is_array_of(array: Path, data: Path) -> bool:
    if not (array.is_file() and data.is_file()) or data.stat().st_size % 4:
        return False
    return array.read_bytes().strip(b"{}\n") == formatted(data.read_bytes(), "num", is_module=False).strip()

"""Checks that a manifest's files are whole, and gets the chosen form of its preamble ready to run."""

import tempfile
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from predraw.host.manifest import Manifest, Preamble
from predraw.spirv import MalformedModule, decode
from predraw.support.errors import PredrawError
from predraw.verifier.application.compiling import compile_form
from predraw.verifier.request import Package

_MAX_BLOCK_BYTES = 1 << 16


def side_files(manifest: Manifest, form: str | None) -> list[str]:
    """The names of the files that running with this form of the preamble takes."""
    names = [resource.data for resource in manifest.resources]
    for preamble in manifest.all_preambles:
        names.append(getattr(preamble, _choose_form(manifest._replace(preamble=preamble), form) or ""))
    return names


def pipelines_of(manifest: Manifest | None) -> list[tuple[Manifest | None, Container[tuple[str, str]] | None]]:
    """A manifest for each of its preambles, with the names and stages of the entry points that it serves, or None."""
    if manifest is None or not manifest.preambles:
        return [(manifest, None)]
    entries = [(entry.entry_point, entry.stage) for entry in manifest.modules]
    served: list[tuple[Preamble | None, set[tuple[str, str]]]] = [
        (preamble, {entries[at] for at in preamble.modules}) for preamble in manifest.preambles
    ]
    served.append((None, set(entries).difference(*(own for _, own in served))))
    return [(manifest._replace(preamble=preamble, preambles=()), own) for preamble, own in served if own]


@contextmanager
def packaged(
    spirv: bytes, manifest: Manifest | None, files: Mapping[str, bytes], form: str | None
) -> Iterator[Package]:
    """The package lasts until the block ends. `form` is the user's choice of preamble, if any."""
    if manifest is None:
        yield Package(spirv, None, {}, None)
        return
    for name in side_files(manifest, form):
        if name not in files:
            raise PredrawError(f"the manifest's file {name} is missing")
    for resource in manifest.resources:
        if (size := len(files[resource.data])) != resource.size:
            raise PredrawError(f"{resource.data} has {size} bytes, and the manifest says {resource.size}")
        if (resource.offset or 0) > _MAX_BLOCK_BYTES:
            what = "push constants" if resource.is_push else "uniforms"
            raise PredrawError(f"the manifest's {what} start at {resource.offset}, which is past any GPU's")
    if manifest.preamble and (rows := manifest.preamble.rows) and rows.stride > _MAX_BLOCK_BYTES:
        raise PredrawError(f"the manifest's rows have {rows.stride} bytes each, which is past verify's limit")
    package = Package(spirv, manifest, dict(files), _choose_form(manifest, form))
    if package.preamble in ("c", "bytecode") and manifest.preamble:
        with tempfile.TemporaryDirectory() as folder:
            library = Path(folder, "preamble.so")
            library.write_bytes(compile_form(package.preamble, manifest.preamble, files))
            yield package._replace(library=str(library))
        return
    if manifest.preamble and (module := manifest.preamble.spirv):
        try:
            stages = [entry.model for entry in decode(files[module]).entry_points]
        except MalformedModule as error:
            raise PredrawError(f"{module}: {error}") from None
        if len(stages) != 1:
            raise PredrawError(f"{module}: a preamble has one entry point, not {len(stages)}")
    yield package


def _choose_form(manifest: Manifest, wanted: str | None) -> str | None:
    preamble = manifest.preamble
    if preamble is None:
        return None
    # Only the CPU can fill push constants.
    in_buffers = [not resource.is_push for resource in manifest.resources if resource.role == "uniforms"]
    usable = {
        "spirv": preamble.spirv and preamble.output and any(in_buffers),
        "c": preamble.c and preamble.symbol,
        "bytecode": preamble.bytecode,
    }
    form = wanted or next((name for name in usable if usable[name]), None)
    if form is None or not usable[form]:
        raise PredrawError(f"the manifest's preamble has no {wanted or 'usable'} form")
    return form

"""The manifest: what an application must bind and run for the shaders that it describes."""

import json
import os
from collections.abc import Mapping
from typing import Annotated, NamedTuple

from predraw.support.documents import parse_json, read_bounded
from predraw.support.errors import errors_about
from predraw.support.schema import Check, Count, from_json, is_count, is_number, one_of

FORMAT = 1
ROLES = ("tables", "uniforms")
PUSH_CONSTANTS = "push-constants"
BUFFER_DESCRIPTORS = ("uniform-buffer", "storage-buffer", PUSH_CONSTANTS)
IMAGE_DESCRIPTORS = (
    "sampler", "sampled-image", "combined-image-sampler", "storage-image", "uniform-texel-buffer",
    "storage-texel-buffer",
)  # fmt: skip
SPECIALIZATION_TYPES = ("bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64")
_MAX_BYTES = 64 << 20

# JSON has no numbers for infinities and NaN, so they are strings.
_DEFAULT = Check(
    "a number",
    lambda value: is_number(value) or value in (True, False, "inf", "-inf", "nan"),
    lambda value: float(value) if isinstance(value, str) else value,
)
_SET_AND_BINDING = Check(
    "an object with a set and a binding",
    lambda value: isinstance(value, dict) and is_count(value.get("set")) and is_count(value.get("binding")),
    lambda value: (int(value["set"]), int(value["binding"])),
)


class ModuleEntry(NamedTuple):
    """An entry point of an optimized module."""

    path: str
    sha256: str
    entry_point: str
    stage: str


class Resource(NamedTuple):
    """A buffer or a range of push constants that predraw added. Push constants have `offset`, and no binding."""

    role: Annotated[str, one_of(ROLES)]
    descriptor: Annotated[str, one_of(BUFFER_DESCRIPTORS)]
    stages: tuple[str, ...]
    size: Count
    data: str
    """The file with the initial bytes."""
    set: Count | None = None
    binding: Count | None = None
    offset: Count | None = None

    def _variant_keys(self) -> dict[str, bool]:
        is_bound = self.descriptor != PUSH_CONSTANTS
        return {"set": is_bound, "binding": is_bound, "offset": not is_bound}


class PreambleInput(NamedTuple):
    """Something of the application's that the preamble reads. Push constants have no set or binding."""

    descriptor: Annotated[str, one_of(BUFFER_DESCRIPTORS + IMAGE_DESCRIPTORS)]
    set: Count | None = None
    binding: Count | None = None
    ranges: tuple[tuple[Count, Count], ...] = ()
    """The offsets and lengths of the bytes that it may read. Images and samplers have none."""

    def _variant_keys(self) -> dict[str, bool]:
        is_bound = self.descriptor != PUSH_CONSTANTS
        return {"set": is_bound, "binding": is_bound, "ranges": self.descriptor in BUFFER_DESCRIPTORS}


class Specialization(NamedTuple):
    """A specialization constant that the preamble reads."""

    id: Count
    type: Annotated[str, one_of(SPECIALIZATION_TYPES)]
    default: Annotated[bool | int | float, _DEFAULT]


class Preamble(NamedTuple):
    """The work to do once per draw, and the forms that it comes in."""

    inputs: tuple[PreambleInput, ...] = ()
    specialization: tuple[Specialization, ...] = ()
    spirv: str | None = None
    output: Annotated[tuple[int, int], _SET_AND_BINDING] | None = None
    """The set and binding at which `spirv` writes the `uniforms` buffer."""
    c: str | None = None
    symbol: str | None = None
    cost: float | None = None
    """The work of one run, in the target's cost units."""
    saving: float | None = None
    """The work that leaves each invocation, in the same units."""
    break_even: Count | None = None
    """The number of invocations from which a run pays."""
    program: str | None = None
    """The preamble's SPIR-V in base64, when there is no `spirv` file."""

    def _variant_keys(self) -> dict[str, bool]:
        return {"inputs": True}


class Manifest(NamedTuple):
    """The file written beside an optimized shader. Its paths are relative to that file."""

    target: str
    modules: tuple[ModuleEntry, ...]
    requires: tuple[str, ...] = ()
    resources: tuple[Resource, ...] = ()
    preamble: Preamble | None = None

    def _variant_keys(self) -> dict[str, bool]:
        return {"resources": True}

    def to_json(self) -> str:
        """The file's text."""
        document = {
            "format": FORMAT,
            "target": self.target,
            "modules": [entry._asdict() for entry in self.modules],
            "requires": self.requires,
            "resources": [_resource_document(resource) for resource in self.resources],
            "preamble": None if self.preamble is None else _preamble_document(self.preamble),
        }
        return json.dumps(_present(document), indent=2, allow_nan=False) + "\n"


def read_manifest(path: str | os.PathLike[str]) -> Manifest:
    """Read and check a manifest. Unknown keys are ignored, and an unknown role or format is an error."""
    with errors_about(os.fspath(path)):
        return parse_manifest(read_bounded(path, _MAX_BYTES))


def parse_manifest(text: str | bytes) -> Manifest:
    """The manifest in this text. The caller adds the file's name to an error."""
    return from_json(Manifest, parse_json(text, "a manifest", FORMAT))


def _present(members: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in members.items() if value is not None}


def _resource_document(resource: Resource) -> dict[str, object]:
    keys = ("role", "descriptor", "set", "binding", "offset", "stages", "size", "data")
    return _present({key: getattr(resource, key) for key in keys})


def _preamble_document(preamble: Preamble) -> dict[str, object]:
    document = preamble._asdict()
    document["inputs"] = [
        _present(entry._asdict() | {"ranges": entry.ranges if entry.descriptor in BUFFER_DESCRIPTORS else None})
        for entry in preamble.inputs
    ]
    document["specialization"] = [
        entry._asdict() | ({} if entry.default - entry.default == 0 else {"default": str(entry.default)})
        for entry in preamble.specialization
    ]
    if preamble.output is not None:
        document["output"] = {"set": preamble.output[0], "binding": preamble.output[1]}
    return _present(document)

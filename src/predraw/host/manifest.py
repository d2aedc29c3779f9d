"""The manifest: what an application must bind and run for the shaders that it describes."""

import json
import os
from collections.abc import Mapping
from typing import Annotated, Final, Literal, NamedTuple

from predraw.spirv import float_to_bits
from predraw.support.documents import parse_json, read_bounded
from predraw.support.errors import PredrawError, errors_about
from predraw.support.records import unpacks_to
from predraw.support.schema import Check, Count, from_json, is_count, is_number, one_of

FORMAT = 2
"""The newest. A manifest has format 1 unless a reader of that format would get it wrong."""
ROLES = ("tables", "uniforms")
PUSH_CONSTANTS = "push-constants"
BUFFER_DESCRIPTORS = ("uniform-buffer", "storage-buffer", PUSH_CONSTANTS)
IMAGE_DESCRIPTORS = (
    "sampler", "sampled-image", "combined-image-sampler", "storage-image", "uniform-texel-buffer",
    "storage-texel-buffer",
)  # fmt: skip
ADDRESSES = "addresses"
"""The input that stands for all memory behind buffer addresses."""
ROWS = "rows"
"""The input that says which rows to fill: the first index and their number, in 32 bits each."""
ROW_RANGE_BYTES = 8
ANY_ELEMENT: Final = "any"
ROW_INDICES = ("instance", "instance-in-draw", "draw", "base-instance")
SPECIALIZATION_TYPES = ("bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64")
_MAX_BYTES = 64 << 20

# JSON has no numbers for infinities and NaN, so they are strings.
_DEFAULT = Check(
    "a number",
    lambda value: is_number(value) or value in (True, False, "inf", "-inf", "nan"),
    lambda value: float(value) if isinstance(value, str) else value,
)
_HEX = Check("hexadecimal digits", lambda value: isinstance(value, str) and not value.strip("0123456789abcdefABCDEF"))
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
    """A buffer or a range of push constants that predraw added. Push constants have `offset`, and no binding.

    A buffer with an `offset` is the application's own, and the resource is the part of it that starts there.
    """

    role: Annotated[str, one_of(ROLES)]
    descriptor: Annotated[str, one_of(BUFFER_DESCRIPTORS)]
    stages: tuple[str, ...]
    size: Count
    data: str
    """The file with the initial bytes."""
    set: Count | None = None
    binding: Count | None = None
    offset: Count | None = None

    @property
    def is_push(self) -> bool:
        return self.descriptor == PUSH_CONSTANTS

    def _variant_keys(self) -> dict[str, bool]:
        return {"set": not self.is_push, "binding": not self.is_push} | ({"offset": True} if self.is_push else {})


@unpacks_to(4)
class PreambleInput(NamedTuple):
    """Something of the application's that the preamble reads. Only descriptors have a set and a binding."""

    descriptor: Annotated[str, one_of((*BUFFER_DESCRIPTORS, *IMAGE_DESCRIPTORS, ADDRESSES, ROWS))]
    set: Count | None = None
    binding: Count | None = None
    ranges: tuple[tuple[Count, Count], ...] = ()
    """The offsets and lengths of the bytes that it may read. Images and samplers have none."""
    element: Count | Literal["any"] = 0
    """Which descriptor of an array. With `any`, the preamble computes the index."""
    needs_size: bool = False
    """It takes the length of the buffer's last array, so the CPU must be given exactly the bytes that are bound."""

    @property
    def needs_resolver(self) -> bool:
        """Whether the CPU forms ask the application for the bytes, since only they find out which are needed."""
        return self.descriptor == ADDRESSES or self.element == ANY_ELEMENT

    def _variant_keys(self) -> dict[str, bool]:
        is_bound = self.descriptor not in (PUSH_CONSTANTS, ADDRESSES, ROWS)
        return {"set": is_bound, "binding": is_bound, "ranges": self.descriptor in BUFFER_DESCRIPTORS}


class Specialization(NamedTuple):
    """A specialization constant that the preamble reads."""

    id: Count
    type: Annotated[str, one_of(SPECIALIZATION_TYPES)]
    default: Annotated[bool | int | float, _DEFAULT]

    @property
    def default_bits(self) -> int:
        width = 32 if self.type == "bool" else int(self.type[1:])
        return float_to_bits(float(self.default), width) if self.type[0] == "f" else int(self.default) % (1 << width)


class Rows(NamedTuple):
    """The results that differ by instance or by draw. They follow the `uniforms` resource in its buffer."""

    per: Annotated[str, one_of(ROW_INDICES)]
    """The index that picks a row."""
    set: Count
    binding: Count
    """Where the shader reads the whole buffer, as a storage buffer."""
    offset: Count
    """Of the first row, from the start of the buffer."""
    stride: Count
    group_size: Count
    """How many rows each workgroup of the compute shader fills at a time."""
    cost: float | None = None
    """The work for each row, in the target's cost units."""


@unpacks_to(10)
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
    offset: Count = 0
    """Where the `uniforms` resource starts in its buffer."""
    rows: Rows | None = None
    views: Count | None = None
    """With `--per view:N`, the number of views that the uniforms have results for."""
    modules: tuple[Count, ...] = ()
    """For one of a manifest's `preambles`, the positions in `modules` of the entry points that it serves."""
    bytecode: str | None = None

    def _variant_keys(self) -> dict[str, bool]:
        return {"inputs": True}


class AssumedValue(NamedTuple):
    """A scalar of a uniform buffer or of the push constants, and what it is taken to hold."""

    name: str
    descriptor: Annotated[str, one_of(("uniform-buffer", PUSH_CONSTANTS))]
    offset: Count
    type: Annotated[str, one_of(SPECIALIZATION_TYPES[1:])]
    value: Annotated[int | float, _DEFAULT]
    bytes: Annotated[str, _HEX]
    """As they lie in memory. These are what counts, since -0.0 is not 0.0 here."""
    guarded: bool = False
    """The shader tests it, and is right for any other value too."""
    set: Count | None = None
    binding: Count | None = None
    element: Count = 0

    @property
    def buffer(self) -> tuple[int, int, int] | None:
        """The set, the binding and the element, or None for the push constants."""
        return None if self.descriptor == PUSH_CONSTANTS else (self.set or 0, self.binding or 0, self.element)

    def check(self) -> None:
        if len(self.bytes) != int(self.type[1:]) // 4:
            raise ValueError(f"a value of type {self.type} has {int(self.type[1:]) // 8} bytes")

    def _variant_keys(self) -> dict[str, bool]:
        return dict.fromkeys(("set", "binding"), self.descriptor != PUSH_CONSTANTS)


class FixedConstant(NamedTuple):
    """A specialization constant whose value is built into the shaders."""

    id: Count
    type: Annotated[str, one_of(SPECIALIZATION_TYPES)]
    value: Annotated[bool | int | float, _DEFAULT]


class Assumed(NamedTuple):
    """The values that the shaders were specialized on, and the C function that checks them."""

    values: tuple[AssumedValue, ...] = ()
    specialization: tuple[FixedConstant, ...] = ()
    c: str | None = None
    symbol: str | None = None

    @property
    def is_promise(self) -> bool:
        """Whether the shaders are wrong for other values."""
        return bool(self.specialization) or not all(value.guarded for value in self.values)


@unpacks_to(5)
class Manifest(NamedTuple):
    """The file written beside an optimized shader. Its paths are relative to that file."""

    target: str
    modules: tuple[ModuleEntry, ...]
    requires: tuple[str, ...] = ()
    resources: tuple[Resource, ...] = ()
    preamble: Preamble | None = None
    preambles: tuple[Preamble, ...] = ()
    """In place of `preamble`, where the entry points make several pipelines that cannot share one."""
    assumed: Assumed | None = None

    @property
    def all_preambles(self) -> tuple[Preamble, ...]:
        return (self.preamble,) if self.preamble else self.preambles

    def for_entry_points(self, *names: str) -> "Manifest":
        """The manifest of the pipeline that has these entry points, with that pipeline's `preamble` if it has one."""
        if unknown := set(names).difference(entry.entry_point for entry in self.modules):
            raise PredrawError(f"there is no entry point {min(unknown)!r}")
        if not self.preambles:
            return self
        serving = [
            preamble
            for preamble in self.preambles
            if {self.modules[position].entry_point for position in preamble.modules}.issuperset(names)
        ]
        if len(serving) > 1:
            raise PredrawError("the entry points have several preambles; name those of one pipeline")
        return self._replace(preamble=serving[0] if serving else None, preambles=())

    def check(self) -> None:
        if any(position >= len(self.modules) for preamble in self.preambles for position in preamble.modules):
            raise ValueError("a preamble serves an entry point that is not among the modules")

    def _variant_keys(self) -> dict[str, bool]:
        return {"resources": True}

    def to_json(self) -> str:
        """The file's text."""
        document = {
            "format": self._format(),
            "target": self.target,
            "modules": [entry._asdict() for entry in self.modules],
            "requires": self.requires,
            "resources": [_resource_document(resource) for resource in self.resources],
            "preamble": None if self.preamble is None else _preamble_document(self.preamble),
            "preambles": list(map(_preamble_document, self.preambles)) or None,
            "assumed": self.assumed and _assumed_document(self.assumed),
        }
        return json.dumps(_present(document), indent=2, allow_nan=False) + "\n"

    def _format(self) -> int:
        inputs = self.preamble.inputs if self.preamble else ()
        has_new_input = any(
            entry.element or entry.needs_size or entry.descriptor in (ADDRESSES, ROWS) for entry in inputs
        )
        extends = any(resource.offset is not None and not resource.is_push for resource in self.resources)
        has_promise = self.assumed is not None and self.assumed.is_promise
        # In format 1, every preamble has `spirv` or `c`, and a reader may take one with neither for nothing to run.
        has_bytecode = self.preamble is not None and self.preamble.bytecode is not None
        return 2 if has_new_input or extends or self.preambles or has_promise or has_bytecode else 1


def read_manifest(path: str | os.PathLike[str]) -> Manifest:
    """Read and check a manifest. Unknown keys are ignored, and an unknown role or format is an error."""
    with errors_about(os.fspath(path)):
        return parse_manifest(read_bounded(path, _MAX_BYTES))


def parse_manifest(text: str | bytes) -> Manifest:
    """The manifest in this text. The caller adds the file's name to an error."""
    document = parse_json(text, "a manifest", FORMAT)
    manifest = from_json(Manifest, document)
    if document["format"] > 1:
        return manifest
    # In format 1 a buffer's offset means nothing, and is ignored like any unknown key.
    resources = (resource if resource.is_push else resource._replace(offset=None) for resource in manifest.resources)
    return manifest._replace(resources=tuple(resources))


def _present(members: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in members.items() if value is not None}


def _resource_document(resource: Resource) -> dict[str, object]:
    keys = ("role", "descriptor", "set", "binding", "offset", "stages", "size", "data")
    return _present({key: getattr(resource, key) for key in keys})


def _preamble_document(preamble: Preamble) -> dict[str, object]:
    document = preamble._asdict()
    document["inputs"] = list(map(_input_document, preamble.inputs))
    document["specialization"] = [
        entry._asdict() | {"default": _number(entry.default)} for entry in preamble.specialization
    ]
    if preamble.output is not None:
        document["output"] = {"set": preamble.output[0], "binding": preamble.output[1]}
    rows = preamble.rows and _present(preamble.rows._asdict())
    return _present(document | {"offset": preamble.offset or None, "rows": rows, "modules": preamble.modules or None})


def _assumed_document(assumed: Assumed) -> dict[str, object]:
    values = [
        _present(value._asdict() | {"value": _number(value.value), "element": value.element or None})
        for value in assumed.values
    ]
    constants = [constant._asdict() | {"value": _number(constant.value)} for constant in assumed.specialization]
    return _present(assumed._asdict() | {"values": values, "specialization": constants})


def _number(number: float) -> float | str:
    return number if number - number == 0 else str(number)


def _input_document(entry: PreambleInput) -> dict[str, object]:
    ranges = entry.ranges if entry.descriptor in BUFFER_DESCRIPTORS else None
    return _present(
        entry._asdict() | {"ranges": ranges, "element": entry.element or None, "needs_size": entry.needs_size or None}
    )

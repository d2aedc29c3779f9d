"""The manifest: what an application must bind and run for the shaders that it describes."""

import json
import os
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple, TypeVar

from predraw.support.documents import parse_json, read_bounded
from predraw.support.errors import PredrawError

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

_Item = TypeVar("_Item")


class ModuleEntry(NamedTuple):
    """An entry point of an optimized module."""

    path: str
    sha256: str
    entry_point: str
    stage: str


class Resource(NamedTuple):
    """A buffer or a range of push constants that predraw added. Push constants have `offset`, and no binding."""

    role: str
    descriptor: str
    stages: tuple[str, ...]
    size: int
    data: str
    """The file with the initial bytes."""
    set: int | None = None
    binding: int | None = None
    offset: int | None = None


class PreambleInput(NamedTuple):
    """Something of the application's that the preamble reads. Push constants have no set or binding."""

    descriptor: str
    set: int | None = None
    binding: int | None = None
    ranges: tuple[tuple[int, int], ...] = ()
    """The offsets and lengths of the bytes that it may read. Images and samplers have none."""


class Specialization(NamedTuple):
    """A specialization constant that the preamble reads."""

    id: int
    type: str
    default: bool | int | float


class Preamble(NamedTuple):
    """The work to do once per draw, and the forms that it comes in."""

    inputs: tuple[PreambleInput, ...] = ()
    specialization: tuple[Specialization, ...] = ()
    spirv: str | None = None
    output: tuple[int, int] | None = None
    """The set and binding at which `spirv` writes the `uniforms` buffer."""
    c: str | None = None
    symbol: str | None = None
    cost: float | None = None
    """The work of one run, in the target's cost units."""
    saving: float | None = None
    """The work that leaves each invocation, in the same units."""
    break_even: int | None = None
    """The number of invocations from which a run pays."""
    program: str | None = None
    """The preamble's SPIR-V in base64, when there is no `spirv` file."""


class Manifest(NamedTuple):
    """The file written beside an optimized shader. Its paths are relative to that file."""

    target: str
    modules: tuple[ModuleEntry, ...]
    requires: tuple[str, ...] = ()
    resources: tuple[Resource, ...] = ()
    preamble: Preamble | None = None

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
    try:
        return parse_manifest(read_bounded(path, _MAX_BYTES))
    except PredrawError as error:
        raise PredrawError(f"{os.fspath(path)}: {error}") from None


def parse_manifest(text: str | bytes) -> Manifest:
    """The manifest in this text. The caller adds the file's name to an error."""
    top = _Object(parse_json(text, "a manifest"), "")
    if (version := top.count("format")) != FORMAT:
        raise PredrawError(f"the manifest has format {version}, and this predraw reads only format {FORMAT}")
    return Manifest(
        top.text("target"),
        tuple(ModuleEntry(*map(entry.text, ModuleEntry._fields)) for entry in top.objects("modules")),
        top.optional(top.texts, "requires") or (),
        tuple(map(_read_resource, top.objects("resources"))),
        top.optional(lambda key: _read_preamble(top.object(key)), "preamble"),
    )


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
    # JSON has no numbers for infinities and NaN.
    document["specialization"] = [
        entry._asdict() | ({} if entry.default - entry.default == 0 else {"default": str(entry.default)})
        for entry in preamble.specialization
    ]
    if preamble.output is not None:
        document["output"] = {"set": preamble.output[0], "binding": preamble.output[1]}
    return _present(document)


class _Object:
    """A JSON object, whose errors give the path of the key at fault."""

    def __init__(self, members: dict[str, Any], path: str) -> None:
        self.members = members
        self.path = path

    def checked(self, key: str, wanted: str, is_right: Callable[[Any], bool]) -> Any:
        if key not in self.members:
            raise PredrawError(f"{self.path}{key} is missing")
        if not is_right(value := self.members[key]):
            raise PredrawError(f"{self.path}{key} must be {wanted}, not {json.dumps(value)[:60]}")
        return value

    def optional(self, read: Callable[[str], _Item], key: str) -> _Item | None:
        return None if self.members.get(key) is None else read(key)

    def text(self, key: str) -> str:
        return str(self.checked(key, "a string", _is_text))

    def texts(self, key: str) -> tuple[str, ...]:
        return tuple(self.checked(key, "a list of strings", _list_of(_is_text)))

    def choice(self, key: str, choices: Collection[str]) -> str:
        return str(self.checked(key, f"one of {', '.join(choices)}", lambda value: value in choices))

    def count(self, key: str) -> int:
        return int(self.checked(key, "a whole number from 0", _is_count))

    def number(self, key: str) -> float:
        return float(self.checked(key, "a number", _is_number))

    def object(self, key: str) -> "_Object":
        return _Object(self.checked(key, "an object", lambda value: isinstance(value, dict)), f"{self.path}{key}.")

    def objects(self, key: str) -> "list[_Object]":
        items = self.checked(key, "a list of objects", _list_of(lambda value: isinstance(value, dict)))
        return [_Object(item, f"{self.path}{key}[{index}].") for index, item in enumerate(items)]

    def place(self) -> tuple[int, int]:
        return self.count("set"), self.count("binding")


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= 1.7976931348623157e308


def _is_count(value: Any) -> bool:
    return _is_number(value) and 0 <= value < 1 << 64 and value == int(value)


def _list_of(is_right: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(is_right, value))


def _read_resource(entry: _Object) -> Resource:
    role, descriptor = entry.choice("role", ROLES), entry.choice("descriptor", BUFFER_DESCRIPTORS)
    resource = Resource(role, descriptor, entry.texts("stages"), entry.count("size"), entry.text("data"))
    if descriptor == PUSH_CONSTANTS:
        return resource._replace(offset=entry.count("offset"))
    return resource._replace(set=entry.count("set"), binding=entry.count("binding"))


def _read_input(entry: _Object) -> PreambleInput:
    descriptor = entry.choice("descriptor", BUFFER_DESCRIPTORS + IMAGE_DESCRIPTORS)
    place = (None, None) if descriptor == PUSH_CONSTANTS else entry.place()
    if descriptor in IMAGE_DESCRIPTORS:
        return PreambleInput(descriptor, *place)
    are_ranges = _list_of(lambda pair: _list_of(_is_count)(pair) and len(pair) == 2)
    ranges = entry.checked("ranges", "a list of [offset, length]", are_ranges)
    return PreambleInput(descriptor, place[0], place[1], tuple((int(offset), int(length)) for offset, length in ranges))


def _read_specialization(entry: _Object) -> Specialization:
    default = entry.checked(
        "default", "a number", lambda value: _is_number(value) or value in (True, False, "inf", "-inf", "nan")
    )
    value = float(default) if isinstance(default, str) else default
    return Specialization(entry.count("id"), entry.choice("type", SPECIALIZATION_TYPES), value)


def _read_preamble(entry: _Object) -> Preamble:
    return Preamble(
        inputs=tuple(map(_read_input, entry.objects("inputs"))),
        specialization=tuple(map(_read_specialization, entry.optional(entry.objects, "specialization") or ())),
        spirv=entry.optional(entry.text, "spirv"),
        output=entry.optional(lambda key: entry.object(key).place(), "output"),
        c=entry.optional(entry.text, "c"),
        symbol=entry.optional(entry.text, "symbol"),
        cost=entry.optional(entry.number, "cost"),
        saving=entry.optional(entry.number, "saving"),
        break_even=entry.optional(entry.count, "break_even"),
        program=entry.optional(entry.text, "program"),
    )

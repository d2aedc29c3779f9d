"""Builds records from parsed JSON or TOML, checking each value against its field's annotation.

A record is a NamedTuple or TypedDict. A field is a `bool`, `int`, `float`, `str`, `Literal`, `tuple`,
`Mapping[str, T]`, record, or union of these, and `Annotated[T, Check(...)]` reads it in a way of its own. A field with
a default may be left out, or be JSON's null. A NamedTuple may also have these methods:

- `check` refuses a combination of values by raising `ValueError`.
- `_variant_keys` maps keys to whether this record needs them (they must be given) or not (they are dropped).
"""

import itertools
import json
import sys
from collections.abc import Callable, Collection, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from predraw.support.errors import PredrawError

_Record = TypeVar("_Record")
_Syntax = Literal["json", "toml"]
_TABLE = {"json": "an object", "toml": "a table"}
_SHOWN_LENGTH = 40


class Check(NamedTuple):
    """How to read one value. `wanted` completes "must be ...", and `convert` sees only what `accepts` let through."""

    wanted: str
    accepts: Callable[[Any], bool]
    convert: Callable[[Any], Any] = lambda value: value


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= sys.float_info.max


def is_count(value: Any) -> bool:
    """Some writers of JSON give every number a fraction, so 2.0 counts."""
    return is_number(value) and 0 <= value < 1 << 64 and value == int(value)


def one_of(choices: Collection[object]) -> Check:
    wanted = f"one of {', '.join(map(str, choices))}"
    return Check(wanted, lambda value: any(type(value) is type(choice) and value == choice for choice in choices))


Count = Annotated[int, Check("a whole number from 0", is_count, int)]

_SCALARS = {
    bool: Check("true or false", lambda value: type(value) is bool),
    int: Check("an integer", lambda value: type(value) is int),
    float: Check("a number", is_number, float),
    # A string may become a path or an argument, and those cannot hold a zero.
    str: Check("a string", lambda value: type(value) is str and "\0" not in value),
}


def from_json(record: type[_Record], document: object) -> _Record:
    """Unknown keys are ignored, since a later release may have added them."""
    return cast(_Record, _read_document(_check_for(record, "json"), document))


def from_toml(record: type[_Record], table: object, **given: object) -> _Record:
    """Unknown keys are refused, since people type these files. The fields in `given` are not the file's to set."""
    return cast(_Record, _read_document(_record_check(record, "toml", given), table))


class _Invalid(Exception):
    """The message has `{key}` for the key's path, which grows at the front as the error passes outward."""

    def __init__(self, message: str, detail: str = "", path: str = "") -> None:
        self.message, self.detail, self.path = message, detail, path


def _read_document(check: Check, document: object) -> Any:
    try:
        return _read(check, document, "")
    except _Invalid as error:
        message = error.message.format(key=repr(error.path[1:])) if error.path else ""
        raise PredrawError(message + error.detail) from None
    except RecursionError:
        raise PredrawError("its values are nested too deeply") from None


def _read(check: Check, value: object, step: str) -> Any:
    try:
        if not check.accepts(value):
            raise _Invalid("{key} ", f"must be {check.wanted}, not {shown(value)}")
        return check.convert(value)
    except _Invalid as error:
        error.path = step + error.path
        raise


def _check_for(annotation: Any, syntax: _Syntax) -> Check:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is None:
        return _SCALARS.get(annotation) or _record_check(annotation, syntax, {})
    if origin is Annotated:
        return cast(Check, arguments[-1])
    if origin is Literal:
        return one_of(arguments)
    checks = [_check_for(argument, syntax) for argument in arguments if argument not in (NoneType, ...)]
    if origin in (Union, UnionType):
        if len(checks) == 1:
            return checks[0]
        return Check(
            " or ".join(check.wanted for check in checks),
            lambda value: any(check.accepts(value) for check in checks),
            lambda value: next(check for check in checks if check.accepts(value)).convert(value),
        )
    if origin is tuple:
        length = None if arguments[-1] is ... else len(checks)
        return Check(
            "an array" if length is None else f"an array of {length}",
            lambda value: type(value) is list and length in (None, len(value)),
            lambda items: tuple(_read(checks[at % len(checks)], item, f"[{at}]") for at, item in enumerate(items)),
        )
    assert origin is Mapping, annotation
    # The keys of a TOML table have no order, so equal tables must give equal records.
    keys: Callable[[Any], list[str]] = sorted if syntax == "toml" else list
    return Check(
        _TABLE[syntax], _is_table, lambda table: {key: _read(checks[1], table[key], f".{key}") for key in keys(table)}
    )


def _record_check(record: Any, syntax: _Syntax, given: Mapping[str, object]) -> Check:
    def convert(table: dict[str, object]) -> object:
        checks, required = _fields(record, syntax)
        values = dict(given)
        for key, value in table.items():
            if key in checks and key not in given:
                if value is not None or key in required:
                    values[key] = _read(checks[key], value, f".{key}")
            elif syntax == "toml":
                known = ", ".join(name for name in checks if name not in given)
                raise _Invalid("unknown key {key}", f"; the keys there are {known}", f".{key}")
        _require(required, values)
        built = record(**values)
        if hasattr(built, "_variant_keys"):
            needs = built._variant_keys()
            _require([key for key in needs if needs[key]], values)
            if unneeded := [key for key in needs if key in values and not needs[key]]:
                built = record(**{key: value for key, value in values.items() if key not in unneeded})
        try:
            if hasattr(built, "check"):
                built.check()
        except ValueError as error:
            raise _Invalid("in {key}: ", str(error)) from None
        return built

    return Check(_TABLE[syntax], _is_table, convert)


@cache
def _fields(record: Any, syntax: _Syntax) -> tuple[dict[str, Check], list[str]]:
    """The check for each key, and the keys that must be given."""
    checks = {key: _check_for(hint, syntax) for key, hint in get_type_hints(record, include_extras=True).items()}
    optional = record.__optional_keys__ if issubclass(record, dict) else record._field_defaults
    return checks, [key for key in checks if key not in optional]


def _require(keys: Collection[str], values: Mapping[str, object]) -> None:
    for key in keys:
        if key not in values:
            raise _Invalid("{key} is missing", path=f".{key}")


def _is_table(value: object) -> bool:
    return type(value) is dict


def shown(value: object) -> str:
    """Encodes only the start of the value, which may be huge or nested very deeply."""
    text = "".join(itertools.islice(json.JSONEncoder(default=str).iterencode(value), _SHOWN_LENGTH + 1))
    return text if len(text) <= _SHOWN_LENGTH else f"{text[: _SHOWN_LENGTH - 3]}..."

"""Builds named tuples from TOML tables, checking each value against its field's type."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar, get_args, get_origin

from predraw.support.errors import PredrawError

_Section = TypeVar("_Section")
_KINDS = {bool: "true or false", int: "an integer", float: "a number", str: "a string"}


def build_section(section: type[_Section], table: Mapping[str, object], place: str = "", **given: object) -> _Section:
    """`place` is the table's dotted name and a final dot. The fields in `given` are not the file's to set."""
    types = {name: kind for name, kind in section.__annotations__.items() if name not in given}
    for key in table:
        if key not in types:
            raise PredrawError(f"unknown key {place + key!r}; the keys there are {', '.join(types)}")
    values = {key: _checked(types[key], value, place + key) for key, value in table.items()}
    built = section(**values, **given)
    try:
        if hasattr(built, "check"):
            built.check()
    except ValueError as error:
        raise PredrawError(f"{place[:-1]}: {error}" if place else str(error)) from None
    return built


def _checked(kind: Any, value: object, place: str) -> object:
    if kind in _KINDS:
        if kind is float and type(value) is int and value.bit_length() <= 64:
            return float(value)
        if type(value) is not kind or (type(value) is float and not math.isfinite(value)):
            raise _mismatch(place, _KINDS[kind], value)
        return value
    if get_origin(kind) is tuple:
        if not isinstance(value, list):
            raise _mismatch(place, "an array", value)
        return tuple(_checked(get_args(kind)[0], item, f"{place}[{index}]") for index, item in enumerate(value))
    if not isinstance(value, dict):
        raise _mismatch(place, "a table", value)
    if get_origin(kind) is Mapping:
        return {key: _checked(get_args(kind)[1], value[key], f"{place}.{key}") for key in sorted(value)}
    return build_section(kind, value, f"{place}.")


def _mismatch(place: str, wanted: str, value: object) -> PredrawError:
    return PredrawError(f"{place!r} must be {wanted}, not {value!r:.40}")

"""Reads the JSON and TOML files that users hand to predraw. Callers add the file's name to an error."""

import json
import os
import tomllib
from collections import Counter
from typing import Any

from predraw.support.errors import PredrawError
from predraw.support.schema import is_count, shown


def read_bounded(path: str | os.PathLike[str], limit: int) -> bytes:
    """A file's bytes. More than `limit` of them are refused without reading the rest."""
    with open(path, "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise PredrawError(f"larger than the limit of {limit >> 20} MiB")
    return data


def parse_json(text: str | bytes, kind: str, format: int) -> dict[str, Any]:
    """An object whose `format` is at most the one given. `kind` is what the file should be, as in `a manifest`."""
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise PredrawError(f"not {kind}, since it is not valid JSON: {error}") from None
    if not isinstance(document, dict) or "format" not in document:
        raise PredrawError(f'not {kind}, since it has no "format"')
    if not is_count(version := document["format"]) or version < 1:
        raise PredrawError(f'"format" must be a version number such as {format}, not {shown(version)}')
    _refuse_newer(version, format)
    return document


def parse_toml(data: bytes, kind: str, format: int) -> dict[str, Any]:
    """A table whose `format` is at most the one given."""
    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise PredrawError(f"not valid TOML: {error}") from None
    version = document.get("format")
    if type(version) is not int or version < 1:
        raise PredrawError(f"{kind} must start with `format = {format}`")
    _refuse_newer(version, format)
    return document


def _refuse_newer(version: float, format: int) -> None:
    if version > format:
        raise PredrawError(f"format {version} is newer than format {format}, which this predraw reads; upgrade predraw")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers disagree on which of two values counts, so an application might take the other."""
    members = dict(pairs)
    if len(members) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise PredrawError(f"the key {repeated!r} appears twice in one object")
    return members

"""The file that `predraw stats -o` writes and `predraw report` reads."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from predraw.errors import PredrawError

FORMAT = 1
_MAX_BYTES = 256 << 20
# Vulkan reports a statistic in at most 64 bits. The bound also keeps every sum and square a finite float.
_MAX_VALUE = 2**64


@dataclass(frozen=True)
class StatisticsFile:
    """What one driver said about a set of shaders."""

    target: str
    driver: str
    shaders: Mapping[str, Mapping[str, float]]
    """Each shader's statistics, under the driver's names and in its order."""
    failed: Mapping[str, str] = field(default_factory=dict)
    """The reason for each shader that did not compile."""

    def to_json(self) -> str:
        """The file's text. Shaders are sorted, so that the order in which they compiled does not show."""
        document = {
            "format": FORMAT,
            "target": self.target,
            "driver": self.driver,
            "shaders": {name: dict(self.shaders[name]) for name in sorted(self.shaders)},
            "failed": dict(sorted(self.failed.items())),
        }
        return json.dumps(document, indent=2) + "\n"


def read_statistics(path: str | os.PathLike[str]) -> StatisticsFile:
    """Read and check a statistics file. Keys that this version does not know are ignored."""
    with Path(path).open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    try:
        if len(data) > _MAX_BYTES:
            raise PredrawError(f"larger than the limit of {_MAX_BYTES >> 20} MiB")
        return _from_document(json.loads(data, object_pairs_hook=_without_repeats))
    except PredrawError as error:
        raise PredrawError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise PredrawError(f"{path}: not a statistics file, since it is not valid JSON: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise PredrawError(f"the key {key!r} appears twice in one object")
        members[key] = value
    return members


def _from_document(document: Any) -> StatisticsFile:
    if not isinstance(document, dict) or "format" not in document:
        raise PredrawError('not a statistics file, since it has no "format"; write one with `predraw stats -o`')
    version = document["format"]
    if type(version) not in (int, float) or not version >= 1:
        raise PredrawError(f'"format" must be a version number such as {FORMAT}, not {_shown(version)}')
    if version != FORMAT:
        raise PredrawError(f"format {version} is newer than format {FORMAT}, which this predraw reads; upgrade predraw")

    shaders = _member(document, "shaders", dict)
    for shader, statistics in shaders.items():
        if not isinstance(statistics, dict):
            raise PredrawError(f"shader {shader!r} must be an object of statistics, not {_shown(statistics)}")
        for name, value in statistics.items():
            if not isinstance(value, int | float) or not abs(value) <= _MAX_VALUE:
                raise PredrawError(f"{name!r} of shader {shader!r} must be a number of 64 bits, not {_shown(value)}")
            if value == int(value):
                statistics[name] = int(value)

    failed = _member(document, "failed", dict) if "failed" in document else {}
    for shader, reason in failed.items():
        if not isinstance(reason, str):
            raise PredrawError(f"the reason why {shader!r} failed must be text, not {_shown(reason)}")
        if shader in shaders:
            raise PredrawError(f'{shader!r} is under both "shaders" and "failed"')
    return StatisticsFile(_member(document, "target", str), _member(document, "driver", str), shaders, failed)


def _member(document: dict[str, Any], key: str, kind: type) -> Any:
    if key not in document:
        raise PredrawError(f'not a statistics file, since it has no "{key}"')
    if not isinstance(document[key], kind):
        raise PredrawError(f'"{key}" must be {"text" if kind is str else "an object"}, not {_shown(document[key])}')
    return document[key]


def _shown(value: object) -> str:
    text = json.dumps(value)
    return text if len(text) <= 40 else text[:37] + "..."

"""The file that `predraw stats -o` writes and `predraw report` reads."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from predraw.support.documents import parse_json, read_bounded, refuse_newer
from predraw.support.errors import PredrawError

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
    try:
        return _from_document(parse_json(read_bounded(path, _MAX_BYTES), "a statistics file"))
    except PredrawError as error:
        raise PredrawError(f"{path}: {error}") from None


def _from_document(document: dict[str, Any]) -> StatisticsFile:
    version = document["format"]
    if type(version) not in (int, float) or not version >= 1:
        raise PredrawError(f'"format" must be a version number such as {FORMAT}, not {_shown(version)}')
    refuse_newer(version, FORMAT)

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

"""The file that `predraw stats -o` writes and `predraw report` reads."""

import json
import os
from collections.abc import Mapping
from typing import Annotated, NamedTuple

from predraw.report.loops import Loops
from predraw.support.documents import parse_json, read_bounded
from predraw.support.errors import PredrawError, errors_about
from predraw.support.schema import Check, from_json

FORMAT = 1
_MAX_BYTES = 256 << 20
# Vulkan reports a statistic in at most 64 bits. The bound also keeps every sum and square a finite float.
_STATISTIC = Check(
    "a number of 64 bits",
    lambda value: isinstance(value, int | float) and abs(value) <= 2**64,
    lambda value: int(value) if value == int(value) else value,
)
# It quotes the driver, so it may hold any character.
_REASON = Check("a string", lambda value: isinstance(value, str))


class StatisticsFile(NamedTuple):
    """What one driver said about a set of shaders."""

    target: str
    driver: str
    shaders: Mapping[str, Mapping[str, Annotated[float, _STATISTIC]]]
    """Each shader's statistics, under the driver's names and in its order."""
    failed: Mapping[str, Annotated[str, _REASON]] = {}
    """The reason for each shader that did not compile."""
    loops: Mapping[str, Loops] = {}
    """Files from scripts, and from earlier releases, lack it."""

    def check(self) -> None:
        if both := self.failed.keys() & self.shaders.keys():
            raise ValueError(f'{min(both)!r} is under both "shaders" and "failed"')

    def to_json(self) -> str:
        """The file's text. Shaders are sorted, so that the order in which they compiled does not show."""
        document: dict[str, object] = {
            "format": FORMAT,
            "target": self.target,
            "driver": self.driver,
            "shaders": {name: dict(self.shaders[name]) for name in sorted(self.shaders)},
            "failed": dict(sorted(self.failed.items())),
        }
        if self.loops:
            document["loops"] = {name: self.loops[name]._asdict() for name in sorted(self.loops)}
        return json.dumps(document, indent=2) + "\n"


def read_statistics(path: str | os.PathLike[str]) -> StatisticsFile:
    """Read and check a statistics file. Keys that this version does not know are ignored."""
    with errors_about(path):
        document = parse_json(read_bounded(path, _MAX_BYTES), "a statistics file", FORMAT)
        if "shaders" not in document:
            raise PredrawError('not a statistics file, since it has no "shaders"')
        return from_json(StatisticsFile, document)

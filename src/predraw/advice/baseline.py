"""The findings that a project has accepted, so that only new ones fail.

An entry has no line and no figure, so it lasts through edits elsewhere in its file. Paths are relative to the baseline.
"""

import json
import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import NamedTuple

from predraw.advice.findings import Finding
from predraw.support.documents import parse_json, read_bounded
from predraw.support.errors import errors_about
from predraw.support.files import write_atomically
from predraw.support.schema import from_json

FORMAT = 1
_MAX_BYTES = 64 << 20


class _Entry(NamedTuple):
    file: str
    kind: str
    expression: str


class _Document(NamedTuple):
    findings: tuple[_Entry, ...]


class Baseline(NamedTuple):
    folder: Path
    entries: tuple[_Entry, ...]


def read_baseline(path: Path) -> Baseline:
    with errors_about(path):
        document = from_json(_Document, parse_json(read_bounded(path, _MAX_BYTES), "a baseline", FORMAT))
    return Baseline(path.parent, document.findings)


def write_baseline(path: Path, findings: Iterable[Finding]) -> None:
    """Sorted, with a finding to a line, so that a change to it is easy to review."""
    if path.is_file() and path.stat().st_size:
        # A slip in the arguments must not cost a shader.
        read_baseline(path)
    entries = sorted(_Entry(_relative(one.file, path.parent), one.kind, one.expression) for one in findings)
    lines = ",\n".join(f"  {json.dumps(entry._asdict())}" for entry in entries)
    write_atomically({path: f'{{"format": {FORMAT}, "findings": [\n{lines}\n]}}\n'.encode()})


def split_by_baseline(findings: Iterable[Finding], baseline: Baseline) -> tuple[list[Finding], list[Finding]]:
    """The new findings, and the known ones. An entry excuses one finding, so a second copy of an expression is new."""
    left = Counter(_key(baseline.folder / entry.file, entry) for entry in baseline.entries)
    new: list[Finding] = []
    known: list[Finding] = []
    for finding in findings:
        # Without a source, a finding goes by one of the modules that have it, and which one can change.
        files = finding.shaders if finding.file in finding.shaders else (finding.file,)
        key = next((key for file in files if left[key := _key(file, finding)]), None)
        (known if key else new).append(finding)
        if key:
            left[key] -= 1
    return new, known


def _key(file: str | Path, finding: Finding | _Entry) -> tuple[str, str, str]:
    return os.path.realpath(str(file).replace("\0", "")), finding.kind, "".join(finding.expression.split())


def _relative(file: str, folder: Path) -> str:
    return PurePath(os.path.relpath(os.path.realpath(file), os.path.realpath(folder))).as_posix()

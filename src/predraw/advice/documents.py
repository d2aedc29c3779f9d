"""Findings for other programs: predraw's own JSON, and SARIF 2.1.0."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from urllib.parse import quote

from predraw.advice.findings import KINDS, Finding
from predraw.advice.text import Summary, headline
from predraw.support.text import printable
from predraw.version import __version__

FORMAT = 1
_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def to_json(findings: Sequence[Finding], summary: Summary) -> str:
    document = {
        "format": FORMAT,
        "unit": "percent of the captured time" if summary.is_timed else "operations",
        "findings": list(map(_entry, findings)),
        "shaders": summary.shaders,
        "small": len(summary.small),
        "known": summary.known,
    }
    return json.dumps(document, indent=2)


def _entry(finding: Finding) -> dict[str, object]:
    members = {name: value for name, value in finding._asdict().items() if value is not None or name == "line"}
    del members["excerpt"]
    return members | {"count": len(finding.shaders)}


def to_sarif(
    findings: Sequence[Finding], failing: Collection[Finding], errors: Sequence[str], *, is_timed: bool
) -> str:
    rules = [
        {"id": kind, "shortDescription": {"text": text}, "properties": {"tags": ["performance"]}}
        for kind, text in KINDS.items()
    ]
    failed, seen = set(failing), Counter[tuple[str, ...]]()
    results = []
    for finding in findings:
        seen[identity := (_uri(finding.file), finding.kind, "".join(finding.expression.split()))] += 1
        fingerprint = hashlib.sha256(json.dumps([*identity, seen[identity]]).encode()).hexdigest()
        sentences = [headline(finding, is_timed=is_timed), f"To cure it, {finding.cure}", finding.blocked]
        results.append(
            {
                "ruleId": finding.kind,
                "ruleIndex": list(KINDS).index(finding.kind),
                "level": "error" if finding in failed else "warning",
                "message": _message(". ".join(filter(None, sentences)) + "."),
                "locations": [{"physicalLocation": _location(finding)}],
                "occurrenceCount": len(finding.shaders),
                "partialFingerprints": {"expression/v1": fingerprint},
                "properties": {"expression": finding.expression, "saving": finding.saving, "share": finding.share},
            }
        )
    notifications = [{"level": "error", "message": _message(error)} for error in errors]
    run = {
        "tool": {"driver": {"name": "predraw", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _message(text: str) -> dict[str, str]:
    """Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link."""
    return {"text": printable(text).replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _location(finding: Finding) -> dict[str, object]:
    location: dict[str, object] = {"artifactLocation": {"uri": _uri(finding.file)}}
    region = {
        "startLine": finding.line,
        "startColumn": finding.column,
        "endLine": finding.end_line,
        "endColumn": finding.end_column,
    }
    return location | {"region": {name: value for name, value in region.items() if value}} if finding.line else location


def _uri(file: str) -> str:
    """Code scanning finds a file by its path in the repository, which is normally the working folder."""
    path = Path(file)
    if path.is_absolute() and path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")

"""A plan: the variants that the layer may use in place of a capture's pipelines.

It has every module of its capture under the same name, as the first variant has it or else unchanged. Further variants
are in folders below, and each variant has an ordinary manifest.
"""

import contextlib
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from predraw.layer.documents import MAX_DOCUMENT_BYTES, Hash, InnerPath, encode_document, replace_files, to_document
from predraw.layer.index_names import PLAN_INDEX
from predraw.layer.variants import GuardWord
from predraw.support.documents import parse_json, read_bounded
from predraw.support.errors import PredrawError, errors_about
from predraw.support.files import write_atomically
from predraw.support.schema import Count, from_json

FORMAT = 1
MANIFEST_STEM = "pipeline"


class PlannedVariant(NamedTuple):
    folder: InnerPath
    stages: tuple[InnerPath, ...]
    """The names of those that it changes."""
    passes: tuple[str, ...] = ()
    push_guard: tuple[GuardWord, ...] = ()
    checks: tuple[GuardWord, ...] = ()
    min_work: Count = 0
    """A draw with fewer vertices, or a dispatch with fewer workgroups, would not earn its preamble."""
    has_preamble: bool = False

    @property
    def manifest_path(self) -> str:
        return f"{self.folder}/{MANIFEST_STEM}.json"

    def path_of(self, stage: str) -> str:
        return f"{self.folder}/{stage}.spv"


class PlannedPipeline(NamedTuple):
    id: Hash
    name: InnerPath
    device: Hash
    stage_keys: tuple[Hash, ...]
    files: tuple[InnerPath, ...]
    variants: tuple[PlannedVariant, ...] = ()
    checksum: str = ""
    left_alone: str | None = None
    """Why it has no variant."""
    skipped: str | None = None
    """What a comparison found, if the variants did not pay. Runs then keep the original."""

    def digest(self, contents: Mapping[str, bytes]) -> str:
        """Covers all that the layer is given, since a wrong guard is as bad as a wrong module."""
        guards = [
            (
                variant.folder,
                variant.stages,
                [*map(tuple, variant.push_guard)],
                [*map(tuple, variant.checks)],
                variant.min_work,
            )
            for variant in self.variants
        ]
        files = [(name, hashlib.sha256(contents[name]).hexdigest()) for name in self.files]
        text = json.dumps(to_document((self.id, self.device, self.stage_keys, guards, files)))
        return hashlib.sha256(text.encode()).hexdigest()


class Plan(NamedTuple):
    pipelines: tuple[PlannedPipeline, ...] = ()

    @property
    def active(self) -> list[PlannedPipeline]:
        return [pipeline for pipeline in self.pipelines if pipeline.variants and pipeline.skipped is None]


def read_plan(folder: Path) -> Plan:
    with errors_about(path := folder / PLAN_INDEX):
        return from_json(Plan, parse_json(read_bounded(path, MAX_DOCUMENT_BYTES), "a plan", FORMAT))


def write_plan(folder: Path, plan: Plan, contents: Mapping[str, bytes]) -> None:
    """`contents` has the pipelines' files. They replace those of an earlier plan there."""
    previous: list[str] = []
    with contextlib.suppress(PredrawError, OSError):
        previous = [name for pipeline in read_plan(folder).pipelines for name in pipeline.files]
    replace_files(folder, {**contents, PLAN_INDEX: encode_document(FORMAT, plan._asdict())}, previous)


def mark_skipped(folder: Path, findings: Mapping[str, str]) -> None:
    """`findings` are by the pipelines' checksums, so a plan that was made anew meanwhile is not blamed."""
    pipelines = [
        pipeline._replace(skipped=findings.get(pipeline.checksum, pipeline.skipped))
        for pipeline in read_plan(folder).pipelines
    ]
    write_atomically({folder / PLAN_INDEX: encode_document(FORMAT, Plan(tuple(pipelines))._asdict())})

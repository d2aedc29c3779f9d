"""Says from a capture's counts what is not worth optimizing: cold pipelines, and draws too small for a preamble."""

import math
from collections.abc import Mapping

from predraw.layer.variants import Subject
from predraw.optimizer.result import Result
from predraw.spirv import decode
from predraw.spirv.reflection import reflect

COLD_SHARE = 0.02
"""The coldest pipelines are left alone, for as long as they take no more than this part of the time together."""
_LEAST_STAGE_SHARE = 0.005


def cold_pipelines(shares: Mapping[str, float]) -> set[str]:
    cold, total = set(), 0.0
    for name in sorted(shares, key=shares.__getitem__):
        if (total := total + shares[name]) > COLD_SHARE:
            break
        cold.add(name)
    return cold


def busy_stages(subject: Subject) -> tuple[int, ...]:
    """The positions of the stages that do enough of the program's work for a guard, going by their sizes."""
    stages = subject.pipeline.stages
    counts = [_stage_invocations(subject, position) for position in range(len(stages))]
    work = [(count or 0) * len(stage.spirv) for count, stage in zip(counts, stages, strict=True)]
    if None in counts or subject.options.settings.forced:
        return tuple(range(len(stages)))
    return tuple(at for at, own in enumerate(work) if subject.share * own >= _LEAST_STAGE_SHARE * sum(work))


def shortfall(result: Result, subject: Subject) -> str | None:
    """Why the average draw would not earn the result's preamble."""
    if result.preamble is None or "preamble" in subject.options.settings.forced:
        return None
    if subject.captured.is_most(subject.captured.without_prologue):
        return "most draws are where no prologue can run, such as in secondary command buffers"
    if (break_even := result.preamble.description.break_even) is None:
        return "it never breaks even"
    invocations = _invocations(result, subject)
    if invocations is None or invocations >= break_even * subject.captured.draws:
        return None
    return f"it breaks even at {break_even} invocations, and a draw has {invocations // subject.captured.draws}"


def least_work(result: Result, subject: Subject) -> int:
    """The vertices or workgroups from which a draw earns the preamble. They tell nothing of a draw's fragments."""
    if result.preamble is None or "preamble" in subject.options.settings.forced:
        return 0
    captured = subject.captured
    stages = {captured.stages[position].name for position in _readers(result)}
    work = captured.workgroups if stages == {"compute"} else captured.vertices if stages == {"vertex"} else 0
    invocations = _invocations(result, subject)
    return math.ceil((result.preamble.description.break_even or 0) * work / invocations) if invocations else 0


def _readers(result: Result) -> list[int]:
    return [position for buffer in result.buffers if buffer.role == "uniforms" for position in buffer.readers]


def _invocations(result: Result, subject: Subject) -> int | None:
    """In all draws together, of the busiest stage that reads the preamble's results. None if one was not counted."""
    counts = [_stage_invocations(subject, position) for position in _readers(result)]
    return None if None in counts else max(count or 0 for count in counts)


def _stage_invocations(subject: Subject, position: int) -> int | None:
    captured = subject.captured
    stage = captured.stages[position]
    if captured.invocations and stage.name in ("vertex", "fragment", "compute"):
        return captured.invocations.get(stage.name, 0)
    if stage.name == "compute":
        entries = reflect(decode(subject.pipeline.stages[position].spirv)).entry_points
        sizes = [entry.workgroup_size for entry in entries if entry.name == stage.entry_point]
        return captured.workgroups * math.prod(sizes[0] or (0,)) or None if sizes else None
    return captured.vertices or None if stage.name == "vertex" else None

"""Makes one capture of the records of all of a program's processes and devices."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from predraw.layer.capture_format import Capture, CapturedPipeline, Device, short_id
from predraw.layer.defaults import with_defaults
from predraw.layer.records import PipelineTotals, Records
from predraw.layer.values import merge_buffers, merge_push
from predraw.spirv.operands import MalformedModule


def merge_records(records: Records) -> Capture:
    devices: dict[str, Device] = {}
    sightings: dict[tuple[str, str], list[tuple[CapturedPipeline, PipelineTotals]]] = {}
    for device, _, pipelines, totals, _ in records.devices:
        # Programs open devices just to look at them, and with other features than the ones that they draw on.
        if drawn := {key: counts for key, counts in totals.pipelines.items() if counts.draws}:
            devices[device.id] = device
        for key, counts in drawn.items():
            sightings.setdefault((key, device.id), []).append((pipelines[key], counts))
    merged = []
    namesakes = Counter[str]()
    for (key, device_id), seen in sorted(sightings.items()):
        namesakes[stem := short_id(key)] += 1
        name = stem if namesakes[stem] == 1 else f"{stem}-{namesakes[stem]}"
        pipeline = seen[0][0]._replace(name=name, device=device_id, extra_set=all(one.extra_set for one, _ in seen))
        merged.append(_with_totals(pipeline, [counts for _, counts in seen]))
    return Capture(
        tuple(devices[key] for key in sorted(devices)),
        tuple(sorted(merged, key=lambda pipeline: (-pipeline.gpu_ns, -pipeline.draws))),
        sum(device.totals.submissions for device in records.devices),
        sum(device.totals.presents for device in records.devices),
    )


def specialized_modules(capture: Capture, records_folder: Path) -> dict[str, bytes]:
    """Every stage's module, by its path in the capture."""
    modules = {}
    for pipeline in capture.pipelines:
        for stage in pipeline.stages:
            spirv = (records_folder / "modules" / f"{stage.module}.spv").read_bytes()
            # The command that reads a malformed module will name it.
            with contextlib.suppress(MalformedModule):
                spirv = with_defaults(spirv, {int(number): data for number, data in stage.specialization.items()})
            modules[pipeline.path_of(stage)] = spirv
    return modules


def _with_totals(pipeline: CapturedPipeline, totals: Sequence[PipelineTotals]) -> CapturedPipeline:
    invocations = Counter[str]()
    for counts in totals:
        invocations += Counter({stage: counts.for_all_draws(number) for stage, number in counts.invocations.items()})
    # Adding counters drops the zeros, so a device that counts nothing leaves none.
    return pipeline._replace(
        draws=sum(counts.draws for counts in totals),
        vertices=sum(counts.vertices for counts in totals),
        workgroups=sum(counts.workgroups for counts in totals),
        invocations=dict(invocations),
        gpu_ns=sum(counts.for_all_draws(counts.gpu_ns) for counts in totals),
        buffers=merge_buffers([buffer for counts in totals for buffer in counts.buffers]),
        push=merge_push([counts.push for counts in totals]),
        without_prologue=sum(counts.without_prologue for counts in totals),
        unreadable=dict(sum((Counter(counts.unreadable) for counts in totals), Counter[str]())),
    )

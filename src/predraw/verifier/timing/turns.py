"""Times the original against the optimized shader, in turns, so that a change in the machine's speed hits both."""

import math
import statistics

from predraw.verifier.inputs.study import Trial
from predraw.verifier.job import BoundResource, Buffer, Dispatch, Draw, Job
from predraw.verifier.judge.verdict import Judge
from predraw.verifier.request import Timing

_LONG_ENOUGH = 2e-3
"""Seconds for one run, against which the cost of starting it is small."""
_MOST_GROWTH = 1 << 14
_MOST_GROUPS = 65535
_MOST_BYTES = 16 << 20
_MOST_SIDE = 2048
_WARM_UP = 3
_FEWEST_PAIRS, _MOST_PAIRS, _SECONDS = 8, 60, 1.0


def time_both(judge: Judge) -> Timing:
    """Use the first input set, which is the one that reaches most, enlarged unless the user chose the dispatch."""
    runner, trial = judge.runner, judge.study.trials[0]
    growth = 1
    original = judge.job(trial, False, "timed")
    while not trial.subject.settings.groups and growth < _MOST_GROWTH:
        if min(runner.time(_enlarged(original, trial, growth)).command for _ in range(2)) >= _LONG_ENOUGH:
            break
        growth *= 4
    original = _enlarged(original, trial, growth)
    plain = _enlarged(judge.job(trial, True, "timed"), trial, growth)
    native = judge.application.native
    pairs: list[tuple[float, float, float]] = []
    while len(pairs) < _WARM_UP + _FEWEST_PAIRS or (
        len(pairs) < _WARM_UP + _MOST_PAIRS and sum(map(sum, pairs)) < _SECONDS
    ):
        jobs = [original, judge.application.prepare(plain)]
        order = (0, 1) if len(pairs) % 2 else (1, 0)
        durations = {index: runner.time(jobs[index]) for index in order}
        preamble = durations[1].preamble + (native.seconds if native else 0)
        # A timer that is coarser than a run can read zero.
        pairs.append((max(durations[0].command, 1e-9), max(durations[1].command + preamble, 1e-9), preamble))
    return _summarize(pairs[_WARM_UP:], _workload(original.command))


def _enlarged(job: Job, trial: Trial, growth: int) -> Job:
    command = job.command
    if isinstance(command, Draw):
        if command.extent is None:
            return job._replace(command=command._replace(instances=command.instances * growth))
        factor = min(math.isqrt(growth), _MOST_SIDE // max(command.extent))
        return job._replace(command=command._replace(extent=(command.extent[0] * factor, command.extent[1] * factor)))
    bindings = dict(job.bindings)
    for place, resource in trial.subject.resources.items():
        lengths = [field.strides[0] * field.shape[0] for field in resource.fields if field.is_open]
        if lengths and resource.kind == "storage-buffer" and resource.given is None:
            start = min(field.offset for field in resource.fields if field.is_open)
            copies = max(1, min(growth, _MOST_BYTES // (resource.size * resource.length)))
            bindings[place] = _repeated(bindings[place], start, min(lengths), copies)
    x, y, z = command.groups
    return job._replace(command=Dispatch((min(x * growth, max(x, _MOST_GROUPS)), y, z)), bindings=bindings)


def _repeated(binding: BoundResource, start: int, length: int, copies: int) -> BoundResource:
    grown = (data[:start] + data[start : start + length].ljust(length, b"\0") * copies for data in binding.contents)
    return binding._replace(elements=tuple(map(Buffer, grown)))


def _workload(command: Dispatch | Draw) -> str:
    if isinstance(command, Dispatch):
        return "x".join(map(str, command.groups)) + " workgroups"
    return (
        "{}x{} pixels".format(*command.extent) if command.extent else f"{command.vertices * command.instances} vertices"
    )


def _summarize(pairs: list[tuple[float, float, float]], workload: str) -> Timing:
    from scipy.special import stdtrit

    logs = [math.log(optimized / original) for original, optimized, _ in pairs]
    mean = statistics.fmean(logs)
    margin = float(stdtrit(len(logs) - 1, 0.975)) * statistics.stdev(logs) / math.sqrt(len(logs))
    original, optimized, preamble = (statistics.median(column) for column in zip(*pairs, strict=True))
    interval = math.exp(mean - margin), math.exp(mean + margin)
    return Timing(original, optimized, preamble, math.exp(mean), interval, len(pairs), workload)

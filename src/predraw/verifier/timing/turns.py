"""Times the original against the optimized shader in short turns, so that a change in the machine's speed hits both."""

import math
import random
import statistics
from time import monotonic
from typing import NamedTuple

from predraw.support.paired import block_minima, paired_ratio
from predraw.verifier.job import Job
from predraw.verifier.judge.verdict import Judge
from predraw.verifier.request import Inconclusive, Timing
from predraw.verifier.run.runner import Runner
from predraw.verifier.timing.workload import Workload


class _Pace(NamedTuple):
    run: float
    """The seconds that one run should take at least."""
    warm_up: float
    zoom: int


# On a CPU a run must fit between two turns of other processes. A GPU must be filled, and raises its clocks slowly.
_CPU, _GPU = _Pace(0.5e-3, 0.02, 4), _Pace(2e-3, 0.25, 16)
_BLOCK = 3
"""The least of this many runs makes one sample."""
_LONG_RUN = 0.05
"""Runs of this many seconds are all disturbed alike, so each is a sample."""
_FEWEST_SAMPLES, _MOST_SAMPLES, _SECONDS = 9, 21, 0.5
_RESOLUTION = 1.01
"""The interval reaches at least this far to each side. Two compilations of the same code can differ that much."""
_NEAR_EMPTY = 1.5
_UNSEEN = 1.0
"""If doubling has added this many seconds of waiting that the timestamps do not show, they are wrong."""


def time_both(judge: Judge) -> Timing:
    runner = judge.runner
    workload, doublings, seconds = warm_up(judge)
    jobs, block = workload.jobs(doublings), _BLOCK if seconds < _LONG_RUN else 1
    commands: list[list[float]] = [[] for _ in jobs]
    preambles: list[float] = []
    # At random, since any fixed order can fall in step with the other work on the machine.
    order, end = random.Random(0), monotonic() + _SECONDS
    while len(preambles) < block * _FEWEST_SAMPLES or (len(preambles) < block * _MOST_SAMPLES and monotonic() < end):
        durations = {index: runner.time(jobs[index]) for index in order.sample(range(len(jobs)), len(jobs))}
        for index, duration in durations.items():
            commands[index].append(duration.command)
        preambles.append(durations[1].preamble + workload.native_seconds())
    before, after, nothing = (block_minima(times, block) for times in commands)
    ratio, floor = paired_ratio(before, after), paired_ratio(before, nothing)
    assert ratio and floor
    # Medians of their own could come from spells in which the machine ran at different speeds.
    original, preamble = statistics.median(before), statistics.median(block_minima(preambles, block))
    optimized, empty = original * ratio.mean, original * floor.mean
    low, high = min(ratio.low, ratio.mean / _RESOLUTION), max(ratio.high, ratio.mean * _RESOLUTION)
    invocations = workload.invocations(doublings)
    saving = (original - optimized) / invocations
    return Timing(
        original,
        optimized + preamble,
        preamble,
        ratio.mean,
        (low, high),
        len(preambles),
        workload.describe(doublings),
        empty,
        max(original, optimized) > _NEAR_EMPTY * empty,
        invocations,
        math.ceil(preamble / saving) if high < 1 else None,
    )


def warm_up(judge: Judge) -> tuple[Workload, int, float]:
    """Double a workload until a run is long enough at the device's full speed. Also returns how often, and its time."""
    runner = judge.runner
    pace = _CPU if runner.device.adapter.kind == "cpu" else _GPU
    workload = Workload(judge, pace.zoom)
    doublings, jobs = 0, workload.jobs(0)
    for job in jobs:
        runner.time(job)
    end, least_wait = monotonic() + pace.warm_up, math.inf
    while True:
        runs = [_run(runner, jobs.original) for _ in range(2)]
        seconds, wait = map(min, zip(*runs, strict=True))
        least_wait = min(least_wait, wait)
        if seconds < pace.run and wait > least_wait + _UNSEEN:
            raise Inconclusive(f"the timestamps of {runner.device.adapter.name} do not enclose its work")
        if seconds < pace.run and doublings < workload.most_doublings:
            doublings += 1
            jobs, end = workload.jobs(doublings), monotonic() + pace.warm_up
        elif monotonic() >= end:
            return workload, doublings, seconds


def _run(runner: Runner, job: Job) -> tuple[float, float]:
    """The command's seconds by the timestamps, and how long the host waited."""
    start = monotonic()
    return runner.time(job).command, monotonic() - start

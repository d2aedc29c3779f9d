"""Looks for inputs on which the original does real work: it reaches many blocks, writes much, and is well defined.

Like a fuzzer, it mutates the inputs that reached something new. It knows nothing of what a shader's parameters mean.
Its effort is counted in instructions and not in seconds, so that a seed always gives the same inputs.
"""

import math
import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from predraw.verifier.inputs.knobs import INTEGER_POOLS, Knob, Number
from predraw.verifier.inputs.subject import InputSet, Observation, Subject
from predraw.verifier.inputs.values import STYLES
from predraw.verifier.instrument.mirror import MIRROR_WORDS, mirror_words
from predraw.verifier.instrument.probe import Probe, Trace, build_probe
from predraw.verifier.instrument.stages import INSTANCES, VERTICES
from predraw.verifier.job import Job
from predraw.verifier.request import Inconclusive
from predraw.verifier.run.runner import Runner

_FUEL = 3000
"""Loop iterations for each invocation. Inputs that need more are a last resort."""
MOST_FUEL = 60_000
"""Lavapipe silently leaves all loops after 65535 iterations."""
_RETRIES = 4
"""How many inputs that ran out of fuel get another try, with the most."""
_STALE_TRIES = 4
"""The search ends after this many tries for each input set wanted, if none of them was progress."""
_TRIES = 16
_PATIENT_SIZE, _MOST_PATIENCE = 600, 4
"""Compiling a large shader costs as much as hundreds of runs, so it gets as many tries again for each such size."""
_WORK = 2e6
"""Loop iterations over all invocations, for each input set wanted."""
_INVOCATIONS = 2048
_INSTANCES = (
    (2, 0),
    (INSTANCES, 0),
    (INSTANCES, 0),
    (INSTANCES, 5),
    (INSTANCES, 14),
    (INSTANCES, 62),
    (INSTANCES, 254),
)
"""How many to draw, and the first."""
_GROUPS = ((1, 1, 1), (2, 1, 1), (3, 1, 1), (2, 2, 1), (2, 2, 2), (3, 2, 2), (8, 1, 1), (4, 4, 2), (64, 1, 1))


class Candidate(NamedTuple):
    input_set: InputSet
    trace: Trace
    richness: int
    """How many different values the run wrote, NaN aside."""
    flaw: str
    """Why a run on these inputs proves nothing, if it does not."""
    most_loops: int
    """No invocation ran more loop iterations than this."""

    @property
    def is_comparable(self) -> bool:
        """Whether an optimized shader must do the same, even if that is nothing."""
        return self.flaw in ("", _IDLE, _ONLY_NAN) and not self.trace.undefined


_ENDLESS = "the original times out: on every input tried, an invocation loops for thousands of iterations"
_IDLE = "the original wrote nothing on any input tried"
_ONLY_NAN = "the original gave only NaN on every input tried"
RACY = "the original disagrees with itself, as when its invocations race"
UNDEFINED = "on every input tried, the original indexes out of range or divides by zero"
_NEAREST_FIRST = (UNDEFINED, RACY, _ONLY_NAN, _ENDLESS, _IDLE)


class Search:
    def __init__(self, subject: Subject, runner: Runner, effort: int) -> None:
        """`effort` is the number of input sets wanted."""
        self.subject, self._runner, self._effort = subject, runner, effort
        self._rng = random.Random(subject.settings.seed)
        self._record, self._controls = subject.free_places()
        self.probe: Probe = build_probe(subject.copy(subject.spirv, subject.entry_index, self._record), self._controls)
        self._fillings = max(len(STYLES), effort // 2)
        self._groups = _sizes(subject)
        self._fuel = _FUEL
        self._tried: dict[InputSet, Candidate] = {}
        self._best: dict[int, Candidate] = {}
        """For each feature (a block, or a side of a choice), the best candidate that reached it."""

    def run(self) -> list[Candidate]:
        """The inputs worth comparing on. All are sound, or else all have the flaw `UNDEFINED`."""
        self._explore(self._effort)
        # Some blocks may have been reached only by inputs that ran out of fuel. Try those again with more.
        blocks = (self._best[feature] for feature in range(self.probe.blocks) if feature in self._best)
        cut_short = list(dict.fromkeys(best.input_set for best in blocks if best.flaw == _ENDLESS))[:_RETRIES]
        self._fuel = MOST_FUEL
        retried = [self.attempt(input_set) for input_set in cut_short]
        if sum(self._record_best(candidate) for candidate in retried if candidate.flaw != _ENDLESS):
            self._explore(-(-self._effort // 2))
        else:
            self._fuel = _FUEL
        for flaw in ("", *_NEAREST_FIRST):
            if found := [candidate for candidate in self._tried.values() if candidate.flaw == flaw]:
                if flaw in ("", UNDEFINED):
                    return found
                raise Inconclusive(flaw)
        raise AssertionError("the search tried nothing")

    def _explore(self, effort: int) -> None:
        work = since_progress = 0
        # A draw takes many times as long as a small dispatch.
        size = self.subject.size if self.subject.entry.stage == "compute" else 0
        patience = effort * min(1 + size // _PATIENT_SIZE, _MOST_PATIENCE)
        for attempt in range(_TRIES * patience):
            if attempt < effort or self._rng.random() < 0.2:
                input_set = self._fresh(attempt)
            else:
                input_set = self._mutate(self._parent().input_set)
            since_progress += 1
            if input_set not in self._tried:
                candidate = self.attempt(input_set)
                work += candidate.trace.iterations
                if self._record_best(candidate):
                    since_progress = 0
            sound = [candidate for candidate in self._best.values() if not candidate.flaw]
            is_complete = len(sound) == len(self.probe.weights) and attempt >= 2 * effort
            if is_complete or work > _WORK * effort or (sound and since_progress > _STALE_TRIES * patience):
                break

    def _record_best(self, candidate: Candidate) -> bool:
        """Record a candidate for each feature where it is the best so far. Returns whether that was progress."""
        progress = False
        for feature in bits_of(candidate.trace.features):
            known = self._best.get(feature)
            if known is None or _rank(candidate) > _rank(known):
                progress |= known is None or known.flaw != candidate.flaw or candidate.richness > 4 * known.richness
                self._best[feature] = candidate
        return progress

    def _parent(self) -> Candidate:
        kept = {best.input_set: best for best in self._best.values()} or self._tried
        return self._rng.choice(list(kept.values()))

    def _fresh(self, attempt: int) -> InputSet:
        rng, data = self._rng, attempt % self._fillings
        pool = rng.choice(INTEGER_POOLS)
        if rng.random() < 0.25:
            pool = (rng.choice(pool),)
        # The first tries keep the specialization's defaults, which are what most applications run.
        keep = 1 if attempt < len(STYLES) else rng.choice((0.9, 0.6, 0.2))
        values = (
            knob.default if knob.default is not None and rng.random() < keep else self._draw(knob, pool, data)
            for knob in self.subject.knobs
        )
        return InputSet(data, tuple(values), rng.choice(self._groups))

    def _mutate(self, input_set: InputSet) -> InputSet:
        rng, knobs, values = self._rng, self.subject.knobs, list(input_set.knobs)
        data = rng.randrange(self._fillings) if rng.random() < 0.4 else input_set.data
        groups = rng.choice(self._groups) if rng.random() < 0.2 else input_set.groups
        weights = [1 + min(len(knob.hints), 16) for knob in knobs]
        changes = rng.choice((1, 2, 3, 2 + len(knobs) // 4))
        for index in rng.choices(range(len(knobs)), weights, k=changes) if knobs else ():
            knob, value = knobs[index], values[index]
            if knob.dtype[0] in "iu" and not knob.hints and rng.random() < 0.4:
                values[index] = rng.choice((0, 1, value + 1, min(value * 2, 4096), min(value * 8, 4096), value // 2))
            else:
                values[index] = self._draw(knob, rng.choice(INTEGER_POOLS), rng.randrange(len(STYLES)))
        return InputSet(data, tuple(values), groups)

    def _draw(self, knob: Knob, pool: tuple[int, ...], data: int) -> Number:
        return knob.draw(self._rng, pool, STYLES[data % len(STYLES)].floats, self.subject.hints)

    def attempt(self, input_set: InputSet) -> Candidate:
        """Run the probe."""
        subject = self.subject
        job = subject.job(input_set, self.probe.shader, self._record)
        seen, trace = self._run(job, [0] * MIRROR_WORDS)
        written, richness = _richness(subject, subject.unwritten(job, self._record), seen)
        flaw = _ENDLESS if trace.exhausted else _IDLE if not written else _ONLY_NAN if not richness else ""
        if (
            flaw in ("", _ONLY_NAN)
            and self._run(job, mirror_words(input_set.groups, subject.entry.workgroup_size))[0] != seen
        ):
            flaw = RACY
        flaw = flaw or UNDEFINED * trace.undefined
        self._tried[input_set] = Candidate(input_set, trace, richness, flaw, min(self._fuel, trace.iterations))
        return self._tried[input_set]

    def _run(self, job: Job, mirror: list[int]) -> tuple[Observation, Trace]:
        results = self._runner.run(job.with_buffer(self._controls, self.probe.controls(self._fuel, mirror)))
        return self.subject.observe(results, self._record), self.probe.trace(results.bindings[self._controls][0])


def _sizes(subject: Subject) -> list[tuple[int, int, int]]:
    if subject.entry.stage == "vertex" or subject.settings.earlier:
        # Without attributes, a shader often looks its corners up in a short array.
        counts = (VERTICES, *(() if subject.has_inputs else (3, 4, 6)))
        most = subject.settings.instances
        ranges = [(instances, first) for instances, first in _INSTANCES if first + instances <= most] or [(most, 0)]
        return [(count, *instances) for count in counts for instances in ranges[: None if subject.is_instanced else 1]]
    if subject.settings.groups or subject.entry.stage != "compute":
        return [subject.settings.groups or _GROUPS[0]]
    size = math.prod(subject.entry.workgroup_size or (64,))
    fitting = [groups for groups in _GROUPS if math.prod(groups) * size <= _INVOCATIONS]
    return [groups for groups in fitting if math.prod(groups) * size >= 16] or fitting or [_GROUPS[0]]


def bits_of(number: int) -> Iterator[int]:
    return (index for index, digit in enumerate(reversed(f"{number:b}")) if digit == "1")


def _rank(candidate: Candidate) -> tuple[int, int]:
    return -("", *_NEAREST_FIRST).index(candidate.flaw), candidate.richness


def _richness(subject: Subject, before: Observation, after: Observation) -> tuple[bool, int]:
    """Whether anything was written, and how many different numbers."""
    changed = [output for output in subject.outputs if before[output.key] != after[output.key]]
    # Depth that the shader does not write comes from the rasterizer, so it counts only if nothing else changed.
    informative = [output for output in changed if output.key != "depth" or subject.writes_depth] or changed
    count = 0
    for output in informative:
        for field in output.fields:
            old, new = field.view(before[output.key]), field.view(after[output.key])
            count += len(np.unique(new[(old != new) & (new == new)]))
    return bool(changed), count

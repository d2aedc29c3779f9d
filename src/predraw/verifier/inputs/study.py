"""Chooses the input sets for an original, and records what it writes on each. No optimized shader has a say in this."""

import functools
import itertools
import math
import operator
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from predraw.device.vulkan.binding import VulkanError
from predraw.device.vulkan.requirements import require_capabilities, require_workgroup
from predraw.verifier.inputs.assumed import other_values, patches
from predraw.verifier.inputs.search import RACY, UNDEFINED, Candidate, Search, bits_of
from predraw.verifier.inputs.special import special_sets
from predraw.verifier.inputs.subject import InputSet, Observation, Subject
from predraw.verifier.request import Inconclusive, InputSettings
from predraw.verifier.run.runner import Runner

_COMPILED_INSTRUCTIONS = 25
"""A shader with at most this many instructions for each input set is always run at both its usual and larger sizes."""
_ENOUGH_BLOCKS = 0.85
_OTHER_WIDTHS = (32, 256)
"""A kernel may have room for only a few subgroups, which are small here, or need an invocation for each column."""
_SPARE_SETS, _SPARE_LOOPS = 3, 4e5
"""For each input set wanted, how many more a kernel with sizes and strides gets, and their loop iterations."""
_LARGE_SIZE = 1 << 16


class Trial(NamedTuple):
    subject: Subject
    input_set: InputSet
    before: Observation
    after: Observation
    is_sound: bool
    """False if the original's behaviour is undefined on these inputs, so that a difference proves nothing."""
    most_loops: int
    """No invocation of the original runs more loop iterations than this."""
    features: int
    """A bit for each block and each side of a choice that the run reached."""


class Study(NamedTuple):
    trials: list[Trial]
    """All are sound, or none is."""
    blocks: int
    special: list[Trial]
    """Sound ones with special floats, a failing guard or other strides, or that reach entries of tables."""

    @property
    def is_thorough(self) -> bool:
        return self.trials[0].is_sound and self.blocks_reached > _ENOUGH_BLOCKS * self.blocks

    @property
    def blocks_reached(self) -> int:
        features = functools.reduce(operator.or_, (trial.features for trial in self.trials))
        return (features & ((1 << self.blocks) - 1)).bit_count()


def study_original(spirv: bytes, entry_index: int, settings: InputSettings, runner: Runner) -> Study:
    """Raises `Inconclusive` or `VulkanError` if no input set is any use."""
    holding = _study_widths(spirv, entry_index, settings, runner)
    promised = tuple(value for value in settings.assumed if not value.guarded)
    if promised == settings.assumed:
        return holding
    # Behind a guard there is also the general code, which takes a search with the guarded values left free.
    fewer = settings._replace(assumed=promised, input_sets=-(-settings.input_sets // 2))
    try:
        free = _study_widths(spirv, entry_index, fewer, runner)
    except Inconclusive:
        return holding
    if not (holding.trials[0].is_sound and free.trials[0].is_sound):
        return holding
    return Study(holding.trials + free.trials, holding.blocks, holding.special + free.special)


def _study_widths(spirv: bytes, entry_index: int, settings: InputSettings, runner: Runner) -> Study:
    usual = Subject(spirv, entry_index, settings)
    require_capabilities(runner.device, sorted(usual.capabilities))
    studies, failure = [], None
    try:
        studies.append(_study_sizes(usual, runner))
    except Inconclusive as error:
        failure = error
    for width in _OTHER_WIDTHS if usual.fixed_constants else ():
        if studies and _joined(studies).is_thorough:
            break
        if (other := Subject(spirv, entry_index, settings, width=width)).fixed_constants != usual.fixed_constants:
            with suppress(Inconclusive, VulkanError):
                studies.append(_study(other, runner, -(-settings.input_sets // 2)))
    if failure and not studies:
        raise failure
    return _joined(studies)


def _joined(studies: list[Study]) -> Study:
    """The first sound study, with each later one that reaches more."""
    whole, *others = [study for study in studies if study.trials[0].is_sound] or studies[:1]
    for other in others:
        both = Study(whole.trials + other.trials, whole.blocks, whole.special + other.special)
        whole = both if both.blocks_reached > whole.blocks_reached else whole
    return whole


def _study_sizes(usual: Subject, runner: Runner) -> Study:
    spirv, entry_index, settings = usual.spirv, usual.entry_index, usual.settings
    resized = Subject(spirv, entry_index, settings, resized=True) if usual.fixed_constants else usual
    most = settings.input_sets
    if resized.fixed_constants == usual.fixed_constants:
        return _study(usual, runner, most)
    # The larger sizes go first, since they show more: a default is often 1, with which a loop's counter is always 0.
    is_cheap = usual.size <= _COMPILED_INSTRUCTIONS * most or resized.entry.workgroup_size == (1, 1, 1)
    half = -(-most // 2)
    try:
        first = _study(resized, runner, half if is_cheap else most)
    except (Inconclusive, VulkanError):
        return _study(usual, runner, most)
    is_sound = first.trials[0].is_sound
    if (is_sound and most == 1) or (first.is_thorough and not is_cheap):
        return first
    try:
        second = _study(usual, runner, most - half if is_sound else most)
    except (Inconclusive, VulkanError):
        return first
    if is_sound and second.trials[0].is_sound:
        return Study(second.trials + first.trials[:half], first.blocks, second.special + first.special)
    return first if is_sound else second


def _study(subject: Subject, runner: Runner, count: int) -> Study:
    require_workgroup(runner.device, subject.entry)
    search = Search(subject, runner, count)
    record, _ = subject.free_places()
    shader = subject.copy(subject.spirv, subject.entry_index, record).finish()

    def repeatable(candidates: list[Candidate]) -> Iterator[Trial]:
        for candidate in candidates:
            job = subject.job(candidate.input_set, shader, record)
            after = subject.observe(runner.run(job), record)
            if after == subject.observe(runner.run(job), record):
                before, is_sound = subject.unwritten(job, record), candidate.flaw != UNDEFINED
                features = candidate.trace.features
                yield Trial(subject, candidate.input_set, before, after, is_sound, candidate.most_loops, features)

    pool = search.run()
    chosen = _choose(pool, search.probe.weights, count)
    if not (trials := list(repeatable(chosen))):
        raise Inconclusive(RACY)
    special = [*special_sets(search, chosen, count), *_failing_guards(search, chosen), *_spare(subject, pool, count)]
    special += _grown(search, chosen)
    return Study(trials, search.probe.blocks, list(repeatable(special)))


def _failing_guards(search: Search, found: list[Candidate]) -> Iterator[Candidate]:
    """Sets in which one guarded value fails and all the others hold, so that a word missing from the test shows."""
    subject = search.subject
    for value in subject.settings.assumed:
        if value.guarded and any(patches(value, b"", subject.resources)):
            for other, parent in zip(other_values(value), itertools.cycle(found)):
                if (candidate := search.attempt(parent.input_set._replace(failing=(value, other)))).is_comparable:
                    yield candidate


def _spare(subject: Subject, pool: list[Candidate], count: int) -> Iterator[Candidate]:
    """More of what the search found. A wrong term of an index takes no other path, and hides behind any 0 or 1."""
    if subject.entry.stage == "compute" and any(knob.dtype[0] in "iu" for knob in subject.knobs):
        loops = 0
        for candidate in sorted(pool, key=lambda candidate: -candidate.richness)[: _SPARE_SETS * count]:
            if not candidate.flaw and loops + candidate.trace.iterations <= _SPARE_LOOPS * count:
                loops += candidate.trace.iterations
                yield candidate


def _grown(search: Search, found: list[Candidate]) -> Iterator[Candidate]:
    """Sets with more work than the dispatch covers. With invocations to spare, a wrong index may only deal it anew."""
    subject = search.subject
    parent = max(found, key=lambda candidate: candidate.richness)
    for index, knob in enumerate(subject.knobs if subject.entry.stage == "compute" else ()):
        if knob.dtype in ("i4", "u4") and knob.place is not None:
            values = list(parent.input_set.knobs)
            values[index] = _LARGE_SIZE
            candidate = search.attempt(parent.input_set._replace(knobs=tuple(values)))
            if not candidate.flaw and candidate.richness > parent.richness:
                yield candidate


def _choose(pool: list[Candidate], weights: Sequence[int], count: int) -> list[Candidate]:
    """Greedily cover each feature several times, with rich inputs. Those are taken out of the pool."""
    features = {candidate.trace.features: list(bits_of(candidate.trace.features)) for candidate in pool}
    covered: Counter[int] = Counter()
    fillings: Counter[int] = Counter()
    chosen: list[Candidate] = []

    def worth(candidate: Candidate) -> float:
        richness = math.log2(2 + min(candidate.richness, 256))
        return gains[candidate.trace.features] * richness / (1 + 0.5 * fillings[candidate.input_set.data])

    while pool and len(chosen) < count:
        gains = {
            bits: sum(weights[feature] / (1 + covered[feature]) ** 3 for feature in listed)
            for bits, listed in features.items()
        }
        best = max(pool, key=worth)
        pool.remove(best)
        chosen.append(best)
        covered.update(features[best.trace.features])
        fillings[best.input_set.data] += 1
    return chosen

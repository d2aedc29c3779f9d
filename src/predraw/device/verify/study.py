"""Chooses the input sets for an original, and records what it writes on each. No optimized shader has a say in this."""

import math
from collections import Counter
from typing import NamedTuple

from predraw.device.verify.request import Inconclusive, Settings
from predraw.device.verify.runner import Runner
from predraw.device.verify.search import RACY, UNDEFINED, Candidate, Search, bits_of
from predraw.device.verify.subject import Observation, Recipe, Subject
from predraw.device.vulkan.binding import VulkanError
from predraw.device.vulkan.requirements import require_capabilities, require_workgroup

_COMPILED_INSTRUCTIONS = 150
"""For each input set wanted, how much code may be compiled again for another specialization."""
_RESIZING_COMPILES = 6
_SIBLINGS = 6


class Trial(NamedTuple):
    subject: Subject
    recipe: Recipe
    before: Observation
    after: Observation
    is_sound: bool
    """False if the original's behaviour is undefined on these inputs, so that a difference proves nothing."""
    most_loops: int
    """No invocation of the original runs more loop iterations than this."""


class Study(NamedTuple):
    trials: list[Trial]
    blocks_reached: int
    blocks: int


def study_original(spirv: bytes, entry_index: int, settings: Settings, runner: Runner) -> Study:
    """Raises `Inconclusive` or `VulkanError` if no input set is any use."""
    usual = Subject(spirv, entry_index, settings)
    require_capabilities(runner.device, usual.reflection.capabilities)
    resized = Subject(spirv, entry_index, settings, resized=True) if usual.fixed_constants else usual
    can_resize = resized.fixed_constants != usual.fixed_constants
    is_cheap = _RESIZING_COMPILES * usual.size <= _COMPILED_INSTRUCTIONS * settings.input_sets
    share = settings.input_sets // 4 if can_resize and is_cheap else 0
    trials: list[Trial] = []
    failures: list[Exception] = []
    reached: dict[bool, int] = {True: 0, False: 0}
    blocks = 0
    for subject in (usual, resized)[: 1 + can_resize]:
        # The other sizes get a share of the input sets, or all if the usual ones were no use.
        has_sound = any(trial.is_sound for trial in trials)
        count = settings.input_sets - share if subject is usual else share if has_sound else settings.input_sets
        if not count:
            break
        try:
            require_workgroup(runner.device, subject.entry)
            search = Search(subject, runner, count)
            blocks = search.probe.blocks
            record, _ = subject.free_places()
            program = subject.copy(spirv, entry_index, record).finish()
            for candidate in _choose(search, count):
                job = subject.job(candidate.recipe, program, record)
                after = subject.observe(runner.run(job), record)
                if after != subject.observe(runner.run(job), record):
                    failures.append(Inconclusive(RACY))
                    continue
                is_sound = candidate.flaw != UNDEFINED
                before = subject.unwritten(job, record)
                trials.append(Trial(subject, candidate.recipe, before, after, is_sound, candidate.most_loops))
                reached[is_sound] |= candidate.trace.features
        except (Inconclusive, VulkanError) as failure:
            failures.append(failure)
    if not trials:
        raise failures[0]
    sound = [trial for trial in trials if trial.is_sound]
    return Study(sound or trials, (reached[bool(sound)] & ((1 << blocks) - 1)).bit_count(), blocks)


def _choose(search: Search, count: int) -> list[Candidate]:
    """Greedily cover each feature several times, with rich inputs, in as few specializations as the budget allows."""
    subject, weights = search.subject, search.probe.weights
    pool = search.run()
    features = {each.trace.features: list(bits_of(each.trace.features)) for each in pool}
    compiles = max(1, min(count, _COMPILED_INSTRUCTIONS * count // (subject.size + 100)))
    covered: Counter[int] = Counter()
    fillings: Counter[int] = Counter()
    specializations: set[tuple[float, ...]] = set()
    chosen: list[Candidate] = []

    def constants(candidate: Candidate) -> tuple[float, ...]:
        return candidate.recipe.knobs[: len(subject.constant_knobs)]

    def worth(candidate: Candidate) -> float:
        is_new = constants(candidate) not in specializations
        return (
            gains[candidate.trace.features]
            * math.log2(2 + min(candidate.richness, 256))
            / (1 + 0.5 * fillings[candidate.recipe.data])
            * (0.5 if is_new and len(specializations) > 1 else 1)
        )

    while pool and len(chosen) < count:
        gains = {
            bits: sum(weights[each] / (1 + covered[each]) ** 3 for each in listed) for bits, listed in features.items()
        }
        best = max(pool, key=worth)
        pool.remove(best)
        chosen.append(best)
        covered.update(features[best.trace.features])
        fillings[best.recipe.data] += 1
        if subject.constant_knobs and constants(best) not in specializations:
            pool += search.siblings(best, _SIBLINGS)
            features = {each.trace.features: list(bits_of(each.trace.features)) for each in pool}
        specializations.add(constants(best))
        if len(specializations) >= compiles:
            pool = [each for each in pool if constants(each) in specializations]
    return chosen

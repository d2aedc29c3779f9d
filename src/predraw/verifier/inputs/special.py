"""Derives input sets that random values would almost never give, from those that the search found to do real work.

Each keeps a found set's integers and dispatch, which suit one another, and takes its floats from a special style.
"""

import random
from collections.abc import Iterator, Sequence

import numpy as np

from predraw.verifier.inputs.search import Candidate, Search
from predraw.verifier.inputs.subject import InputSet, Subject
from predraw.verifier.inputs.values import STYLES, Style, offset_values, random_values
from predraw.verifier.request import DEFAULT_INPUT_SETS

# As floats, each of these times its own reciprocal is less than 1.
_DIVISORS = (41, 47, 55, 61, 83, 97, 109, 115)
_OFFSETS = (6.4e6, 1.0e5, 3.0e7)
_USUAL_TIES = (0.5, 1.0, 0.0, 0.5, 0.5, 0.0, 0.25)
_MOST_TIES, _OFFSET_SETS, _NAN_SETS = 6, 12, 4
_EARLY = 3
"""So many sets of each kind come from the best set found."""
_KEPT_KNOBS = 0.15
"""The chance that a float keeps its value, which may be what turns a feature on."""
_STALE_FILLINGS, _STALE_VALUES = 12, 16
_MOST_RUNS = 200
"""For each input set wanted, in reaching the entries of tables."""
_MOST_WORK = 1e6
"""The same in loop iterations."""


def special_sets(search: Search, found: Sequence[Candidate], count: int) -> list[Candidate]:
    """`found` are the ordinary sets, the best first, and `count` is how many of those were wanted."""
    subject, rng = search.subject, random.Random(search.subject.settings.seed)
    compared = rng.sample(subject.hints.floats, min(len(subject.hints.floats), _MOST_TIES))
    ties = [*_USUAL_TIES, *(pivot for pivot in compared for _ in range(3))]
    kinds = (
        [Style("ties", "tiny", pivot) for pivot in ties],
        [Style("whole", ("small", "whole")[index % 2], pivot) for index, pivot in enumerate(_DIVISORS)],
        [Style("offsets", "tiny", _OFFSETS[index % len(_OFFSETS)]) for index in range(_OFFSET_SETS)],
        [Style("non-finite", "tiny")] * _NAN_SETS,
    )
    derived = []
    for styles in kinds:
        # Few sets wanted means fewer of each kind, but the ties are each there for a comparison.
        wanted = max(4, len(styles) * count // DEFAULT_INPUT_SETS)
        for index, style in enumerate(styles[: None if styles is kinds[0] else wanted]):
            parent = found[index % len(found) if index >= _EARLY else 0].input_set
            derived.append(search.attempt(_restyled(subject, parent, style, index, rng)))
    return [candidate for candidate in (*derived, *_reach_entries(search, found, count)) if candidate.is_comparable]


def _restyled(subject: Subject, parent: InputSet, style: Style, number: int, rng: random.Random) -> InputSet:
    generator, values = np.random.default_rng(rng.getrandbits(32)), list(parent.knobs)
    vectors, kind = 0, 0.0
    for index, knob in enumerate(subject.knobs):
        is_float = knob.dtype[0] == "f"
        if is_float and (not knob.component or number % 4 == 3):
            # Neighbours take turns at being large in the first sets.
            vectors += 1
            kind = (vectors + number) % 2 if number < 2 else rng.random()
        # A specialization constant is folded like any other, and the first sets are left pure.
        if knob.place is None or (number >= _EARLY and rng.random() < _KEPT_KNOBS):
            continue
        if style.floats == "whole" and (is_float or (style.integers == "whole" and number % 4 == 1)):
            # Equal parameters would hide a choice between two of them.
            values[index] = int(style.pivot) * (1, 2, 4)[index * number % 3 if number < _EARLY else rng.randrange(3)]
        elif style.floats == "ties" and is_float:
            # A parameter may be the threshold, a factor on the way to it, or what the comparison chooses.
            ways = (rng.choice((style.pivot, values[index])), 1.0, values[index])
            values[index] = style.pivot if number < _EARLY else ways[number % len(ways)]
        elif style.floats == "offsets" and is_float:
            values[index] = offset_values(style.pivot, knob.dtype, kind, rng.random()).item()
        elif style.floats == "non-finite" and is_float and number % 2:
            values[index] = random_values(generator, style, knob.dtype, ()).item()
    return parent._replace(data=number, knobs=tuple(values), style=style)


def _reach_entries(search: Search, found: Sequence[Candidate], count: int) -> list[Candidate]:
    """Sets that between them read the entries of constant arrays that `found` leave out."""
    if not search.probe.tables:
        return []
    missing = (1 << sum(search.probe.tables)) - 1
    for candidate in found:
        missing &= ~candidate.trace.entries
    kept: list[Candidate] = []
    runs = work = 0
    for series, patience in _sweeps(search, max(found, key=lambda candidate: candidate.trace.entries.bit_count())):
        stale = 0
        for input_set in series:
            if not missing or runs > _MOST_RUNS * count or work > _MOST_WORK * count:
                return kept
            candidate = search.attempt(input_set)
            runs, work, stale = runs + 1, work + candidate.trace.iterations, stale + 1
            if candidate.is_comparable and candidate.trace.entries & missing:
                missing &= ~candidate.trace.entries
                kept.append(candidate)
                stale = 0
            if stale > patience:
                break
    return kept


def _sweeps(search: Search, parent: Candidate) -> Iterator[tuple[Iterator[InputSet], int]]:
    """Series of sets, each with how many in a row may reach nothing new. An index may come from any kind of input."""
    base, longest = parent.input_set, max(search.probe.tables)
    subject = search.subject
    sizes = [base.groups]
    if subject.entry.stage == "compute" and not subject.settings.groups:
        sizes.insert(0, (max(4 * longest, 2048) // (subject.entry.workgroup_size or (64,))[0] + 1, 1, 1))
    for groups in sizes:
        for style in (Style("unit", "any"), Style("indices", "indices", longest), STYLES[1]):
            fillings = (base._replace(data=data, style=style, groups=groups) for data in range(longest * 4))
            yield fillings, _STALE_FILLINGS if style.integers == "any" else 3
    for index, knob in enumerate(subject.knobs):
        if knob.dtype[0] in "iu":
            changed = ((*base.knobs[:index], value, *base.knobs[index + 1 :]) for value in range(longest))
            yield (base._replace(knobs=knobs) for knobs in changed), _STALE_VALUES

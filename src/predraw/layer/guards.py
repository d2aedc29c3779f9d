"""Chooses the captured values that a pipeline is specialized on, each behind a guard.

Here the candidates are gathered, and the `specialize` pass keeps those that pay. A buffer's words are tested in the
shader, since they can change until the draw runs. Push constants are final while recording, so the layer tests them,
and a pipeline can have a variant for each of its heaviest sets.
"""

import shlex
from collections.abc import Iterator, Sequence

from predraw.layer.capture_format import CapturedPipeline
from predraw.layer.payoff import busy_stages
from predraw.layer.values import PushSet, constant_words
from predraw.layer.variants import Guarded, GuardWord, Optimize, Subject, Variant, without_preamble
from predraw.optimizer.result import Message, Result
from predraw.passes.known import KnownValue, Tester
from predraw.passes.specialize.numbers import number_text
from predraw.support.text import printable

_MOST_PUSH_VARIANTS = 4
"""Each is one more pipeline for the driver to compile."""
_LEAST_SHARE = 0.01
"""Of the program's time, for a set of push constants to get a variant."""


def guarded_variants(subject: Subject, optimize: Optimize) -> Guarded:
    """`optimize` goes through the cache and the workers, and leaves out a preamble that would not pay or cannot run."""
    captured = subject.captured
    # A late descriptor may be missing, or be another by the time that the draw runs.
    late = {(at, one.binding) for at, layout in enumerate(captured.sets) for one in layout.bindings if one.late}
    busy = busy_stages(subject)
    buffers = [
        _word((buffer.set, buffer.binding), offset, bits, "shader")._replace(element=buffer.element, stages=busy)
        for buffer in captured.buffers
        if busy and buffer[:2] not in late
        for offset, bits in constant_words(buffer)
    ]
    variants: list[Variant] = []
    lines: list[tuple[int, str]] = []
    warnings: list[Message] = []

    def add(pushed: Sequence[KnownValue]) -> None:
        pipeline = subject.pipeline._replace(values=(*pushed, *buffers))
        result = optimize(pipeline, subject.options)
        if result.preamble is None and _guard_words(result, "shader"):
            # The words were chosen for a test that the preamble makes. The shader's own must be shorter.
            result = optimize(pipeline, without_preamble(subject.options))
        warnings.extend([result.error] if result.error else result.warnings)
        variant = Variant(result, _guard_words(result, "host"), _guard_words(result, "shader"))
        is_useful = variant.push_guard if pushed else variant.checks
        if is_useful and not any(set(earlier.push_guard) <= set(variant.push_guard) for earlier in variants):
            variants.append(variant)
            lines.extend(_flags(variant, len(variants), captured) if subject.options.settings.explain else ())
        elif not variants:
            lines.extend(_refusals(result))

    for push_set in _heavy_sets(subject):
        if len(variants) < _MOST_PUSH_VARIANTS and not any(_holds(variant, push_set) for variant in variants):
            add(list(_words_of(push_set, captured)))
    # These two are for the sets that the capture saw too little of, or never.
    if steady := [_word(None, offset, bits, "host") for offset, bits in constant_words(captured.push)]:
        add(steady)
    if buffers:
        add(())
    return Guarded(tuple(variants), tuple(dict.fromkeys(lines)), tuple(warnings))


def _word(place: tuple[int, int] | None, offset: int, bits: int, tester: Tester) -> KnownValue:
    return KnownValue(place, offset, bits.to_bytes(4, "little"), tested_by=tester)


def _weight(sets: Sequence[PushSet], captured: CapturedPipeline) -> float:
    """Their part of the pipeline's work."""
    whole = max(captured.vertices + captured.workgroups, sum(push_set.weight for push_set in captured.push.sets), 1)
    return sum(push_set.weight for push_set in sets) / whole


def _heavy_sets(subject: Subject) -> list[PushSet]:
    """A set that one draw alone had may never come again."""
    captured = subject.captured
    repeated = (push_set for push_set in captured.push.sets if 1 < push_set.draws < captured.draws)
    return [push_set for push_set in repeated if subject.share * _weight([push_set], captured) >= _LEAST_SHARE]


def _words_of(push_set: PushSet, captured: CapturedPipeline) -> Iterator[KnownValue]:
    steady = dict(constant_words(captured.push))
    for offset in range(0, len(push_set.words) - 3, 4):
        data = push_set.words[offset : offset + 4]
        agreeing = [other for other in captured.push.sets if other.words[offset : offset + 4] == data]
        held = 1 if offset in steady else _weight(agreeing, captured)
        yield KnownValue(None, offset, data, tested_by="host", held=held)


def _holds(variant: Variant, push_set: PushSet) -> bool:
    return all(
        int.from_bytes(push_set.words[word.offset : word.offset + 4], "little") & word.mask == word.value
        for word in variant.push_guard
    )


def _guard_words(result: Result, tester: Tester) -> tuple[GuardWord, ...]:
    """A scalar can be narrower than a word, or fill two."""
    words: dict[tuple[tuple[int, int, int] | None, int], tuple[int, int]] = {}
    for value in (value for stage in result.stages for value in stage.reliance.values if value.tested_by == tester):
        for offset, byte in enumerate(value.data, value.offset):
            key, shift = (value.place and (*value.place, value.element), offset & ~3), offset % 4 * 8
            bits, mask = words.get(key, (0, 0))
            words[key] = bits | byte << shift, mask | 0xFF << shift
    return tuple(GuardWord(offset, bits, place, mask) for (place, offset), (bits, mask) in sorted(words.items()))


def _flags(variant: Variant, number: int, captured: CapturedPipeline) -> Iterator[tuple[int, str]]:
    """What an engine would give `opt` to get the same without the layer."""
    served = _weight([push_set for push_set in captured.push.sets if _holds(variant, push_set)], captured)
    which = f"variant {number}, for {served:.0%} of the work: " if served < 1 and variant.push_guard else ""
    for position, stage in enumerate(variant.result.stages):
        if values := stage.reliance.values:
            flags = [f"--assume {shlex.quote(_assignment(value))}" for value in values]
            saving = f"saves {stage.reliance.saving:.1%} of the executed work"
            yield position, printable(f"specialize: {which}{saving} with {' '.join(flags)}")
            for value in values:
                yield position, printable(f"specialize: {which}`{_assignment(value)}`: saves {value.saving:.1%}")


def _assignment(value: KnownValue) -> str:
    return f"{value.name}={number_text(int.from_bytes(value.data, 'little'), value.type)}"


def _refusals(result: Result) -> Iterator[tuple[int, str]]:
    for position, stage in enumerate(result.stages):
        yield from ((position, line) for line in stage.explanation if line.startswith("specialize:"))

"""The summary of the uniform and push values that a pipeline's draws had. Its size does not grow with their number."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from predraw.layer.documents import HexBytes
from predraw.support.schema import Count

_MOST_PUSH_SETS = 16


class BufferValues(NamedTuple):
    """A uniform buffer, from the start of what is bound."""

    set: Count
    binding: Count
    element: Count
    samples: Count
    words: HexBytes
    """The first sample."""
    varies: str
    """A character for each 32-bit word: `0` if every sample had the first one's value."""


class PushSet(NamedTuple):
    """All of the push constants, as some draws had them."""

    words: HexBytes
    draws: Count
    weight: Count
    """Those draws' vertices or workgroups."""


class PushValues(NamedTuple):
    samples: Count = 0
    words: HexBytes = b""
    varies: str = ""
    """As for a buffer. A word that was never pushed counts as varying."""
    sets: tuple[PushSet, ...] = ()
    """The heaviest few, heaviest first."""


_Values = TypeVar("_Values", BufferValues, PushValues)


def constant_words(values: BufferValues | PushValues) -> Iterator[tuple[int, int]]:
    """The byte offset and the value of each word that never changed."""
    for index, mark in enumerate(values.varies[: len(values.words) // 4]):
        if mark == "0":
            yield 4 * index, int.from_bytes(values.words[4 * index : 4 * index + 4], "little")


def merge_buffers(summaries: Sequence[BufferValues]) -> tuple[BufferValues, ...]:
    """One summary for each descriptor, of those that several processes or devices made."""
    by_descriptor: dict[tuple[int, int, int], list[BufferValues]] = {}
    for summary in summaries:
        if summary.samples:
            by_descriptor.setdefault(summary[:3], []).append(summary)
    return tuple(_merge(by_descriptor[descriptor]) for descriptor in sorted(by_descriptor))


def merge_push(summaries: Sequence[PushValues]) -> PushValues:
    if not (sampled := [summary for summary in summaries if summary.samples]):
        return PushValues()
    sets: dict[bytes, PushSet] = {}
    for words, draws, weight in (push_set for summary in sampled for push_set in summary.sets):
        known = sets.get(words, PushSet(words, 0, 0))
        sets[words] = PushSet(words, known.draws + draws, known.weight + weight)
    heaviest = sorted(sets.values(), key=lambda push_set: (-push_set.weight, push_set.words))
    return _merge(sampled)._replace(sets=tuple(heaviest[:_MOST_PUSH_SETS]))


def _merge(summaries: Sequence[_Values]) -> _Values:
    first = summaries[0]
    agreed = set(constant_words(first)).intersection(*map(constant_words, summaries[1:]))
    offsets = {offset for offset, _ in agreed}
    varies = "".join("0" if offset in offsets else "1" for offset in range(0, len(first.words), 4))
    return first._replace(samples=sum(summary.samples for summary in summaries), varies=varies)

"""Gives offsets to items, in a given order or in the best order of a few."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

Offsets = dict[int, int]


class Item:
    """Something worth storing, in the caller's units."""

    def __init__(self, value: float, size: int, alignment: int = 1) -> None:
        if size < 1 or alignment < 1:
            raise ValueError(f"size and alignment must be positive, not {size} and {alignment}")
        self.value, self.size, self.alignment = value, size, alignment


def align(offset: int, alignment: int) -> int:
    return offset + -offset % alignment


class Storage(NamedTuple):
    """The range [start, capacity), and the items that compete for it. Items are named by their index."""

    items: Sequence[Item]
    start: int
    capacity: int

    def end(self, offsets: Offsets) -> int:
        return max((offset + self.items[index].size for index, offset in offsets.items()), default=self.start)

    def first_fit(self, order: Iterable[int]) -> Offsets:
        """Put each item in the lowest hole that holds it, and skip those that fit nowhere."""
        taken = bytearray()
        offsets: Offsets = {}
        # Holes only shrink, so the search for a shape resumes where the last one for that shape ended.
        resume: dict[tuple[int, int], int] = {}
        for index in order:
            size, alignment = shape = self.items[index].size, self.items[index].alignment
            offset = resume[shape] = self._lowest_hole(taken, resume.get(shape, self.start), size, alignment)
            if offset + size <= self.capacity:
                offsets[index] = offset
                place = offset - self.start
                taken.extend(bytes(max(0, place - len(taken))))
                taken[place : place + size] = b"\1" * size
        return offsets

    def packing_order(self, chosen: Iterable[int]) -> list[int]:
        """An order for `first_fit` that wastes little: later, smaller items fill the padding of earlier ones."""
        items = self.items
        return sorted(chosen, key=lambda index: (-items[index].alignment, -items[index].size % items[index].alignment))

    def every_packing(self, order: Sequence[int]) -> list[Offsets]:
        """The shortest layout of each subset of `order` that fits. Takes time exponential in its length.

        Any layout is a sequence of items, each pushed as low as it goes, and a shorter prefix is never worse.
        """
        shapes = [(index, self.items[index].size, self.items[index].alignment) for index in order]
        best: dict[int, tuple[int, Offsets]] = {0: (self.start, {})}
        for subset in range(1 << len(order)):
            if subset not in best:
                continue
            end, offsets = best[subset]
            for bit, (index, size, alignment) in enumerate(shapes):
                grown, offset = subset | 1 << bit, align(end, alignment)
                if grown == subset or offset + size > self.capacity:
                    continue
                if grown not in best or offset + size < best[grown][0]:
                    best[grown] = offset + size, {**offsets, index: offset}
        return [offsets for _, offsets in best.values()]

    def _lowest_hole(self, taken: bytearray, offset: int, size: int, alignment: int) -> int:
        hole = bytes(size)
        while True:
            offset = align(offset, alignment)
            place = offset - self.start
            if taken.find(1, place, place + size) < 0:
                return offset
            found = taken.find(hole, place)
            offset = self.start + (found if found >= 0 else len(taken))

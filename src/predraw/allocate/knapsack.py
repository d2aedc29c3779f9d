"""Chooses the items of most value that fit.

Mesa sorts by value over size and stops at the first misfit. The first attempt here uses the same order but refills
padding and carries on, so it holds everything that Mesa's fill holds. Only a better attempt replaces it.
"""

import math
from collections.abc import Iterator, Sequence

from predraw.allocate.layout import Item, Offsets, Storage, align

# Trying every subset of this many items takes a few milliseconds.
_EXACT_ITEMS = 10
# The best choice differs from the greedy one mostly near the first misfit. This many items on each side are searched.
_CORE_ITEMS = 16


def allocate(items: Sequence[Item], capacity: int, start: int = 0) -> dict[int, int]:
    """Map the index of each chosen item to its offset in [start, capacity), in order of index.

    The aims, in order: the most value, the shortest range, and low offsets for items of high value per size.
    Up to ten items, the first two are met exactly. An item of negative value is never chosen.
    """
    storage = Storage(items, start, capacity)
    usable = (
        index
        for index, item in enumerate(items)
        if item.value >= 0 and align(start, item.alignment) + item.size <= capacity
    )
    hottest_first = sorted(usable, key=lambda index: -items[index].value / items[index].size)
    best = storage.first_fit(hottest_first)
    if len(best) < len(hottest_first) or storage.end(best) > start + sum(items[index].size for index in best):
        best = max((best, *_attempts(storage, hottest_first)), key=lambda offsets: _merit(storage, offsets))
        best = _lower_hot_items(storage, best, [index for index in hottest_first if index in best])
    return dict(sorted(best.items()))


def _merit(storage: Storage, offsets: Offsets) -> tuple[float, int]:
    return math.fsum(storage.items[index].value for index in offsets), -storage.end(offsets)


def _attempts(storage: Storage, hottest_first: list[int]) -> Iterator[Offsets]:
    packed = storage.first_fit(storage.packing_order(hottest_first))
    yield packed
    everything_fits = len(packed) == len(hottest_first)
    if everything_fits and storage.end(packed) == storage.start + sum(storage.items[index].size for index in packed):
        return
    if len(hottest_first) <= _EXACT_ITEMS:
        yield from storage.every_packing(hottest_first)
    elif not everything_fits:
        # Whether an item's padding can be filled depends on the others, so try it as free and as lost.
        bare = [item.size for item in storage.items]
        padded = [align(item.size, item.alignment) for item in storage.items]
        for sizes in [bare] if bare == padded else [bare, padded]:
            chosen = _choose(storage, hottest_first, sizes)
            first = storage.packing_order(index for index in hottest_first if index in chosen)
            yield storage.first_fit([*first, *(index for index in hottest_first if index not in chosen)])


def _choose(storage: Storage, hottest_first: list[int], sizes: list[int]) -> set[int]:
    """Solve the knapsack without alignment: greedily far from the first misfit, and exactly around it."""
    room = left = storage.capacity - storage.start
    misfit = 0
    while misfit < len(hottest_first) and (left := left - sizes[hottest_first[misfit]]) >= 0:
        misfit += 1
    certain = hottest_first[: max(0, misfit - _CORE_ITEMS)]
    room -= sum(sizes[index] for index in certain)
    best_of_size: dict[int, tuple[float, tuple[int, ...]]] = {0: (0.0, ())}
    for index in hottest_first[len(certain) : misfit + _CORE_ITEMS]:
        for used, (value, chosen) in list(best_of_size.items()):
            size, worth = used + sizes[index], value + storage.items[index].value
            if size <= room and (size not in best_of_size or worth > best_of_size[size][0]):
                best_of_size[size] = worth, (*chosen, index)
    return {*certain, *max(best_of_size.values(), key=lambda choice: choice[0])[1]}


def _lower_hot_items(storage: Storage, best: Offsets, hottest_first: list[int]) -> Offsets:
    """Lay the same items out again with as many of the hottest in front as costs no space."""
    count = len(hottest_first)
    while count:
        offsets = storage.first_fit([*hottest_first[:count], *storage.packing_order(hottest_first[count:])])
        if len(offsets) == len(best) and storage.end(offsets) <= storage.end(best):
            return offsets
        count //= 2
    return best

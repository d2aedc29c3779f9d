import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from predraw.allocate import Item, allocate

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=200)
ITEMS = st.builds(
    Item,
    value=st.integers(0, 40),
    size=st.sampled_from([1, 2, 3, 4, 6, 8, 12, 16, 44]),
    alignment=st.sampled_from([1, 2, 4, 8, 16]),
)


def checked(items, capacity, start=0):
    """The total value and the end of a layout, which must be legal."""
    end = start
    offsets = allocate(items, capacity, start)
    for index in sorted(offsets, key=offsets.get):
        assert offsets[index] >= end and offsets[index] % items[index].alignment == 0
        end = offsets[index] + items[index].size
        assert end <= capacity
    return sum(items[index].value for index in offsets), end


def fill_until_misfit(order, capacity, start):
    value, end = 0, start
    for item in order:
        stop = -(-end // item.alignment) * item.alignment + item.size
        if stop > capacity:
            break
        value, end = value + item.value, stop
    return value, end


def mesa(items, capacity, start=0):
    return fill_until_misfit(sorted(items, key=lambda item: -item.value / item.size), capacity, start)[0]


def test_finds_the_best_packing_where_mesa_stops_early():
    items = [Item(5, 2, 2), Item(2, 1), Item(3, 2, 2), Item(1, 1)]
    assert mesa(items, 512, 507) == 7
    assert allocate(items, 512, 507) == {0: 508, 1: 507, 2: 510}


@SEEDED
@given(st.lists(ITEMS, max_size=5), st.integers(0, 80), st.integers(0, 9))
def test_few_items_match_brute_force(items, capacity, start):
    orders = (order for count in range(len(items) + 1) for order in itertools.permutations(items, count))
    best = max((value, -end) for value, end in (fill_until_misfit(order, capacity, start) for order in orders))
    value, end = checked(items, capacity, start)
    assert value == best[0]
    assert end == -best[1] or any(item.value == 0 for item in items)


@SEEDED
@given(st.lists(ITEMS, min_size=11, max_size=60), st.integers(0, 400), st.integers(0, 9))
def test_many_items_never_do_worse_than_mesa(items, capacity, start):
    assert checked(items, capacity, start)[0] >= mesa(items, capacity, start)


def test_thousands_of_items_fill_the_storage():
    rng = random.Random(1)
    shapes = [(4, 4), (8, 8), (12, 16), (16, 16), (44, 16), (64, 16), (256, 16)]
    items = [Item(rng.uniform(1, 99), *rng.choice(shapes)) for _ in range(4000)]
    value, end = checked(items, 65536)
    assert value > mesa(items, 65536) and end > 65536 - 16


def test_scalars_fill_the_holes_of_vectors():
    assert checked([Item(9, 4, 4)] * 20 + [Item(1, 12, 16)] * 20, 4096) == (200, 320)


def test_a_large_item_displaces_hotter_small_ones_of_less_value():
    assert list(allocate([Item(2, 1)] * 12 + [Item(90, 64, 16)], 64)) == [12]


def test_hot_items_go_low_when_that_is_free():
    assert allocate([Item(1, 4, 4), Item(9, 2, 2), Item(5, 2, 2)], 64) == {0: 4, 1: 0, 2: 2}
    assert allocate([Item(1, 4, 4), Item(9, 2, 2)], 64) == {0: 0, 1: 4}


def test_nothing_is_chosen_without_room_or_value():
    assert allocate([], 16) == allocate([Item(1, 4)], 4, 8) == allocate([Item(-1, 4)], 16) == {}
    with pytest.raises(ValueError, match="positive"):
        Item(1, 0)

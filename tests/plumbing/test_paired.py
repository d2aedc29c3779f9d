import random

import pytest

from predraw.support.paired import block_minima, paired_ratio


def disturbed(generator, seconds, count):
    """A little noise on every run, and a long wait for the processor on one in four."""
    waits = (generator.expovariate(0.1) if generator.random() < 0.25 else 0 for _ in range(count))
    return [seconds * generator.uniform(1, 1.05) + wait for wait in waits]


def test_the_bounds_are_those_of_the_sign_test():
    assert paired_ratio([1] * 5, [2] * 5) is None
    assert paired_ratio([1] * 6, range(1, 7))[1:] == (1, 6)
    assert paired_ratio([1] * 20, range(1, 21))[1:] == (6, 15)
    assert paired_ratio([1] * 10000, range(1, 10001))[1:] == (4902, 5099)


def test_equal_work_is_rarely_called_different():
    generator = random.Random(1)
    ratios = [paired_ratio(disturbed(generator, 1, 30), disturbed(generator, 1, 30)) for _ in range(400)]
    assert sum(ratio.is_gain or ratio.is_loss for ratio in ratios) <= 0.06 * len(ratios)


def test_bursts_of_other_work_do_not_move_the_ratio():
    generator = random.Random(2)
    before, after = (block_minima(disturbed(generator, seconds, 60), 3) for seconds in (1, 0.9))
    ratio = paired_ratio(before, after)
    assert ratio.is_gain and ratio.mean == pytest.approx(0.9, abs=0.015)


def test_a_timer_may_read_zero():
    assert paired_ratio([0] * 8, [0] * 8) == (1, 1, 1)

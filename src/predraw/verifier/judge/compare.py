"""Measures how far two runs' outputs are apart, and how much of that the original's own rounding explains."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from predraw.verifier.fields import Array, Field
from predraw.verifier.inputs.subject import Observation, Output

RELATIVE_TOLERANCE = {"f2": 2.0**-9, "f4": 2.0**-17, "f8": 2.0**-45}
SPREAD_FACTOR = 4
"""An optimized value may be this many times as far off as the farthest shaken one."""
INTEGER_SPREAD_FACTOR = 1024
"""The same for an integer, which may hold packed fields, or the bits of a float that is close to 0."""
_CHANCE_FACTOR = 3
_NEGLIGIBLE = 0.01
"""If each shaken run is alone in moving fewer values than this, on average, chance excuses nothing."""
_LOOSE = 0.25
"""A value that moves by this much of itself is noise."""


class Channel(NamedTuple):
    output: Output
    field: Field

    def values(self, observation: Observation) -> Array:
        return self.field.view(observation[self.output.key])


class Mismatch(NamedTuple):
    channel: Channel
    position: tuple[int, ...]
    total: int


def channels_of(outputs: Iterable[Output], first: Observation, second: Observation) -> Iterator[Channel]:
    """The fields of the outputs whose bytes are not the same in both, and their padding, as bytes."""
    for output in outputs:
        one, other = first[output.key], second[output.key]
        if one == other:
            continue
        yield from (Channel(output, field) for field in output.fields)
        if output.axes == "memory":
            outside = np.frombuffer(one, "u1") != np.frombuffer(other, "u1")
            for field in output.fields:
                as_bytes = field._replace(
                    dtype="?", shape=(*field.shape, int(field.dtype[1])), strides=(*field.strides, 1)
                )
                as_bytes.view(outside)[...] = False
            for offset in np.flatnonzero(outside)[:1]:
                yield Channel(output, Field((f"byte {offset}",), "u1", int(offset)))


def written_count(outputs: Iterable[Output], before: Observation, after: Observation) -> int:
    """How many values a run changed to something other than NaN."""
    pairs = ((channel.values(before), channel.values(after)) for channel in channels_of(outputs, before, after))
    return sum(int(np.count_nonzero((old != new) & (new == new))) for old, new in pairs)


class Comparison:
    """The values that are past the plain tolerance. Each shaken run of the original may then explain some of them."""

    def __init__(self, outputs: Iterable[Output], original: Observation, optimized: Observation, exact: bool) -> None:
        channels = channels_of(outputs, original, optimized)
        deviations = (_Deviation(channel, original, optimized, exact) for channel in channels)
        self._deviations = [deviation for deviation in deviations if deviation.unexplained().any()]
        self.past_tolerance = self.unexplained()
        self.runs = 0

    def add_run(self, shaken: Observation) -> None:
        for deviation in self._deviations:
            deviation.add_run(deviation.channel.values(shaken), self.runs)
        self.runs += 1

    def unexplained(self) -> int:
        return sum(int(np.count_nonzero(deviation.unexplained())) for deviation in self._deviations)

    def allowance(self) -> int:
        """How many unexplained values chance accounts for.

        Where a shader hashes floats, each shaken run changes a few values that no other run does. The optimized
        shader may do the same.
        """
        alone = sum((deviation.lone_moves(self.runs) for deviation in self._deviations), np.zeros(self.runs, int))
        most = int(alone.max(initial=0))
        return _CHANCE_FACTOR * most + 2 if alone.sum() > _NEGLIGIBLE * self.runs else 0

    def noise(self) -> int:
        """How many of the values past the tolerance move so much that they say nothing."""
        return sum(deviation.noise() for deviation in self._deviations)

    def mismatch(self) -> Mismatch:
        deviation = next(deviation for deviation in self._deviations if deviation.unexplained().any())
        unexplained = deviation.unexplained()
        # The first that is plainly wrong makes a better report than one that is just over the line.
        plain = unexplained & (deviation.distance > 100 * (deviation.tolerance + deviation.spread))
        flat = int(np.argmax(plain if plain.any() else unexplained))
        position = tuple(map(int, np.unravel_index(flat, unexplained.shape)))
        return Mismatch(deviation.channel, position, self.unexplained())


class _Deviation:
    def __init__(self, channel: Channel, expected: Observation, actual: Observation, exact: bool) -> None:
        original, optimized = channel.values(expected), channel.values(actual)
        self.channel, self._original, self._exact = channel, original, exact
        self._size = np.nan_to_num(np.abs(original.astype("f8")), nan=0, posinf=0)
        self.distance = self._distance_to(optimized)
        self.tolerance: Array | float = 0.0
        if channel.field.is_float and not exact:
            # Denormals may be flushed to zero.
            smallest = float(np.finfo(channel.field.dtype).tiny)
            self.tolerance = self._size * RELATIVE_TOLERANCE[channel.field.dtype] + smallest
        self.spread = np.zeros(original.shape)
        self._runner_up = np.zeros(original.shape)
        self._farthest_run = np.zeros(original.shape, int)

    def add_run(self, shaken: Array, run: int) -> None:
        distance = self._distance_to(shaken)
        self._farthest_run = np.where(distance > self.spread, run, self._farthest_run)
        self._runner_up = np.maximum(self._runner_up, np.minimum(distance, self.spread))
        self.spread = np.maximum(self.spread, distance)

    def unexplained(self) -> Array:
        return self._is_beyond(self.distance, self.spread)

    def lone_moves(self, runs: int) -> Array:
        """For each run, how many values the other runs would not explain."""
        return np.bincount(self._farthest_run[self._is_beyond(self.spread, self._runner_up)], minlength=runs)

    def noise(self) -> int:
        return int(np.count_nonzero((self.distance > self.tolerance) & (self.spread > _LOOSE * self._size)))

    def _is_beyond(self, distance: Array, spread: Array) -> Array:
        if not self.channel.field.is_float:
            return np.asarray(distance > INTEGER_SPREAD_FACTOR * spread)
        is_noise = np.isinf(distance) & (spread > _LOOSE * self._size + self.tolerance)
        return np.asarray((distance > self.tolerance + SPREAD_FACTOR * spread) & ~is_noise)

    def _distance_to(self, other: Array) -> Array:
        original = self._original
        if not self.channel.field.is_float:
            # A double cannot tell all 64-bit integers apart.
            return np.asarray(np.maximum(np.abs(original.astype("f8") - other), original != other))
        distance = np.nan_to_num(np.abs(original.astype("f8") - other), nan=math.inf, posinf=math.inf)
        is_same = (original == other) | (np.isnan(original) & np.isnan(other))
        zeros_differ = self._exact & (original == other) & (np.signbit(original) != np.signbit(other))
        return np.where(zeros_differ, math.ulp(0), np.where(is_same, 0, distance))

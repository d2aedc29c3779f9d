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


class Rule(NamedTuple):
    is_exact: bool
    spread_factor: float = SPREAD_FACTOR
    has_non_finite: bool = False
    """The inputs hold NaN and infinity. Then a value counts only where the original keeps it finite."""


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

    def __init__(self, outputs: Iterable[Output], original: Observation, optimized: Observation, rule: Rule) -> None:
        channels = channels_of(outputs, original, optimized)
        deviations = (_Deviation(channel, original, optimized, rule) for channel in channels)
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

    def mismatch(self) -> Mismatch:
        deviation = next(deviation for deviation in self._deviations if deviation.unexplained().any())
        unexplained = deviation.unexplained()
        # The first that is plainly wrong makes a better report than one that is just over the line.
        plain = unexplained & (deviation.distance > 100 * (deviation.tolerance + deviation.spread))
        flat = int(np.argmax(plain if plain.any() else unexplained))
        position = tuple(map(int, np.unravel_index(flat, unexplained.shape)))
        return Mismatch(deviation.channel, position, self.unexplained())


def _is_finite(values: Array) -> Array:
    """An integer may hold a float, or packed halves. A float that is not finite starts like a half that is not."""
    if values.dtype.kind == "f" or values.itemsize == 1:
        return np.asarray(np.isfinite(values))
    return np.asarray(np.isfinite(values.copy()[..., None].view("f2")).all(axis=-1))


class _Deviation:
    def __init__(self, channel: Channel, expected: Observation, actual: Observation, rule: Rule) -> None:
        original, optimized = channel.values(expected), channel.values(actual)
        self.channel, self._original, self._rule = channel, original, rule
        self._size = np.nan_to_num(np.abs(original.astype("f8")), nan=0, posinf=0)
        self.distance = self._distance_to(optimized)
        if rule.has_non_finite:
            self.distance = np.where(_is_finite(original), self.distance, 0)
        self.tolerance: Array | float = 0.0
        if channel.field.is_float and not rule.is_exact:
            # Denormals may be flushed to zero.
            smallest = float(np.finfo(channel.field.dtype).tiny)
            self.tolerance = self._size * RELATIVE_TOLERANCE[channel.field.dtype] + smallest
        self.spread = np.zeros(original.shape)
        self._runner_up = np.zeros(original.shape)
        self._farthest_run = np.zeros(original.shape, int)
        self._is_new_nan = (optimized != optimized) & (self.distance > 0) & rule.has_non_finite
        """No run of the original has given NaN there. A guard against NaN alone lets infinity through."""

    def add_run(self, shaken: Array, run: int) -> None:
        distance = self._distance_to(shaken)
        self._farthest_run = np.where(distance > self.spread, run, self._farthest_run)
        self._runner_up = np.maximum(self._runner_up, np.minimum(distance, self.spread))
        self.spread = np.maximum(self.spread, distance)
        self._is_new_nan &= shaken == shaken

    def unexplained(self) -> Array:
        return np.asarray(self._is_beyond(self.distance, self.spread) | self._is_new_nan)

    def lone_moves(self, runs: int) -> Array:
        """For each run, how many values the other runs would not explain."""
        return np.bincount(self._farthest_run[self._is_beyond(self.spread, self._runner_up)], minlength=runs)

    def _is_beyond(self, distance: Array, spread: Array) -> Array:
        if not self.channel.field.is_float:
            return np.asarray(distance > INTEGER_SPREAD_FACTOR * spread)
        is_beyond = distance > self.tolerance + self._rule.spread_factor * spread
        if self._rule.has_non_finite:
            # A guard may let any finite garbage through.
            return np.asarray(is_beyond)
        return np.asarray(is_beyond & ~(np.isinf(distance) & (spread > _LOOSE * self._size + self.tolerance)))

    def _distance_to(self, other: Array) -> Array:
        original = self._original
        if not self.channel.field.is_float:
            # A double cannot tell all 64-bit integers apart.
            return np.asarray(np.maximum(np.abs(original.astype("f8") - other), original != other))
        distance = np.nan_to_num(np.abs(original.astype("f8") - other), nan=math.inf, posinf=math.inf)
        is_same = (original == other) | (np.isnan(original) & np.isnan(other))
        zeros_differ = self._rule.is_exact & (original == other) & (np.signbit(original) != np.signbit(other))
        return np.where(zeros_differ, math.ulp(0), np.where(is_same, 0, distance))

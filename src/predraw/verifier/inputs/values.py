"""Plausible random values, by type. A style decides their range, so that input sets differ in kind, not just luck."""

from typing import NamedTuple

import numpy as np

from predraw.verifier.fields import Array, Field


class Style(NamedTuple):
    floats: str
    integers: str
    pivot: float = 0
    """The value that `ties` repeat, `whole` numbers are multiples of, `offsets` lie near, and `indices` stay below."""


STYLES = (
    Style("unit", "tiny"),
    Style("signed", "bits"),
    Style("wide", "small"),
    Style("edges", "edges"),
    Style("unit", "bits"),
    Style("several", "small"),
)
SPECIAL_FLOATS = ("ties", "whole", "offsets", "non-finite", "indices")
_RUN = 512
_EDGE_FLOATS = (0.0, 0.0, -0.0, 1.0, 1.0, -1.0, 0.5, 2.0, 0.25, 255.0, 1e-3)


def random_values(rng: np.random.Generator, style: Style, dtype: str, shape: tuple[int, ...]) -> Array:
    if dtype[0] == "f":
        if style.floats in SPECIAL_FLOATS:
            return _special_floats(rng, style, dtype, shape).astype(dtype)
        return _floats(rng, style.floats, shape).astype(dtype)
    if style.integers in ("whole", "indices"):
        return _special_floats(rng, style._replace(floats=style.integers), dtype, shape).astype("i8").astype(dtype)
    # Narrow integers are quantized data far more often than they are sizes or indices.
    is_narrow = int(dtype[1]) < 4 and style.integers != "edges"
    return _integers(rng, "bits" if is_narrow else style.integers, dtype, shape)


def fill(rng: np.random.Generator, style: Style, field: Field, data: bytearray) -> None:
    if field.is_matrix and style.floats not in ("signed", "ties"):
        # Near the identity, like most real transforms, so that it has an inverse and keeps points in view.
        field.view(data)[...] = np.eye(field.shape[-2], field.shape[-1]) + rng.uniform(-0.3, 0.3, field.shape)
    elif not field.is_float and not field.is_open and style.integers in ("bits", "any") and int(field.dtype[1]) >= 4:
        field.view(data)[...] = random_values(rng, style._replace(integers="small"), field.dtype, field.shape)
    else:
        field.view(data)[...] = random_values(rng, style, field.dtype, field.shape)


def _floats(rng: np.random.Generator, kind: str, shape: tuple[int, ...]) -> Array:
    unit = np.asarray(rng.random(shape))
    if kind == "signed":
        return 3 * unit - 1.5
    if kind == "several":
        return 8 * unit - 2
    if kind == "wide":
        return np.asarray(10 ** (4 * unit - 2) * np.where(rng.random(shape) < 0.15, -1, 1))
    if kind == "edges":
        return np.where(rng.random(shape) < 0.5, rng.choice(_EDGE_FLOATS, shape), unit)
    return unit


def _special_floats(rng: np.random.Generator, style: Style, dtype: str, shape: tuple[int, ...]) -> Array:
    unit, chance = np.asarray(rng.random(shape)), np.asarray(rng.random(shape))
    # Long runs of one kind, since a filter or an interpolation would blend single values away.
    run = np.repeat(rng.random(unit.size // _RUN + 1), _RUN)[: unit.size].reshape(shape)
    if style.floats == "ties":
        return np.where((run < 0.75) | (np.arange(unit.size).reshape(shape) < _RUN) | (chance < 0.5), style.pivot, unit)
    if style.floats == "whole":
        return np.asarray(np.where(chance < 0.8, style.pivot * np.floor(9 * unit), np.floor(4 * style.pivot * unit)))
    if style.floats == "indices":
        return np.asarray(np.floor(style.pivot * unit))
    if style.floats == "non-finite":
        return np.where(chance < np.where(run < 0.3, 0.02, 0.25), rng.choice((np.nan, np.inf, -np.inf), shape), unit)
    if len(shape) > 1:
        # One large component that does not cancel would swamp the others, as one vertex would its triangle.
        rows = np.repeat(rng.random((shape[0] // 3 + 1, *shape[1:-1], 1)), 3, axis=0)[: shape[0]]
        chance = np.where(chance < 0.95, rows, rng.random(shape))
    if unit.size > 4 * _RUN:
        chance = np.where(run < 0.5, 2 * run, chance)
    return offset_values(style.pivot, dtype, chance, unit)


def offset_values(pivot: float, dtype: str, kind: Array | float, unit: Array | float) -> Array:
    """Large values that are near one another, so that they cancel, and small ones that are below their last bit.

    As `kind` goes from 0 to 1, they are large, large and negative, and then small.
    """
    large = {"f2": 500.0, "f4": pivot, "f8": pivot * 2.0**29}[dtype] + 16 * unit
    return np.where(kind < 0.45, large, np.where(kind < 0.6, -large, unit / 4))


def _integers(rng: np.random.Generator, kind: str, dtype: str, shape: tuple[int, ...]) -> Array:
    limits = np.iinfo(dtype)
    if kind in ("bits", "any"):
        bits = rng.integers(0, 1 << limits.bits, shape, dtype=f"u{dtype[1]}")
        if limits.bits == 32 and kind == "bits":
            # Clear an exponent bit of each half in most words, so that they are finite when read as floats.
            bits = np.where(rng.random(shape) < 0.9, bits & np.uint32(0xBFFFBFFF), bits)
        return np.asarray(bits).astype(dtype)
    small = np.asarray(rng.integers(0, 4 if kind == "tiny" else 16, shape)).astype(dtype)
    if kind == "edges":
        edges = np.array([0, 1, limits.max, limits.min, limits.max // 2, -1 if limits.min else limits.max - 1], dtype)
        return np.where(rng.random(shape) < 0.25, rng.choice(edges, shape), small)
    return small

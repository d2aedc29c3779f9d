"""Plausible random values, by type. A style decides their range, so that input sets differ in kind, not just luck."""

from typing import NamedTuple

import numpy as np

from predraw.verifier.fields import Array, Field


class Style(NamedTuple):
    floats: str
    integers: str


STYLES = (
    Style("unit", "tiny"),
    Style("signed", "bits"),
    Style("wide", "small"),
    Style("edges", "edges"),
    Style("unit", "bits"),
    Style("several", "small"),
)
_EDGE_FLOATS = (0.0, 0.0, -0.0, 1.0, 1.0, -1.0, 0.5, 2.0, 0.25, 255.0, 1e-3)


def random_values(rng: np.random.Generator, style: Style, dtype: str, shape: tuple[int, ...]) -> Array:
    if dtype[0] == "f":
        return _floats(rng, style.floats, shape).astype(dtype)
    # Narrow integers are quantized data far more often than they are sizes or indices.
    is_narrow = int(dtype[1]) < 4 and style.integers != "edges"
    return _integers(rng, "bits" if is_narrow else style.integers, dtype, shape)


def fill(rng: np.random.Generator, style: Style, field: Field, data: bytearray) -> None:
    if field.is_matrix and style.floats != "signed":
        # Near the identity, like most real transforms, so that it has an inverse and keeps points in view.
        field.view(data)[...] = np.eye(field.shape[-2], field.shape[-1]) + rng.uniform(-0.3, 0.3, field.shape)
    elif not field.is_float and not field.is_open and style.integers == "bits" and int(field.dtype[1]) >= 4:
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


def _integers(rng: np.random.Generator, kind: str, dtype: str, shape: tuple[int, ...]) -> Array:
    limits = np.iinfo(dtype)
    if kind == "bits":
        bits = rng.integers(0, 1 << limits.bits, shape, dtype=f"u{dtype[1]}")
        if limits.bits == 32:
            # Clear an exponent bit of each half in most words, so that they are finite when read as floats.
            bits = np.where(rng.random(shape) < 0.9, bits & np.uint32(0xBFFFBFFF), bits)
        return np.asarray(bits).astype(dtype)
    small = np.asarray(rng.integers(0, 4 if kind == "tiny" else 16, shape)).astype(dtype)
    if kind == "edges":
        edges = np.array([0, 1, limits.max, limits.min, limits.max // 2, -1 if limits.min else limits.max - 1], dtype)
        return np.where(rng.random(shape) < 0.25, rng.choice(edges, shape), small)
    return small

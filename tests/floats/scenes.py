"""Matrices and data of the sizes that renderers have."""

import numpy as np

from predraw.verifier.instrument.stages import VERTICES
from tests.support.tools import ROOT

PRECISION = ROOT / "tests/shaders/faults/precision"


def packed(*parts):
    """Floats in a row, with matrices by columns."""
    return b"".join(np.asarray(part, "f4").T.tobytes() for part in parts)


def perspective(near=0.1, far=1000.0):
    depth = far / (far - near)
    return np.array([[1.1, 0, 0, 0], [0, 1.9, 0, 0], [0, 0, depth, -near * depth], [0, 0, 1, 0]])


def rigid(random, translation=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.linalg.qr(random.normal(size=(3, 3)))[0], translation
    return matrix


def attributes(*points):
    """One `vec3` for each vertex from each argument, as `draw_positions` takes them."""
    return np.stack([np.c_[each, np.ones(VERTICES)] for each in points], axis=1).astype("f4")

"""Four seeds of the first generator differed or crashed. Reduced, each is a fault of lavapipe 26.1.6.

predraw has no part in these pairs. `PLAIN` picks the same result without the loop, and a second driver agrees with it.
"""

import struct

import pytest

from predraw.verifier.session import Verifier
from tests.support.tools import ROOT, glsl_file

UNIFORMS = {"900332.frag": (1, 4), "950277.frag": (0, 0), "950370.frag": (4, 0), "980107.comp": (0, 1)}


@pytest.mark.usefixtures("drivers")
@pytest.mark.parametrize(("device", "outcome"), [("lavapipe", "differs"), ("llvmpipe", "equal")])
def test_only_one_driver_gets_them_wrong(device, outcome):
    with Verifier(device=device) as verifier:
        for name, words in UNIFORMS.items():
            path = ROOT / "tests/shaders/lavapipe" / name
            pair = glsl_file(path, "-DPLAIN"), glsl_file(path)
            verdict = verifier.verify(*pair, buffers={(0, 0): struct.pack("2I24x", *words)}, input_sets=1)
            assert verdict.outcome == outcome, name

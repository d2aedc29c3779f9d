"""Whether `verify --time` measures what it should, for each stage.

python -m benchmarks.timing_goals [--device NAME]

A shader against itself must have an interval that holds 1. With half its arithmetic it must give 0.45 to 0.65.
"""

import argparse
import sys

from predraw import Timing
from predraw.verifier.session import Verifier
from tests.verifier.timed_shaders import STAGES, whole_and_half

_HALF = (0.45, 0.65)


def _time(verifier: Verifier, before: bytes, after: bytes) -> Timing:
    verdict = verifier.verify(before, after, time=True, input_sets=2)
    if verdict.timing is None:
        raise SystemExit(verdict.reason)
    return verdict.timing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="lavapipe")
    is_met = True
    print("| Stage | Against itself | With half the arithmetic |\n|---|---|---|")
    with Verifier(device=parser.parse_args().device) as verifier:
        for stage in STAGES:
            whole, half = whole_and_half(stage)
            same, halved = _time(verifier, whole, whole), _time(verifier, whole, half)
            cells = ("{:.3f} ({:.3f} to {:.3f})".format(one.ratio, *one.interval) for one in (same, halved))
            print(f"| {stage} | {' | '.join(cells)} |")
            is_met &= same.interval[0] <= 1 <= same.interval[1] and _HALF[0] <= halved.ratio <= _HALF[1]
    return not is_met


if __name__ == "__main__":
    sys.exit(main())

"""Whether `verify --time` measures what it should, for each stage.

python benchmarks/timing_goals.py [--device NAME]

A shader against itself must have an interval that holds 1. With half its arithmetic it must give 0.45 to 0.65.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from predraw import Timing
from predraw.verifier.session import Verifier

_SHADERS = Path(__file__).parent.parent / "tests" / "shaders" / "timing"
_HALF = (0.45, 0.65)


def _compile(stage: str, *flags: str) -> bytes:
    with tempfile.NamedTemporaryFile() as output:
        source = _SHADERS / f"arithmetic.{stage}"
        subprocess.run(["glslang", "-V", "--quiet", *flags, source, "-o", output.name], check=True)
        return Path(output.name).read_bytes()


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
        for stage in ("comp", "vert", "frag"):
            whole, half = _compile(stage, "-DTWICE"), _compile(stage)
            same, halved = _time(verifier, whole, whole), _time(verifier, whole, half)
            cells = ("{:.3f} ({:.3f} to {:.3f})".format(one.ratio, *one.interval) for one in (same, halved))
            print(f"| {stage} | {' | '.join(cells)} |")
            is_met &= same.interval[0] <= 1 <= same.interval[1] and _HALF[0] <= halved.ratio <= _HALF[1]
    return not is_met


if __name__ == "__main__":
    sys.exit(main())

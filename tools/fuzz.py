"""Optimize random shaders under random options, and check each result with spirv-val and on lavapipe.

    python tools/fuzz.py [--pairs] [--seed N] [--count N | --minutes M] [--failures FOLDER]

It needs glslang, spirv-tools, a C compiler and lavapipe. A seed decides a shader, its build and the options. Each
failure is saved in a folder of its own, with the command that repeats it. The exit status is 1 if there was any.
"""

import argparse
import itertools
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from predraw.support.worker import Worker
from predraw.verifier.run.launch import device_launch
from predraw.verifier.session import Verifier
from tools.fuzzing.pair_trial import run_pair_trial
from tools.fuzzing.trial import run_trial


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", action="store_true", help="try pairs of shaders that must give equal positions")
    parser.add_argument("--seed", type=int, default=0, help="the first seed (default: 0)")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--count", type=int, default=100, help="how many shaders to try (default: 100)")
    length.add_argument("--minutes", type=float, help="how long to go on")
    parser.add_argument("--failures", type=Path, default=Path("out/fuzz"), help="default: out/fuzz")
    arguments = parser.parse_args()
    if arguments.seed < 0:
        parser.error("the seed must not be negative")
    if arguments.minutes is None:
        seeds = iter(range(arguments.seed, arguments.seed + arguments.count))
    else:
        end = time.monotonic() + 60 * arguments.minutes
        seeds = itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(arguments.seed))
    outcomes: Counter[str] = Counter()
    passes: Counter[str] = Counter()
    with Verifier() as verifier, Worker(device_launch()) as worker:
        try:
            for seed in seeds:
                trial = run_pair_trial(seed, worker) if arguments.pairs else run_trial(seed, verifier)
                outcomes[trial.outcome] += 1
                passes.update(trial.passes)
                if trial.outcome == "failed":
                    trial.save(arguments.failures / str(seed))
                if trial.reason:
                    print(f"seed {seed}: {trial.outcome}: {trial.reason.strip().splitlines()[-1]}", flush=True)
        except KeyboardInterrupt:
            print("interrupted")
    print(f"{outcomes.total()} shaders: {_listed(outcomes)}")
    print(f"changed by: {_listed(passes)}")
    if outcomes["failed"]:
        print(f"the failures are in {arguments.failures}")
    return int(outcomes["failed"] > 0)


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in sorted(counts.items())) or "none"


if __name__ == "__main__":
    sys.exit(main())

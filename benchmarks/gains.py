"""Every set of a corpus against every target: predraw in three modes and `spirv-opt -O`, each against the original.

python benchmarks/gains.py CORPUS [--target T]... [--mode M]... [--chart FILE.svg]

A set is a folder of the corpus. Markdown goes to standard output. Results are cached, so a second run is quick.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gains_chart import chart

import predraw
from predraw.targets import target_names

MODES = ("drop-in", "storage", "tuned", "generic", "spirv-opt -O")
TOLERANCE = 0.01

Ratios = Mapping[str, float]
"""Each shader's cost after, over its cost before."""


class Summary(NamedTuple):
    change: float
    """Of the geometric mean, in percent."""
    helped: int
    hurt: int

    def __str__(self) -> str:
        return f"{self.change:+.1f}% ({self.helped}/{self.hurt})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--target", action="append", metavar="T", help="default: every GPU")
    parser.add_argument("--mode", action="append", choices=MODES, help="default: all")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    arguments = parser.parse_args()
    corpus, modes = arguments.corpus, arguments.mode or MODES
    targets = arguments.target or [name for name in target_names() if name != "generic"]
    with tempfile.TemporaryDirectory() as scratch:
        results = {target: measure(corpus, target, modes, Path(scratch)) for target in targets}
    print(
        "These are the compilers' static estimates: the change in the geometric mean of each target's cost statistic,"
    )
    print(f"and in brackets the shaders helped and hurt by more than {TOLERANCE:.0%}.")
    for mode in modes:
        print_table(mode, {target: ratios[mode] for target, ratios in results.items()})
    if arguments.chart:
        changes = {target: {mode: summarize(each[mode]).change for mode in modes} for target, each in results.items()}
        arguments.chart.write_text(chart(changes), encoding="utf-8")
    return 0


def measure(corpus: Path, target: str, modes: Sequence[str], scratch: Path) -> dict[str, Ratios]:
    (before,) = predraw.stats(corpus, target=target)
    cost = before.headline[0]
    found: dict[str, Ratios] = {}
    for mode in modes:
        print(f"{target}: {mode}", file=sys.stderr)
        (after,) = predraw.stats(optimized(corpus, target, mode, scratch), target=target)
        for name in before.shaders.keys() & after.failed.keys():
            print(f"{target}: {mode}: {name} no longer compiles: {after.failed[name]}", file=sys.stderr)
        both = sorted(before.shaders.keys() & after.shaders.keys())
        # A shader that does nothing can have a cost of 0.
        found[mode] = {name: max(after.shaders[name][cost], 1) / max(before.shaders[name][cost], 1) for name in both}
    return found


def optimized(corpus: Path, target: str, mode: str, scratch: Path) -> Path:
    folder = scratch / mode / ("" if mode in ("generic", "spirv-opt -O") else target)
    if folder.exists():
        return folder
    folder.mkdir(parents=True)
    if mode == "spirv-opt -O":
        for path in corpus.rglob("*.spv"):
            output = folder / path.relative_to(corpus)
            output.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["spirv-opt", "-O", path.absolute(), "-o", output], check=True)
        return folder
    target, bind = "generic" if mode == "generic" else target, None if mode == "drop-in" else "auto"
    if errors := predraw.optimize_files(corpus, folder, target=target, bind=bind, tune=mode == "tuned").errors:
        raise SystemExit(errors[0])
    return folder


def summarize(ratios: Ratios) -> Summary:
    values = ratios.values()
    helped, hurt = sum(each < 1 - TOLERANCE for each in values), sum(each > 1 + TOLERANCE for each in values)
    return Summary(100 * (statistics.geometric_mean(values or [1]) - 1), helped, hurt)


def print_table(mode: str, results: Mapping[str, Ratios]) -> None:
    sets = sorted({name.partition("/")[0] for ratios in results.values() for name in ratios if "/" in name})
    print(f"\n### {mode}\n\n| Target | {' | '.join([*sets, 'All'])} |\n|{'---|' * (len(sets) + 2)}")
    for target, ratios in results.items():
        parts = [{name: ratio for name, ratio in ratios.items() if name.startswith(f"{each}/")} for each in sets]
        print(f"| {target} | {' | '.join(str(summarize(part)) for part in (*parts, ratios))} |")


if __name__ == "__main__":
    sys.exit(main())

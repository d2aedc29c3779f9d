"""The compilers' static estimates for every set of a corpus, after predraw or `spirv-opt -O`, against the original.

python benchmarks/gains.py CORPUS [--target T]... [--mode M]... [--jobs N]

A set is a folder of the corpus. Markdown goes to standard output. Results are cached, so a second run is quick.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import predraw
from predraw.targets import load_target, target_names

MODES = ("storage", "drop-in", "generic", "tuned", "spirv-opt -O")
COST_TOLERANCE, CYCLE_TOLERANCE = 0.01, 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--target", action="append", metavar="T", help="default: every GPU")
    parser.add_argument("--mode", action="append", choices=MODES, help="default: all")
    parser.add_argument("--jobs", type=int, metavar="N")
    arguments = parser.parse_args()
    corpus = arguments.corpus
    targets = arguments.target or [name for name in target_names() if load_target(name).driver.icd]
    sets = sorted(path.name for path in corpus.iterdir() if path.is_dir())
    titles = ["Target", "Statistic", *sets, "All", "Hurt", "Changed", "Loops changed", "Lost a width"]
    with tempfile.TemporaryDirectory() as scratch:
        for mode in arguments.mode or MODES:
            print(f"\n### {mode}\n\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}")
            for target in targets:
                folder = optimized(corpus, target, mode, Path(scratch), arguments.jobs)
                print_rows(corpus, folder, target, sets, arguments.jobs)


def print_rows(corpus: Path, folder: Path, target: str, sets: list[str], jobs: int | None) -> None:
    """The cost and the estimate in cycles. A shader whose loops changed is in no mean, but it can count as hurt."""
    every = [path.relative_to(corpus).as_posix() for path in sorted(corpus.rglob("*.spv"))]
    changed = [name for name in every if (corpus / name).read_bytes() != (folder / name).read_bytes()]
    before, after = (_compile(shaders, changed, target, jobs) for shaders in (corpus, folder))
    for name in before.shaders.keys() & after.failed.keys():
        print(f"{target}: {name} no longer compiles: {after.failed[name]}", file=sys.stderr)
    report, names = predraw.compare_statistics(before, after), load_target(target).statistics
    notes = [target, *(str(len(listed)) for listed in (changed, report.loops_changed, report.lost_widths))]
    for statistic, tolerance in ((names.cost, COST_TOLERANCE), (names.latency, CYCLE_TOLERANCE)):
        if not statistic:
            continue
        # A shader that does nothing can have a cost of 0.
        ratios = dict.fromkeys(every, 1.0) | {
            name: max(after.shaders[name][statistic], 1) / max(before.shaders[name][statistic], 1)
            for name in before.shaders.keys() & after.shaders.keys()
        }
        comparable = {name: ratio for name, ratio in ratios.items() if name not in report.loops_changed}
        means = [_change(comparable, prefix) for prefix in (*(f"{name}/" for name in sets), "")]
        hurt = sum(ratio > 1 + tolerance for ratio in ratios.values())
        print(f"| {' | '.join([notes[0], statistic, *means, str(hurt), *notes[1:]])} |", flush=True)
        notes = [""] * len(notes)


def _compile(folder: Path, names: list[str], target: str, jobs: int | None) -> predraw.StatsResult:
    with tempfile.TemporaryDirectory() as chosen:
        for name in names:
            Path(chosen, name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(folder / name, Path(chosen, name))
        return predraw.stats(chosen, target=target, jobs=jobs)[0]


def _change(ratios: Mapping[str, float], prefix: str) -> str:
    mean = statistics.geometric_mean([ratio for name, ratio in ratios.items() if name.startswith(prefix)] or [1])
    return f"{mean - 1:+z.1%}"


def optimized(corpus: Path, target: str, mode: str, scratch: Path, jobs: int | None) -> Path:
    folder = scratch / mode / ("" if mode in ("generic", "spirv-opt -O") else Path(target).name)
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
    batch = predraw.optimize_files(corpus, folder, target=target, bind=bind, tune=mode == "tuned", jobs=jobs)
    if batch.errors:
        raise SystemExit(batch.errors[0])
    return folder


if __name__ == "__main__":
    main()

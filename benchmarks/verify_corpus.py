"""Whether `verify` accepts correct optimizers' output, how often it is conclusive, and how long it takes.

python benchmarks/verify_corpus.py CORPUS [--optimized FOLDER] [--every N] [--seed N] [--jobs N]

It compares each shader with what `spirv-opt -O` makes of it or, with --optimized, with its namesake in a folder that
`predraw opt` wrote. Times are the worker's CPU seconds, so that other load on the machine does not count.
"""

import argparse
import statistics
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from predraw.host.manifest import Manifest, read_manifest
from predraw.verifier.application.packaging import side_files
from predraw.verifier.request import Verdict
from predraw.verifier.session import Verifier

CONCLUSIVE_GOAL = 0.9
_TIME_LIMIT = 300
_Result = TypeVar("_Result")


def arguments_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth shader")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--device", default="lavapipe")
    return parser


def each_shader(
    arguments: argparse.Namespace, work: Callable[[Verifier, Path], _Result]
) -> Iterator[tuple[Path, _Result]]:
    """Do `work` on the chosen shaders, with a verifier for each thread."""
    paths = sorted(arguments.corpus.rglob("*.spv"))[arguments.seed % arguments.every :: arguments.every]
    verifiers: dict[int, Verifier] = {}

    def run(path: Path) -> _Result:
        fresh = Verifier(device=arguments.device, time_limit=_TIME_LIMIT)
        return work(verifiers.setdefault(threading.get_ident(), fresh), path)

    with ThreadPoolExecutor(arguments.jobs) as threads:
        yield from zip(paths, threads.map(run, paths), strict=True)
    for verifier in verifiers.values():
        verifier.close()


def by_set(corpus: Path, results: Mapping[Path, _Result]) -> dict[str, list[_Result]]:
    """The results for each folder of the corpus, and last for all."""
    sets: dict[str, list[_Result]] = {}
    for path, result in results.items():
        sets.setdefault(path.parent.relative_to(corpus).as_posix(), []).append(result)
    return sets | {"all": list(results.values())}


def read_beside(module: Path) -> tuple[Manifest | None, dict[str, bytes]]:
    """The manifest and the side files that `predraw opt` wrote for a module."""
    if not (beside := module.with_name(f"{module.name}.json")).exists():
        return None, {}
    manifest = read_manifest(beside)
    return manifest, {name: (module.parent / name).read_bytes() for name in side_files(manifest, None)}


def _check(verifier: Verifier, path: Path, arguments: argparse.Namespace) -> tuple[Verdict, float]:
    manifest, files = None, dict[str, bytes]()
    if arguments.optimized:
        twin = arguments.optimized / path.relative_to(arguments.corpus)
        optimized, (manifest, files) = twin.read_bytes(), read_beside(twin)
    else:
        optimized = subprocess.run(["spirv-opt", "-O", path, "-o", "-"], capture_output=True, check=True).stdout
    start = verifier.cpu_seconds()
    verdict = verifier.verify(
        path.read_bytes(), optimized, manifest=manifest, files=files, seed=arguments.seed, exact=arguments.exact
    )
    return verdict, max(0, verifier.cpu_seconds() - start)


def main() -> int:
    parser = arguments_parser(__doc__)
    parser.add_argument("--optimized", type=Path, metavar="FOLDER")
    parser.add_argument("--exact", action="store_true", help="floats must match bit for bit")
    arguments = parser.parse_args()
    results = {}
    for path, result in each_shader(arguments, lambda verifier, path: _check(verifier, path, arguments)):
        results[path] = verdict, _ = result
        if verdict.outcome != "equal":
            print(f"{path.relative_to(arguments.corpus)}: {verdict.outcome}: {verdict.reason}", flush=True)
    print(f"{'set':14} {'shaders':>8} {'differs':>8} {'conclusive':>11} {'blocks':>7} {'median s':>9} {'total s':>8}")
    for name, listed in by_set(arguments.corpus, results).items():
        outcomes, seconds = [verdict.outcome for verdict, _ in listed], [spent for _, spent in listed]
        conclusive = 1 - outcomes.count("inconclusive") / len(listed)
        coverage = statistics.fmean(verdict.coverage for verdict, _ in listed)
        print(
            f"{name:14} {len(listed):8} {outcomes.count('differs'):8} {conclusive:11.1%} {coverage:7.1%} "
            f"{statistics.median(seconds):9.2f} {sum(seconds):8.0f}"
        )
    return 0 if conclusive >= CONCLUSIVE_GOAL and "differs" not in outcomes else 1


if __name__ == "__main__":
    sys.exit(main())

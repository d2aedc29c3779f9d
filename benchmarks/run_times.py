"""The measured time of every shader that `predraw opt` changed, as a Markdown table by set.

predraw opt CORPUS -o OUT --bind auto
python benchmarks/run_times.py CORPUS OUT --results times.jsonl [--device gpu] [--every N] [--seconds S] [--chart SVG]

Each result is appended to the file at once. A second run measures only what is missing there, or has changed.
"""

import argparse
import dataclasses
import hashlib
import itertools
import json
import math
import statistics
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from times_chart import chart
from verify_corpus import read_beside

from predraw import PredrawError, Timing, Verdict
from predraw.verifier.session import Verifier

_INPUT_SETS = 4
_TIME_LIMIT = 40


class Measured(NamedTuple):
    name: str
    """Its set is the first folder."""
    digest: str
    """Of the two modules and the device."""
    outcome: str
    reason: str
    timing: Timing | None


def measure(originals: Path, optimized: Path, results: Path, device: str, every: int, seconds: float) -> list[Measured]:
    """Print the table, and return its shaders. Those that `seconds` leave no time for are counted apart."""
    known, found, missing = {row.digest: row for row in _read(results)}, [], 0
    end = monotonic() + seconds
    with Verifier(device=device, time_limit=_TIME_LIMIT) as verifier, results.open("a") as log:
        description = verifier.describe_device(time=True)
        for name in _in_turns(path.relative_to(originals) for path in sorted(originals.rglob("*.spv"))[::every]):
            before, after = (originals / name).read_bytes(), (optimized / name).read_bytes()
            if before == after:
                continue
            digest = hashlib.sha256(b"".join([before, after, description.encode()])).hexdigest()
            if digest not in known and monotonic() < end:
                verdict = _verify(verifier, before, optimized / name)
                timing = verdict.timing
                row = known[digest] = Measured(name.as_posix(), digest, verdict.outcome, verdict.reason, timing)
                print(json.dumps(row._asdict(), default=dataclasses.asdict), file=log, flush=True)
                print(f"{name}: {timing.describe() if timing else f'{row.outcome}: {row.reason}'}", file=sys.stderr)
            if digest in known:
                found.append(known[digest]._replace(name=name.as_posix()))
            else:
                missing += 1
    print(f"On {description}." + f" There was no time for {missing} more." * bool(missing) + "\n")
    print_table(found)
    return found


def print_table(rows: Sequence[Measured]) -> None:
    titles = "Set | Changed | Inconclusive | Not run | Faster | Slower | Mean | Best | 25% | Median | 75% | Worst"
    print(f"| {titles} | Break-even |\n|{'---|' * 13}")
    for name in sorted({row.name.partition("/")[0] for row in rows}):
        print(f"| {name} | {_cells([row for row in rows if row.name.partition('/')[0] == name])} |")
    print(f"| All | {_cells(rows)} |")
    for row in rows:
        if row.outcome == "differs":
            print(f"\n{row.name} differs: {row.reason}")


def _cells(rows: Sequence[Measured]) -> str:
    timings = [row.timing for row in rows if row.timing]
    sound = [timing for timing in timings if timing.is_conclusive]
    faster, slower = sum(timing.interval[1] < 1 for timing in sound), sum(timing.interval[0] > 1 for timing in sound)
    counts = (len(rows), len(timings) - len(sound), len(rows) - len(timings), faster, slower)
    ratios = sorted(timing.ratio for timing in sound)
    quantiles = [ratios[round(quarter * (len(ratios) - 1) / 4)] for quarter in range(5) if ratios]
    figures = [f"{ratio:.2f}" for ratio in (statistics.geometric_mean(ratios), *quantiles)] if ratios else [""] * 6
    break_evens = [timing.break_even for timing in sound if timing.break_even]
    break_even = f"{float(f'{statistics.median(break_evens):.2g}'):,.0f}" if break_evens else ""
    return " | ".join([*map(str, counts), *figures, break_even])


def _verify(verifier: Verifier, original: bytes, optimized: Path) -> Verdict:
    manifest, files = read_beside(optimized)
    try:
        after = optimized.read_bytes()
        return verifier.verify(original, after, manifest=manifest, files=files, input_sets=_INPUT_SETS, time=True)
    except PredrawError as error:
        return Verdict("differs", str(error))


def _in_turns(names: Iterable[Path]) -> Iterator[Path]:
    """One of each set, and then the next, so that a run that is cut short has covered them all."""
    sets = [list(members) for _, members in itertools.groupby(names, key=lambda name: name.parts[0])]
    return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*sets)))


def _read(results: Path) -> Iterator[Measured]:
    for line in results.read_text().splitlines() if results.exists() else ():
        fields = json.loads(line)
        yield Measured(**fields | {"timing": fields["timing"] and Timing(**fields["timing"])})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("optimized", type=Path, metavar="out")
    parser.add_argument("--results", type=Path, required=True, metavar="FILE")
    parser.add_argument("--device", default="lavapipe")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth shader")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no more shaders after this long")
    parser.add_argument("--chart", type=Path, metavar="FILE.svg")
    given = parser.parse_args()
    rows = measure(given.corpus, given.optimized, given.results, given.device, given.every, given.seconds)
    if given.chart:
        ratios = {row.name: row.timing.ratio for row in rows if row.timing and row.timing.is_conclusive}
        given.chart.write_text(chart(ratios, given.device), encoding="utf-8")
    sys.exit(any(row.outcome == "differs" for row in rows))

"""What the Vulkan layer itself costs, how exact its comparison is, and whether its memory grows.

xvfb-run python benchmarks/layer_costs.py FOLDER [--step overhead|itself|memory]

FOLDER has the programs that `layer_programs.py --install` installs. Frames are small here, which is the worst case.

overhead  The instructions that one more frame executes under an empty plan, over those without the layer. Wall
          times differ between runs by far more than the layer costs.
itself    `--compare` with an empty plan, while other processes keep every core busy.
memory    The heap and other private memory, a tenth of the way through a long run and at its end, in each mode.
"""

import argparse
import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from programs.catalog import PROGRAMS, environment

import predraw
from predraw.layer.building import Mode, layer_environment
from predraw.layer.comparison import compare_turns
from predraw.layer.loading import load_plan
from predraw.layer.native_plan import encode_plan
from predraw.layer.records import Records, read_records
from predraw.layer.run_report import describe_ratio
from predraw.passes.order import PASS_NAMES

_COUNTED_FRAMES = (20, 220)
_COMPARED_FRAMES = 3000
_MODES: tuple[Mode, ...] = ("capture", "run", "compare")


def _vkcube(frames: int) -> list[str]:
    return ["vkcube", "--width", "64", "--height", "64", "--c", str(frames)]


def _ffmpeg(frames: int) -> list[str]:
    start = "ffmpeg/bin/ffmpeg -nostdin -loglevel error -init_hw_device vulkan -f lavfi -i color=s=16x16,format=yuv420p"
    return [*start.split(), "-vf", "hwupload,gblur_vulkan", "-frames:v", str(frames), "-f", "null", "-"]


COMMANDS: dict[str, Callable[[int], list[str]]] = {"vkcube": _vkcube, "ffmpeg": _ffmpeg}
"""The first records its command buffers once. The second records every frame, and gets a preamble when forced."""


class Bench:
    def __init__(self, name: str, folder: Path, scratch: Path) -> None:
        self.command, self.folder, self.scratch = COMMANDS[name], folder, scratch
        self.variables = environment(PROGRAMS[name], folder)
        self.records = scratch

    def overhead(self) -> Iterator[str]:
        def instructions(frames: int, mode: Mode | None) -> int:
            counts = self.scratch / "counts"
            counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}"]
            self._finish(self._start([*counter, *self.command(frames)], mode))
            return int(counts.read_text().rpartition("summary:")[2])

        # This fills the driver's cache of compiled shaders.
        instructions(1, None)
        few, many = _COUNTED_FRAMES
        alone, layered = ((instructions(many, mode) - instructions(few, mode)) / (many - few) for mode in (None, "run"))
        yield f"{alone:,.0f} instructions a frame, and {layered / alone - 1:+.2%} with an empty plan"

    def itself(self) -> Iterator[str]:
        with _busy_machine():
            self._finish(self._start(self.command(_COMPARED_FRAMES), "compare"))
        pairs = [pair for device in read_records(self.records).devices for pair in device.pairs]
        ratio = compare_turns(pairs, ()).frame.ratio
        yield f"originals against themselves, {len(pairs):,} pairs: {describe_ratio(ratio) if ratio else 'too few'}"

    def memory(self, frames: int, modes: Sequence[Mode]) -> Iterator[str]:
        plan = self._forced_plan()
        for mode in modes:
            process = self._start(self.command(frames), mode, plan)
            sizes = list(_private_memory(process))
            self._finish(process)
            early, late = sizes[len(sizes) // 10], max(sizes[-len(sizes) // 10 :])
            yield f"{mode}, {_counts(read_records(self.records))}: {early:,} KiB, then {late:,} KiB"

    def _forced_plan(self) -> bytes:
        capture, plan = self.scratch / "capture", self.scratch / "plan"
        self._finish(self._start([sys.executable, "-m", "predraw", "capture", "-o", capture, "--", *self.command(10)]))
        predraw.optimize_files(capture, plan, passes=",".join(PASS_NAMES))
        return load_plan(plan).encoded

    def _start(
        self, command: Sequence[str | Path], mode: Mode | None = None, plan: bytes | None = None
    ) -> subprocess.Popen[bytes]:
        self.records = Path(tempfile.mkdtemp(dir=self.scratch))
        (path := self.scratch / "plan.bin").write_bytes(plan or encode_plan(()))
        variables = self.variables | (layer_environment(mode, self.records, path, self.variables) if mode else {})
        with (self.scratch / "log").open("w") as log:
            return subprocess.Popen(command, cwd=self.folder, env=variables, stdout=log, stderr=log)

    def _finish(self, process: subprocess.Popen[bytes]) -> None:
        if process.wait():
            raise SystemExit(f"status {process.returncode}:\n{(self.scratch / 'log').read_text()}")


@contextlib.contextmanager
def _busy_machine() -> Iterator[None]:
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in os.sched_getaffinity(0)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def _private_memory(process: subprocess.Popen[bytes]) -> Iterator[int]:
    """In KiB, ten times a second. Lavapipe's device memory is part of it."""
    while process.poll() is None:
        if sizes := re.findall(r"Rss(?:Anon|Shmem):\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            yield sum(map(int, sizes))
        time.sleep(0.1)


def _counts(records: Records) -> str:
    totals = [counts for device in records.devices for counts in device.totals.pipelines.values()]
    return f"{sum(counts.swapped for counts in totals):,} of {sum(counts.draws for counts in totals):,} draws swapped"


def main() -> None:
    steps: dict[str, Callable[[Bench], Iterator[str]]] = {
        "overhead": Bench.overhead,
        "itself": Bench.itself,
        "memory": lambda bench: bench.memory(arguments.frames, arguments.mode or _MODES),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--step", action="append", choices=steps, help="Do only this one. Repeatable.")
    parser.add_argument("--program", action="append", choices=COMMANDS, help="Run only this one. Repeatable.")
    parser.add_argument("--frames", type=int, default=100_000, help="Of the step `memory`.")
    parser.add_argument("--mode", action="append", choices=_MODES, help="Of the step `memory`. Repeatable.")
    arguments = parser.parse_args()
    for name in arguments.program or COMMANDS:
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(name, arguments.folder.resolve(), Path(scratch))
            for step in arguments.step or steps:
                for line in steps[step](bench):
                    print(f"{PROGRAMS[name].title}: {line}", flush=True)


if __name__ == "__main__":
    main()

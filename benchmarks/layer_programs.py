"""Eight real Vulkan programs under the layer, as a Markdown table.

xvfb-run python benchmarks/layer_programs.py FOLDER [NAME...] [--install]

`--install` first installs the programs in FOLDER, which takes about 2.5 GB. For each program, this script

1. captures it, forces every pass, and compares its output under that plan with its output without the layer;
2. runs `predraw try`. With the plan that this left, it compares again in a run that decides nothing, checks the output,
   and takes the CPU time of whole runs, which includes the layer's own and the creation of the variants.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from programs.catalog import HERE, OUTPUT, PROGRAMS, Program, environment

from predraw.layer.building import layer_environment
from predraw.layer.loading import load_plan
from predraw.layer.plan_format import read_plan
from predraw.passes.order import PASS_NAMES

_CHECKED_FRAMES = 6
_WHOLE_RUNS = 2
_PRINTED_RESULTS = re.compile(r"PPL = [\d.]+")


class Bench:
    def __init__(self, name: str, folder: Path) -> None:
        self.program, self.folder, self.results = PROGRAMS[name], folder, folder / "results" / name
        self.checked = self.program.check or self.program.command(_CHECKED_FRAMES)
        self.timed = self.program.command(self.program.frames)
        self.results.mkdir(parents=True, exist_ok=True)

    def forced(self) -> list[str]:
        capture, plan = self.results / "capture", self.results / "forced"
        self._predraw("capture", "-o", capture, "--", *self.checked)
        self._predraw("opt", capture, "-o", plan, "--passes", ",".join(PASS_NAMES), "--jobs", "1")
        difference = self._check(plan)
        pipelines = _read(plan.with_suffix(".json"))["pipelines"]
        swapped, draws = (sum(pipeline[key] for pipeline in pipelines) for key in ("swapped", "draws"))
        return [str(len(pipelines)), f"{swapped:,} of {draws:,}", difference]

    def tried(self) -> list[str]:
        self._predraw("try", "-o", self.results / "try", "--", *self.timed)
        if not (kept := read_plan(plan := self.results / "try" / "plan").active):
            return ["0", "", "", ""]
        shutil.copytree(plan, copy := self.results / "kept", dirs_exist_ok=True)
        return [str(len(kept)), self._compare(copy), self._cpu_ratio(plan), self._check(plan)]

    def _check(self, plan: Path) -> str:
        report = plan.with_suffix(".json")
        for _ in range(self.program.checks):
            expected = self._output(self._run(self.checked))
            actual = self._output(self._predraw("run", plan, "--report", report, "--", *self.checked))
            if expected == actual:
                break
        return _difference(self.program, expected, actual)

    def _compare(self, plan: Path) -> str:
        self._predraw("run", plan, "--compare", "--report", report := plan.with_suffix(".json"), "--", *self.timed)
        ratio = _read(report)["ratio"]
        return "{mean:.3f} ({low:.3f} to {high:.3f})".format(**ratio) if ratio else "too few turns"

    def _cpu_ratio(self, plan: Path) -> str:
        """Of the least times, since other work on the machine only adds to them."""

        def seconds(variables: Mapping[str, str]) -> float:
            start = os.times()
            self._run(self.timed, variables)
            return sum(os.times()[2:4]) - sum(start[2:4])

        with tempfile.TemporaryDirectory() as records:
            (encoded := Path(records, "plan.bin")).write_bytes(load_plan(plan).encoded)
            layered = layer_environment("run", Path(records), encoded, {})
            before, after = zip(*((seconds({}), seconds(layered)) for _ in range(_WHOLE_RUNS)), strict=True)
        return f"{min(after) / min(before):.2f}"

    def _predraw(self, *arguments: str | Path) -> str:
        return self._run([sys.executable, "-m", "predraw", *arguments])

    def _run(self, command: Sequence[str | Path], added: Mapping[str, str] = {}) -> str:
        (self.folder / OUTPUT).unlink(missing_ok=True)
        variables = {**environment(self.program, self.folder), **added}
        done = subprocess.run(command, cwd=self.folder, env=variables, capture_output=True, text=True, errors="replace")
        with (self.results / "log.txt").open("a") as log:
            print("$", *command, f"\n{done.stdout}{done.stderr}", file=log)
        if done.returncode:
            raise SystemExit(f"{self.program.title} ended with status {done.returncode}; see {log.name}")
        return done.stdout + done.stderr

    def _output(self, printed: str) -> bytes:
        if self.program.output_type:
            return (self.folder / OUTPUT).read_bytes()
        return ", ".join(_PRINTED_RESULTS.findall(printed)).encode()


def _read(report: Path) -> Any:
    return json.loads(report.read_text())


def _difference(program: Program, expected: bytes, actual: bytes) -> str:
    if len(set(expected)) < 2:
        raise SystemExit(f"{program.title} gave a blank output")
    if expected == actual:
        return "identical" if program.output_type else "prints the same"
    if program.output_type is None or len(expected) != len(actual):
        return f"differs: {expected[:80]!r}, {actual[:80]!r}"
    old, new = (np.frombuffer(data, program.output_type).astype(float) for data in (expected, actual))
    return f"{np.count_nonzero(old != new):,} of {old.size:,} values differ, by at most {np.abs(old - new).max():.2g}"


def main() -> None:
    steps = {"forced": Bench.forced, "try": Bench.tried}
    titles = {
        "forced": ["Pipelines", "Forced: draws swapped", "Forced: output"],
        "try": ["Kept by `try`", "Its frame", "Its CPU time", "Its output"],
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(PROGRAMS))
    parser.add_argument("--install", action="store_true")
    parser.add_argument("--step", action="append", choices=steps, help="Do only this one. Repeatable.")
    arguments = parser.parse_args()
    if arguments.install:
        subprocess.run([HERE / "install.sh", arguments.folder], check=True)
    chosen = arguments.step or list(steps)
    columns = ["Program", *(title for step in chosen for title in titles[step])]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for name in arguments.names or PROGRAMS:
        bench = Bench(name, arguments.folder.resolve())
        cells = [cell for step in chosen for cell in steps[step](bench)]
        print("|", " | ".join([bench.program.title, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()

"""Runs commands for the benchmarks of `opt`, and reports what each one used."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    """Of the process and the children that it waited for."""
    peak_megabytes: float
    """Of the largest single process."""


def measure(command: Sequence[str | Path], cores: int, scratch: Path) -> Usage:
    """Run a command on that many cores. Python keeps its bytecode under `scratch`, as an install from pip has it."""
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    with (scratch / "messages").open("w+") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(
            command, env=environment, stderr=messages, preexec_fn=lambda: os.sched_setaffinity(0, allowed)
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            messages.seek(0)
            raise SystemExit(f"{command[0]} failed:\n{messages.read()}")
    return Usage(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def opt_command(source: Path, output: Path, *flags: str | Path) -> list[str | Path]:
    """`predraw opt` with every pass and with storage."""
    program: list[str | Path] = [sys.executable, "-m", "predraw"]
    return [*program, "opt", source, "-o", output, "--bind", "auto", "--no-config", *flags]


def compile_glsl(source: str, output: Path) -> Path:
    command = ["glslang", "-V", "--quiet", "--target-env", "vulkan1.1", "--stdin", "-S", "comp", "-o", str(output)]
    subprocess.run(command, input=source, text=True, check=True)
    return output


def meets(what: str, figure: float, goal: float, *, at_least: bool = False) -> bool:
    """Print a figure beside its goal."""
    is_met = figure >= goal if at_least else figure <= goal
    bound = "at least" if at_least else "at most"
    print(f"{what:68} {figure:8.2f}   {bound} {goal:g}{'' if is_met else '   MISSED'}", flush=True)
    return is_met

"""Checks and times predraw on this machine's GPU. It is the `__main__` of the folder that `gpu.py` packs.

Each part has its own process and its own share of the time, so that a crash or a hang costs that part alone.
"""

import argparse
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from time import monotonic
from typing import TextIO

_HERE = Path(__file__).absolute().parent
# Where containers mount NVIDIA's driver, apart from the usual places.
_DATA_FOLDERS = ("/usr/local/nvidia/share", "/usr/local/share", "/usr/share", "/etc")
_TABLE_SECONDS = 10


class Parts:
    def __init__(self, output: Path, environment: Mapping[str, str]) -> None:
        self._output, self._environment = output, environment
        self.failed: list[str] = []

    def run(self, title: str, seconds: float, script: str, *arguments: object) -> None:
        """What the script prints goes to the report, and its progress to the log."""
        print(f"{title}, for at most {seconds:.0f} s", flush=True)
        with (self._output / "report.md").open("a") as report:
            print(f"\n## {title}\n", file=report, flush=True)
            status = self.execute(report, seconds, script, *arguments)
            if status is None:
                print("\nIt ran out of time.", file=report)
            if status != 0:
                self.failed.append(title)

    def execute(self, report: TextIO | None, seconds: float, script: str, *arguments: object) -> int | None:
        """The script's exit status, or None if it had to be stopped."""
        with (self._output / "log.txt").open("a") as log:
            command = [sys.executable, "-u", str(_HERE / script), *map(str, arguments)]
            process = subprocess.Popen(
                command, env=self._environment, stdout=report or log, stderr=log, process_group=0
            )
            try:
                return process.wait(seconds)
            except subprocess.TimeoutExpired:
                return None
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def environment_for(cache: Path) -> dict[str, str]:
    def with_ours(name: str, *folders: object) -> dict[str, str]:
        return {name: ":".join(filter(None, [*map(str, folders), os.environ.get(name)]))}

    return {
        **os.environ,
        **with_ours("LD_LIBRARY_PATH", _HERE / "lib"),
        **with_ours("XDG_DATA_DIRS", *_DATA_FOLDERS),
        **with_ours("__EGL_VENDOR_LIBRARY_DIRS", *(f"{folder}/glvnd/egl_vendor.d" for folder in _DATA_FOLDERS)),
        "PREDRAW_CACHE_DIR": str(cache),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("gpu-results"), metavar="FOLDER")
    parser.add_argument("--device", default="gpu", help="part of a device's name, such as llvmpipe for a rehearsal")
    parser.add_argument("--seconds", type=float, default=460, help="for everything")
    arguments = parser.parse_args()
    output, total, device = arguments.output.absolute(), arguments.seconds, ("--device", arguments.device)
    end, jobs = monotonic() + total, min(4, len(os.sched_getaffinity(0)))
    output.mkdir(parents=True, exist_ok=True)
    (output / "report.md").write_text("# predraw on a GPU\n")
    with tempfile.TemporaryDirectory() as scratch:
        parts = Parts(output, environment_for(shutil.copytree(_HERE / "cache", Path(scratch, "cache"))))
        for title, share, part, flags in (("The cases", 0.1, "cases", ["--exact"]), ("A sample", 0.2, "sample", [])):
            shaders = _HERE / part / "before", "--optimized", _HERE / part / "after"
            parts.run(title, share * total, "verify_corpus.py", *shaders, *device, "--jobs", jobs, *flags)
        parts.run("The layer", 0.2 * total, "gpu_layer.py", "check", _HERE / "layer", output, *device)
        times = _HERE / "times" / "before", _HERE / "times" / "after", "--results", output / "times.jsonl", *device
        # Each time is saved at once, so the table is made apart, of as many as there was time for.
        print("Timing each pass", flush=True)
        parts.execute(None, end - monotonic() - _TABLE_SECONDS, "run_times.py", *times)
        parts.run("Each pass", _TABLE_SECONDS, "run_times.py", *times, "--seconds", 0)
    print((output / "report.md").read_text())
    print(f"These failed, and {output / 'log.txt'} may say why: {', '.join(parts.failed)}" if parts.failed else "Done.")
    return bool(parts.failed)


if __name__ == "__main__":
    sys.exit(main())

"""How much `predraw stats` adds to the driver's own compile time, and how long a cached run takes.

python benchmarks/stats_speed.py CORPUS [TARGET...]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from predraw.build.sources import find_shaders, read_shader
from predraw.device.compiler import Compiler
from predraw.device.drivers.mesa import drivers_folder
from predraw.targets import load_target

MOST_OVERHEAD = 1.5
MOST_CACHED_SECONDS = 3.0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("targets", nargs="*", default=["amd-rdna2"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth shader")
    arguments = parser.parse_args()
    met = True
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "drivers").symlink_to(drivers_folder())
        os.environ["PREDRAW_CACHE_DIR"] = folder
        print(f"{'target':14} {'shaders':>8} {'driver s':>9} {'stats s':>8} {'ratio':>6} {'cached s':>9}")
        for target in arguments.targets:
            count, driver, total = _first_run(arguments.corpus, arguments.every, target)
            cached = _cached_run(arguments.corpus, arguments.every, target, Path(folder))
            total += cached
            print(f"{target:14} {count:8} {driver:9.1f} {total:8.1f} {total / driver:6.2f} {cached:9.2f}", flush=True)
            met &= total / driver <= MOST_OVERHEAD and cached < MOST_CACHED_SECONDS
    return 0 if met else 1


def _first_run(corpus: Path, every: int, target: str) -> tuple[int, float, float]:
    """The number of shaders, the CPU time inside the driver's pipeline creation, and that of all processes.

    The command's start-up and output are not in it. The cached run, which is little else, is added for them.
    """
    start = _cpu_seconds()
    modules = {item.name: read_shader(item).spirv for item in find_shaders([corpus])[::every]}
    with Compiler() as compiler:
        outcomes = compiler.compile(modules, load_target(target))
    return len(modules), sum(outcome.driver_seconds for outcome in outcomes.values()), _cpu_seconds() - start


def _cached_run(corpus: Path, every: int, target: str, scratch: Path) -> float:
    """The CPU time of the whole command."""
    sample = scratch / target
    sample.mkdir()
    for index, item in enumerate(find_shaders([corpus])[::every]):
        (sample / f"{index}.spv").write_bytes(read_shader(item).spirv)
    start = _cpu_seconds()
    command = ["-m", "predraw", "stats", str(sample), "--target", target, "-o", str(scratch / "statistics.json")]
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    return _cpu_seconds() - start


def _cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


if __name__ == "__main__":
    sys.exit(main())

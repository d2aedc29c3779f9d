"""Whether `predraw opt` takes linear time and flat memory as a batch of distinct modules grows tenfold.

python benchmarks/opt_scale.py [--count 10000] [--jobs N]
"""

import argparse
import os
import struct
import sys
import tempfile
from pathlib import Path

from opt_measuring import Usage, compile_glsl, measure, meets, opt_command

MOST_TIME_GROWTH = 1.2
MOST_MEMORY_GROWTH = 1.5
MOST_CACHED_SHARE = 0.25
MODULES_PER_FOLDER = 500
MARKER = 0x5EED0000
SHADER = f"""#version 450
layout(local_size_x = 64) in;
layout(binding = 0) uniform U {{ vec4 direction; mat4 view, model; }} u;
layout(binding = 1) buffer B {{ vec4 data[]; }} b;
const uint table[128] = uint[]({MARKER}u, {", ".join(f"{at**5 % 4294967291}u" for at in range(1, 128))});
void main() {{
  uint id = gl_GlobalInvocationID.x;
  b.data[id] = u.view * u.model * b.data[id] + normalize(u.direction) * float(table[id & 127u]);
}}
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    if arguments.count < 20:
        parser.error("--count must be at least 20")
    counts = (arguments.count // 10, arguments.count)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        template = compile_glsl(SHADER, scratch / "template.spv").read_bytes()
        # This run compiles the bytecode.
        _batch(template, 1, arguments.jobs, scratch)
        print(f"{'modules':>8} {'wall s':>8} {'CPU s':>8} {'peak MB':>8} {'cached wall s':>14}")
        runs = []
        for count in counts:
            first, cached = _batch(template, count, arguments.jobs, scratch)
            print(f"{count:8} " + " ".join(f"{each:8.1f}" for each in first) + f" {cached.wall_seconds:14.1f}")
            runs.append((first, cached))
    (small, small_cached), (large, large_cached) = runs
    time_growth = (large.cpu_seconds / counts[1]) / (small.cpu_seconds / counts[0])
    cached_growth = (large_cached.wall_seconds / counts[1]) / (small_cached.wall_seconds / counts[0])
    met = [
        meets("Cached time for each module, large batch against small", cached_growth, MOST_TIME_GROWTH),
        meets("Cached time against uncached", large_cached.wall_seconds / large.wall_seconds, MOST_CACHED_SHARE),
        meets("CPU time for each module, large batch against small", time_growth, MOST_TIME_GROWTH),
        meets(
            "Peak memory, large batch against small", large.peak_megabytes / small.peak_megabytes, MOST_MEMORY_GROWTH
        ),
    ]
    return 0 if all(met) else 1


def _batch(template: bytes, count: int, jobs: int, scratch: Path) -> tuple[Usage, Usage]:
    """A run with an empty cache, and the same again. Each module has a table of its own."""
    folder = scratch / str(count)
    for number in range(count):
        path = folder / "in" / str(number // MODULES_PER_FOLDER) / f"{number}.spv"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(template.replace(struct.pack("<I", MARKER), struct.pack("<I", MARKER + number)))
    command = opt_command(folder / "in", folder / "out", "--jobs", str(jobs), "--cache-dir", folder / "cache")
    return measure(command, jobs, scratch), measure(command, jobs, scratch)


if __name__ == "__main__":
    sys.exit(main())

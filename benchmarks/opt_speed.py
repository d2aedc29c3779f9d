"""How fast `predraw opt --bind auto` is without its cache: against `spirv-opt -O`, from cold, by size and by cores.

python benchmarks/opt_speed.py CORPUS [--every N] [--target T]
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from opt_measuring import Usage, compile_glsl, measure, meets, opt_command

MOST_RATIO = 0.85
MOST_MEGABYTES = 300
MOST_COLD_MILLISECONDS = 150
MOST_GROWTH = 15
LEAST_SPEEDUP = 1.7
ROUNDS = 3
SMALL_SHADER = Path(__file__).parents[1] / "tests" / "shaders" / "samples" / "dither.frag"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth shader")
    parser.add_argument("--target", default="generic")
    arguments = parser.parse_args()
    modules = sorted(arguments.corpus.rglob("*.spv"))
    if not modules:
        parser.error(f"{arguments.corpus} holds no .spv file")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.target)
        # The cold starts come first, since their first run also compiles the bytecode.
        met = [bench.cold_start(), bench.corpus(modules[:: arguments.every]), bench.growth(modules)]
    return 0 if all(met) else 1


class Bench:
    def __init__(self, scratch: Path, target: str) -> None:
        self._scratch = scratch
        self._target = target

    def cold_start(self) -> bool:
        small = self._scratch / "small.spv"
        measure(["glslang", "-V", "--quiet", SMALL_SHADER, "-o", small], 1, self._scratch)
        runs = [self._opt(small) for _ in range(12)][1:]
        wall, cpu = (statistics.median(run[at] for run in runs) * 1000 for at in (0, 1))
        return meets(f"One small file in a new process, ms ({cpu:.0f} of CPU)", wall, MOST_COLD_MILLISECONDS)

    def corpus(self, modules: list[Path]) -> bool:
        folder = self._scratch / "corpus"
        folder.mkdir()
        for number, module in enumerate(modules):
            shutil.copyfile(module, folder / f"{number:06}.spv")
        # From a shell, as a build would start it.
        loop = 'for module in "$1"/*; do spirv-opt -O "$module" -o "$2" || exit; done'
        theirs, ours, on_two = _in_turns(
            lambda: measure(["sh", "-c", loop, "sh", folder, self._scratch / "theirs.spv"], 1, self._scratch),
            lambda: self._opt(folder),
            lambda: self._opt(folder, cores=2),
        )
        times = f"{len(modules)} shaders, {ours.cpu_seconds:.1f} s to {theirs.cpu_seconds:.1f} s"
        met = [
            meets(f"CPU time against spirv-opt -O ({times})", ours.cpu_seconds / theirs.cpu_seconds, MOST_RATIO),
            meets("Peak memory, MB", ours.peak_megabytes, MOST_MEGABYTES),
        ]
        if len(os.sched_getaffinity(0)) < 2:
            print("Two cores against one: not measured, since there is only one")
        else:
            speedup = ours.wall_seconds / on_two.wall_seconds
            met.append(meets("Throughput on two cores against one", speedup, LEAST_SPEEDUP, at_least=True))
        return all(met)

    def growth(self, modules: list[Path]) -> bool:
        """Start-up is in each time, as a user would see it."""
        largest = max(modules, key=lambda module: module.stat().st_size)
        size = largest.stat().st_size
        small, large = (self._generate(size * times) for times in (1, 10))
        once, tenfold, real = _in_turns(lambda: self._opt(small), lambda: self._opt(large), lambda: self._opt(largest))
        subject = f"Generated module of {size * 10 // 1000} kB ({tenfold.cpu_seconds:.1f} s) against"
        met = [
            meets(f"{subject} the largest real one", tenfold.cpu_seconds / real.cpu_seconds, MOST_GROWTH),
            meets(f"{subject} one a tenth its size", tenfold.cpu_seconds / once.cpu_seconds, MOST_GROWTH),
            meets("Its peak memory, MB", tenfold.peak_megabytes, MOST_MEGABYTES),
        ]
        return all(met)

    def _generate(self, size: int) -> Path:
        """A module of at least `size` bytes, and not much more."""
        path, parts = self._scratch / f"generated-{size}.spv", 4
        while (reached := compile_glsl(_large_shader(parts), path).stat().st_size) < size:
            parts = max(parts + 1, parts * size // reached)
        return path

    def _opt(self, source: Path, cores: int = 1) -> Usage:
        output = Path(tempfile.mkdtemp(dir=self._scratch))
        command = opt_command(source, output, "--no-cache", "--target", self._target, "--jobs", str(cores))
        return measure(command, cores, self._scratch)


def _in_turns(*runs: Callable[[], Usage]) -> list[Usage]:
    """The median usage of each. They take turns, since a shared machine's speed drifts."""
    rounds = [[run() for run in runs] for _ in range(ROUNDS)]
    return [Usage(*map(statistics.median, zip(*usages, strict=True))) for usages in zip(*rounds, strict=True)]


def _large_shader(parts: int) -> str:
    """Each part has work for every pass but `fetches`: a table, uniform arithmetic, a branch and a loop."""
    lines = [
        "#version 450",
        "layout(local_size_x = 64) in;",
        "layout(binding = 0) uniform U { vec4 f[64]; uint count; } u;",
        "layout(binding = 1) buffer B { float data[]; } b;",
    ]
    for part in range(parts):
        table = ", ".join(f"{(part * 31 + at * at) % 997}.25" for at in range(32))
        lines.append(f"""
            float part{part}(float x, uint id) {{
              const float table[32] = float[]({table});
              vec4 scale = normalize(u.f[{part % 64}]) * {part}.5 + u.f[{part * 7 % 64}];
              for (uint i = 0; i < u.count; i++) x = x * scale.x + b.data[id + i] * scale.y;
              if (x > scale.z) x = sqrt(x) + table[id & 31u]; else x = mix(x, scale.w, 0.{part}1);
              return x;
            }}""")
    calls = "".join(f"x = part{part}(x, id);\n" for part in range(parts))
    lines.append(f"void main() {{ uint id = gl_GlobalInvocationID.x; float x = b.data[id];\n{calls}b.data[id] = x; }}")
    return "\n".join(lines)


if __name__ == "__main__":
    sys.exit(main())

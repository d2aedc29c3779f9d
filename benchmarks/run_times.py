"""Run times before and after `predraw opt --bind auto`, from `predraw verify --time`, as a Markdown table.

python benchmarks/run_times.py [SHADER...] [--target T] [--device NAME]

With no shader it takes the samples, which need `glslang` on PATH.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

import predraw

_FOLDER = Path(__file__).parents[1] / "tests" / "shaders" / "samples"
SAMPLES = sorted(path for path in _FOLDER.iterdir() if path.suffix in (".comp", ".vert", ".frag"))


def print_run_times(shaders: Sequence[Path], target: str, device: str) -> None:
    rows, description = [], device
    with tempfile.TemporaryDirectory() as scratch:
        for shader in shaders:
            name, output = shader.name.removesuffix(".spv"), Path(scratch, "shader.spv")
            (result,) = predraw.optimize_files(shader, output, target=target, bind="auto").files
            if result.error:
                raise SystemExit(result.error)
            if result.passes:
                checked = predraw.verify(shader, output, time=True, device=device, input_sets=4)
                description = checked.device
                rows.append(f"| {name} | {', '.join(result.passes)} | {_figures(checked)} |")
    print(f"\n### Run times on {description}, for the target {target}\n")
    print("| Shader | Passes | Before, ms | After, ms | Of that the preamble, ms | Ratio | 95% interval |")
    print("|---|---|---|---|---|---|---|", *rows, sep="\n")


def _figures(checked: predraw.VerifyResult) -> str:
    verdict = next(iter(checked.verdicts.values()), None)
    if verdict is None or (timing := verdict.timing) is None:
        return f"{verdict.outcome if verdict else 'error'} | | | |"
    times = " | ".join(f"{seconds * 1000:.3f}" for seconds in (timing.original, timing.optimized, timing.preamble))
    return f"{times} | {timing.ratio:.3f} | {timing.interval[0]:.3f} to {timing.interval[1]:.3f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("shaders", nargs="*", type=Path)
    parser.add_argument("--target", default="generic")
    parser.add_argument("--device", default="lavapipe")
    arguments = parser.parse_args()
    print_run_times(arguments.shaders or SAMPLES, arguments.target, arguments.device)

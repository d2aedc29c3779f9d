"""The CPU forms of the preamble against each other: bytecode against generated C, and one draw against a batch of one.

python benchmarks/preamble_forms.py CORPUS [--every N] [--each]

`CC` names the compiler.
"""

import argparse
import base64
import functools
import os
import statistics
import subprocess
import tempfile
import time
import timeit
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from opt_measuring import meets

import predraw
from predraw.host.bytecode import INTERPRETER
from predraw.host.c_header import c_header_pieces
from predraw.spirv import decode

MOST_BYTECODE_RATIO = 5
LEAST_PYTHON_RATIO = 10


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth shader")
    parser.add_argument("--each", action="store_true", help="print a line for each shader")
    arguments = parser.parse_args()
    results = {}
    for path in sorted(arguments.corpus.rglob("*.spv"))[:: arguments.every]:
        result = predraw.optimize(path.read_bytes(), target="amd-rdna2", bind="auto", preamble="bytecode")
        if result.manifest and result.manifest.preamble:
            results[str(path.relative_to(arguments.corpus))] = result
    with tempfile.TemporaryDirectory() as folder:
        native = _native(list(results.values()), Path(folder))
    python = np.array(list(map(_python, results.values())))
    if arguments.each:
        print(f"{'':48} {'C ns':>8} {'bytecode':>8} {'draw us':>8} {'batch':>8}")
        for name, *times in zip(results, *native.T[:2], *python.T[:2], strict=True):
            print(f"{name:48}", *(f"{figure:8.1f}" for figure in times))
    compiled, interpreted, differences, other_nans, scratch = native.T
    print(f"{len(results)} preambles, with at most {scratch.max():.0f} bytes of scratch memory")
    print(
        f"mean: C {compiled.mean():.0f} ns, bytecode {interpreted.mean():.0f} ns, Python {python[:, 0].mean():.0f} us"
    )
    ratios = interpreted / compiled
    print(f"bytecode over C: {ratios.max():.2f} at worst, and {sum(ratios > MOST_BYTECODE_RATIO)} above the goal")
    print(f"words that are a NaN in both C forms, but not the same one: {other_nans.sum():.0f}")
    checks = [
        meets("words that differ between bytecode and C", differences.sum(), 0),
        meets("time of bytecode over C, in all", interpreted.sum() / compiled.sum(), MOST_BYTECODE_RATIO),
        meets("time of bytecode over C, median", statistics.median(ratios), MOST_BYTECODE_RATIO),
        meets("words that differ between one draw and a batch of one", python[:, 2].sum(), 0),
        meets(
            "time of a batch of one over one draw, in all",
            python[:, 1].sum() / python[:, 0].sum(),
            LEAST_PYTHON_RATIO,
            at_least=True,
        ),
    ]
    return 0 if all(checks) else 1


def _native(results: Sequence[predraw.Optimized], folder: Path) -> "np.typing.NDArray[np.float64]":
    """For each result, the figures that preamble_forms.c prints."""
    headers, paths = [], []
    for number, result in enumerate(results):
        assert result.manifest and result.manifest.preamble
        preamble = result.manifest.preamble
        assert preamble.program and preamble.bytecode
        uniforms = next(result.files[part.data] for part in result.manifest.resources if part.role == "uniforms")
        module = decode(base64.b64decode(preamble.program))
        headers.append(f"shader{number}".join(c_header_pieces(module, preamble, uniforms, b"")))
        paths.append(folder / f"{number}.bin")
        paths[-1].write_bytes(result.files[preamble.bytecode])
    names = ", ".join(f"shader{number}" for number in range(len(results)))
    headers.append(f"static const predraw_preamble_function functions[] = {{{names}}};\n")
    (folder / "preambles.h").write_text("".join(headers))
    source, program = Path(__file__).with_suffix(".c"), folder / "program"
    flags = ["-O2", f"-I{folder}", f"-I{INTERPRETER.parent}"]
    subprocess.run([os.environ.get("CC", "cc"), *flags, source, "-o", program, "-lm"], check=True)
    return np.loadtxt(subprocess.check_output([program, *paths], text=True).splitlines(), ndmin=2)


def _python(result: predraw.Optimized) -> tuple[float, float, int]:
    """The microseconds for one draw and for a batch of one, and the words in which they differ."""
    assert result.manifest
    preamble, random = predraw.load_preamble(result.manifest, files=result.files), np.random.default_rng(0)
    draw = {key: random.uniform(-2, 2, 4096).astype(np.float32) for key in preamble.inputs}
    # An input that the preamble does not read makes a batch too, and some read none.
    batch = draw | {(99, 99): np.zeros((1, 1), np.float32)}
    runs = [functools.partial(preamble.run, inputs) for inputs in (draw, batch)]
    alone, in_batch = (run().uniforms.reshape(-1).view(np.uint32) for run in runs)
    first, second = (min(timeit.repeat(run, timer=time.process_time, number=3)) / 3e-6 for run in runs)
    return first, second, int(np.count_nonzero(alone != in_batch))


if __name__ == "__main__":
    raise SystemExit(main())

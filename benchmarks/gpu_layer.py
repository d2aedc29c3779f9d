"""Checks and times the layer on a machine that has no Vulkan program, with one that replays the verifier's commands.

python benchmarks/gpu_layer.py check SHADERS OUTPUT [--device NAME]

With an exact plan, the program must write what it wrote without the layer. Then `predraw try` times it. Its
device has no shader extensions, since the layer swaps nothing under one that is newer than itself.
"""

import argparse
import hashlib
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import predraw
from predraw.semantics import FloatLevel
from predraw.verifier.inputs.study import study_original
from predraw.verifier.job import Job
from predraw.verifier.judge.verdict import Judge
from predraw.verifier.request import InputSettings, Package
from predraw.verifier.run.launch import open_runner
from predraw.verifier.timing.turns import warm_up

_INPUT_SETS = 4
_CHECKED_FRAMES, _TIMED_FRAMES = 20, 150
_PASSES = "tables,preamble"


def commands_of(spirv: bytes, device: str) -> tuple[Job, Job]:
    """One that is free of races, and one that is long enough to time."""
    runner = open_runner(device, plain=True)
    with np.errstate(all="ignore"):
        study = study_original(spirv, 0, InputSettings(device, 0, _INPUT_SETS, {}, None, {}), runner)
        workload, doublings, _ = warm_up(Judge(study, Package(spirv, None, {}, None), 0, FloatLevel.EXACT, runner))
    runner.release()
    return workload.jobs(0).original, workload.jobs(doublings).original


def play(recording: Path, output: Path, device: str) -> None:
    """The program. It writes a hash of each command's last results."""
    frames, jobs = pickle.loads(recording.read_bytes())
    runner = open_runner(device, plain=True)
    for _ in range(frames):
        results = [runner.run(job) for job in jobs]
    output.write_text("".join(f"{hashlib.sha256(repr(result).encode()).hexdigest()}\n" for result in results))


def check(shaders: Path, output: Path, device: str, scratch: Path) -> bool:
    commands = {}
    for shader in sorted(shaders.glob("*.spv")):
        try:
            commands[shader.name] = commands_of(shader.read_bytes(), device)
        except predraw.PredrawError as error:
            print(f"{shader.name} is left out: {error}\n")
    recording, hashes, plan = scratch / "recording", scratch / "hashes", scratch / "plan"
    program = [sys.executable, __file__, "play", str(recording), str(hashes), "--device", device]

    recording.write_bytes(pickle.dumps((_CHECKED_FRAMES, [once for once, _ in commands.values()])))
    subprocess.run(program, check=True)
    expected = hashes.read_text().split()
    captured = predraw.capture(program, scratch / "capture")
    predraw.optimize_files(scratch / "capture", plan, exact=True, passes=_PASSES)
    swapping = predraw.run(plan, program)
    pairs = zip(commands, expected, hashes.read_text().split(), strict=True)
    differing = [name for name, before, after in pairs if before != after]
    swapped = sum(pipeline.swapped > 0 for pipeline in swapping.pipelines)
    print(f"{swapped} of {len(commands)} pipelines were swapped. Results differ for: {', '.join(differing) or 'none'}.")

    recording.write_bytes(pickle.dumps((_TIMED_FRAMES, [repeated for _, repeated in commands.values()])))
    tried = predraw.try_program(program, scratch / "try", passes=_PASSES).run
    (output / "layer.json").write_text(tried.to_json())
    print("\n| Pipeline | Passes | Swapped | Ratio, with the preamble | Left alone |\n|---|---|---|---|---|")
    for one in tried.pipelines:
        ratio = "{:.3f} ({:.3f} to {:.3f})".format(*one.ratio) if one.ratio else ""
        cells = (one.id[:8], ", ".join(one.passes), f"{one.swapped} of {one.draws}", ratio, one.left_alone or "")
        print(f"| {' | '.join(cells)} |")
    print("", *swapping.warnings, *tried.warnings, sep="\n")
    return swapped > 0 and not (differing or captured.status or swapping.status or tried.status)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("role", choices=("check", "play"))
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--device", default="gpu")
    given = parser.parse_args()
    if given.role == "play":
        play(given.input, given.output, given.device)
    else:
        with tempfile.TemporaryDirectory() as folder:
            sys.exit(not check(given.input, given.output, given.device, Path(folder)))

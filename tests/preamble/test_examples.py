"""The example applications draw the same pictures with and without predraw, and validation has nothing to say."""

import json
import os
import subprocess
import sysconfig

import numpy as np

from tests.support.tools import EXAMPLES
from tests.support.validation import validation_environment


def draw(example, folder, *modes):
    """Builds an example, and checks the picture of each mode, which is the program's first arguments."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    make = ["make", "-C", EXAMPLES / example, f"OUT={folder}", "CFLAGS=-std=c99 -O1 -Wall -Wextra -Werror"]
    done = subprocess.run(make, capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stdout + done.stderr
    assert "preamble 2" in done.stderr
    original = np.fromfile(folder / "original.ppm", np.uint8).astype(int)
    assert len(np.unique(original)) > 200
    for name, arguments in modes:
        # Regrouped matrices round differently, which may move a pixel at an outline.
        assert np.count_nonzero(abs(np.fromfile(folder / f"{name}.ppm", np.uint8) - original) > 1) <= 12
        variables, log = validation_environment(folder / name)
        command = [folder / example, *arguments, folder / "optimized", folder / "validated.ppm"]
        subprocess.run(command, env=os.environ | variables, check=True)
        assert log.read_text() == ""
    return json.loads((folder / "optimized/pipeline.json").read_text())


def test_the_preamble_on_the_cpu_and_on_the_gpu(tmp_path):
    assert draw("render", tmp_path, ("cpu", ["cpu"]), ("gpu", ["gpu"]))["format"] == 1


def test_bytecode_fills_the_tail_of_the_only_buffer(tmp_path):
    (resource,) = draw("runtime", tmp_path, ("bytecode", []))["resources"]
    assert (resource["set"], resource["binding"], resource["offset"]) == (0, 0, 256)
    assert not list(tmp_path.rglob("*.h"))


def test_an_instanced_bindless_draw(tmp_path):
    preamble = draw("instanced", tmp_path, ("cpu", ["cpu"]), ("gpu", ["gpu"]))["preamble"]
    inputs = [entry.get("element", entry["descriptor"]) for entry in preamble["inputs"]]
    assert inputs == ["any", "push-constants", "addresses", "rows"]
    assert (preamble["rows"]["per"], preamble["rows"]["group_size"]) == ("instance", 64)

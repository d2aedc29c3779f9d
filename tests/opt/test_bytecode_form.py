"""`--preamble bytecode` among the other flags of `opt`, and under `verify`."""

import json
import struct
import zlib
from pathlib import Path

import pytest

import predraw
from tests.opt.shaders import tree
from tests.support.tools import ROOT

SHADER = ROOT / "tests/shaders/faults/engines/ubo.vert"
FLAGS = (SHADER, "-o", "out/", "--target", "amd-rdna2", "--bind", "1:0")
BYTECODE = Path("out/ubo.vert.preamble.bin")


def test_it_comes_from_the_cache_too_and_goes_with_its_form(opt):
    opt(*FLAGS, "--preamble", "bytecode")
    written = tree("out")
    assert list(written) == ["ubo.vert.preamble.bin", "ubo.vert.spv", "ubo.vert.spv.json", "ubo.vert.uniforms.bin"]
    assert json.loads(written["ubo.vert.spv.json"])["format"] == 2
    options = {"target": "amd-rdna2", "bind": "1:0", "preamble": "bytecode", "cache": True}
    _, (again,) = (predraw.optimize_files(SHADER, "again/", **options).files for _ in range(2))
    assert again.is_reused
    assert tree("again") == written

    opt(*FLAGS, "--preamble", "c")
    assert not BYTECODE.exists()
    assert tree("out")["ubo.vert.spv"] == written["ubo.vert.spv"]
    assert json.loads(tree("out")["ubo.vert.spv.json"])["format"] == 1


def test_it_is_tuned_and_verified(opt, drivers):
    run = opt(*FLAGS, "--preamble", "bytecode", "--tune", "--verify", "--explain", "--no-cache")
    assert "verify: equal" in "\n".join(run.messages) + run.output.decode()
    assert BYTECODE.stat().st_size


def resealed(data, offset, word):
    struct.pack_into("<I", data, offset, word)
    struct.pack_into("<I", data, 8, zlib.adler32(data[12:]))
    return data


@pytest.mark.parametrize(
    ("damage", "status", "message"),
    [
        (lambda data: data[:-4], 2, "ubo.vert.preamble.bin: the bytecode has the wrong size"),
        (lambda data: resealed(data, 64, 7), 2, "are not those of the manifest"),
        (lambda data: resealed(data, 40, 16), 1, "differs"),
    ],
    ids=["cut", "other binding", "fewer results"],
)
def test_verify_runs_the_file_itself(opt, command, damage, status, message):
    opt(*FLAGS, "--preamble", "bytecode")
    BYTECODE.write_bytes(damage(bytearray(BYTECODE.read_bytes())))
    run = command("verify", SHADER, "out/ubo.vert.spv", "--preamble", "bytecode")
    assert run.status == status
    assert message in "\n".join(run.messages) + run.output.decode()

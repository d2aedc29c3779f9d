"""The command, and manifests used as an application would use them."""

import hashlib
import json
import re
import struct

import pytest

from predraw.api.verify import verify
from tests.support.tools import glsl, predraw

ORIGINAL = """#version 460
layout(binding = 0) uniform U { float a, b; };
layout(location = 0) in float x;
layout(location = 0) out float color;
void main() { color = x * (a * b) + float[](1.0, 2.0)[x > 0.5 ? 1 : 0]; }
"""
OPTIMIZED = """#version 460
layout(binding = 1) readonly buffer T { float table[2]; };
layout(%s) uniform H { float product; };
layout(location = 0) in float x;
layout(location = 0) out float color;
void main() { color = x * product + table[x > 0.5 ? 1 : 0]; }
"""
PREAMBLE = """#version 460
layout(binding = 0) uniform U { float a, b; };
layout(binding = 3) buffer H { float product; };
void main() { product = a * b; }
"""
HEADER = """#include <stddef.h>
#include <stdint.h>
static inline void hoisted(const void *const *in, const size_t *sizes, const uint64_t *s, void *uniforms, void *push) {
    const float *u = in[0];
    *(float *)(uniforms ? uniforms : push) = u[0] * u[1];
}
"""


def write_package(folder, manifest_name="new.spv.json", push=False):
    optimized = glsl(OPTIMIZED % ("push_constant" if push else "binding = 2"), "frag")
    uniforms = {"descriptor": "push-constants", "offset": 0}
    preamble = {"inputs": [{"descriptor": "uniform-buffer", "set": 0, "binding": 0, "ranges": [[0, 8]]}]}
    preamble |= {"c": "new.preamble.h", "symbol": "hoisted"}
    if not push:
        uniforms = {"descriptor": "uniform-buffer", "set": 0, "binding": 2}
        preamble |= {"spirv": "new.preamble.spv", "output": {"set": 0, "binding": 3}}
    tables = {"descriptor": "storage-buffer", "set": 0, "binding": 1}
    digest = hashlib.sha256(optimized).hexdigest()
    manifest = {
        "format": 1,
        "target": "generic",
        "modules": [{"path": "new.spv", "sha256": digest, "entry_point": "main", "stage": "fragment"}],
        "resources": [
            {"role": "tables", **tables, "stages": ["fragment"], "size": 8, "data": "tables.bin"},
            {"role": "uniforms", **uniforms, "stages": ["fragment"], "size": 4, "data": "uniforms.bin"},
        ],
        "preamble": preamble,
    }
    files = {
        "old.spv": glsl(ORIGINAL, "frag"),
        "new.spv": optimized,
        manifest_name: json.dumps(manifest).encode(),
        "tables.bin": struct.pack("2f", 1, 2),
        "uniforms.bin": bytes(4),
        "new.preamble.spv": glsl(PREAMBLE),
        "new.preamble.h": HEADER.encode(),
    }
    for name, data in files.items():
        (folder / name).write_bytes(data)


def outcome(folder, **options):
    result = verify(folder / "old.spv", folder / "new.spv", input_sets=2, **options)
    assert not result.errors and not result.warnings
    return result.verdicts["new.spv"].outcome


def test_the_data_files_and_the_spirv_preamble_are_used(tmp_path):
    write_package(tmp_path)
    assert outcome(tmp_path) == "equal"
    (tmp_path / "new.preamble.spv").write_bytes(glsl(PREAMBLE.replace("a * b", "a + b")))
    assert (outcome(tmp_path), outcome(tmp_path, preamble="c")) == ("differs", "equal")
    (tmp_path / "tables.bin").write_bytes(struct.pack("2f", 1, 3))
    assert outcome(tmp_path, preamble="c") == "differs"


def test_the_c_preamble_fills_push_constants_and_a_pipelines_manifest_is_found(tmp_path):
    write_package(tmp_path, "pipeline.json", push=True)
    (tmp_path / "other.json").write_text("[]")
    assert outcome(tmp_path) == "equal"
    (tmp_path / "new.preamble.h").write_text(HEADER.replace("u[1]", "u[0]"))
    assert outcome(tmp_path) == "differs"


def test_a_crash_of_the_optimized_side_is_a_difference(tmp_path):
    write_package(tmp_path, push=True)
    (tmp_path / "new.preamble.h").write_text(HEADER.replace("const float *u", "__builtin_trap(); const float *u"))
    assert outcome(tmp_path) == "differs"


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("tables.bin", b"abc", "tables.bin has 3 bytes, and the manifest says 8"),
        ("tables.bin", None, "tables.bin: No such file"),
        ("new.spv.json", b"{", "new.spv.json: not a manifest"),
        ("new.spv.json", None, "adds a storage-buffer at set 0, binding 1, and no manifest lists it"),
        ("new.preamble.spv", b"nonsense", "new.preamble.spv: "),
        ("old.spv", b"nonsense", "old.spv: "),
    ],
)
def test_bad_input_is_an_error_that_names_it(tmp_path, name, data, message):
    write_package(tmp_path)
    (tmp_path / name).unlink() if data is None else (tmp_path / name).write_bytes(data)
    result = verify(tmp_path / "old.spv", tmp_path / "new.spv")
    assert not result.verdicts and not result.equal
    assert message in result.errors[0]


def test_timing_gives_an_interval_and_counts_the_preamble(tmp_path):
    write_package(tmp_path)
    done = predraw("verify", tmp_path / "old.spv", tmp_path / "new.spv", "--time", "--input-sets", 1)
    assert done.returncode == 0, done.stderr
    ratio, low, high, preamble = map(
        float, re.search(r"ratio (\S+) .* interval (\S+) to (\S+)\).* preamble (\S+) ms", done.stdout).groups()
    )
    assert 0 < low <= ratio <= high and preamble > 0


def test_folders_and_exit_statuses(tmp_path):
    source = "#version 460\nlayout(binding = 0) buffer B { uint n; }; void main() { %s }"
    old, new = tmp_path / "old", tmp_path / "new"

    def add(name, before, after):
        for folder, body in ((old, before), (new, after)):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if body is not None:
                (folder / name).write_bytes(glsl(source % body))
        return predraw("verify", old, new, "--input-sets", 2, "--dispatch", 1, "--seed", 9, "--jobs", 1)

    done = add("deep/same.spv", "n = n * 2 + 1;", "n += n + 1;")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == "deep/same.spv: equal: 2 values on 2 input sets; 100% of blocks reached (1 of 1)\n"
    assert add("idle.spv", "", "").returncode == 3
    done = add("wrong.spv", "n = 50;", "n = 51;")
    assert done.returncode == 1
    assert done.stdout.splitlines()[1:] == [
        "idle.spv: inconclusive: the original wrote nothing on any input tried",
        "wrong.spv: differs: n of B (set 0, binding 0), at invocation (0, 0, 0), is 50 in the original and 51 when "
        "optimized (1 in all; 1x1x1 workgroups; seed 9)",
        "1 equal, 1 differing, 1 inconclusive",
    ]
    done = add("lost.spv", "n = 1;", None)
    assert (done.returncode, done.stderr) == (2, f"error: {old / 'lost.spv'}: {new} has no shader of this name\n")


def test_a_buffer_comes_from_a_file(tmp_path):
    source = "#version 460\nlayout(set = 1, binding = 2) buffer B { uint n; }; void main() { n += %d; }"
    for name, step in (("old.comp", 1), ("new.comp", 2)):
        (tmp_path / name).write_text(source % step)
    (tmp_path / "n.bin").write_bytes(struct.pack("I", 40))
    flags = ["--buffer", "1:2=n.bin", "--buffer", "push=n.bin", "--dispatch", "1,1"]
    done = predraw("verify", "old.comp", "new.comp", *flags, cwd=tmp_path)
    assert "is 41 in the original and 42 when optimized" in done.stdout
    assert done.stderr == "warning: no shader has push constants\n"


@pytest.mark.parametrize(
    "flags",
    [("--dispatch", "0"), ("--dispatch", "a"), ("--buffer", "x"), ("--subgroup-size", "5"), ("--device", "no such")],
)
def test_bad_options_are_one_line(tmp_path, flags):
    write_package(tmp_path)
    done = predraw("verify", tmp_path / "old.spv", tmp_path / "new.spv", *flags)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)

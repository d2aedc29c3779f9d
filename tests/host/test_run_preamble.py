import random
import struct

import numpy as np
import pytest

from predraw.api.preamble import load_preamble, run_preamble
from predraw.host.manifest import Preamble, PreambleInput, Specialization
from predraw.support.errors import PredrawError
from tests.host.running import manifest_for
from tests.support.tools import glsl

SOURCE = """#version 450
layout(binding = 0) uniform Camera { mat4 view_projection; };
layout(push_constant) uniform Draw { mat4 model; };
layout(constant_id = 5) const int scale = 2;
layout(binding = 5) buffer U { mat4 product; } predraw_uniforms;
layout(binding = 6) buffer P { int scaled; } predraw_push;
void main() { predraw_uniforms.product = view_projection * model; predraw_push.scaled = scale * 3; }"""
PREAMBLE = Preamble(
    (PreambleInput("uniform-buffer", 0, 0, ((0, 64),)), PreambleInput("push-constants", ranges=((0, 64),))),
    (Specialization(5, "i32", 2),),
)
CAMERA = np.arange(16, dtype=np.float32).reshape(4, 4)
MODELS = np.arange(48, dtype=np.float32).reshape(3, 4, 4)
INPUTS = {(0, 0): CAMERA.tobytes(), "push": MODELS[0].tobytes()}


def in_memory(preamble=PREAMBLE):
    return manifest_for(glsl(SOURCE), bytes(64) + b"keep", bytes(4), preamble)


@pytest.fixture
def path(tmp_path):
    manifest, files = in_memory()
    manifest = manifest._replace(preamble=PREAMBLE._replace(spirv="a.preamble.spv"))
    for name, data in {**files, "a.preamble.spv": glsl(SOURCE), "a.json": manifest.to_json().encode()}.items():
        (tmp_path / name).write_bytes(data)
    return tmp_path / "a.json"


@pytest.mark.parametrize("wrap", [bytes, bytearray, memoryview, lambda data: np.frombuffer(data, np.float32)])
def test_one_draw(path, wrap):
    output = run_preamble(str(path), {key: wrap(data) for key, data in INPUTS.items()})
    assert output.uniforms.shape == (68,)
    assert output.uniforms.tobytes() == (MODELS[0] @ CAMERA).tobytes() + b"keep"
    assert output.push.tobytes() == struct.pack("<i", 6)


@pytest.mark.parametrize("models", [MODELS, MODELS.transpose(0, 2, 1), MODELS[:1], MODELS[:0]])
def test_a_batch_shares_the_inputs_without_a_batch_axis(path, models):
    output = run_preamble(path, {(0, 0): CAMERA.ravel(), "push": models}, specialization={5: -1, 6: 0})
    assert output.uniforms.shape == (len(models), 68)
    assert output.uniforms[:, :64].tobytes() == (models @ CAMERA).tobytes()
    assert output.push.tobytes() == struct.pack("<i", -3) * len(models)


def test_a_loaded_preamble_needs_no_files_and_keeps_no_state(path):
    loaded = load_preamble(path)
    for file in path.parent.iterdir():
        file.unlink()
    first = loaded.run(INPUTS)
    assert loaded.inputs == ((0, 0), "push")
    assert loaded.run({(0, 0): b"", "push": b""}).uniforms.tobytes() == bytes(64) + b"keep"
    assert first.uniforms.tobytes() == loaded.run(INPUTS).uniforms.tobytes() != bytes(64) + b"keep"


def test_without_a_preamble_the_initial_data_comes_back():
    manifest, files = in_memory()
    output = run_preamble(manifest._replace(preamble=None), {"push": MODELS}, files=files)
    assert output.uniforms.tobytes() == files["uniforms.bin"] * 3


@pytest.mark.parametrize(
    ("inputs", "specialization", "message"),
    [
        ({"push": b""}, None, r"needs the input \(0, 0\)"),
        ({(0, 0): MODELS[:2], "push": MODELS}, None, "number of draws: 2 and 3"),
        (INPUTS | {"push": [1.0]}, None, "must be bytes or an array, not list"),
        (INPUTS | {"push": np.array([None])}, None, "Python objects"),
        (INPUTS, {5: 1.5}, "constant 5 has type i32, and cannot be 1.5"),
        (INPUTS, {5: 2**31}, "cannot be 2147483648"),
    ],
)
def test_bad_arguments(path, inputs, specialization, message):
    with pytest.raises(PredrawError, match=f"a.json: .*{message}"):
        run_preamble(path, inputs, specialization=specialization)


def test_bad_files(path):
    (path.parent / "a.preamble.spv").write_bytes(b"text")
    with pytest.raises(PredrawError, match=r"a\.json: a\.preamble\.spv: "):
        load_preamble(path)
    (path.parent / "uniforms.bin").write_bytes(b"old")
    with pytest.raises(PredrawError, match="has 3 bytes, and should have 68"):
        load_preamble(path)
    manifest, files = in_memory()
    with pytest.raises(PredrawError, match="not among the given files"):
        load_preamble(manifest)
    for program, message in ((None, "neither"), ("é?", "not base64")):
        with pytest.raises(PredrawError, match=message):
            load_preamble(manifest._replace(preamble=PREAMBLE._replace(program=program)), files=files)


def test_images_need_the_gpu():
    manifest, files = in_memory(Preamble((PreambleInput("sampled-image", 1, 2),)))
    with pytest.raises(PredrawError, match=r"only the SPIR-V preamble can read the sampled-image at \(1, 2\)"):
        load_preamble(manifest, files=files)


def test_a_damaged_preamble_runs_or_gives_one_line():
    generator, refused = random.Random(4), 0
    for _ in range(400):
        spirv = bytearray(glsl(SOURCE))
        spirv[generator.randrange(20, len(spirv), 4)] = generator.randrange(48)
        manifest, files = manifest_for(spirv, bytes(68), bytes(4), PREAMBLE)
        try:
            assert run_preamble(manifest, INPUTS, files=files).uniforms.shape == (68,)
        except PredrawError:
            refused += 1
    assert 0 < refused < 400

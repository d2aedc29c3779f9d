"""The Khronos tools and the `predraw` command, as functions."""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.glslang_library import ENVIRONMENTS, STAGES, compile_glsl

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
CASES = ROOT / "tests" / "shaders" / "cases"
SAMPLES = ROOT / "tests" / "shaders" / "samples"


def _run(command, data=b""):
    done = subprocess.run(command, input=data, capture_output=True)
    assert done.returncode == 0, f"{command[0]}: {(done.stdout + done.stderr).decode(errors='replace')}"
    return done.stdout


@functools.cache
def glsl(source, stage="comp", *flags, environment="vulkan1.1"):
    """Compile GLSL text (or HLSL, with the flags `-D -e main`) to SPIR-V."""
    if not flags and stage in STAGES and environment in ENVIRONMENTS:
        return compile_glsl(source, stage, environment)
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, f"shader.{stage}"), Path(folder, "shader.spv")
        path.write_text(source)
        _run(["glslang", "-V", "--target-env", environment, *flags, path, "-o", output])
        return output.read_bytes()


def glsl_file(path, *flags, environment="vulkan1.1"):
    return glsl(path.read_text(), path.suffix[1:], *flags, environment=environment)


@functools.cache
def slang(source):
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, "shader.slang"), Path(folder, "shader.spv")
        path.write_text(source)
        _run(["slangc", path, "-target", "spirv", "-O0", "-o", output])
        return output.read_bytes()


def assemble(text, environment="vulkan1.1"):
    return _run(["spirv-as", "--target-env", environment, "-", "-o", "-"], text.encode())


def disassemble(spirv):
    return _run(["spirv-dis", "--no-color", "-"], spirv).decode()


def validate(spirv, environment="vulkan1.3"):
    _run(["spirv-val", "--target-env", environment, "-"], spirv)
    return spirv


def spirv_opt(spirv, *flags):
    return _run(["spirv-opt", *flags, "-", "-o", "-"], spirv)


def predraw(*arguments, **options):
    """Run the command in a new process. Output is text unless `text=False`."""
    command = [sys.executable, "-m", "predraw", *map(str, arguments)]
    return subprocess.run(command, **{"capture_output": True, "text": True, **options})

"""Compiles a generated shader in one of the many ways that builds do."""

import subprocess
import tempfile
from pathlib import Path
from random import Random
from typing import NamedTuple

from tools.fuzzing.shaders import Source

_ENVIRONMENTS = ("vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3")
_DEBUG_FLAGS = ((), (), (), (), ("-g",), ("-g0",), ("-gV",), ("-gVS",))
_PRIOR_PASSES = (
    (), (), (), (), ("-O",), ("--ssa-rewrite",), ("--ssa-rewrite", "--merge-blocks"),
    ("--eliminate-dead-branches", "--merge-return", "--ssa-rewrite"),
    ("--ssa-rewrite", "--ccp", "--eliminate-dead-branches", "--if-conversion", "--merge-blocks", "--code-sink"),
)  # fmt: skip


class InvalidInput(Exception):
    """glslang wrote a module that `spirv-val` refuses, which says nothing about predraw."""


class Build(NamedTuple):
    environment: str
    debug_flags: tuple[str, ...]
    prior_passes: tuple[str, ...]
    """For `spirv-opt`, which gives the input phis and other shapes that glslang never writes."""


def choose_build(seed: int) -> Build:
    random = Random(f"build {seed}")
    return Build(random.choice(_ENVIRONMENTS), random.choice(_DEBUG_FLAGS), random.choice(_PRIOR_PASSES))


def compile_shader(source: Source, build: Build) -> bytes:
    """A valid module. Where `spirv-opt` fails, or breaks the module, this is glslang's own."""
    with tempfile.TemporaryDirectory() as folder:
        name = f"shader.{source.stage}"
        Path(folder, name).write_text(source.text)
        command = ["glslang", "-V", "--target-env", build.environment, *build.debug_flags, name, "-o", "shader.spv"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"glslang refuses a generated shader: {done.stdout}{done.stderr}")
        spirv = Path(folder, "shader.spv").read_bytes()
    if complaint := complaint_about(spirv, build):
        raise InvalidInput(complaint)
    if not build.prior_passes:
        return spirv
    command = ["spirv-opt", f"--target-env={build.environment}", *build.prior_passes, "-", "-o", "-"]
    optimized = subprocess.run(command, input=spirv, capture_output=True)
    return spirv if optimized.returncode or complaint_about(optimized.stdout, build) else optimized.stdout


def complaint_about(spirv: bytes, build: Build) -> str:
    """What `spirv-val` says against a module, or an empty string."""
    # Subgroup operations raise a Vulkan 1.0 module to SPIR-V 1.3.
    environment = max(build.environment, "vulkan1.1")
    done = subprocess.run(["spirv-val", "--target-env", environment, "-"], input=spirv, capture_output=True)
    return done.stderr.decode(errors="replace").strip() or "spirv-val failed" if done.returncode else ""

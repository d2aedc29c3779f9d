"""Wraps statements in a shader, and asks a target's compiler what they cost."""

import functools
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from predraw.device.compiler import Compiler
from predraw.support.errors import PredrawError
from predraw.targets import Target

_DECLARATIONS = """#version 450
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_quad : require
layout(binding = 0, std140) uniform Uniforms { uvec4 seed; ivec4 origin; vec4 table[64]; } uniforms;
layout(binding = 1, std430) readonly buffer Source { float table[]; } source;
layout(binding = 2) uniform sampler2D picture;
layout(binding = 3) uniform textureBuffer texels;
"""
# Each frame gives the statements `seed`, `other` and `index`, which differ between lanes, and stores their `result`.
_FRAMES = {
    "comp": """layout(local_size_x = 64) in;
layout(binding = 4, std430) buffer Data { uvec4 data[]; };
void main() {
  uint index = gl_GlobalInvocationID.x;
  uvec4 seed = data[index], other = data[index + 4096u], result;
  BODY
  data[index] = result;
}""",
    "frag": """layout(location = 0) in vec4 first;
layout(location = 1) in vec4 second;
layout(location = 0) out vec4 colour;
void main() {
  uint index = uint(gl_FragCoord.x);
  uvec4 seed = floatBitsToUint(first), other = floatBitsToUint(second), result;
  BODY
  colour = uintBitsToFloat(result);
}""",
}


class Shader(NamedTuple):
    stage: str
    body: str
    environment: str = "vulkan1.1"


class Prober:
    """Measures shaders on one target."""

    def __init__(self, compiler: Compiler, target: Target) -> None:
        self.target = target
        self._compiler = compiler

    def statistics(self, shader: Shader) -> Mapping[str, float]:
        outcome = self._compiler.compile({"probe": _spirv(shader)}, self.target)["probe"]
        if outcome.failure:
            raise PredrawError(f"{self.target.name}: a generated shader did not compile: {outcome.failure}")
        return outcome.statistics

    def difference(self, before: Shader, after: Shader, statistic: str) -> float:
        return self.statistics(after)[statistic] - self.statistics(before)[statistic]


@functools.cache
def _spirv(shader: Shader) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, f"probe.{shader.stage}"), Path(folder, "probe.spv")
        source.write_text(_DECLARATIONS + _FRAMES[shader.stage].replace("BODY", shader.body))
        command = ["glslang", "-V", "--target-env", shader.environment, str(source), "-o", str(output)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise PredrawError(f"glslang refused a generated shader: {' '.join(done.stdout.split())}")
        return output.read_bytes()

"""Normalizes modules, and checks that they stay valid and compute the same."""

import random
import struct

import numpy as np

from predraw.passes.cleanup.finish import finish
from predraw.passes.cleanup.normalize import normalize
from predraw.spirv import decode
from tests.support.dispatch import run_compute
from tests.support.rewriting import context_for
from tests.support.tools import assemble, glsl, validate

HEADER = """#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0, std140) uniform U { uvec4 i[8]; vec4 f[8]; mat4 m[2]; } u;
layout(set = 0, binding = 1, std430) buffer B { uint data[]; } b;
#define IN(k) b.data[gl_GlobalInvocationID.x * 8u + k]
#define OUT(k) IN(k)
"""

_FRAME = """
OpCapability Shader
{capabilities}
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id
OpExecutionMode %main LocalSize 64 1 1
OpDecorate %id BuiltIn GlobalInvocationId
OpDecorate %words ArrayStride 4
OpDecorate %B Block
OpMemberDecorate %B 0 Offset 0
OpDecorate %b DescriptorSet 0
OpDecorate %b Binding 1
{decorations}
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%uvec3 = OpTypeVector %uint 3
%action = OpTypeFunction %void
%unary = OpTypeFunction %uint %uint
%words = OpTypeRuntimeArray %uint
%B = OpTypeStruct %words
%to_B = OpTypePointer StorageBuffer %B
%to_word = OpTypePointer StorageBuffer %uint
%to_id = OpTypePointer Input %uvec3
%local = OpTypePointer Function %uint
%b = OpVariable %to_B StorageBuffer
%id = OpVariable %to_id Input
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%u3 = OpConstant %uint 3
{declarations}
%main = OpFunction %void None %action
%entry = OpLabel
{variables}
%ids = OpLoad %uvec3 %id
%index = OpCompositeExtract %uint %ids 0
%word = OpAccessChain %to_word %b %u0 %index
%x = OpLoad %uint %word
{body}
OpStore %word %result
OpReturn
OpFunctionEnd
{functions}
"""


def compute(source, *flags, environment="vulkan1.1"):
    """Compile GLSL that follows `HEADER`."""
    return glsl(HEADER + source, "comp", *flags, environment=environment)


def framed(body="%result = OpCopyObject %uint %x", **sections):
    """Assemble a compute shader whose `body` makes `%result` of the word `%x`. It need not be valid."""
    empty = dict.fromkeys(("capabilities", "decorations", "declarations", "variables", "functions"), "")
    return assemble(_FRAME.format(body=body, **empty | sections))


def normalized_module(spirv, **settings):
    context = context_for(spirv, **settings)
    normalize(context)
    return context.module


def normalized(spirv, **settings):
    """The normalized module's bytes, which `spirv-val` has accepted."""
    return validate(finish(normalized_module(spirv, **settings)))


def instructions(spirv, *ops):
    """The instructions with these opcodes in all of a module's functions."""
    return [found for function in decode(spirv).functions for found in function.find_all(*ops)]


def assert_same_results(original, changed, *, rounds=2, specialization=None):
    """Run both on the inputs of `tests/shaders/cases`, with the further bindings of generated shaders."""
    for seed in range(rounds):
        source = random.Random(seed)
        integers = struct.pack("32I", *(source.choice((0, *range(41))) for _ in range(32)))
        floats = struct.pack("64f", *(source.uniform(-2, 2) for _ in range(64)))
        buffers = {0: integers + floats, 1: source.randbytes(4096), 2: source.randbytes(1024), 3: bytes(2048)}
        options = {"groups": (2, 1, 1), "push": integers[-16:] + floats[-16:], "specialization": specialization}
        before, after = (run_compute(spirv, buffers, **options) for spirv in (original, changed))
        np.testing.assert_array_equal(np.frombuffer(after[1], "u4"), np.frombuffer(before[1], "u4"))
        if 3 in before:
            np.testing.assert_allclose(np.frombuffer(after[3], "f4"), np.frombuffer(before[3], "f4"), 1e-4, 1e-3)


def checked(spirv, **options):
    """Normalize a valid compute shader, and make sure of its results."""
    result = normalized(validate(spirv))
    assert_same_results(spirv, result, **options)
    return result

"""Runs the pass alone, and runs shaders before and after it."""

import random
import struct

import predraw.api.optimize
from predraw.spirv import Op, StorageClass, decode
from tests.support.dispatch import run_compute
from tests.support.tools import glsl, validate

HEAD = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_control_flow_attributes : enable
layout(local_size_x = 64) in;
layout(binding = 1, std430) buffer B { uint data[]; };
"""
BUFFER = "tables=0:2"


def shader(declarations, body, *flags, environment="vulkan1.1"):
    """`body` computes `r` from the random word `r` and the invocation's `id`."""
    main = f"void main() {{ uint id = gl_GlobalInvocationID.x, r = data[id];\n{body}\ndata[id] = r; }}"
    return glsl(f"{HEAD}{declarations}\n{main}\n", "comp", *flags, environment=environment)


def array(name, values, kind="uint"):
    return f"const {kind} {name}[{len(values)}] = {kind}[]({', '.join(f'{kind}({value}u)' for value in values)});"


def noise(count, bits=32, seed=0):
    source = random.Random(seed)
    return [source.getrandbits(bits) for _ in range(count)]


def optimized(spirv, *, forced=True, **options):
    """Without `forced` the target's costs decide, and no other pass has anything to do in these shaders."""
    if forced:
        options["passes"] = ["tables"]
    result = predraw.api.optimize.optimize(spirv, explain=True, **options)
    validate(result.spirv)
    return result


def explanation(result):
    (lines,) = result.explanation.values()
    return "\n".join(line for line in lines if line.startswith("tables"))


def table_bytes(result):
    resources = [each for each in result.manifest.resources if each.role == "tables"] if result.manifest else []
    return result.files[resources[0].data] if resources else b""


def local_arrays(spirv):
    """The number of Function and Private variables that are arrays, matrices or structures."""
    module = decode(spirv)
    variables = [*module.variables(StorageClass.Private), *(at for each in module.functions for at in each.variables())]
    return sum(at.type.element.op in (Op.TypeArray, Op.TypeMatrix, Op.TypeStruct) for at in variables)


def inputs(seed):
    """The buffers that tests/shaders/cases/README.md describes."""
    source = random.Random(seed)
    uniforms = [source.randint(0, 40) for _ in range(32)] + [source.uniform(-2, 2) for _ in range(64)]
    return {0: struct.pack("<32I64f", *uniforms), 1: source.randbytes(4096)}


def assert_same(spirv, result, *, seeds=1, specialization=None):
    for buffers in map(inputs, range(seeds)):
        options = {"groups": (2, 1, 1), "specialization": specialization}
        expected = run_compute(spirv, buffers, **options)[1]
        assert expected != buffers[1]
        assert run_compute(result.spirv, buffers | {2: table_bytes(result)}, **options)[1] == expected


def assert_removed(spirv, **options):
    """The pass leaves no local array, and the same results."""
    result = optimized(spirv, **options)
    assert local_arrays(result.spirv) == 0, explanation(result)
    assert_same(spirv, result)
    return result

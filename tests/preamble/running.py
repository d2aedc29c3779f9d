"""Writes small kernels, hoists from them, and runs them as an application would."""

import predraw
from predraw.spirv import decode, op_name
from tests.support.dispatch import run_compute
from tests.support.tools import glsl, validate
from tests.tables.running import inputs

HEAD = """#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_control_flow_attributes : enable
layout(local_size_x = 64) in;
layout(binding = 0, std140) uniform U { uvec4 i[8]; vec4 f[8]; mat4 m[2]; float last; } u;
layout(binding = 1, std430) buffer B { uint data[]; };
"""
GRANT = "0:10"
TABLES, UNIFORMS, OUTPUT = 10, 11, 12


def kernel(body, declarations="", *flags, environment="vulkan1.1"):
    """`body` changes the random word `r`, or the float `x` from -1 to 1. Both are written out."""
    main = f"""void main() {{
        uint id = gl_GlobalInvocationID.x, r = data[id];
        float x = unpackSnorm2x16(r).y;
        {body}
        data[id] = r;
        data[id + 128u] = floatBitsToUint(x);
    }}"""
    return glsl(f"{HEAD}{declarations}\n{main}\n", "comp", *flags, environment=environment)


def hoist(spirv, *, forced=("preamble",), **options):
    result = predraw.optimize(spirv, **{"bind": GRANT, "passes": forced or None, "explain": True, **options})
    for module in (result.spirv, *(data for name, data in result.files.items() if name.endswith(".spv"))):
        validate(module)
    return result


def operations(spirv):
    return [op_name(value.op) for function in decode(spirv).functions for value in function.instructions()]


def preamble_operations(result):
    return operations(result.files[result.manifest.preamble.spirv])


def explanation(result):
    return "\n".join(line for lines in result.explanation.values() for line in lines)


def buffers_for(seed):
    buffers = inputs(seed)
    return buffers | {0: buffers[0].ljust(400, b"\0")}


def initial_data(result, role="uniforms"):
    resources = (
        resource for resource in result.manifest.resources if resource.role == role and resource.offset is None
    )
    return next((result.files[resource.data] for resource in resources), b"")


def uniforms_from_gpu(result, buffers, **options):
    preamble = result.manifest.preamble
    if preamble is None:
        return initial_data(result)
    return run_compute(result.files[preamble.spirv], buffers | {OUTPUT: initial_data(result)}, **options)[OUTPUT]


def uniforms_from_cpu(result, buffers, specialization=None):
    given = {(0, binding): data for binding, data in buffers.items()}
    output = predraw.run_preamble(result.manifest, given, files=result.files, specialization=specialization)
    return output.uniforms.tobytes()


def assert_same_bits(spirv, result, *, seeds=3, specialization=None, make_buffers=buffers_for):
    """With the preamble run by lavapipe, and by NumPy."""
    for buffers in map(make_buffers, range(seeds)):
        options = {"groups": (2, 1, 1), "specialization": specialization}
        expected = run_compute(spirv, buffers, **options)[1]
        assert expected != buffers[1]
        known = (
            {constant.id for constant in result.manifest.preamble.specialization} if result.manifest.preamble else ()
        )
        own = {key: value for key, value in (specialization or {}).items() if key in known}
        forms = uniforms_from_gpu(result, buffers, specialization=own), uniforms_from_cpu(result, buffers, own)
        for uniforms in dict.fromkeys(forms):
            added = {TABLES: initial_data(result, "tables"), UNIFORMS: uniforms}
            assert run_compute(result.spirv, buffers | added, **options)[1] == expected

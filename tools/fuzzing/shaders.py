"""A whole random shader from a seed.

Compute shaders have the interface of `tests/shaders/cases`, and one `vec4` of float output for each invocation at
binding 3. Any shader may also have images, a second uniform block and a read-only storage buffer, 32 bytes of push
constants, and specialization constants.
"""

from random import Random
from typing import NamedTuple

from tools.fuzzing.fetches import DECLARATIONS
from tools.fuzzing.scope import Scope, Shader, Variable
from tools.fuzzing.statements import block, fetches, function
from tools.fuzzing.tables import declare_table

STAGES = ("comp", "vert", "frag")
PUSH_BYTES = 32

_HELPERS = """\
struct Entry { uint count; vec2 weights; bool flag; };
struct State { uint count; vec4 color; uint pair[2]; };
float tame(float x) { return floor(clamp(x, -8.0, 8.0) * 4.0) * 0.25; }
vec4 tame(vec4 x) { return floor(clamp(x, -8.0, 8.0) * 4.0) * 0.25; }
mat4 tame(mat4 m) { return mat4(tame(m[0]), tame(m[1]), tame(m[2]), tame(m[3])); }
uint digest(Entry e) { return e.flag ? e.count : floatBitsToUint(e.weights.x) ^ floatBitsToUint(e.weights.y); }
uint successor(uint n) { if (n > 9u) return n + 2u; return n + 1u; }
State turned(State s) { if (s.count < 9u) return s; return State(s.pair[0], s.color.wxyz, uint[2](s.count, 1u)); }
void turn(inout State s) { s.pair[s.count & 1u] += 7u; s.color.y = s.color.x; }
uint seed, first;"""
_FRAGILE_HELPERS = """\
float ratio(float a, float b) { if (a < 0.0) return 0.0; return a / b; }
uint cell(float x) { return uint(floor(abs(x))); }"""
_SPECIALIZATION = """\
layout(constant_id = 0) const uint special_count = 3u;
layout(constant_id = 1) const bool special_flag = true;
layout(constant_id = 2) const float special_scale = 1.5;"""
_BUFFERS = """\
struct Light { vec3 place; uint kind; float power[2]; mat3 turn; };
layout(set = 0, binding = 13, std140) uniform Scene { int bias; Light lights[3]; bool flag; } scene;
layout(set = 0, binding = 14, std430) readonly buffer Stored { uvec2 pairs[4]; uint words[]; } stored;"""
_COMPUTE = """\
layout(set = 0, binding = 1, std430) buffer B { uint data[]; } b;
layout(set = 0, binding = 3, std430) buffer C { vec4 loose[]; } c;"""
_VERTEX = """\
layout(location = 0) in vec4 position;
layout(location = 0) out vec4 loose;
layout(location = 1) flat out uvec4 sums;"""
# No array of outputs, which lavapipe (Mesa 26.1) can get wrong after a loop.
_FRAGMENT = """\
layout(location = 0) flat in uint material;
layout(location = 0) out vec4 loose;
layout(location = 1) out vec4 one;
layout(location = 2) out vec4 other;
uvec4 sums;"""
_STARTS = {
    "comp": "first = gl_GlobalInvocationID.x * 8u; seed = b.data[first] + first;",
    "vert": "seed = uint(gl_VertexIndex) * 2654435761u >> 7; sums = uvec4(0u); loose = vec4(0.0);",
    "frag": "seed = uint(gl_FragCoord.x) * 40503u + uint(gl_FragCoord.y) * 977u; sums = uvec4(0u); loose = vec4(0.0);",
}
_ENDS = {
    "comp": "",
    "vert": "gl_Position = u.m[0] * (u.m[1] * position);",
    # Small whole numbers, so that no tolerance for floats can hide a difference.
    "frag": "one = vec4(sums % 251u); other = vec4(sums % 241u);",
}


class Source(NamedTuple):
    stage: str
    text: str
    is_fragile: bool = False
    """Whether `--fast-math` may change its integer results."""


def generate(seed: int, stage: str | None = None) -> Source:
    random = Random(f"shader {seed}")
    chosen = random.choices(STAGES, (6, 1, 1))[0]
    stage = stage or chosen
    has_push, has_specialization, has_fetches, has_buffers = (random.random() < 0.4 for _ in range(4))
    is_fragile = Random(f"fragile {seed}").random() < 0.4
    shader = Shader(random, stage, has_push, has_specialization, has_fetches, has_buffers, is_fragile)
    interface = _interface(shader)
    scope = Scope(shader, [Variable("seed", "uint", writable=False)])
    lines = ["uint total = 5u;", "vec4 tint = vec4(0.25, 1.0, -2.0, 3.5);"]
    scope.variables += (Variable("total", "uint"), Variable("tint", "vec4"))
    if stage == "comp":
        scope.variables.append(Variable("b.data[first + 1u]", "uint"))
    for _ in range(random.randint(0, 3)):
        lines += declare_table(scope, is_global=True)
    for _ in range(random.randint(0, 3)):
        lines += function(scope)
    shader.trips = 0
    # Later on, some lanes have usually left.
    opening = fetches(scope) if has_fetches and shader.chance(0.5) else []
    body = ["tint.x = float(seed & 7u) - 3.0;", *opening, *block(scope, random.randint(4, 9))]
    last_word = "b.data[first + 7u]" if stage == "comp" else "sums.w"
    body.append(f"{last_word} += total + uint(int(tint.x + tint.w));")
    # Where the body is `main` itself, its returns are never inlined.
    if stage == "comp" and shader.chance(0.5):
        lines += ["void main() {", f"  {_STARTS[stage]}", *(f"  {line}" for line in body), "}"]
    else:
        lines += ["void body() {", *(f"  {line}" for line in body), "}"]
        lines.append(f"void main() {{ {_STARTS[stage]} body(); {_ENDS[stage]} }}")
    return Source(stage, "\n".join([*interface, _HELPERS, *shader.declarations, *lines, ""]), is_fragile)


def _interface(shader: Shader) -> list[str]:
    order = shader.random.choice(("column_major", "row_major"))
    lines = [
        "#version 450",
        f"layout(set = 0, binding = 0, std140, {order}) uniform U {{ uvec4 i[8]; vec4 f[8]; mat4 m[2]; }} u;",
        {"comp": _COMPUTE, "vert": _VERTEX, "frag": _FRAGMENT}[shader.stage],
    ]
    if shader.stage == "comp":
        specialized = ", local_size_x_id = 3" * (shader.has_specialization and shader.chance(0.3))
        lines.append(f"layout(local_size_x = {shader.random.choice((64, 64, 64, 32, 20, 3))}{specialized}) in;")
    if shader.stage == "vert" and shader.chance(0.3):
        lines.append("invariant gl_Position;")
    if shader.is_fragile:
        lines.append(_FRAGILE_HELPERS)
    if shader.has_fetches:
        lines.append(DECLARATIONS)
    if shader.has_buffers:
        lines.append(_BUFFERS)
    if shader.has_push:
        lines.append("layout(push_constant) uniform Push { uvec4 i; vec4 f; } push;")
    if shader.has_specialization:
        lines.append(_SPECIALIZATION)
    return lines

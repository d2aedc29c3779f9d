"""Random texel fetches that are the same in every invocation, and now and then one that is not."""

from tools.fuzzing.expressions import expression
from tools.fuzzing.scope import Scope

DECLARATIONS = """\
layout(set = 0, binding = 2) uniform usamplerBuffer texels;
layout(set = 0, binding = 10) uniform usampler2D picture;
layout(set = 0, binding = 11) uniform usampler2DArray layers;
layout(set = 0, binding = 12, rgba32ui) uniform readonly uimage3D volume;"""
# Each takes a column and a row.
_READS = (
    "texelFetch(texels, {0} + 4 * {1})",
    "texelFetch(texels, {0} + 4 * {1})",
    "texelFetch(picture, ivec2({0}, {1}), 0)",
    "texelFetch(picture, ivec2({0}, 0) + ivec2(0, {1}), int(u.i[0].w & 1u))",
    "texelFetchOffset(layers, ivec3({0} + 1, {1}, 1), 0, ivec2(-1, 1))",
    "imageLoad(volume, ivec3({0}, 1, {1}))",
)
# The lanes that share a fetch agree on these, though a draw or a dispatch does not.
_GROUP_VALUES = {"comp": "gl_WorkGroupID.x", "vert": "uint(gl_InstanceIndex)", "frag": "material"}
_PARTS = (".x", ".y", ".z", ".w", ".wx.y", "[seed & 3u]")


def fetch_into(scope: Scope, name: str) -> list[str]:
    """Statements that mix some texels into the `uint` called `name`."""
    shader, random = scope.shader, scope.shader.random
    reads, count = random.choices(_READS, k=random.choice((1, 1, 2))), random.choice((2, 3, 4, 5, 8, 9, 17))
    base = _base(scope)

    def step(column: str, row: str) -> str:
        part = random.choice(_PARTS[:-1] if scope.uniform else _PARTS)
        return f"{name} = {name} * 3u + {random.choice(reads).format(f'({base} + {column})', row)}{part};"

    shape = random.choice(("loop", "window", "row", "scattered", "scattered"))
    if shape == "loop":
        shader.trips += scope.repeats * count
        return [f"for (int k = 0; k < {count}; k++) {step('k', '0')}"]
    if shape == "window":
        rows, columns = random.randint(2, 3), random.randint(2, 4)
        shader.trips += scope.repeats * rows * (columns + 1)
        return [f"for (int r = 0; r < {rows}; r++) for (int k = {columns - 1}; k >= 0; k--) {step('k', 'r')}"]
    lines = []
    for index in range(count):
        column, row = (index, 0) if shape == "row" else (random.randrange(4), random.randrange(4))
        if shader.chance(0.1):
            base = _base(scope)
        if shader.chance(0.1):
            lines.append(f"if ({expression(scope, 'bool', depth=1)}) {name}++;")
        lines.append(step(str(column), str(row)))
    return lines


def _base(scope: Scope) -> str:
    shader = scope.shader
    value = expression(scope, "uint", uniform=shader.chance(0.8), depth=0)
    if not scope.uniform and shader.chance(0.3):
        value = _GROUP_VALUES[shader.stage]
    return shader.random.choice(("0", "1", f"int({value} & 3u)", f"int({value} & 1u)"))

"""Two random vertex shaders with one position, as a depth prepass and its colour pass have.

The colour pass shares the position's parts with other outputs, and adds work that competes for the storage.
"""

import re
from random import Random

from tools.fuzzing.shaders import Source

_HEAD = """\
#version 450
layout(binding = 0, std140) uniform U { uvec4 i[8]; vec4 f[8]; mat4 m[4]; vec4 last[4]; } u;
layout(binding = 1, std140) uniform Extra { vec4 f[2]; mat4 m; float end; } extra;
layout(location = 0) in vec4 point;
const vec4 corners[4] = vec4[](vec4(-1, -1, 0, 1), vec4(1, -1, 0, 1), vec4(-1, 1, 0, 1), vec4(1, 1, 0, 1));
const float weights[8] = float[](0.5, 1.25, -0.75, 2.0, 1.5, 0.25, -1.0, 1.75);
vec4 bent(vec4 v, float by) { if (v.x < -0.5) return v; return v + v.yzxw * sin(by); }"""

# P is the latest part of the position, and V any of them. R, Q and N are a uniform float, vec4 and matrix, of which
# there are few, so that equal expressions are common. D is a uniform uint, and X is the statement's own name.
_STEPS = (
    "$X = $N * $P;", "$X = $N * ($N * $P);", "$X = $P * $N;", "$X = $N * vec4($P.xyz, 1.0);", "$X = $N * $N * $P;",
    "$X = $P + $Q * sin($R);", "$X = $P * $R * $R;", "$X = $P / (abs($R) + 0.5);", "$X = ($P - $Q) + ($V - $Q);",
    "$X = mix($P, $Q, $R);", "$X = $P + normalize($Q + 3.0) * (0.3 * 1.7);", "$X = bent($P, $R);",
    "$X = $P; if (point.y > 0.0) $X += $Q * cos($R);", "$X = $P; if (point.z > 0.0) $X = $N * ($N * $P);",
    "$X = $P; if ($D < 8u) $X *= exp($R);", "if (point.x > 0.0) $X = $P * tanh($R); else $X = $V + tanh($R);",
    "$X = $P; for (int k = 0; k < 3; k++) $X += sin($Q * float(k)) * point;",
    "$X = $P; for (uint k = 0u; k < ($D & 3u); k++) $X += cos($Q);",
    "$X = $P + $N * ($N * ($N * corners[gl_VertexIndex & 3]));", "$X = $P * sin(weights[$D & 7u] * $R);",
    "$X = $P * weights[gl_VertexIndex & 7] * $R;", "$X = $P + float(uint(gl_VertexIndex) / ($D | 1u)) * $Q;",
    "kept[0] = sin($Q); kept[1] = $P; $X = kept[0] * $R + kept[1];",
)  # fmt: skip
_OTHER_WORK = (
    "$V", "$N * $V", "$N * ($N * $P)", "$Q * cos($R)", "vec4(sin($R), cos($R), tanh($R), exp($R))", "$V * $R * $R",
    "$V / (abs($R) + 0.5)", "floor($V * $R)", "inverse($N) * $V", "inverse($N * $N) * point",
    "corners[gl_VertexIndex & 3] + corners[gl_InstanceIndex & 3]", "vec4(weights[gl_VertexIndex % 7])",
    "kept[gl_VertexIndex & 1]", "bent($V, $R)", "point.w > 0.0 ? $N * $V : sin($Q)", "$V * 0.3719 + 1.917",
)  # fmt: skip
_UNIFORMS = {
    "R": ("u.f[0].x", "u.f[1].y", "extra.f[0].z", "u.last[1].w"),
    "Q": ("u.f[2]", "u.f[3]", "extra.f[1]", "u.last[2]"),
    "N": ("u.m[0]", "u.m[1]", "u.m[2]", "u.m[3]", "extra.m"),
    "D": ("u.i[0].x", "u.i[1].y"),
}


def generate_pair(seed: int) -> tuple[Source, Source]:
    random = Random(f"pair {seed}")
    parts = ["point"]

    def fill(form: str, name: str = "") -> str:
        choices = {"X": [name], "P": parts[-1:], "V": parts, **_UNIFORMS}
        return re.sub(r"\$([A-Z])", lambda match: random.choice(choices[match[1]]), form)

    declarations: tuple[list[str], list[str]] = [], []
    prepass: list[str] = []
    colour: list[str] = []

    def declare_output(name: str) -> None:
        qualifier = "invariant " * (random.random() < 0.1)
        declarations[1].append(f"layout(location = {len(declarations[1])}) {qualifier}out vec4 {name};")

    def add_other_work() -> None:
        for _ in range(random.randint(0, 2)):
            declare_output(name := f"other{len(colour)}")
            colour.append(f"{name} = {fill(random.choice(_OTHER_WORK))};")

    for number in range(random.randint(1, 4)):
        add_other_work()
        name = f"part{number}"
        declarations[0].append(f"vec4 {name};")
        if random.random() < 0.3:
            declare_output(name)
        else:
            colour.append(f"vec4 {name};")
        prepass.append(fill(random.choice(_STEPS), name))
        colour.append(prepass[-1])
        parts.append(name)
    prepass.append(fill(random.choice(("gl_Position = $P;", "gl_Position = $N * $P;", "gl_Position = $N * $N * $P;"))))
    colour.append(prepass[-1])
    add_other_work()
    return _source(declarations[0], prepass), _source(declarations[1], colour)


def _source(declarations: list[str], statements: list[str]) -> Source:
    body = ["vec4 kept[2] = vec4[](point, point);", *statements]
    return Source("vert", "\n".join([_HEAD, *declarations, "void main() {", *(f"  {line}" for line in body), "}\n"]))

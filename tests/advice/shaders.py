"""Where the shaders of these tests are, and small ones to write."""

import functools

import predraw
from tests.support.tools import EXAMPLES, ROOT

FOLDERS = [*(ROOT / "tests/shaders" / name for name in ("advice", "samples", "faults/engines", "engines", "sources"))]
VERTEX = """#version 450
layout(binding = 0) uniform Frame { mat4 proj, view, model; };
layout(location = 0) in vec3 position;
void main() {
    gl_Position = proj * view * model * vec4(position, 1);
}
"""


def path_of(name):
    return next(path for folder in (*FOLDERS, EXAMPLES) if (path := folder / name).is_file())


def findings_in(path, **options):
    advice = predraw.advise(path, jobs=1, **options)
    assert (advice.errors, advice.warnings) == ((), ())
    return advice.findings


@functools.cache
def findings_of(name):
    return findings_in(path_of(name))


def fragment(body, members="vec4 a, b; float s, t; int n;", helpers=""):
    """The body starts on line 6."""
    return f"""#version 450
layout(binding = 0) uniform U {{ {members} }} u;
layout(location = 0) in vec4 v; layout(location = 0) out vec4 colour;
{helpers}
void main() {{
{body}
}}
"""

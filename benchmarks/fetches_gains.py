"""What the `fetches` pass does to typical shaders on each target's real compiler, and how many of a corpus it touches.

python benchmarks/fetches_gains.py [--corpus FOLDER] [TARGET...]

The target's costs decide, under each value of --prefer. The exit status is 1 if a preferred statistic got worse.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from predraw import optimize
from predraw.device.compiler import Compiler
from predraw.passes.fetches.finding import FETCHES
from predraw.passes.settings import PREFERENCES
from predraw.spirv import decode
from predraw.targets import load_target, target_names

ALLOW = "subgroups,full-subgroups"
SAMPLE = Path(__file__).parents[1] / "tests" / "shaders" / "samples" / "fetches.comp"
_RESOURCES = """#version 450
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) uniform sampler2D kernel;
layout(binding = 2) uniform samplerBuffer table;
layout(binding = 3) uniform U { ivec2 origin; };
"""
_FRAMES = {
    "comp": """layout(local_size_x = 64) in; layout(binding = 4, rgba8) uniform writeonly image2D result;
        void main() { ivec2 at = ivec2(gl_GlobalInvocationID); vec4 y = vec4(0); BODY imageStore(result, at, y); }""",
    "frag": "layout(location = 0) out vec4 y; void main() { ivec2 at = ivec2(gl_FragCoord); y = vec4(0); BODY }",
}
_BODIES = {
    "blur": "for (int k = 0; k < 15; k++) y += texelFetch(picture, at + ivec2(k, 0), 0) * texelFetch(table, k).x;",
    "convolution": """for (int r = 0; r < 5; r++) for (int c = 0; c < 5; c++)
        y += texelFetch(picture, at + ivec2(c, r), 0) * texelFetch(kernel, origin + ivec2(c, r), 0).x;""",
    "palette": """vec3 colour = texelFetch(picture, at, 0).rgb; y.a = 1e9;
        for (int k = 0; k < 16; k++) {
          vec3 entry = texelFetch(kernel, ivec2(k, origin.y), 0).rgb;
          float miss = dot(entry - colour, entry - colour);
          y = miss < y.a ? vec4(entry, miss) : y;
        }""",
    "curve": """vec4 x = texelFetch(picture, at, 0);
        for (int k = 0; k < 12; k++) y = y * x + texelFetch(table, origin.x + k).x;""",
    "matrix": """vec4 x = texelFetch(picture, at, 0);
        for (int k = 0; k < 4; k++) y[k] = dot(x, texelFetch(table, origin.x + k));""",
    "sharpen": """for (int r = 0; r < 3; r++) for (int c = 0; c < 3; c++)
        y += texelFetch(picture, at + ivec2(c, r), 0) * texelFetch(kernel, ivec2(c, r), 0).x;""",
    "lights": """vec3 normal = texelFetch(picture, at, 0).xyz;
        for (int k = 0; k < 8; k++) {
          vec4 light = texelFetch(table, origin.x + k);
          y.x += max(dot(normal, light.xyz), 0.0) * light.w;
        }""",
    "waves": """for (int k = 0; k < 20; k++) {
          vec2 wave = texelFetch(kernel, origin + ivec2(k, 0), 0).xy;
          y.x += wave.x * sin(wave.y * float(at.x));
        }""",
}


def shaders() -> Iterator[tuple[str, bytes]]:
    sources = {SAMPLE.name: SAMPLE.read_text()}
    for stage, frame in _FRAMES.items():
        sources |= {f"{name}.{stage}": _RESOURCES + frame.replace("BODY", body) for name, body in _BODIES.items()}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in sources.items():
            Path(folder, name).write_text(text)
            command = ["glslang", "-V", "--quiet", "--target-env", "vulkan1.1", name, "-o", "out.spv"]
            subprocess.run(command, cwd=folder, check=True)
            yield name, Path(folder, "out.spv").read_bytes()


def measure(name: str, originals: dict[str, bytes]) -> int:
    """Print each shader that changes, and return how many got worse."""
    target = load_target(name)
    names, worse = target.statistics, 0
    goals = {"throughput": names.cost, "latency": names.latency or names.cost, "size": names.size}
    with Compiler(jobs=1) as compiler:
        for prefer in PREFERENCES:
            for shader, original in originals.items():
                result = optimize(original, target=name, allow=ALLOW, prefer=prefer)
                if "fetches" in result.passes["shader.spv"]:
                    outcomes = compiler.compile({"before": original, "after": result.spirv}, target)
                    before, after = (outcomes[side].statistics[goals[prefer]] for side in ("before", "after"))
                    worse += after > before
                    change = f"{goals[prefer]} {before:g} -> {after:g} ({after / before - 1:+.0%})"
                    print(f"{name:14} {prefer:11} {shader:17} {change}{'   WORSE' * (after > before)}", flush=True)
    return worse


def survey(corpus: Path) -> None:
    modules = {path: path.read_bytes() for path in sorted(corpus.rglob("*.spv"))}
    fetching = [path for path, data in modules.items() if any(f.find_all(*FETCHES) for f in decode(data).functions)]
    touched = 0
    for path in fetching:
        result = optimize(modules[path], passes="fetches", allow=ALLOW, explain=True)
        touched += result.spirv != modules[path]
        for line in result.explanation["shader.spv"]:
            print(f"{path.relative_to(corpus)}: {line}")
    print(f"{len(modules)} shaders, {len(fetching)} with fetches, {touched} changed when forced")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("targets", nargs="*", default=[name for name in target_names() if name != "generic"])
    parser.add_argument("--corpus", type=Path)
    arguments = parser.parse_args()
    originals = dict(shaders())
    worse = sum(measure(name, originals) for name in arguments.targets)
    if arguments.corpus:
        survey(arguments.corpus)
    return int(worse > 0)


if __name__ == "__main__":
    sys.exit(main())

"""Makes edits that `advise` recommends, and compares the saving that it predicts with what a real compiler shows.

python benchmarks/advice_predictions.py [--target T]...

It fails unless four in five of the predictions are within a factor of 1.5.
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from opt_measuring import meets

import predraw
from predraw.targets import load_target

ROOT = Path(__file__).parents[1]
SAMPLES, ENGINES, EXAMPLES = ROOT / "tests/shaders/samples", ROOT / "tests/shaders/faults/engines", ROOT / "examples"
FACTOR = 1.5
TARGETS = ("amd-rdna2", "nvidia-ampere", "intel-arc", "apple-m1", "adreno-750")
DIVIDE = "uint divide(uint n, uvec2 by) { uint high, low; umulExtended(n, by.x, high, low); return high + n >> by.y; }"


class Edit(NamedTuple):
    source: Path
    expression: str
    """As `advise` quotes it."""
    members: str
    """Of a block that the edit adds: a storage buffer for a table, and otherwise a uniform one."""
    replacement: str
    """For the expression."""
    others: tuple[tuple[str, str], ...] = ()
    """Patterns to replace too, with their replacements."""

    def apply(self) -> str:
        text = self.source.read_text().replace(self.expression, self.replacement)
        for pattern, replacement in self.others:
            text = re.sub(pattern, replacement, text)
        kind = "readonly buffer" if "moved" in self.members else "uniform"
        block = f"layout(set = 0, binding = 7) {kind} Added {{ {self.members} }};" * bool(self.members)
        return re.sub(r"^(?=layout)", f"{block}\n{DIVIDE}\n", text, count=1, flags=re.MULTILINE)


EDITS = (
    Edit(ENGINES / "ubo.vert", "mat3(transpose(inverse(F.view*M)))", "mat3 normal_matrix;", "normal_matrix"),
    Edit(ENGINES / "ubo.vert", "F.proj*F.view*M", "mat4 mvp;", "mvp"),
    Edit(
        ENGINES / "bda_helper.comp",
        "exp2(stops)*cos(angle)+sin(angle)",
        "",
        "p.gain",
        (("angle; } p", "angle, gain; } p"),),
    ),
    Edit(
        ENGINES / "unravel_loop.comp",
        "rest%shape.size[k]",
        "uvec2 by[4];",
        "rest-divide(rest,by[k])*shape.size[k]",
        ((r"rest/=shape.size\[k\]", "rest=divide(rest,by[k])"),),
    ),
    Edit(SAMPLES / "divide.comp", "b.data[id] / (u.i[0].x + 1u)", "uvec2 by;", "divide(b.data[id], by)"),
    Edit(
        SAMPLES / "transform.vert",
        "camera.view * (camera.model * vec4(position, 1.0))",
        "mat4 model_view;",
        "model_view * vec4(position, 1.0)",
    ),
    Edit(SAMPLES / "transform.vert", "(camera.view * camera.light).xyz", "vec3 view_light;", "view_light"),
    Edit(SAMPLES / "big_table.comp", "table[b.data[id] % 256u]", "uint moved[256];", "moved[b.data[id] % 256u]"),
    Edit(
        SAMPLES / "dither.frag",
        "palette[clamp(int(shade * 5.0 + bayer[p.y * 4 + p.x] / 16.0), 0, 5)]",
        "vec3 moved[6];",
        "moved[clamp(int(shade * 5.0 + bayer[p.y * 4 + p.x] / 16.0), 0, 5)]",
    ),
    Edit(EXAMPLES / "crc32.comp", "REMAINDERS[crc & 0xffu]", "uint moved[256];", "moved[crc & 0xffu]"),
    Edit(
        EXAMPLES / "tonemap.frag",
        "FILM_CURVE[below]",
        "float moved[64];",
        "moved[below]",
        ((r"FILM_CURVE\[below \+ 1\]", "moved[below + 1]"),),
    ),
    Edit(
        EXAMPLES / "tonemap.frag",
        "exposure * dot(camera.white_point, vec3(0.2126, 0.7152, 0.0722)) / camera.white_point",
        "vec3 balance;",
        "balance",
    ),
    Edit(
        EXAMPLES / "render/scene.vert",
        "frame.projection * (frame.view * (frame.model * position))",
        "mat4 mvp;",
        "mvp * position",
    ),
    Edit(EXAMPLES / "render/scene.vert", "transpose(inverse(mat3(frame.model)))", "mat3 turn;", "turn"),
    Edit(
        EXAMPLES / "render/scene.frag",
        "vec3(heading * cos(frame.sun_elevation), sin(frame.sun_elevation))",
        "vec3 to_sun;",
        "to_sun",
    ),
)


def costs_of(folder: Path, target: str) -> dict[str, float]:
    output = folder.with_suffix(".json")
    predraw.stats(folder, target=target, output=output, include=[EXAMPLES / "render"], jobs=1)
    statistic = load_target(target).statistics.cost
    return {name: own[statistic] for name, own in json.loads(output.read_text())["shaders"].items()}


def factors_on(target: str, scratch: Path) -> list[float]:
    """For each edit that `advise` recommends on the target, how far apart the two shares are."""
    findings = predraw.advise(sorted({edit.source for edit in EDITS}), target=target, jobs=1).findings
    shares = {(finding.file, finding.expression): finding.share for finding in findings}
    edits = [edit for edit in EDITS if (str(edit.source), edit.expression) in shares]
    (folder := scratch / target).mkdir()
    for number, edit in enumerate(edits):
        (folder / edit.source.name).write_text(edit.source.read_text())
        (folder / f"{number}{edit.source.suffix}").write_text(edit.apply())
    costs, factors = costs_of(folder, target), []
    for number, edit in enumerate(edits):
        before, after = costs[f"{edit.source.name}.spv"], costs[f"{number}{edit.source.suffix}.spv"]
        predicted, measured = shares[str(edit.source), edit.expression], 1 - after / before
        factors.append(max(predicted / measured, measured / predicted) if measured > 0 else float("inf"))
        print(
            f"{target:14} {edit.source.name:18} {edit.expression[:36]:36} predicted {predicted:4.0%}, "
            f"measured {measured:4.0%} ({before:g} to {after:g}){'' if factors[-1] <= FACTOR else '  off'}"
        )
    return factors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--target", action="append", help="default: one of each vendor")
    targets = parser.parse_args().target or TARGETS
    with tempfile.TemporaryDirectory() as scratch:
        factors = [factor for target in targets for factor in factors_on(target, Path(scratch))]
    close = sum(factor <= FACTOR for factor in factors)
    return not meets(f"{close} of {len(factors)} within a factor of {FACTOR}", close / len(factors), 0.8, at_least=True)


if __name__ == "__main__":
    sys.exit(main())

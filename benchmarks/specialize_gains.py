"""What known values gain in Qt Quick3D and pygfx, as Markdown tables.

xvfb-run python benchmarks/specialize_gains.py FOLDER [NAME...] [--step static|scenes|instructions]

FOLDER is where `layer_programs.py --install` put the programs. Every step starts from a capture of the first scene.

static        the real compilers' cost for each captured shader, with every word that never changed assumed
scenes        the plan's frame and picture on that scene, on another, and with settings that make every guard fail
instructions  those that lavapipe's compiled code executes, with and without the plan. It takes valgrind some minutes.
"""

import argparse
import json
import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

from layer_programs import Bench
from programs.catalog import HERE, script

import predraw
from predraw.layer.capture_format import CapturedPipeline, read_capture
from predraw.layer.values import constant_words
from predraw.passes.known import KnownValue
from predraw.passes.specialize.members import place_name
from predraw.passes.specialize.memory import KnownMemory, Location, uniform_blocks
from predraw.passes.specialize.numbers import number_text
from predraw.spirv import decode
from predraw.spirv.specialization import scalar_name

_TARGETS = ("amd-rdna2", "nvidia-ampere", "intel-arc")
_CAPTURED_FRAMES, _CHECKED_FRAMES, _COUNTED_FRAMES = 20, 4, 3
_TIMED_FRAMES = {"quick3d": 80, "pygfx": 36}
_OTHER_SCENES = {
    "quick3d": [script("quick3d.py", str(HERE / name)) for name in ("OtherScene.qml", "OtherSettings.qml")],
    "pygfx": [script("pygfx_other_scene.py", *flags) for flags in ((), ("--unusual",))],
}


class KnownValues(Bench):
    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name, folder)
        self.frames = _TIMED_FRAMES[name]
        titles = "The captured scene", "Another scene", "Other settings"
        self.commands = dict(zip(titles, [self.program.command, *_OTHER_SCENES[name]], strict=True))
        self.capture, self.plan = self.results / "known-capture", self.results / "known-plan"
        self._predraw("capture", "-o", self.capture, "--", *self.program.command(_CAPTURED_FRAMES))
        self._predraw("opt", self.capture, "-o", self.plan, "--jobs", "1")

    def static(self) -> Iterator[list[str]]:
        """A module that several pipelines have counts once, with the values of the slowest."""
        shaders: dict[bytes, list[str]] = {}
        for pipeline in read_capture(self.capture).pipelines:
            for stage in pipeline.stages:
                spirv = (self.capture / pipeline.path_of(stage)).read_bytes()
                shaders.setdefault(spirv, list(_assignments(pipeline, spirv)))
        cells = [str(len(shaders))]
        for target in _TARGETS:
            outputs = [predraw.optimize(spirv, assume=known, target=target).spirv for spirv, known in shaders.items()]
            ratios = map(float.__truediv__, self._costs(outputs, target), self._costs(list(shaders), target))
            cells.append(f"{statistics.geometric_mean(ratios) - 1:+.1%}")
        yield cells

    def scenes(self) -> Iterator[list[str]]:
        for title, command in self.commands.items():
            self.checked, self.timed = command(_CHECKED_FRAMES), command(self.frames)
            # A comparison marks in its plan what did not pay.
            shutil.copytree(self.plan, copy := self.results / "known-compared", dirs_exist_ok=True)
            ratio = self._compare(copy)
            pipelines = json.loads(copy.with_suffix(".json").read_text())["pipelines"]
            held, checked = (
                sum(guard[key] for one in pipelines for guard in one["guards"]) for key in ("held", "checked")
            )
            yield [title, f"{held} of {checked}", ratio, self._check(self.plan)]

    def instructions(self) -> Iterator[list[str]]:
        counts = []
        for launcher in (self._run, lambda command: self._predraw("run", self.plan, "--", *command)):
            flags = "--tool=callgrind", "--compress-strings=no", f"--callgrind-out-file={self.results / 'counts'}"
            launcher(["valgrind", *flags, *self.program.command(_COUNTED_FRAMES)])
            counts.append(_outside_files(self.results / "counts"))
        yield [*(f"{count / 1e6:,.0f} million" for count in counts), f"{counts[1] / counts[0] - 1:+.1%}"]

    def _costs(self, modules: list[bytes], target: str) -> list[float]:
        (folder := self.results / "known-modules").mkdir(exist_ok=True)
        paths = [folder / f"{number}.spv" for number in range(len(modules))]
        for path, spirv in zip(paths, modules, strict=True):
            path.write_bytes(spirv)
        (result,) = predraw.stats(paths, target=target, jobs=1)
        return [float(max(result.shaders[path.name][result.headline[0]], 1)) for path in paths]


def _assignments(pipeline: CapturedPipeline, spirv: bytes) -> Iterator[str]:
    known = [KnownValue(None, offset, bits.to_bytes(4, "little")) for offset, bits in constant_words(pipeline.push)]
    known += (
        KnownValue((buffer.set, buffer.binding), offset, bits.to_bytes(4, "little"), buffer.element)
        for buffer in pipeline.buffers
        for offset, bits in constant_words(buffer)
    )
    memory = KnownMemory(known)
    for block in uniform_blocks(decode(spirv)):
        for word in Location.of(block).words():
            if (bits := memory.bits(word)) is not None and (text := number_text(bits, scalar_name(word.type))) != "nan":
                yield f"{place_name(word)}={text}"


def _outside_files(profile: Path) -> int:
    """The instructions in a Callgrind profile that were compiled at run time, which no file holds."""
    total, is_compiled, is_call = 0, False, False
    for line in profile.read_text(errors="replace").splitlines():
        if line.startswith("ob="):
            is_compiled = line == "ob=???"
        elif is_compiled and not is_call and line[:1] in tuple("0123456789+-*"):
            total += sum(map(int, line.split()[1:2]))
        is_call = line.startswith("calls=")
    return total


def main() -> None:
    columns = {
        "static": ["Shaders", *(f"`{target}`" for target in _TARGETS)],
        "scenes": ["Scene", "Guards held", "Frame", "Picture"],
        "instructions": ["Before", "After", "Change"],
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(_OTHER_SCENES))
    parser.add_argument("--step", action="append", choices=columns, help="Do only this one. Repeatable.")
    arguments = parser.parse_args()
    benches = [KnownValues(name, arguments.folder.resolve()) for name in arguments.names or _OTHER_SCENES]
    for step in arguments.step or columns:
        print("\n| Program |", " | ".join(columns[step]), "|\n" + "|---" * (len(columns[step]) + 1) + "|")
        for bench in benches:
            for cells in getattr(bench, step)():
                print("|", " | ".join([bench.program.title, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()

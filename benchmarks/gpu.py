"""Packs one folder that checks and times predraw on a machine with only Python, NumPy and a Vulkan driver.

python benchmarks/gpu.py CORPUS FOLDER [--target T]     here, with pip, micromamba, glslang and a C++ compiler
python FOLDER [--output RESULTS] [--device NAME]        there, offline, for at most eight minutes

Both machines must be Linux on x86-64, and that one's C library no older than this one's.
"""

import argparse
import hashlib
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

from gpu_layer import commands_of

import predraw
from predraw.build.sources import find_shaders, read_shader
from predraw.layer.building import layer_environment
from predraw.semantics import DIVISIONS
from predraw.spirv import decode
from predraw.spirv.reflection import reflect
from predraw.spirv.stages import scan_entry_points
from predraw.support.worker import Worker
from predraw.verifier.fields import block_fields
from predraw.verifier.run.launch import LAVAPIPE, device_launch

_HERE = Path(__file__).parent
_OWN = _HERE.parent / "tests" / "shaders"
_SCRIPTS = {"gpu_run.py": "__main__.py"} | {
    name: name for name in ("gpu_layer.py", "run_times.py", "times_chart.py", "verify_corpus.py")
}
_PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# Machines for compute seldom have the loader, nor the EGL and X libraries that NVIDIA's driver always opens.
_LIBRARIES = "libvulkan-loader libglvnd libegl xorg-libx11 xorg-libxext libxcb xorg-libxau xorg-libxdmcp"
_MOST_BYTES = 40e6
_VERIFIED, _UNDER_THE_LAYER = 30, 4


class Experiment(NamedTuple):
    """One pass, forced by itself, on this many shaders that it changes."""

    name: str
    forced: str
    shaders: int
    suits: Callable[[bytes], bool]
    assumed: Callable[[bytes], list[str]] = lambda _: []


def _stage(spirv: bytes) -> str:
    return scan_entry_points(spirv)[0][1]


def _is_not_vertex(spirv: bytes) -> bool:
    return _stage(spirv) in ("compute", "fragment")


def _divides(spirv: bytes) -> bool:
    divisions = (found for function in decode(spirv).functions for found in function.find_all(*DIVISIONS))
    return _stage(spirv) == "compute" and any(division.args[1].integer is None for division in divisions)


def _pushed_integers(spirv: bytes) -> list[str]:
    """`--assume` for the sizes and strides, at values on which the verifier found that the kernel does real work."""
    if (block := reflect(decode(spirv)).entry_points[0].push_constants) is None:
        return []
    try:
        with Worker(device_launch()) as worker:
            job, _ = worker.call(commands_of, spirv, LAVAPIPE)
    except predraw.PredrawError:
        return []
    integers = (field for field in block_fields(block, len(job.push)) if field.dtype[0] in "iu" and not field.shape)
    return [f"push+{field.offset}={field.view(job.push)}" for field in integers]


EXPERIMENTS = (
    Experiment("tables", "tables", 32, _is_not_vertex),
    Experiment("divisions", "preamble", 32, _divides),
    Experiment("preamble", "preamble", 16, lambda spirv: _stage(spirv) == "fragment"),
    Experiment("promote", "promote", 8, _is_not_vertex),
    Experiment("fetches", "fetches", 8, _is_not_vertex),
    Experiment("specialize", "specialize", 12, _divides, _pushed_integers),
)


def pack_shaders(corpus: Path, folder: Path, target: str, first: str) -> None:
    options: dict[str, Any] = {"target": target, "bind": "auto", "allow": "subgroups"}
    for name, spirv in _read(_OWN / "cases").items():
        _add(folder / "cases", name, spirv, options | {"exact": True, "passes": "tables,preamble,promote"})
    shaders = _read(corpus) | {f"samples/{name}": spirv for name, spirv in _read(_OWN / "samples").items()}
    # In an order that has nothing to do with their names, so that the first few are a fair sample.
    names = sorted(shaders, key=lambda name: hashlib.sha256(shaders[name]).digest())
    paid = {name: _passes(shaders[name], options) for name in names}
    changed = [name for name in names if paid[name]]
    for name in changed[:_VERIFIED]:
        _add(folder / "sample", name, shaders[name], options)
    for experiment in EXPERIMENTS:
        forced = options | {"passes": experiment.forced}
        ranked = sorted(names, key=lambda name: (experiment.forced not in paid[name], not name.startswith(f"{first}/")))
        suited = (name for name in ranked if experiment.suits(shaders[name]))
        flagged = ((name, forced | {"assume": experiment.assumed(shaders[name])}) for name in suited)
        fired = ((name, flags) for name, flags in flagged if _passes(shaders[name], flags))
        for name, flags in itertools.islice(fired, experiment.shaders):
            _add(folder / "times", f"{experiment.name}/{name}", shaders[name], flags)
    (folder / "layer").mkdir()
    for stage in ("compute", "fragment"):
        for name in [name for name in changed if _stage(shaders[name]) == stage][:_UNDER_THE_LAYER]:
            (folder / "layer" / name.replace("/", "-")).write_bytes(shaders[name])


def _read(folder: Path) -> dict[str, bytes]:
    return {item.name: read_shader(item).spirv for item in find_shaders([folder])}


def _passes(spirv: bytes, options: Mapping[str, Any]) -> tuple[str, ...]:
    (passes,) = predraw.optimize(spirv, **options).passes.values()
    return passes


def _add(part: Path, name: str, spirv: bytes, options: Mapping[str, Any]) -> None:
    """Put a shader in `before`, and its output in `after`."""
    source = part / "before" / name
    source.parent.mkdir(parents=True, exist_ok=True)
    source.write_bytes(spirv)
    if errors := predraw.optimize_files(source, part / "after" / name, **options).errors:
        raise SystemExit(errors[0])


def pack_python(folder: Path) -> None:
    for script, name in _SCRIPTS.items():
        shutil.copy(_HERE / script, folder / name)
    shutil.copytree(Path(predraw.__file__).parent, folder / "predraw", ignore=shutil.ignore_patterns("__pycache__"))
    packages = [f"{name}=={metadata.version(name)}" for name in ("vulkan", "cffi", "pycparser")]
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--only-binary=:all:"]
    # The wheels for each Python differ only in cffi's extension, which has the version in its name.
    for version in _PYTHONS:
        with tempfile.TemporaryDirectory() as scratch:
            wheels = ["--platform", "manylinux2014_x86_64", "--python-version", version]
            subprocess.run([*install, *wheels, "--target", scratch, *packages], check=True)
            shutil.copytree(scratch, folder, dirs_exist_ok=True)


def pack_libraries(folder: Path) -> None:
    (folder / "lib").mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        create = ["micromamba", "create", "--yes", "--quiet", "--no-deps", "--override-channels", "-c", "conda-forge"]
        subprocess.run([*create, "--prefix", f"{scratch}/prefix", *_LIBRARIES.split()], check=True)
        for library in Path(scratch, "prefix", "lib").glob("*.so.[0-9]"):
            shutil.copy(library, folder / "lib")
    os.environ |= {"PREDRAW_CACHE_DIR": str(folder / "cache"), "CXXFLAGS": "-static-libstdc++ -static-libgcc -s"}
    layer_environment("capture", folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path, help="must not exist")
    parser.add_argument("--target", default="nvidia-ampere")
    parser.add_argument("--first", default="ggml", metavar="SET", help="the set whose shaders are timed above all")
    arguments = parser.parse_args()
    folder = arguments.folder
    if folder.exists():
        parser.error(f"{folder} exists")
    folder.mkdir(parents=True)
    pack_python(folder)
    pack_shaders(arguments.corpus, folder, arguments.target, arguments.first)
    pack_libraries(folder)
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"{folder}: {size / 1e6:.1f} MB, of at most {_MOST_BYTES / 1e6:.0f}")
    return size > _MOST_BYTES


if __name__ == "__main__":
    sys.exit(main())

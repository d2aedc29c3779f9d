"""Builds the native layer into the user's cache on first use, and gives the environment that enables it."""

import hashlib
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from predraw.support.cache_folder import cache_folder
from predraw.support.errors import PredrawError
from predraw.support.files import write_atomically

Mode = Literal["capture", "run", "compare"]

NAME = "VK_LAYER_PREDRAW_optimizer"
SOURCES = Path(__file__).with_name("native")
FLAGS = ("-std=c++17", "-fno-exceptions", "-fno-rtti", "-fPIC", "-fvisibility=hidden", "-pthread")
# The layer has a thread and runs at exit, so it must stay loaded after the program's last instance is gone.
_LINK_FLAGS = ("-shared", "-Wl,-z,nodelete", "-Wl,-Bsymbolic")
_OPTIMIZATION = ("-O1",)
_LIBRARY = "libpredraw_layer.so"
_MANIFEST = "predraw_layer.json"
_OLDEST_HEADERS = "1.3.239"


def layer_environment(
    mode: Mode, records: Path, plan: Path | None = None, base: Mapping[str, str] | None = None
) -> dict[str, str]:
    """The variables to add to `base`, or to this process's environment. The layer is built if the cache lacks it."""
    folder = _cached_folder()
    if not is_built():
        build_layer(folder)
    return environment_for(folder, mode, records, plan, os.environ if base is None else base)


def is_built() -> bool:
    return all((_cached_folder() / name).is_file() for name in (_LIBRARY, _MANIFEST))


def environment_for(
    folder: Path, mode: Mode, records: Path, plan: Path | None, base: Mapping[str, str]
) -> dict[str, str]:
    """Enables the layer that was built in `folder`. It goes first, so that other layers see what it adds."""
    # The loader ignores the second of these when the first is set.
    search = "VK_LAYER_PATH" if "VK_LAYER_PATH" in base else "VK_ADD_LAYER_PATH"
    other_layers = [name for name in base.get("VK_INSTANCE_LAYERS", "").split(":") if name not in ("", NAME)]
    return {
        search: ":".join(filter(None, (str(folder), base.get(search)))),
        "VK_INSTANCE_LAYERS": ":".join((NAME, *other_layers)),
        "PREDRAW_LAYER_MODE": mode,
        "PREDRAW_LAYER_RECORDS": str(records.absolute()),
        "PREDRAW_LAYER_PLAN": str(plan.absolute()) if plan else "",
    }


def build_layer(folder: Path, flags: Sequence[str] = _OPTIMIZATION, sources: Path = SOURCES) -> None:
    """Compile with `CXX` and `CXXFLAGS`, and write the library and the loader's manifest in `folder`."""
    if sys.platform != "linux":
        raise PredrawError("the Vulkan layer runs only on Linux so far")
    compiler = [*_compiler(), *FLAGS, *flags, *shlex.split(os.environ.get("CXXFLAGS", ""))]
    if _compile([*compiler, "-fsyntax-only"], '#include "api.h"', sources).returncode:
        raise PredrawError(
            f"building the Vulkan layer needs Vulkan's headers, {_OLDEST_HEADERS} or later, and a C++17 library: "
            "install libvulkan-dev and g++ (Debian, Ubuntu) or vulkan-headers and gcc-c++ (Fedora)"
        )
    with tempfile.TemporaryDirectory() as scratch:
        library = Path(scratch) / _LIBRARY
        compiled = _compile([*compiler, *_LINK_FLAGS, "-o", str(library)], single_source(sources), sources)
        if compiled.returncode:
            lines = compiled.stderr.splitlines() or [f"the compiler's status was {compiled.returncode}"]
            raise PredrawError(f"cannot build the Vulkan layer: {next((n for n in lines if 'error' in n), lines[-1])}")
        write_atomically({folder / _LIBRARY: library.read_bytes(), folder / _MANIFEST: _manifest()})


def single_source(sources: Path = SOURCES) -> str:
    """All the files as one, which compiles several times faster since the standard headers are read once."""
    return "".join(f'#include "{path.name}"\n' for path in sorted(sources.glob("*.cpp")))


def _compiler() -> list[str]:
    chosen = shlex.split(os.environ.get("CXX", ""))
    for command in [chosen] if chosen else [["c++"], ["g++"], ["clang++"]]:
        if shutil.which(command[0]):
            return command
    wanted = f"{chosen[0]}, which CXX names" if chosen else "a C++ compiler"
    raise PredrawError(f"building the Vulkan layer needs {wanted}: install g++ (Debian, Ubuntu) or gcc-c++ (Fedora)")


def _compile(command: list[str], source: str, sources: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [*command, f"-I{sources}", "-x", "c++", "-"], input=source, capture_output=True, text=True, errors="replace"
    )


def _manifest() -> bytes:
    layer = {
        "name": NAME,
        "type": "GLOBAL",
        "library_path": f"./{_LIBRARY}",
        "api_version": "1.4.0",
        "implementation_version": "1",
        "description": "Captures a program's pipelines for predraw, and swaps in their optimized variants",
    }
    return json.dumps({"file_format_version": "1.2.0", "layer": layer}, indent=2).encode()


def _cached_folder() -> Path:
    digest = hashlib.sha256(repr((FLAGS, _LINK_FLAGS, _OPTIMIZATION, platform.machine())).encode() + _manifest())
    for path in sorted([*SOURCES.glob("*.cpp"), *SOURCES.glob("*.h")]):
        digest.update(path.read_bytes())
    return cache_folder() / "layer" / digest.hexdigest()[:16]

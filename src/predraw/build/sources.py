"""Finds shaders and reads them as SPIR-V, through the Khronos tools where they are GLSL, HLSL or assembly."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from predraw.build.paths import Input, find_inputs
from predraw.optimizer.pipeline import MAX_MODULE_BYTES
from predraw.support.errors import PredrawError
from predraw.support.files import StrPath

PREAMBLE_SUFFIX = ".preamble.spv"
_STAGES_NEEDING_SPIRV_1_4 = {".mesh", ".task", ".rgen", ".rint", ".rahit", ".rchit", ".rmiss", ".rcall"}
_STAGES = {".vert", ".tesc", ".tese", ".geom", ".frag", ".comp", *_STAGES_NEEDING_SPIRV_1_4}
_LANGUAGES = {".glsl", ".hlsl"}


class Shader(NamedTuple):
    """SPIR-V, and the files that its source included."""

    spirv: bytes
    includes: tuple[Path, ...] = ()


def find_shaders(paths: Iterable[StrPath], output: StrPath | None = None) -> list[Input]:
    """The shaders that `paths` name. A folder gives its `.spv` files or, if it has none, its sources."""
    return find_inputs(paths, _select, rename=_compiled_name, output=output)


def read_shader(item: Input) -> Shader:
    """Read or compile one shader. Errors name the file."""
    data = item.read(MAX_MODULE_BYTES)
    if _suffix(item.path) == ".spvasm":
        version = re.search(rb"^; Version: (1\.\d)", data, re.MULTILINE)
        environment = f"spv{version[1].decode()}" if version else "vulkan1.1"
        return _compile(item, ["spirv-as", "--target-env", environment], lists_includes=False)
    if stage := _stage(item.path):
        environment = "vulkan1.2" if stage in _STAGES_NEEDING_SPIRV_1_4 else "vulkan1.1"
        language = ["-D", "-e", "main"] if _suffix(item.path) == ".hlsl" else []
        tool = "glslang" if shutil.which("glslang") or not shutil.which("glslangValidator") else "glslangValidator"
        command = [tool, "-V", "--quiet", "--target-env", environment, "-S", stage[1:], *language]
        return _compile(item, command, lists_includes=True)
    if _suffix(item.path) in _LANGUAGES:
        example = f"{item.path.stem}.frag{item.path.suffix}"
        raise PredrawError(f"{item.label}: the name must give the shader's stage, as in {example}")
    return Shader(data)


def is_source(path: Path) -> bool:
    """Whether a file of this name is text to compile, and not SPIR-V."""
    return _suffix(path) == ".spvasm" or _stage(path) is not None


def _suffix(path: Path) -> str:
    """In lower case, since Windows and macOS do not tell `BLUR.SPV` from `blur.spv`."""
    return path.suffix.lower()


def _stage(path: Path) -> str | None:
    suffix = _suffix(Path(path.stem)) if _suffix(path) in _LANGUAGES else _suffix(path)
    return suffix if suffix in _STAGES else None


def _select(files: list[Path]) -> list[Path]:
    modules = [file for file in files if _suffix(file) == ".spv" and not file.name.endswith(PREAMBLE_SUFFIX)]
    return modules or [file for file in files if is_source(file)]


def _compiled_name(name: str) -> str:
    path = Path(name)
    if _suffix(path) == ".spvasm" or _suffix(path) in _LANGUAGES:
        return path.with_suffix(".spv").as_posix()
    return f"{name}.spv" if _suffix(path) in _STAGES or name == "stdin" else name


def _compile(item: Input, command: list[str], *, lists_includes: bool) -> Shader:
    import subprocess
    import tempfile

    if shutil.which(command[0]) is None:
        raise PredrawError(f"{item.label}: compiling it needs {command[0]} on PATH")
    # A relative name that starts with a dash would be read as a flag.
    source = f"./{item.path}" if str(item.path).startswith("-") else str(item.path)
    with tempfile.TemporaryDirectory() as folder:
        compiled, rule = Path(folder, "shader.spv"), Path(folder, "shader.d")
        flags = ["--depfile", str(rule)] if lists_includes else []
        done = subprocess.run(
            [*command, *flags, source, "-o", str(compiled)], capture_output=True, text=True, errors="replace"
        )
        if done.returncode != 0 or not compiled.exists():
            lines = (done.stdout + done.stderr).splitlines() or [f"exit status {done.returncode}"]
            cause = next((line for line in lines if "error" in line.lower()), lines[0])
            raise PredrawError(f"{item.label}: {command[0]}: {cause.strip()}")
        return Shader(compiled.read_bytes(), _includes(rule, item.path) if lists_includes else ())


def _includes(rule: Path, source: Path) -> tuple[Path, ...]:
    prerequisites = rule.read_text(errors="surrogateescape").partition(": ")[2]
    words = re.findall(r"(?:\\.|\S)+", prerequisites)
    paths = (Path(re.sub(r"\\([ #:\[\]\\])", r"\1", word).replace("$$", "$")) for word in words)
    return tuple(path for path in paths if path != source)

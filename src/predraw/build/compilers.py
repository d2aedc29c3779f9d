"""Runs the compiler for each source language, and gathers its module, its messages and the files that it read."""

import codecs
import contextlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from predraw.build.languages import STAGES, Shader
from predraw.build.source_options import SourceOptions, definitions, include_folders
from predraw.support.errors import PredrawError

_INCLUDE = re.compile(rb"#\s*include\b")
_INCLUDE_EXTENSION = re.compile(
    rb"^[ \t]*#\s*extension\s+GL_(GOOGLE_include_directive|ARB_shading_language_include)\s*:", re.MULTILINE
)
_MISSING_ENTRY = re.compile(
    "entry point not found|entry point definition|matching entry point name|no exported symbols", re.IGNORECASE
)
_QUOTED_SOURCE = re.compile(r"^\s*(\d+ \|.*|\|?[\s^~]*|--'|-')$")


class Source(NamedTuple):
    path: Path
    text: bytes
    stage: str | None
    """A key of `STAGES`."""
    options: SourceOptions
    with_lines: bool

    @property
    def argument(self) -> str:
        """A relative name that starts with a dash would be read as a flag, and one with `@` as a response file."""
        return f"./{self.path}" if str(self.path).startswith(("-", "@")) else str(self.path)

    @property
    def preprocessor_flags(self) -> list[str]:
        folders, macros = include_folders(self.options), definitions(self.options)
        return [*(f"-I{folder}" for folder in folders), *(f"-D{macro}" for macro in macros)]


def compile_source(language: str, source: Source) -> Shader:
    """`language` is `glsl`, `hlsl`, `slang` or `spvasm`. Errors and warnings do not name the source."""
    with tempfile.TemporaryDirectory() as folder:
        output, rule = Path(folder, "shader.spv"), Path(folder, "shader.d")
        if language == "spvasm":
            command = _spirv_as(source, output)
        elif language == "slang":
            command = _slangc(source, output, rule)
        elif language == "hlsl" and shutil.which("dxc"):
            command = _dxc(source, output, rule)
        else:
            command = _glslang(source, output, rule, is_hlsl=language == "hlsl")
        status, text = _run(command)
        messages = [f"{command[0]}: {message}" for message in _messages(text)]
        # glslang only warns of this, and writes a shader that does nothing.
        if _MISSING_ENTRY.search(text):
            wanted = source.options.get("entry") or ("main" if language != "slang" else "")
            missing = f"it has no entry point{f' {wanted!r}' if wanted else ''}; name one with --entry"
            raise PredrawError(f"{missing} ({'; '.join(messages)})")
        if status != 0 or not output.exists():
            cause = "; ".join(_messages(text)) or f"exit status {status}"
            raise PredrawError(f"{_byte_order_mark_note(text, source)}{command[0]}: {cause}")
        return Shader(output.read_bytes(), _includes(rule, source.path) if rule.exists() else (), tuple(messages))


def _spirv_as(source: Source, output: Path) -> list[str]:
    version = re.search(rb"^; Version: (1\.\d)", source.text, re.MULTILINE)
    environment = f"spv{version[1].decode()}" if version else "vulkan1.1"
    return ["spirv-as", "--target-env", environment, source.argument, "-o", str(output)]


def _glslang(source: Source, output: Path, rule: Path, *, is_hlsl: bool) -> list[str]:
    assert source.stage is not None
    tool = "glslang" if shutil.which("glslang") or not shutil.which("glslangValidator") else "glslangValidator"
    command = [tool, "-V", "--quiet", "--target-env", STAGES[source.stage].environment, "-S", source.stage]
    if is_hlsl:
        command += ["-D", "-e", source.options.get("entry") or "main"]
    elif _INCLUDE.search(source.text) and not _INCLUDE_EXTENSION.search(source.text):
        # As glslc does. The module records the extension, so only a source that needs it gets it.
        command.append("-P#extension GL_GOOGLE_include_directive : enable")
    command += [*source.preprocessor_flags, *["-g"] * source.with_lines]
    return [*command, "--depfile", str(rule), source.argument, "-o", str(output)]


def _dxc(source: Source, output: Path, rule: Path) -> list[str]:
    assert source.stage is not None
    stage = STAGES[source.stage]
    command = ["dxc", "-spirv", f"-fspv-target-env={stage.environment}", "-T", stage.profile]
    if not stage.profile.startswith("lib"):
        command += ["-E", source.options.get("entry") or "main"]
    command += [*source.preprocessor_flags, source.argument]
    if _INCLUDE.search(source.text):
        # DXC either lists includes or compiles.
        _run([*command, "-M", "-MF", str(rule)])
    return [*command, *["-fspv-debug=line"] * source.with_lines, "-Fo", str(output)]


def _slangc(source: Source, output: Path, rule: Path) -> list[str]:
    # Above -O0, slangc runs spirv-opt from a library that some of its packages leave out.
    command = ["slangc", source.argument, "-target", "spirv", "-O0", "-fvk-use-entrypoint-name"]
    needs_main = source.stage is not None and not re.search(rb"\[\s*(shader|numthreads)\s*\(", source.text)
    if entry := source.options.get("entry") or ("main" if needs_main else None):
        command += ["-entry", entry, *(["-stage", STAGES[source.stage].slang_name] if source.stage else [])]
    command += [*source.preprocessor_flags, *["-g1"] * source.with_lines]
    return [*command, "-depfile", str(rule), "-o", str(output)]


def _run(command: list[str]) -> tuple[int, str]:
    if shutil.which(command[0]) is None:
        raise PredrawError(f"compiling it needs {command[0]} on PATH")
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    return done.returncode, f"{done.stdout}\n{done.stderr}"


def _messages(text: str) -> list[str]:
    """Each of a compiler's diagnostics as one line, less the picture of the source that some draw."""
    messages: list[str] = []
    for line in text.splitlines():
        if _QUOTED_SOURCE.match(line):
            continue
        words = " ".join(re.sub(r"^\s*\|[\s^~-]*", "", line).split())
        if messages and not re.search(r"(^|: )(fatal )?(error|warning)\b", line, re.IGNORECASE):
            messages[-1] += f" {words}"
        else:
            messages.append(words)
    return messages


def _byte_order_mark_note(text: str, source: Source) -> str:
    """glslang skips such a mark in the main file only, and elsewhere calls it an unexpected token."""
    for name in re.findall(r"^ERROR: (.+?):1: ", text, re.MULTILINE):
        with contextlib.suppress(OSError), Path(name).open("rb") as file:
            if Path(name) != source.path and file.read(3) == codecs.BOM_UTF8:
                return f"{name} starts with a byte order mark, which an included file may not; save it without one. "
    return ""


def _includes(rule: Path, source: Path) -> tuple[Path, ...]:
    prerequisites = rule.read_text(errors="surrogateescape").replace("\\\n", " ").partition(": ")[2]
    words = re.findall(r"(?:\\.|\S)+", prerequisites)
    paths = dict.fromkeys(Path(re.sub(r"\\([ #:\[\]\\])", r"\1", word).replace("$$", "$")) for word in words)
    # slangc also lists its built-in modules, which are no files.
    return tuple(path for path in paths if path.is_file() and not path.samefile(source))

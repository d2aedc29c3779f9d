"""Finds shaders and reads them as SPIR-V, whether they are that already, a C array of it, or source to compile."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from predraw.build.arrays import ARRAY_SUFFIX, parse_array
from predraw.build.languages import LANGUAGES, STAGES, Shader, language_of, stage_of, suffix_of
from predraw.build.paths import Input, find_inputs
from predraw.build.source_options import SourceOptions
from predraw.optimizer.pipeline import MAX_MODULE_BYTES, Listing, stages_of
from predraw.spirv import decode, encode
from predraw.support.documents import read_bounded
from predraw.support.errors import PredrawError, errors_about
from predraw.support.files import StrPath

PREAMBLE_SUFFIX = ".preamble.spv"
_ARRAY_SUFFIXES = ("inc", "inl", "h", "hpp", "c", "cpp")
_SLANG_ENTRY = rb"\[\s*(shader|numthreads)\s*\("


def find_shaders(paths: Iterable[StrPath], output: StrPath | None = None) -> list[Input]:
    """The shaders that `paths` name. A folder gives its `.spv` files, or else its sources, or else its C arrays."""
    return find_inputs(paths, _select, rename=_compiled_name, output=output)


def find_sources_first(path: StrPath) -> list[Input]:
    """For reading and not building: a folder gives its sources, and the modules that none of them compiles to."""
    return find_inputs([path], _select_sources_first)


def read_shader(item: Input, options: SourceOptions | None = None, *, with_lines: bool = False) -> Shader:
    """Read or compile one shader. Errors and warnings name the file.

    `with_lines` has a compiler add line information, which gives other bytes. A module may have more entry points than
    the one that `options` names: see `read_entry_point`.
    """
    data = item.read(MAX_MODULE_BYTES)
    with errors_about(item.label):
        if (language := language_of(item.path)) is None:
            return Shader(parse_array(data) or data)
        from predraw.build.compilers import Source, compile_source

        stage = stage_of(item.path, data)
        if stage is None and language in ("glsl", "hlsl"):
            raise PredrawError(f"the name must give the shader's stage, as in {item.path.stem}.frag{item.path.suffix}")
        shader = compile_source(language, Source(item.path, data, stage, options or {}, with_lines))
    return shader._replace(warnings=tuple(f"{item.label}: {warning}" for warning in shader.warnings))


def read_listing(item: Input, options: SourceOptions) -> Listing | None:
    """None for an input that no compiler reads, which has whatever lines it came with."""
    if language_of(item.path) in (None, "spvasm"):
        return None
    shader = read_shader(item, options, with_lines=True)
    # Some compilers make every path absolute.
    names = dict.fromkeys(
        name for path in (item.path, *shader.includes) for name in (str(path), os.path.realpath(path))
    )
    return Listing(shader.spirv, tuple((name, read_text(name) or "") for name in names))


def read_text(path: StrPath) -> str | None:
    """A source to quote from. None unless it is a file that can be read, since a module may name anything."""
    try:
        return read_bounded(path, MAX_MODULE_BYTES).decode(errors="replace") if os.path.isfile(path) else None
    except (PredrawError, OSError):
        return None


def read_entry_point(item: Input, options: SourceOptions) -> Shader:
    """For commands that run a shader and write none: with `entry`, the module's other entry points are dropped."""
    shader = read_shader(item, options)
    return shader._replace(spirv=with_one_entry_point(shader.spirv, options.get("entry"), item.label))


def with_one_entry_point(spirv: bytes, entry: str | None, label: str) -> bytes:
    if stages_of([spirv], [entry], [label])[0].entry_point is None:
        return spirv
    with errors_about(label):
        module = decode(spirv)
    module.entry_points = [kept for kept in module.entry_points if kept.name == entry]
    module.modes = [
        mode for mode in module.modes if any(kept.function is mode.function for kept in module.entry_points)
    ]
    return encode(module)


def is_source(path: Path) -> bool:
    """Whether a file of this name is text, and not SPIR-V."""
    return language_of(path) is not None or suffix_of(path) in _ARRAY_SUFFIXES


def _select(files: list[Path]) -> list[Path]:
    files = [file for file in files if not file.name.removesuffix(ARRAY_SUFFIX).endswith(PREAMBLE_SUFFIX)]
    return (
        [file for file in files if suffix_of(file) == "spv"]
        or [file for file in files if _is_whole_shader(file)]
        or [file for file in files if suffix_of(file) in _ARRAY_SUFFIXES and _holds(file, rb"\b0[xX]0?7230203")]
    )


def _select_sources_first(files: list[Path]) -> list[Path]:
    sources = list(filter(_is_whole_shader, files))
    compiled = {_compiled_name(source.name) for source in sources}
    return sorted({*sources, *(file for file in _select(files) if file.name not in compiled)})


def _is_whole_shader(file: Path) -> bool:
    """As opposed to a file that others include or import."""
    language = language_of(file)
    if language is None or language == "spvasm" or stage_of(file):
        return language is not None
    return _holds(file, _SLANG_ENTRY if language == "slang" else rb"#[ \t]*pragma[ \t]+shader_stage\b")


def _holds(file: Path, pattern: bytes) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return re.search(pattern, stream.read(MAX_MODULE_BYTES)) is not None


def _compiled_name(name: str) -> str:
    path = Path(name)
    if suffix_of(path) in (*LANGUAGES, *_ARRAY_SUFFIXES):
        stem = path.with_suffix("")
        return stem.as_posix() if suffix_of(stem) == "spv" else f"{stem.as_posix()}.spv"
    return f"{name}.spv" if suffix_of(path) in STAGES or name == "stdin" else name

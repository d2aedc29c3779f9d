"""Tells a source's language and stage, and says what each compiler calls that stage."""

import re
from pathlib import Path
from typing import NamedTuple


class Shader(NamedTuple):
    """SPIR-V, and what compiling its source also gave."""

    spirv: bytes
    includes: tuple[Path, ...] = ()
    warnings: tuple[str, ...] = ()


class StageNames(NamedTuple):
    profile: str
    """For DXC."""
    slang_name: str
    pragma: str = ""
    """In glslc's `#pragma shader_stage`."""
    environment: str = "vulkan1.2"
    """The oldest that has the stage. Mesh shading and ray tracing need SPIR-V 1.4."""


STAGES = {
    "vert": StageNames("vs_6_6", "vertex", "vertex", "vulkan1.1"),
    "tesc": StageNames("hs_6_6", "hull", "tesscontrol", "vulkan1.1"),
    "tese": StageNames("ds_6_6", "domain", "tesseval", "vulkan1.1"),
    "geom": StageNames("gs_6_6", "geometry", "geometry", "vulkan1.1"),
    "frag": StageNames("ps_6_6", "fragment", "fragment", "vulkan1.1"),
    "comp": StageNames("cs_6_6", "compute", "compute", "vulkan1.1"),
    "task": StageNames("as_6_6", "amplification", "task"),
    "mesh": StageNames("ms_6_6", "mesh", "mesh"),
    "rgen": StageNames("lib_6_6", "raygeneration", "raygen"),
    "rint": StageNames("lib_6_6", "intersection", "intersect"),
    "rahit": StageNames("lib_6_6", "anyhit", "anyhit"),
    "rchit": StageNames("lib_6_6", "closesthit", "closest"),
    "rmiss": StageNames("lib_6_6", "miss", "miss"),
    "rcall": StageNames("lib_6_6", "callable", "callable"),
}
"""By the suffix of a file's name."""
LANGUAGES = ("glsl", "hlsl", "slang", "spvasm")


def suffix_of(path: Path) -> str:
    """In lower case, since Windows and macOS do not tell `BLUR.SPV` from `blur.spv`."""
    return path.suffix[1:].lower()


def language_of(path: Path) -> str | None:
    suffix = suffix_of(path)
    return suffix if suffix in LANGUAGES else "glsl" if suffix in STAGES else None


def stage_of(path: Path, text: bytes = b"") -> str | None:
    """From the name, or else from a `#pragma shader_stage` in the text."""
    suffix = suffix_of(Path(path.stem) if suffix_of(path) in LANGUAGES else path)
    if suffix in STAGES:
        return suffix
    pragma = text and re.search(rb"^[ \t]*#[ \t]*pragma[ \t]+shader_stage\s*\(\s*(\w+)\s*\)", text, re.MULTILINE)
    return next((stage for stage, names in STAGES.items() if pragma and names.pragma == pragma[1].decode()), None)

"""The options that say how to read a source. Every command that reads shaders takes them."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypedDict, TypeVar

from predraw.support.errors import PredrawError
from predraw.support.files import StrPath
from predraw.support.flags import Flag, refuse_unknown

_Item = TypeVar("_Item", bound=StrPath)


class SourceOptions(TypedDict, total=False):
    include: Annotated[
        StrPath | Sequence[StrPath] | None, Flag("Search here for includes. Repeatable.", "DIR", ("-I",), is_path=True)
    ]
    define: Annotated[str | Sequence[str] | None, Flag("Define a macro. Repeatable.", "NAME[=VALUE]", ("-D",))]
    entry: Annotated[str | None, Flag("The entry point to compile, or to work on.", "NAME")]


def include_folders(options: SourceOptions) -> list[str]:
    folders = [os.fspath(folder) for folder in _listed(options.get("include"))]
    if not all(folders):
        raise PredrawError("the name of a folder for -I is empty")
    return folders


def definitions(options: SourceOptions) -> list[str]:
    """Each as `NAME=VALUE`. The last value of a name counts, and as in C it is 1 if none is given."""
    values = {}
    for text in _listed(options.get("define")):
        if not (match := re.fullmatch(r"([A-Za-z_]\w*(?:\([\w, ]*\))?)(?:=([^\r\n\0]*))?", text, re.ASCII)):
            raise PredrawError(f"-D {text!r}: give NAME or NAME=VALUE, on one line")
        values[match[1]] = "1" if match[2] is None else match[2]
    return [f"{name}={value}" for name, value in values.items()]


def check_source_options(options: SourceOptions) -> None:
    """So that a mistake is reported once, before any work."""
    refuse_unknown(options, SourceOptions)
    include_folders(options)
    definitions(options)


def combined(earlier: Mapping[str, Any], later: Mapping[str, Any]) -> SourceOptions:
    """Folders and macros add up, and the later ones take precedence."""
    return SourceOptions(
        include=[*_listed(later.get("include")), *_listed(earlier.get("include"))],
        define=[*_listed(earlier.get("define")), *_listed(later.get("define"))],
        entry=earlier.get("entry") if later.get("entry") is None else later["entry"] or None,
    )


def _listed(value: _Item | Sequence[_Item] | None) -> list[_Item]:
    return [value] if isinstance(value, str | os.PathLike) else list(value or ())

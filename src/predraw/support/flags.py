"""Describes an option once, beside its type, for the command line, the settings file and the Python API alike.

class Options(TypedDict, total=False):
    exact: Annotated[bool | None, Flag("Keep every float operation's operands and order.")]
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args, get_origin


class Flag(NamedTuple):
    help: str
    metavar: str | None = None
    aliases: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    """For shell completion."""
    is_path: bool = False
    """A settings file gives it relative to its own folder."""
    holds: type = str
    """`bool`, `int`, `str`, or `list` for one that can be repeated. `flags_of` derives this and the next field."""
    is_optional: bool = True
    """None means "not given". So a `bool` needs a `--no-` form, to overrule the settings file."""


def flags_of(options: Any) -> dict[str, Flag]:
    """The flags that a TypedDict declares, by their keyword arguments."""
    flags = {}
    for name, annotation in options.__annotations__.items():
        union, flag = get_args(annotation)
        types = [get_origin(member) or member for member in get_args(union) or (union,)]
        holds = list if Sequence in types else next((type for type in (str, int, bool) if type in types), str)
        flags[name] = flag._replace(holds=holds, is_optional=type(None) in types)
    return flags


def given(arguments: Mapping[str, Any], options: Any) -> dict[str, Any]:
    """Those of the arguments that the TypedDict declares, and that are not None."""
    return {name: value for name, value in arguments.items() if name in options.__annotations__ and value is not None}


def refuse_unknown(arguments: Mapping[str, Any], options: Any) -> None:
    if unknown := sorted(arguments.keys() - options.__annotations__.keys()):
        raise TypeError(f"unknown option {unknown[0]!r}")

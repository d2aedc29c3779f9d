"""The flags of `predraw opt`, and a reader for command lines that need no help and have no mistake.

Build systems start `opt` once for each shader, and loading Typer takes longer than all the rest of a small run. So
Typer is left with help, completion and usage errors, and builds its command from the same table.
"""

from collections.abc import Sequence
from typing import Any

from predraw.build.options import FileOptions
from predraw.support.flags import Flag, flags_of

FLAGS = {
    "output": Flag("A file, a folder, or -.", "OUT", ("-o",)),
    **flags_of(FileOptions),
    "no_config": Flag("Read no settings file.", holds=bool, is_optional=False),
    "quiet": Flag("Print no summary.", aliases=("-q",), holds=bool, is_optional=False),
}


def spelling_of(argument: str) -> str:
    return "--" + argument.replace("_", "-")


def read_plainly(words: Sequence[str]) -> dict[str, Any] | None:
    """The arguments that were given, as Typer would read them, or None to leave the line to Typer."""
    names = {spelling: name for name, flag in FLAGS.items() for spelling in (spelling_of(name), *flag.aliases)}
    negated = {
        spelling_of(f"no_{name}"): name for name, flag in FLAGS.items() if flag.holds is bool and flag.is_optional
    }
    arguments: dict[str, Any] = {"inputs": []}
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            arguments["inputs"] += remaining
        elif word == "-" or not word.startswith("-"):
            arguments["inputs"].append(word)
        else:
            spelling, is_joined, joined = _split(word)
            if (name := names.get(spelling) or negated.get(spelling)) is None:
                return None
            if (holds := FLAGS[name].holds) is bool:
                if is_joined:
                    return None
                arguments[name] = spelling not in negated
            elif (value := joined if is_joined else next(remaining, None)) is None:
                return None
            elif holds is list:
                arguments.setdefault(name, []).append(value)
            elif holds is str:
                arguments[name] = value
            elif value.isascii() and value.isdecimal() and len(value) < 10:
                arguments[name] = int(value)
            else:
                return None
    return arguments if arguments["inputs"] and "output" in arguments else None


def _split(word: str) -> tuple[str, bool, str]:
    """A flag's spelling, and the value that is joined to it, as in `--jobs=2` and `-j2`."""
    if any(word[:2] in flag.aliases and flag.holds is not bool for flag in FLAGS.values()) and word[2:3] != "=":
        return word[:2], len(word) > 2, word[2:]
    spelling, equals, value = word.partition("=")
    return spelling, bool(equals), value

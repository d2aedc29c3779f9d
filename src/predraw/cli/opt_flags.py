"""The flags of `predraw opt`, and a reader for command lines that need no help and have no mistake.

Build systems start `opt` once for each shader, and loading Typer takes longer than all the rest of a small run. So
Typer is left with help, completion and usage errors, and builds its command from the same table.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from predraw.api.opt import DEFAULT_CACHE_MIB, FEATURES, FORMATS, PASSES, PREAMBLE_FORMS, PREFERENCES


class Kind(Enum):
    TEXT = auto()
    TEXTS = auto()
    """It can be repeated."""
    NUMBER = auto()
    MARK = auto()
    SWITCH = auto()
    """It has a `--no-` form too, to overrule the settings file."""


class Flag(NamedTuple):
    name: str
    kind: Kind
    metavar: str | None
    help: str
    aliases: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    """For completion."""

    @property
    def argument(self) -> str:
        return self.name.replace("-", "_")


FLAGS = (
    Flag("output", Kind.TEXT, "OUT", "A file, a folder, or -.", ("-o",)),
    Flag("target", Kind.TEXTS, "T", "A name from `predraw targets`, or a TOML file. With --tune, several or all."),
    Flag("passes", Kind.TEXTS, "A,B", f"Run just these, wherever they are legal: {', '.join(PASSES)}.", (), PASSES),
    Flag("exact", Kind.SWITCH, None, "Keep every float operation's operands and order."),
    Flag("invariant-position", Kind.SWITCH, None, "Treat every position as an Invariant output."),
    Flag("prefer", Kind.TEXT, "GOAL", "throughput, latency or size. [default: throughput]", (), PREFERENCES),
    Flag("bind", Kind.TEXTS, "auto|[ROLE=]SET:BINDING", "Grant bindings for added buffers. Repeatable.", (), ("auto",)),
    Flag("push", Kind.TEXT, "OFFSET:BYTES", "Grant a range of push constants."),
    Flag("allow", Kind.TEXTS, "A,B", f"What the application enables: {', '.join(FEATURES)}.", (), FEATURES),
    Flag("link", Kind.MARK, None, "The inputs are the stages of one pipeline."),
    Flag("preamble", Kind.TEXT, "c|spirv|both", "Who will run the preamble. [default: both]", (), PREAMBLE_FORMS),
    Flag("preamble-inputs", Kind.TEXTS, "LIST", "What the preamble may read, as in 0:*,1:2,push."),
    Flag("manifest", Kind.TEXT, "PATH", "Where the manifest goes. [default: OUT.json]"),
    Flag("explain", Kind.SWITCH, None, "Print each decision, and what blocked the rest."),
    Flag("tune", Kind.SWITCH, None, "Keep what the target's real compiler finds best."),
    Flag("verify", Kind.SWITCH, None, "Run each output, and keep the original if it differs."),
    Flag("format", Kind.TEXT, "spirv|c|num", "Write SPIR-V, or its words for a C array.", ("-mfmt",), FORMATS),
    Flag("fixed-outputs", Kind.MARK, None, "Write the manifest and every side file, even if empty."),
    Flag("depfile", Kind.TEXT, "PATH", "List the files that were read, for Make or Ninja."),
    Flag("dump-passes", Kind.TEXT, "DIR", "Save the module after each pass that changed it."),
    Flag("config", Kind.TEXT, "PATH", "The settings file. [default: the nearest predraw.toml]"),
    Flag("no-config", Kind.MARK, None, "Read no settings file."),
    Flag("jobs", Kind.NUMBER, "N", "Worker processes. [default: one per core]", ("-j",)),
    Flag("scheduler", Kind.TEXT, "ADDRESS", "Do the work on this Dask cluster."),
    Flag("cache", Kind.SWITCH, None, "Reuse and keep results. [default: for batches, --tune and --verify]"),
    Flag("cache-dir", Kind.TEXT, "DIR", "The cache's folder."),
    Flag("cache-size", Kind.NUMBER, "MIB", f"The cache's limit. [default: {DEFAULT_CACHE_MIB}]"),
    Flag("quiet", Kind.MARK, None, "Print no summary.", ("-q",)),
)


def read_plainly(words: Sequence[str]) -> dict[str, Any] | None:
    """The arguments that were given, as Typer would read them, or None to leave the line to Typer."""
    flags = {spelling: flag for flag in FLAGS for spelling in (f"--{flag.name}", *flag.aliases)}
    flags |= {f"--no-{flag.name}": flag for flag in FLAGS if flag.kind is Kind.SWITCH}
    arguments: dict[str, Any] = {"inputs": []}
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            arguments["inputs"] += remaining
        elif word == "-" or not word.startswith("-"):
            arguments["inputs"].append(word)
        else:
            spelling, is_joined, joined = _split(word)
            if (flag := flags.get(spelling)) is None:
                return None
            if flag.kind in (Kind.MARK, Kind.SWITCH):
                if is_joined:
                    return None
                arguments[flag.argument] = flag.kind is Kind.MARK or spelling == f"--{flag.name}"
            elif (value := joined if is_joined else next(remaining, None)) is None:
                return None
            elif flag.kind is Kind.TEXTS:
                arguments.setdefault(flag.argument, []).append(value)
            elif flag.kind is Kind.TEXT:
                arguments[flag.argument] = value
            elif value.isascii() and value.isdecimal() and len(value) < 10:
                arguments[flag.argument] = int(value)
            else:
                return None
    return arguments if arguments["inputs"] and "output" in arguments else None


def _split(word: str) -> tuple[str, bool, str]:
    """A flag's spelling, and the value that is joined to it, as in `--jobs=2` and `-j2`."""
    if word.startswith(("-j", "-o")) and "=" not in word:
        return word[:2], len(word) > 2, word[2:]
    spelling, equals, value = word.partition("=")
    return spelling, bool(equals), value

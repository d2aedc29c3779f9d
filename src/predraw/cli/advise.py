"""`predraw advise`"""

import os
import sys
from typing import Any

import typer

from predraw.api.advise import AdviceOptions, advise
from predraw.cli.console import BAD_INPUT, FINDING, progress_bar, say
from predraw.cli.declaring import declare_flags
from predraw.cli.opt_flags import FLAGS
from predraw.support.errors import PredrawError
from predraw.support.flags import Flag, flags_of
from predraw.support.text import counted, printable

app = typer.Typer()

_FORMATS = ("text", "concise", "json", "sarif")
_FLAGS = {
    "format": Flag("How to print the findings. [default: text]", "|".join(_FORMATS), choices=_FORMATS),
    **flags_of(AdviceOptions),
    "no_config": FLAGS["no_config"],
}


@app.command("advise")
def advise_command(**arguments: Any) -> None:
    """Show the source lines that waste work, and how to cure them.

    It takes the flags of `opt`, and says what `opt` would leave with them.
    """
    given = {name: value for name, value in arguments.items() if value is not None}
    format, no_config = given.pop("format", "text"), given.pop("no_config", False)
    if format not in _FORMATS:
        raise PredrawError(f"unknown format {format!r}; the valid ones are {', '.join(_FORMATS)}")
    if no_config and "config" in given:
        raise PredrawError("give --config or --no-config, not both")
    with progress_bar("Reading") as progress:
        advice = advise(**{"config": not no_config, **given}, progress=progress)
    if format in ("json", "sarif"):
        print(advice.to_json() if format == "json" else advice.to_sarif())
    elif advice.shaders:
        color = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        print(advice.to_text(concise=format == "concise", color=color))
    sys.stdout.flush()
    for warning in advice.warnings:
        say(printable(f"warning: {warning}"))
    for error in advice.errors:
        say(printable(f"error: {error}"))
    if advice.failing:
        limit = f" above {given['fail_above'].removesuffix('%')}% of a shader" if "fail_above" in given else ""
        say(f"failed: {counted(len(advice.failing), 'new finding' if 'baseline' in given else 'finding')}{limit}")
    raise typer.Exit(BAD_INPUT if advice.errors else FINDING if advice.failing else 0)


# These change no finding. They are accepted, so that one response file serves both commands.
_IGNORED = ("explain", "tune", "verify", "device")
declare_flags(advise_command, _FLAGS, "Shaders, folders of them, a capture, or -.", _IGNORED)

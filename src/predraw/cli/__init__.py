"""The `predraw` command: arguments, progress and printing.

Each command is a module of this package that holds a Typer `app`, and `root` lists them. Only the one being run is
imported, since build systems start a process per shader.
"""

import gc
import io
import signal
import sys

from predraw.cli.console import BAD_INPUT, say
from predraw.cli.response_files import expand_response_files
from predraw.support.errors import PredrawError, describe


def main(arguments: list[str] | None = None) -> None:
    """Run the command line and exit with its status."""
    owns_process = arguments is None
    if owns_process:
        # As on standard error: a shader's name need not fit the output's encoding, such as a code page on Windows.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        # Build systems cancel with this signal. As an exception, it lets temporary files and workers be cleared away.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        arguments = expand_response_files(sys.argv[1:] if arguments is None else arguments)
        if arguments[:1] == ["opt"]:
            _run_plain_opt(arguments[1:], owns_process)
        from predraw.cli.root import application

        application(arguments)(arguments, prog_name="predraw")
    except (PredrawError, OSError) as error:
        say(f"error: {describe(error)}")
        sys.exit(BAD_INPUT)
    except UnicodeEncodeError as error:
        say(f"error: {error.object!r:.200}: cannot be spelt in the encoding {error.encoding}; use a UTF-8 locale")
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _run_plain_opt(words: list[str], owns_process: bool) -> None:
    """Returns only if the line needs Typer."""
    # Nothing that is imported ever becomes garbage, and nothing needs collecting on the way out.
    if owns_process:
        gc.disable()
    from predraw.cli.opt_flags import read_plainly
    from predraw.cli.opt_run import run_opt

    if owns_process:
        gc.freeze()
        gc.enable()
    if (arguments := read_plainly(words)) is not None:
        status = run_opt(**arguments)
        if owns_process:
            gc.freeze()
        sys.exit(status)

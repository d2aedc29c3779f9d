"""The one exception that callers need to catch."""

import contextlib
from collections.abc import Iterator


class PredrawError(Exception):
    """Bad input or usage. The message is one line that gives the cause and, where there is one, the file."""


def describe(error: PredrawError | OSError) -> str:
    """One line for an error that is the user's to fix."""
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())


@contextlib.contextmanager
def errors_about(subject: object) -> Iterator[None]:
    """Starts the message of a `PredrawError` with its subject, such as the file being read."""
    try:
        yield
    except PredrawError as error:
        raise PredrawError(f"{subject}: {error}") from None

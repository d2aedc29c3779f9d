"""The one exception that callers need to catch."""


class PredrawError(Exception):
    """Bad input or usage. The message is one line that gives the cause and, where there is one, the file."""


def describe(error: PredrawError | OSError) -> str:
    """One line for an error that is the user's to fix."""
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines())

"""Writes rules that tell Make and Ninja which files an output was made from."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from predraw.support.errors import PredrawError


def rule(outputs: Iterable[Path], prerequisites: Iterable[Path]) -> bytes:
    words = [f"{' '.join(map(_escaped, outputs))}:", *dict.fromkeys(map(_escaped, prerequisites))]
    return os.fsencode(" \\\n  ".join(words) + "\n")


def _escaped(path: Path) -> str:
    text = path.as_posix()
    if re.search(r"[\n\r\t;|]", text):
        raise PredrawError(f"{text!r}: a depfile cannot hold this name")
    # Backslashes count only before what they could escape. The colon of a drive letter needs none.
    return re.sub(r"(\\*)([ #]|:(?!/))", r"\1\1\\\2", text).replace("$", "$$")

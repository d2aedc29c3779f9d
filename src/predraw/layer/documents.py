"""What captures and plans share: each is a folder of modules with one JSON file that describes them."""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

from predraw.support.errors import PredrawError
from predraw.support.files import write_atomically
from predraw.support.schema import Check

MAX_DOCUMENT_BYTES = 256 << 20


def _matching(wanted: str, pattern: str) -> Check:
    return Check(wanted, lambda value: isinstance(value, str) and re.fullmatch(pattern, value) is not None)


Hash = Annotated[str, _matching("a hexadecimal hash", "[0-9a-f]{16,64}")]
HexBytes = Annotated[bytes, _matching("hexadecimal bytes", "(?:[0-9a-f]{2})*+")._replace(convert=bytes.fromhex)]
InnerPath = Annotated[str, _matching("a path inside the folder", r"\w[\w.-]*(?:/\w[\w.-]*)*")]


def to_document(value: object) -> object:
    """What JSON can hold of nested records."""
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: to_document(member) for key, member in value.items()}
    if isinstance(value, tuple | list):
        return [to_document(item) for item in value]
    return value.hex() if isinstance(value, bytes) else value


def encode_document(format: int, members: Mapping[str, object]) -> bytes:
    return json.dumps(to_document({"format": format, **members}), indent=1, allow_nan=False).encode() + b"\n"


def check_folder(folder: Path, index_name: str, kind: str) -> None:
    """Refuse an output folder in which something other than an earlier `kind` would be mixed up with ours."""
    if folder == Path("-") or (folder.exists() and not folder.is_dir()):
        raise PredrawError(f"{folder}: is not a folder, and {kind} is one")
    if folder.exists() and not (folder / index_name).is_file() and any(folder.rglob("*.spv")):
        raise PredrawError(f"{folder}: holds shaders, and is not {kind}; give -o another folder")
    check_writable(folder)


def check_writable(folder: Path) -> None:
    """Says before a long run what writing would say after it."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise PredrawError(f"{existing}: is not a folder that can be written to")


def replace_files(folder: Path, files: Mapping[str, bytes], previous: Iterable[str]) -> None:
    """Write `files` in their order, and remove those of the `previous` ones that are not among them."""
    write_atomically({folder / name: data for name, data in files.items()})
    for name in set(previous) - files.keys():
        (folder / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            with contextlib.suppress(OSError):
                (folder / parent).rmdir()

"""Keeps on disk what predraw could make again: bytes, under a hash of all that went into them.

An entry is a line with its format and checksum, and then the bytes. Entries are replaced atomically and never changed,
so processes can share a folder without locks. Whatever goes wrong with a store only makes a run slower.
"""

import contextlib
import functools
import hashlib
import os
import re
from pathlib import Path

from predraw.support.files import write_atomically

FORMAT = 1
_BLOCK_BYTES = 4096
# Trimming reads the whole folder, so it makes enough room not to be needed again soon.
_SHARE_KEPT = 0.8
# An entry, statistics as earlier releases kept them, or what a killed writer left. Other files are never removed.
_OUR_FILE = re.compile(r"[0-9a-f]{64}|[0-9a-f]{62}\.json|\.predraw-[0-9a-f]+\.tmp")


class Store:
    """Past `limit` bytes, the entries used longest ago are removed. Keys come from `content_key`."""

    def __init__(self, folder: Path, limit: int | None) -> None:
        self._folder = folder
        self._limit = limit

    def load(self, key: str) -> bytes | None:
        """None if the entry is absent or damaged."""
        try:
            with open(path := self._path(key), "rb", buffering=0) as file:
                seal, _, data = file.read().partition(b"\n")
        except OSError:
            return None
        if seal != _seal(key, data):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return data

    def save(self, key: str, data: bytes) -> None:
        entry = b"\n".join([_seal(key, data), data])
        with contextlib.suppress(OSError):
            write_atomically({Path(self._path(key)): entry})
            if self._limit is None:
                return
            # The length of this file is the number of disk blocks in use: appending is a counter that needs no lock.
            with (self._folder / "tally").open("ab", buffering=0) as tally:
                is_new = not tally.tell()
                tally.write(bytes(_blocks(len(entry))))
                if is_new or tally.tell() * _BLOCK_BYTES > self._limit:
                    tally.truncate(self._trim(int(self._limit * _SHARE_KEPT) // _BLOCK_BYTES))

    def _path(self, key: str) -> str:
        return os.path.join(self._folder, key[:2], key)

    def _trim(self, most_blocks: int) -> int:
        """Returns the number of blocks left."""
        entries = []
        for path in self._folder.glob("[0-9a-f][0-9a-f]/*"):
            with contextlib.suppress(OSError):
                if _OUR_FILE.fullmatch(path.name):
                    status = path.stat()
                    entries.append((status.st_mtime_ns, _blocks(status.st_size), str(path)))
        total = sum(blocks for _, blocks, _ in entries)
        entries.sort(reverse=True)
        while total > most_blocks:
            _, blocks, oldest = entries.pop()
            Path(oldest).unlink(missing_ok=True)
            total -= blocks
        return total


def content_key(*parts: bytes | str) -> str:
    """A hash that also tells where each part ends."""
    digest = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.hexdigest()


@functools.cache
def fingerprint() -> str:
    """Tells builds of predraw apart, since an install from git changes the code and not the version."""
    digest = hashlib.sha256()
    for folder, folders, names in os.walk(Path(__file__).parents[1]):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        for name in sorted(names):
            if name.endswith((".py", ".toml")):
                with open(os.path.join(folder, name), "rb", buffering=0) as file:
                    digest.update(hashlib.sha256(file.read()).digest())
    return digest.hexdigest()


def _seal(key: str, data: bytes) -> bytes:
    return f"predraw cache {FORMAT} {hashlib.sha256(key.encode() + data).hexdigest()}".encode()


def _blocks(size: int) -> int:
    return -(-size // _BLOCK_BYTES)

"""Finished jobs on disk, under a hash of all that went into them.

An entry is a line with its format and checksum, a line of JSON, and then the bytes of its modules and files. Entries
are replaced atomically and never changed, so builds can share a folder without locks. Whatever goes wrong with the
cache only makes a run slower.
"""

import contextlib
import functools
import hashlib
import io
import json
import os
import re
from pathlib import Path

from predraw.api.optimize import Optimized
from predraw.build.job import Job
from predraw.host.manifest import parse_manifest
from predraw.support.errors import PredrawError
from predraw.support.files import write_atomically
from predraw.version import __version__

FORMAT = 1
_BLOCK_BYTES = 4096
# Trimming reads the whole folder, so it makes enough room not to be needed again soon.
_SHARE_KEPT = 0.8
_OUR_FILE = re.compile(r"[0-9a-f]{64}|\.predraw-[0-9a-f]+\.tmp")


@functools.cache
def fingerprint() -> str:
    """Tells builds of predraw apart, since an install from git changes the code and not the version."""
    package = str(Path(__file__).parents[1])
    digest = hashlib.sha256(__version__.encode())
    for folder, folders, names in os.walk(package):
        folders[:] = sorted(name for name in folders if name != "__pycache__")
        for name in sorted(names):
            if name.endswith((".py", ".toml")):
                with open(os.path.join(folder, name), "rb", buffering=0) as file:
                    digest.update(hashlib.sha256(file.read()).digest())
    return digest.hexdigest()


def job_key(job: Job, description: bytes) -> str:
    """`description` is that of the job's recipe."""
    digest = hashlib.sha256(f"{FORMAT} {fingerprint()} {job.is_linked}".encode())
    for part in (description, *job.modules):
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()


class ResultCache:
    """Past `limit` bytes, the entries used longest ago are removed."""

    def __init__(self, folder: Path, limit: int | None) -> None:
        self._folder = folder / "opt"
        self._limit = limit
        # The length of this file is the number of disk blocks in use: appending is a counter that needs no lock.
        self._tally = self._folder / "tally"

    def load(self, key: str, job: Job) -> Optimized | None:
        path = self._path(key)
        try:
            result = decode_entry(key, job, path.read_bytes())
        except (OSError, PredrawError):
            return None
        with contextlib.suppress(OSError):
            os.utime(path)
        return result

    def store(self, key: str, job: Job, result: Optimized) -> None:
        entry = encode_entry(key, job, result)
        with contextlib.suppress(OSError):
            write_atomically({self._path(key): entry})
            if self._limit is None:
                return
            with self._tally.open("ab", buffering=0) as tally:
                is_new = not tally.tell()
                tally.write(bytes(_blocks(len(entry))))
                if is_new or tally.tell() * _BLOCK_BYTES > self._limit:
                    tally.truncate(self._trim(int(self._limit * _SHARE_KEPT) // _BLOCK_BYTES))

    def _path(self, key: str) -> Path:
        return self._folder / f"{key[:2]}/{key}"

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


def encode_entry(key: str, job: Job, result: Optimized) -> bytes:
    # Most modules come out as they went in, and those take no room.
    modules = [b"" if new == old else new for new, old in zip(result.modules.values(), job.modules, strict=True)]
    contents = {
        "modules": dict(zip(result.modules, map(len, modules), strict=True)),
        "files": {name: len(data) for name, data in result.files.items()},
        "manifest": result.manifest and result.manifest.to_json(),
        "passes": result.passes,
        "explanation": result.explanation,
        "warnings": result.warnings,
    }
    body = b"".join([json.dumps(contents).encode(), b"\n", *modules, *result.files.values()])
    return b"\n".join([_seal(key, body), body])


def decode_entry(key: str, job: Job, entry: bytes) -> Optimized:
    seal, _, body = entry.partition(b"\n")
    if seal != _seal(key, body):
        raise PredrawError("the cache entry is damaged")
    stream = io.BytesIO(body)
    contents = json.loads(stream.readline())
    sizes = contents["modules"]
    return Optimized(
        {name: stream.read(sizes[name]) or old for name, old in zip(sizes, job.modules, strict=True)},
        contents["manifest"] and parse_manifest(contents["manifest"]),
        {name: stream.read(size) for name, size in contents["files"].items()},
        {name: tuple(passes) for name, passes in contents["passes"].items()},
        {name: tuple(lines) for name, lines in contents["explanation"].items()},
        tuple(contents["warnings"]),
    )


def _seal(key: str, body: bytes) -> bytes:
    return f"predraw cache {FORMAT} {hashlib.sha256(key.encode() + body).hexdigest()}".encode()


def _blocks(size: int) -> int:
    return -(-size // _BLOCK_BYTES)

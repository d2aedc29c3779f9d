"""Installs Debian's build of Mesa in the cache folder.

Each installation is unpacked in a folder of its own, and counts only once the link `current` points at it. So an
interrupted run leaves the last installation whole, and the next run sweeps up after it.
"""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from predraw.device.drivers.debian import Archive, package_version, unpack
from predraw.device.drivers.intel_shim import build_intel_shim
from predraw.device.drivers.mesa import RECORD, RECORD_FORMAT, Mesa, drivers_folder, installed_mesa, missing_compilers
from predraw.support.errors import PredrawError

_PACKAGES = ("mesa-vulkan-drivers", "mesa-drm-shim")


def install_mesa(step: Callable[[str], None], *, mirror: str | None, update: bool) -> tuple[Mesa, str | None]:
    """Install what is missing, or with `update` everything. Also returns why there is no Intel shim, if so."""
    if sys.platform != "linux":
        raise PredrawError("Mesa's drivers run only on Linux; use a container or WSL")
    folder = drivers_folder()
    if os.pathsep in str(folder):
        raise PredrawError(f"{folder}: libraries cannot load from a path with a colon; set PREDRAW_CACHE_DIR")
    with _alone_in(folder, step):
        mesa = None if update else installed_mesa()
        archive = None
        if mesa is None:
            archive = _open_archive(folder, mirror, step)
            mesa = _install_packages(archive, folder, step)
        if mesa.shim("intel"):
            return mesa, None
        if missing := missing_compilers():
            return mesa, f"the Intel targets need {' and '.join(missing)} on PATH (Debian's package g++ has both)"
        try:
            # Not under the cache folder, whose path may hold characters that Mesa's build cannot quote.
            with tempfile.TemporaryDirectory(prefix="predraw-") as scratch:
                build_intel_shim(mesa, archive or _open_archive(folder, mirror, step), Path(scratch), step)
        except PredrawError as error:
            return mesa, f"the Intel targets' shim did not build: {error}"
        return mesa, None


def _open_archive(folder: Path, mirror: str | None, step: Callable[[str], None]) -> Archive:
    step("Fetching Debian's package lists")
    # A new name each time, since a killed run's apt may still be writing.
    return Archive(folder / f"apt-{os.urandom(4).hex()}", mirror)


def _install_packages(archive: Archive, folder: Path, step: Callable[[str], None]) -> Mesa:
    step(f"Downloading Mesa from {archive.mirror}")
    packages = archive.download_with_dependencies(_PACKAGES)
    step(f"Unpacking {len(packages)} packages")
    root = folder / f"mesa-{os.urandom(4).hex()}"
    for package in packages:
        unpack(package, root)
    version = package_version(next(package for package in packages if package.name.startswith(f"{_PACKAGES[0]}_")))
    (root / RECORD).write_text(json.dumps({"format": RECORD_FORMAT, "mesa": version}) + "\n")
    link = folder / "next"
    link.symlink_to(root.name)
    link.replace(folder / "current")
    return Mesa(root / "usr", version)


@contextmanager
def _alone_in(folder: Path, step: Callable[[str], None]) -> Iterator[None]:
    """Keep other installers out of the folder, and leave only the current installation in it."""
    import fcntl

    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            step("Waiting for another installation to end")
            fcntl.flock(lock, fcntl.LOCK_EX)
        _sweep(folder)
        try:
            yield
        finally:
            _sweep(folder)


def _sweep(folder: Path) -> None:
    (folder / "next").unlink(missing_ok=True)
    current = (folder / "current").resolve()
    for leftover in (*folder.glob("apt-*"), *folder.glob("mesa-*")):
        if leftover.resolve() != current:
            shutil.rmtree(leftover, ignore_errors=True)

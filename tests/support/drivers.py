"""Mesa's drivers for tests. They are installed in the user's cache folder on first use, which takes a minute."""

import functools
import os

from predraw.api.drivers import install_drivers

ONE_TARGET_PER_VENDOR = ("amd-rdna2", "nvidia-ampere", "intel-arc", "apple-m1", "adreno-750")


@functools.cache
def require_drivers():
    """Install the drivers unless they are there, and return the prefix that holds them."""
    installed = install_drivers()
    assert not installed.warnings, installed.warnings
    return installed.folder


def empty_cache(folder):
    """An environment whose cache, in `folder`, holds the drivers and nothing else."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "drivers").symlink_to(require_drivers().parents[1])
    return {**os.environ, "PREDRAW_CACHE_DIR": str(folder)}

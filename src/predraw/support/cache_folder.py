"""Where predraw keeps what it can make again: drivers, statistics and finished work."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """`PREDRAW_CACHE_DIR`, or else the user's cache folder. It may not exist yet."""
    if chosen := os.environ.get("PREDRAW_CACHE_DIR"):
        return Path(chosen).absolute()
    import platformdirs

    return platformdirs.user_cache_path("predraw", appauthor=False)

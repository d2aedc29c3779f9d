"""The example application draws the same picture with and without predraw."""

import os
import subprocess
import sysconfig

import numpy as np

from tests.support.tools import EXAMPLES


def test_all_three_pictures_match(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    flags = "CFLAGS=-std=c99 -O2 -Wall -Wextra -Werror"
    done = subprocess.run(["make", "-C", EXAMPLES / "render", f"OUT={tmp_path}", flags], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "preamble 2" in done.stderr
    original, *others = (
        np.fromfile(tmp_path / f"{name}.ppm", np.uint8).astype(int) for name in ("original", "cpu", "gpu")
    )
    assert len(np.unique(original)) > 200
    for picture in others:
        # Regrouped matrices round differently, which may move a pixel at the sheet's outline.
        assert np.count_nonzero(abs(picture - original) > 1) <= 12

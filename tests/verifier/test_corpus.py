"""A small, seeded sample of each benchmark. Their exit statuses say whether the goals were met."""

import subprocess
import sys

import pytest

from tests.support.tools import ROOT


# Where 9 in 10 mutants are caught, a sample of 7 misses up to 2 in all but one case out of 39.
@pytest.mark.parametrize(
    ("script", "flags"), [("verify_mutants.py", "--every 125 --goal 0.7"), ("verify_corpus.py", "--every 110")]
)
def test_a_sample_of_the_corpus(corpus, script, flags):
    command = [sys.executable, ROOT / "benchmarks" / script, corpus, *flags.split(), "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

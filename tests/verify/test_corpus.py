"""A small, seeded sample of each benchmark. Their exit statuses say whether the goals were met."""

import subprocess
import sys

import pytest

from tests.support.tools import ROOT


@pytest.mark.parametrize(("script", "every"), [("verify_mutants.py", 55), ("verify_corpus.py", 110)])
def test_a_sample_of_the_corpus(corpus, script, every):
    command = [sys.executable, ROOT / "benchmarks" / script, corpus, "--every", str(every), "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

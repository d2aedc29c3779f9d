"""The examples in docs/statistics.md say what the command does."""

import re
import shlex

from predraw.api.report import compare_statistics
from tests.report.runs import EXAMPLE, pair, save, text
from tests.support.tools import ROOT, predraw

MANUAL = (ROOT / "docs" / "statistics.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)


def test_the_printed_examples():
    shader_db, fossil, _ = blocks("text")
    assert text({"instructions": EXAMPLE}).startswith(shader_db)
    assert text({"Instructions": EXAMPLE}, "fossil").startswith(fossil)


def test_the_example_file(tmp_path):
    path = tmp_path / "example.json"
    path.write_text(*blocks("json"))
    assert compare_statistics(path, path).statistics["VGPRs"].after == 24


def test_the_ci_job_fails_on_a_regression_and_leaves_the_comment(tmp_path):
    (arguments,) = re.findall(r"run: predraw (report .*)", *blocks("yaml"))
    for after, status, finding in ((101, 0, "No shader is hurt by more than 1%"), (102, 1, "1 shader hurt")):
        save(tmp_path, *pair({"Inverse Throughput": ([100], [after])}, "amd-rdna2"))
        assert predraw(*shlex.split(arguments), cwd=tmp_path).returncode == status
        assert finding in (tmp_path / "report.md").read_text("utf-8")

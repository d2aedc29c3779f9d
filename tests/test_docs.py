"""The manual's commands work, and its links lead somewhere.

A page's blocks marked `sh` or `python run` are run in order, in a folder of their own that holds `examples/` and the
tests' shaders and formats. What a test cannot run, such as an installation or a benchmark, is marked `shell` or `text`.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from itertools import pairwise
from typing import get_type_hints
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from predraw.targets import Target
from tests.support.tools import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted(EXAMPLES.rglob("*.md"))]
INTERPRETERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python run": [sys.executable, "-c"]}


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def scripts(page):
    return [token for token in tokens(page) if token.type == "fence" and token.info in INTERPRETERS]


def anchors(page):
    titles = (token.children for before, token in pairwise(tokens(page)) if before.type == "heading_open")
    texts = ("".join(part.content for part in title) for title in titles)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}


def name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.usefixtures("drivers", "predraw_on_path")
@pytest.mark.parametrize("page", [page for page in PAGES if scripts(page)], ids=name)
def test_the_commands_run(page, tmp_path):
    for folder in ("examples", "tests/shaders", "tests/formats"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for script in scripts(page):
        command = [*INTERPRETERS[script.info], script.content]
        done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, f"{name(page)}:{script.map[0] + 1}\n{script.content}{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_lead_somewhere(page):
    parts = (part for token in tokens(page) for part in token.children or ())
    links = (urlsplit(address) for part in parts if (address := part.attrGet("href") or part.attrGet("src")))
    for link in (link for link in links if not link.scheme):
        target = page.parent / unquote(link.path) if link.path else page
        assert target.exists(), link.geturl()
        assert not link.fragment or link.fragment in anchors(target), link.geturl()


@pytest.fixture
def predraw_on_path(monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)


def target_tables(table=Target):
    for inner in get_type_hints(table).values():
        if hasattr(inner, "_fields"):
            yield inner
            yield from target_tables(inner)


@pytest.mark.parametrize("table", dict.fromkeys(target_tables()), ids=lambda table: table.__name__)
def test_every_key_of_a_target_file_is_listed_with_its_default(table):
    rows = [line.split("|")[1:3] for line in (ROOT / "docs/target-files.md").read_text().splitlines() if "| `" in line]
    for key, default in table._field_defaults.items():
        cells = [cell.strip() for keys, cell in rows if f"`{key}`" in keys]
        if isinstance(default, int | float):
            assert json.dumps(default).removesuffix(".0") in cells, key
        else:
            assert cells or hasattr(default, "_fields"), key

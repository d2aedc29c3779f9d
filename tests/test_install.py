"""A wheel and a git URL each give a predraw that works outside the checkout, with nothing else on PATH."""

import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import predraw
from tests.support.tools import EXAMPLES, ROOT, validate

# With the build backend at hand and the dependencies linked in, no package index is needed.
PIP_INSTALL = (sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit, so that it lacks what git ignores."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "src", folder / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    for arguments in (("init",), ("add", "."), (*identity, "commit", "--message=Test")):
        run("git", *arguments, cwd=folder)
    return folder


def wheel(repository, scratch):
    """Built from the source distribution, which is so tested too."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", scratch, repository)
    (path,) = scratch.glob("*.whl")
    return path


def git_url(repository, _):
    return f"git+{repository.as_uri()}"


def link_dependencies(requirements, site):
    """Only those that are declared, so that an import of any other fails."""
    for requirement in map(Requirement, requirements):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            package = distribution(requirement.name)
            for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
                if not (site / top).exists():
                    (site / top).symlink_to(package.locate_file(top))
            link_dependencies(package.requires or (), site)


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_main_job_runs_where_it_was_installed(repository, tmp_path, source):
    prefix = tmp_path / "environment"
    venv.create(prefix, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
    run(*PIP_INSTALL, "--ignore-installed", "--prefix", prefix, source(repository, tmp_path))
    link_dependencies(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"], site)
    (tmp_path / "shaders").mkdir()
    for module in EXAMPLES.glob("*.spv"):
        shutil.copy(module, tmp_path / "shaders")

    def command(*arguments):
        # The script names the interpreter that ran pip, whose environment holds the checkout.
        line = (prefix / "bin" / "python", prefix / "bin" / "predraw", *arguments)
        return run(*line, cwd=tmp_path, env={"PATH": str(prefix / "bin"), "HOME": str(tmp_path)})

    command("opt", "shaders", "-o", "out/", "--target", "apple-m1", "--bind", "auto")
    for module in EXAMPLES.glob("*.spv"):
        expected = predraw.optimize(module.read_bytes(), name=module.name, target="apple-m1", bind="auto")
        assert validate((tmp_path / "out" / module.name).read_bytes()) == expected.spirv != module.read_bytes()
        assert predraw.read_manifest(tmp_path / "out" / f"{module.name}.json") == expected.manifest
    assert [line.split()[0] for line in command("targets").splitlines()] == list(predraw.list_targets())
    assert Path(command("--cmake-dir").strip(), "predraw-config.cmake").is_relative_to(site)
    assert Path(command("--include-dir").strip(), "predraw_bytecode.h").is_file()
    assert files_under(site / "predraw") == files_under(repository / "src" / "predraw")
    assert all(name in command("--help") for name in ("stats", "report", "verify", "amdgpu", "drivers"))


def files_under(package):
    files = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(package) for path in files}

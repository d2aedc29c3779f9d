"""Checks that a refactoring keeps every byte that `opt` writes, against an earlier revision.

    python -m tools.compare_outputs REVISION CORPUS [--every 8] [--keep FOLDER]

Both trees optimize the corpus for three targets, with and without `--bind auto`. The exit status is 1 if a module, a
manifest or a side file differs.
"""

import argparse
import io
import itertools
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
TARGETS = ("generic", "amd-rdna2", "apple-m1")
GRANTS = {"drop-in": (), "bound": ("--bind", "auto")}


def export_source(revision: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "-C", ROOT, "archive", revision, "src"], capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
    return folder / "src"


def link_shaders(corpus: Path, names: list[Path], folder: Path) -> Path:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to((corpus / name).resolve())
    return folder


def run_opt(source: Path, shaders: Path, output: Path, flags: list[str]) -> None:
    command = [
        sys.executable,
        "-m",
        "predraw",
        "opt",
        str(shaders),
        "-o",
        str(output),
        "--no-config",
        "--no-cache",
        *flags,
    ]
    done = subprocess.run(command, env={**os.environ, "PYTHONPATH": str(source)}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)


def outputs_of(name: Path, folder: Path) -> dict[str, bytes]:
    """A shader's module, manifest and side files."""
    return {path.name: path.read_bytes() for path in (folder / name.parent).glob(f"{name.stem}.*")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("revision")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth shader")
    parser.add_argument("--target", action="append", help="in place of the usual three")
    parser.add_argument("--keep", type=Path, help="keep the revision's outputs here, and reuse them next time")
    parser.add_argument("--flag", action="append", default=[], help="for the working tree alone, as --flag=--fast-math")
    arguments = parser.parse_args()
    corpus: Path = arguments.corpus
    names = sorted(path.relative_to(corpus) for path in corpus.rglob("*.spv"))
    sample = names[:: arguments.every]
    differing = 0
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        released = export_source(arguments.revision, scratch / "revision")
        shaders = link_shaders(corpus, sample, scratch / "shaders")
        for target, grant in itertools.product(arguments.target or TARGETS, GRANTS):
            flags = ["--target", target, *GRANTS[grant]]
            before = (arguments.keep or scratch) / arguments.revision / f"{target}-{grant}"
            if not before.exists():
                run_opt(released, corpus if arguments.keep else shaders, scratch / "before", flags)
                before.parent.mkdir(parents=True, exist_ok=True)
                shutil.move(scratch / "before", before)
            run_opt(ROOT / "src", shaders, after := scratch / f"{target}-{grant}", flags + arguments.flag)
            changed = [str(name) for name in sample if outputs_of(name, before) != outputs_of(name, after)]
            print(f"{target}, {grant}: {len(changed)} of {len(sample)} differ", *changed[:10], sep="\n  ")
            differing += len(changed)
    sys.exit(1 if differing else 0)


if __name__ == "__main__":
    main()

"""Whether the outputs for a folder of shaders reach every language that their inputs do.

python -m benchmarks.portability CORPUS [--every N] [--target T]

Each shader is optimized with no grant, and with `--bind auto --portable`. A preamble is a compute shader, so it is held
to the languages that have those. The exit status is 1 if anything is lost.
"""

import argparse
import functools
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import predraw
from tools.cross_compiling import COMPUTE_LANGUAGES, LANGUAGES, complaint


def outputs_of(spirv: bytes, target: str) -> Iterator[tuple[str, bytes, tuple[str, ...]]]:
    """Each new module, with the languages that it is held to."""
    if (drop_in := predraw.optimize(spirv, target=target).spirv) != spirv:
        yield "drop-in", drop_in, LANGUAGES
    result = predraw.optimize(spirv, target=target, bind="auto", portable=True)
    if result.spirv not in (spirv, drop_in):
        yield "portable", result.spirv, LANGUAGES
    for preamble in result.manifest.all_preambles if result.manifest else ():
        yield "preamble", result.files[preamble.spirv or ""], COMPUTE_LANGUAGES


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take each Nth shader")
    parser.add_argument("--target", default="apple-m1", metavar="T")
    arguments = parser.parse_args()
    paths = sorted(arguments.corpus.rglob("*.spv"))[:: arguments.every]
    held: Counter[tuple[str, str]] = Counter()
    lost: Counter[tuple[str, str]] = Counter()
    for path in paths:
        spirv = path.read_bytes()
        of_input = functools.cache(functools.partial(complaint, spirv))
        for kind, output, languages in outputs_of(spirv, arguments.target):
            for language in languages:
                if not (reason := complaint(output, language)) or not of_input(language):
                    held[kind, language] += 1
                if reason and not of_input(language):
                    lost[kind, language] += 1
                    print(f"{path.relative_to(arguments.corpus)}: {kind}, {language}: {reason[-200:]}", flush=True)
    print(f"{len(paths)} shaders")
    for (kind, language), count in sorted(held.items()):
        print(f"{kind}, {language}: {count - lost[kind, language]} of {count}")
    return int(bool(lost))


if __name__ == "__main__":
    sys.exit(main())

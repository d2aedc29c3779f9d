"""What the `tables` pass alone does to a folder of shaders, on each target's real compiler.

python benchmarks/tables_gains.py CORPUS [--target T]... [--generic] [--no-bind] [--jobs N]

The target's costs decide, which `--passes tables` would override. Only the modules that change are compiled, and the
totals cover those. The exit status is 1 if a target has more than 1% of the corpus hurt by more than 1%.
"""

import argparse
import statistics
import sys
from collections.abc import Mapping
from pathlib import Path

from predraw.device.compiler import Compiler
from predraw.optimizer.attempt import attempt
from predraw.optimizer.options import check_options
from predraw.optimizer.pipeline import Pipeline, Stage
from predraw.passes.tables.scan import find_candidates
from predraw.spirv import decode
from predraw.targets import Target, load_target, target_names

TOLERANCE = 0.01
HURT_GOAL = 0.01


def changed_modules(shaders: Mapping[str, bytes], target: str, bind: list[str]) -> dict[str, bytes]:
    options = check_options({"target": target, "bind": bind})
    options = options._replace(settings=options.settings._replace(enabled=("tables",)))
    results = {name: attempt(Pipeline((Stage(spirv),)), options).modules[0] for name, spirv in shaders.items()}
    return {name: spirv for name, spirv in results.items() if spirv != shaders[name]}


def report(compiler: Compiler, target: Target, shaders: Mapping[str, bytes], changed: Mapping[str, bytes]) -> int:
    """Print a target's totals and its hurt modules, and give their number."""
    before = compiler.compile({name: shaders[name] for name in changed}, target)
    after = compiler.compile({name: changed[name] for name in changed if not before[name].failure}, target)
    lost = [name for name in after if after[name].failure]
    pairs = {name: (before[name].statistics, after[name].statistics) for name in after if name not in lost}
    cost = target.statistics.cost
    ratios = {name: new[cost] / old[cost] for name, (old, new) in pairs.items()}
    helped = [name for name, ratio in ratios.items() if ratio < 1 - TOLERANCE]
    hurt = [name for name, ratio in ratios.items() if ratio > 1 + TOLERANCE]
    mean = statistics.geometric_mean(ratios.values() or [1]) - 1
    print(f"{target.name}: {len(changed)} changed, {len(pairs)} compiled, {len(helped)} helped, {len(hurt)} hurt")
    print(f"  geometric mean of {cost}: {mean:+.1%}")
    for key in (cost, *target.statistics.spills):
        old, new = (sum(pair[side].get(key, 0) for pair in pairs.values()) for side in (0, 1))
        worse = sum(pair[1].get(key, 0) > pair[0].get(key, 0) for pair in pairs.values())
        print(f"  {key}: {old:,.0f} -> {new:,.0f}, higher in {worse}")
    for name in hurt:
        print(f"  hurt: {name} {ratios[name] - 1:+.1%}")
    for name in lost:
        print(f"  no longer compiles: {name}: {after[name].failure}")
    sys.stdout.flush()
    return len(hurt) + len(lost)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--target", action="append", metavar="T", help="default: every GPU")
    parser.add_argument("--generic", action="store_true", help="optimize for `generic`, and compile for each target")
    parser.add_argument("--no-bind", action="store_true", help="grant no storage, in place of `--bind auto`")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    corpus = {str(path.relative_to(arguments.corpus)): path.read_bytes() for path in arguments.corpus.rglob("*.spv")}
    shaders = {name: spirv for name, spirv in sorted(corpus.items()) if find_candidates(decode(spirv))}
    bind = [] if arguments.no_bind else ["auto"]
    generic = changed_modules(shaders, "generic", bind) if arguments.generic else None
    most_hurt = 0
    for name in arguments.target or target_names()[1:]:
        changed = changed_modules(shaders, name, bind) if generic is None else generic
        with Compiler(jobs=arguments.jobs) as compiler:
            most_hurt = max(most_hurt, report(compiler, load_target(name), shaders, changed))
    return int(most_hurt > HURT_GOAL * len(corpus))


if __name__ == "__main__":
    sys.exit(main())

"""Measures the costs in target files with the drivers' own compilers, and checks or rewrites the files.

    python -m tools.calibrate [--write] [--fragment] [TARGET...]

Run it from the repository's root. It needs `glslang` on PATH and the drivers of `predraw drivers install`.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

import predraw.targets
from predraw.device.compiler import Compiler
from predraw.support.errors import PredrawError
from predraw.targets import load_target, target_names
from tools.calibration.operations import measure_costs
from tools.calibration.probing import Prober
from tools.calibration.tables import Tables, generic, measure, stored, with_tables

_FOLDER = Path(predraw.targets.__file__).parent
# Another build of a driver schedules a little differently.
_TOLERANCE, _RELATIVE_TOLERANCE = 0.5, 0.25


def main() -> int:
    parser = argparse.ArgumentParser(description="Check the costs in target files against the real compilers.")
    parser.add_argument("targets", nargs="*", help="names, or paths of TOML files; by default every built-in one")
    parser.add_argument("--write", action="store_true", help="store the measurements in the files")
    parser.add_argument("--fragment", action="store_true", help="also list the costs that differ in fragment shaders")
    options = parser.parse_args()
    # `generic` comes last, since it is derived from the other files.
    names = sorted(options.targets or target_names(), key=lambda name: name == "generic")
    try:
        stale = [name for name in names if not _calibrate(name, write=options.write, fragment=options.fragment)]
    except (PredrawError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    return 1 if stale else 0


def _calibrate(name: str, *, write: bool, fragment: bool) -> bool:
    """Return whether the file now agrees with the measurements."""
    path = _FOLDER / f"{name}.toml" if name in target_names() else Path(name)
    target = load_target(name)
    with Compiler(jobs=1) as compiler:
        if name == "generic":
            tables, driver = _derive_generic(), ""
        else:
            prober = Prober(compiler, target)
            tables, driver = measure(prober), compiler.driver(target)
            if fragment:
                in_fragments = {
                    "costs": measure_costs(prober, "frag", uniform=False),
                    "uniform_costs": measure_costs(prober, "frag", uniform=True),
                }
                _print_differences(name, in_fragments, "in fragment shaders", tables, "in compute shaders")
    if write:
        path.write_text(with_tables(path.read_text(encoding="utf-8-sig"), tables, driver), encoding="utf-8")
        return True
    return not _print_differences(name, tables, "measured", stored(target), "in the file")


def _derive_generic() -> Tables:
    gpus = [load_target(_FOLDER / f"{name}.toml") for name in target_names() if name != "generic"]
    by_vendor = defaultdict(list)
    for gpu in gpus:
        by_vendor[gpu.driver.icd].append(stored(gpu))
    return generic(by_vendor)


def _print_differences(name: str, first: Tables, first_is: str, second: Tables, second_is: str) -> bool:
    found = False
    for table, values in first.items():
        for key, value in values.items():
            other = second[table][key]
            if abs(value - other) > max(_TOLERANCE, _RELATIVE_TOLERANCE * abs(other)):
                print(f"{name}: {table}.{key} is {value:.2f} {first_is} and {other:.2f} {second_is}")
                found = True
    return found


if __name__ == "__main__":
    sys.exit(main())

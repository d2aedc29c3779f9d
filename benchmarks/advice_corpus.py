"""Counts the findings of `advise` on a folder of real shaders, and times it against `opt --bind auto`.

python benchmarks/advice_corpus.py CORPUS

The two take turns on each shader, in one process, so that a busy machine slows both alike.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

from opt_measuring import meets

import predraw


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one shader in N")
    arguments = parser.parse_args()
    shaders = sorted(arguments.corpus.rglob("*.spv"))[:: arguments.every]
    findings: list[predraw.Finding] = []
    advising = optimizing = faults = 0.0
    for shader in shaders:
        start = time.process_time()
        advice = predraw.advise(shader, jobs=1)
        advice.to_text()
        middle = time.process_time()
        predraw.optimize(shader.read_bytes(), bind="auto")
        advising, optimizing = advising + middle - start, optimizing + time.process_time() - middle
        findings += advice.findings
        for message in (*advice.warnings, *advice.errors):
            print(message)
            faults += 1
    print(f"{len(shaders)} shaders: advise took {advising:.0f} CPU seconds, and opt {optimizing:.0f}")
    for kind, count in Counter(finding.kind for finding in findings).most_common():
        blocked = sum(finding.kind == kind and finding.blocked is not None for finding in findings)
        print(f"{kind:18} {count:5}, of which {blocked} are blocked")
    goals = [
        meets("findings for each shader", len(findings) / len(shaders), 5),
        meets("CPU time, over that of opt --bind auto", advising / optimizing, 2),
        meets("warnings and errors", faults, 0),
    ]
    return not all(goals)


if __name__ == "__main__":
    sys.exit(main())

"""python -m tests.layer.program MODULES ROUNDS [SCENARIO...]: a Vulkan program that tries to mislead the layer.

Each scenario gets a device of its own, and a folder of its own for the layer's records. It prints a line of JSON with a
verdict on each draw.
"""

import json
import os
import sys
from pathlib import Path

from tests.layer.program import fallbacks, moments, usages  # noqa: F401
from tests.layer.program.gpu import Gpu
from tests.layer.program.scenario import SCENARIOS

modules, rounds, *names = sys.argv[1:]
records = os.environ.get("PREDRAW_LAYER_RECORDS")
for name in names or SCENARIOS:
    if records:
        os.mkdir(folder := f"{records}/{name}")
        os.environ["PREDRAW_LAYER_RECORDS"] = folder
    play, device, os.environ["PRETENCE"] = SCENARIOS[name]
    with Gpu(Path(modules), **device) as gpu:
        for _ in range(int(rounds)):
            play(gpu)
    print(f"verdicts of {name}:", json.dumps(gpu.verdicts), flush=True)

"""python -m tests.layer.dispatching FOLDER ROUNDS [crash|wait|STATUS]: dispatches each `.spv` of a folder in turn.

It prints a hash of what they wrote. A shader has a uniform buffer at binding 0, its output at 1, and 8 bytes of push
constants. The first uniform word and the first push word change with every round.
"""

import hashlib
import os
import signal
import sys
from pathlib import Path

from tests.layer.program.commands import Commands
from tests.layer.program.gpu import Buffer, Gpu
from tests.layer.program.pipelines import Layout, compute

GROUPS = {"hot": 128}
folder, rounds, ending = (*sys.argv[1:], "0")[:3]
# It never destroys the device, as many programs do not.
gpu, digest = Gpu(Path(folder)), hashlib.sha256()
layout, values, commands = Layout(gpu), Buffer(gpu, 1 << 15), Commands(gpu)
descriptors = layout.new_set(storage=values.range(0, 1 << 15))
pipelines = {path.stem: compute(layout, path.stem, treatment=11) for path in sorted(Path(folder).glob("*.spv"))}
commands.end()
for number in range(int(rounds)):
    gpu.uniforms.put(number, 3, 100, 0)
    for name, pipeline in pipelines.items():
        commands.begin().bind(pipeline, descriptors).push(number, 7).Dispatch(GROUPS.get(name, 1), 1, 1)
        gpu.submit(commands)
        digest.update(values.bytes)
print(digest.hexdigest(), flush=True)
if ending == "crash":
    os.kill(os.getpid(), signal.SIGKILL)
if ending == "wait":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pause()
sys.exit(int(ending))

"""Starts a worker on the device that shaders are to run on. A parent process can import this without Vulkan."""

import functools
import os
from typing import TYPE_CHECKING

from predraw.device.drivers.mesa import lavapipe_launch
from predraw.support.errors import PredrawError
from predraw.support.worker import Launch
from predraw.verifier.job import Job, Results

if TYPE_CHECKING:
    from predraw.verifier.run.runner import Runner

LAVAPIPE = "lavapipe"
GPU = "gpu"
SUBGROUP_SIZES = (4, 8, 16)


def device_launch(device: str = LAVAPIPE, subgroup_size: int | None = None, *, timed: bool = False) -> Launch:
    """How to start a worker that sees `device`. Only lavapipe's subgroup size can be chosen."""
    # NumPy would otherwise start a thread for each core, in each worker.
    environment = {"OPENBLAS_NUM_THREADS": "1"}
    if device != LAVAPIPE:
        if subgroup_size is not None:
            raise PredrawError(f"the subgroup size can be chosen only on {LAVAPIPE}")
        return Launch(environment={**os.environ, **environment})
    if subgroup_size not in (None, *SUBGROUP_SIZES):
        raise PredrawError(f"the subgroup size must be 4, 8 or 16, not {subgroup_size}")
    # Without threads, workgroups and tiles run in a fixed order, so every run can be repeated.
    environment |= {"LP_NUM_THREADS": "0", "LP_NATIVE_VECTOR_WIDTH": str(32 * (subgroup_size or 8))}
    # Most of a verification is compiling, and LLVM's optimizations are half of that. Mesa's own still run.
    return lavapipe_launch(environment if timed else environment | {"GALLIVM_PERF": "nopt"})


@functools.cache
def open_runner(device: str = LAVAPIPE, *, plain: bool = False) -> "Runner":
    """In a worker: the runner of `lavapipe`, of the best `gpu`, or of the device with these letters in its name."""
    from predraw.device.vulkan.device import open_device
    from predraw.verifier.run.runner import Runner

    name = "" if device in (GPU, LAVAPIPE) else device
    return Runner(open_device(robust=True, hardware=device == GPU, name=name, plain=plain))


def run_job(job: Job, device: str = LAVAPIPE) -> Results:
    """In a worker: run one job, and keep nothing of it."""
    runner = open_runner(device)
    try:
        return runner.run(job)
    finally:
        runner.release()

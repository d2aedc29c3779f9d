"""Compiles SPIR-V with real drivers, in parallel, and remembers the results.

with Compiler() as compiler:
    outcomes = compiler.compile({"before": original, "after": optimized}, load_target("amd-rdna2"))
"""

import os
import queue
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Self

from predraw.device.adapter import open_adapter
from predraw.device.drivers.mesa import find_mesa
from predraw.device.outcome import Outcome, OutcomeCache, cache_key
from predraw.support.errors import PredrawError
from predraw.support.worker import Launch, Worker, WorkerLost, WorkerTimedOut
from predraw.targets import Target

Specialization = Mapping[int | str, bool | int | float]
"""Values for specialization constants, by id or by name."""

DEVICE = Target(name="device", digest="", description="This machine's GPU")
DEFAULT_TIME_LIMIT = 300.0
_START_TIME_LIMIT = 120.0


class Compiler:
    """Keeps up to `jobs` workers warm for each driver that it has used, until it is closed. Use it from one thread."""

    def __init__(
        self,
        *,
        jobs: int | None = None,
        time_limit: float = DEFAULT_TIME_LIMIT,
        mesa: Path | None = None,
        cache: bool = True,
    ) -> None:
        self._jobs = jobs or usable_cores()
        self._time_limit = time_limit
        self._mesa = mesa
        self._cache = OutcomeCache() if cache else None
        self._pools: dict[str, _Pool] = {}

    def driver(self, target: Target) -> str:
        """The name and version of the target's driver. Raises `PredrawError` if it is missing or will not start."""
        return self._pool(target).driver

    def compile(
        self,
        shaders: Mapping[str, bytes],
        target: Target,
        specialization: Specialization | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> dict[str, Outcome]:
        """Each shader's outcome, under its name. A shader that fails, crashes or hangs does not stop the others."""
        pool, values = self._pool(target), dict(specialization or {})
        settings = repr(sorted(map(repr, values.items())))
        keys = {name: cache_key(pool.key, settings, spirv) for name, spirv in shaders.items()}
        modules = {key: shaders[name] for name, key in keys.items()}
        outcomes = {key: hit for key in modules if self._cache and (hit := self._cache.outcome(key))}
        # Largest first, so that the run does not end with one worker busy and the rest idle.
        missing = sorted((key for key in modules if key not in outcomes), key=lambda key: -len(modules[key]))
        with ThreadPoolExecutor(self._jobs) as threads:
            try:
                futures = {threads.submit(self._compile_one, pool, key, modules[key], values): key for key in missing}
                for future in as_completed(futures):
                    outcomes[futures[future]] = future.result()
                    if progress:
                        progress(len(outcomes), len(modules))
            except BaseException:
                threads.shutdown(wait=False, cancel_futures=True)
                pool.interrupt()
                raise
        return {name: outcomes[key] for name, key in keys.items()}

    def close(self) -> None:
        """End the workers. A later call starts new ones."""
        for pool in self._pools.values():
            pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _pool(self, target: Target) -> "_Pool":
        # Targets that differ only in their costs share workers and cached results.
        settings = "device" if target == DEVICE else repr(target.driver)
        if settings not in self._pools or self._pools[settings].interrupted:
            if stale := self._pools.pop(settings, None):
                stale.close()
            try:
                self._pools[settings] = _Pool(target, self._jobs, self._mesa, self._cache)
            except PredrawError as error:
                raise type(error)(f"{target.name}: {error}") from None
        return self._pools[settings]

    def _compile_one(self, pool: "_Pool", key: str, spirv: bytes, specialization: Specialization) -> Outcome:
        try:
            outcome = pool.compile(spirv, specialization, self._time_limit)
        except WorkerLost as error:
            # Not cached: a busy machine, or one short of memory, can be the cause.
            return Outcome({}, str(error))
        if self._cache and not outcome.bad_input and "_MEMORY" not in (outcome.failure or ""):
            self._cache.store_outcome(key, outcome)
        return outcome


class _Pool:
    """The workers of one driver. `key` stands for the driver's build and the GPU that it compiles for."""

    def __init__(self, target: Target, jobs: int, prefix: Path | None, cache: OutcomeCache | None) -> None:
        self.interrupted = False
        self._hardware = target == DEVICE
        settings = target.driver
        if self._hardware:
            launch, build = Launch(environment={**os.environ, "MESA_SHADER_CACHE_DISABLE": "true"}), ""
        elif settings.icd:
            mesa = find_mesa(prefix)
            launch, build = mesa.launch(settings.icd, settings.shim, settings.environment), mesa.build(settings.icd)
        else:
            raise PredrawError("this target has no driver; name a GPU from `predraw targets`, or `all`")
        self._workers = [Worker(launch) for _ in range(jobs)]
        # Last in, first out, so that a light load keeps to the workers that are already warm.
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in reversed(self._workers):
            self._idle.put(worker)

        self.key = cache_key(build, settings.icd, settings.shim, repr(sorted(settings.environment.items())))
        # Without a shim the driver finds real hardware, which may have changed since last time.
        remembered = cache.driver(self.key) if cache and settings.shim else None
        self.driver = remembered or self._identify(shimmed=bool(settings.shim), cache=cache)

    def compile(self, spirv: bytes, specialization: Specialization, time_limit: float) -> Outcome:
        worker = self._idle.get()
        try:
            was_used = worker.running
            try:
                return self._compile_on(worker, spirv, specialization, time_limit)
            except WorkerLost as error:
                if not was_used or isinstance(error, WorkerTimedOut):
                    raise
            # An earlier shader may have corrupted the driver, so only a crash in a new process is this one's fault.
            return self._compile_on(worker, spirv, specialization, time_limit)
        finally:
            self._idle.put(worker)

    def interrupt(self) -> None:
        self.interrupted = True
        for worker in self._workers:
            worker.interrupt()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _identify(self, *, shimmed: bool, cache: OutcomeCache | None) -> str:
        try:
            adapter = self._workers[0].call(open_adapter, self._hardware, time_limit=_START_TIME_LIMIT)
        except BaseException:
            self.close()
            raise
        if not shimmed:
            self.key = cache_key(self.key, *adapter)
            return f"{adapter.driver} ({adapter.name})"
        if cache:
            cache.store_driver(self.key, adapter.driver)
        return adapter.driver

    def _compile_on(self, worker: Worker, spirv: bytes, specialization: Specialization, time_limit: float) -> Outcome:
        if not worker.running and not self.interrupted:
            # Starting the driver does not count against the shader's time.
            worker.call(open_adapter, self._hardware, time_limit=_START_TIME_LIMIT)
        if self.interrupted:
            raise WorkerLost("interrupted")
        return worker.call(_measure, spirv, specialization, self._hardware, time_limit=time_limit)


def _measure(spirv: bytes, specialization: Specialization, hardware: bool) -> Outcome:
    """In a worker, which alone may import Vulkan."""
    from predraw.device.vulkan.device import open_device
    from predraw.device.vulkan.measure import measure

    return measure(open_device(hardware=hardware), spirv, specialization)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

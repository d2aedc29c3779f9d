"""Compiles SPIR-V with real drivers, in parallel, and remembers the results.

with Compiler() as compiler:
    outcomes = compiler.compile({"before": original, "after": optimized}, load_target("amd-rdna2"))
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from predraw.device.adapter import Adapter
from predraw.device.discovery import open_adapter
from predraw.device.drivers.mesa import find_mesa
from predraw.device.outcome import FORMAT, Outcome, load_outcome, save_outcome
from predraw.support.cache_folder import cache_folder
from predraw.support.errors import PredrawError
from predraw.support.pool import Pool, worker_count
from predraw.support.store import Store, content_key
from predraw.support.worker import Launch, Worker, WorkerLost, WorkerTimedOut
from predraw.targets import Target

Specialization = Mapping[int | str, bool | int | float]
"""Values for specialization constants, by id or by name."""

DEVICE = Target(name="device", digest="", description="This machine's GPU")
DEFAULT_TIME_LIMIT = 300.0
_START_TIME_LIMIT = 120.0
# An outcome takes one disk block, so this holds about 260,000.
_CACHE_BYTES = 1 << 30


class _Request(NamedTuple):
    modules: tuple[bytes, ...]
    specialization: Specialization
    is_linked: bool = False


def statistics_store() -> Store:
    return Store(cache_folder() / "statistics", _CACHE_BYTES)


def settings_key(specialization: Specialization) -> str:
    return repr(sorted(map(repr, specialization.items())))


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
        self._jobs = worker_count(jobs)
        self._time_limit = time_limit
        self._mesa = mesa
        self._cache = statistics_store() if cache else None
        self._pools: dict[str, _DriverPool] = {}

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
        keys = {name: content_key(pool.key, settings_key(values), spirv) for name, spirv in shaders.items()}
        modules = {key: shaders[name] for name, key in keys.items()}
        outcomes = {key: hit for key in modules if self._cache and (hit := load_outcome(self._cache, key))}
        # Largest first, so that the run does not end with one worker busy and the rest idle.
        missing = sorted((key for key in modules if key not in outcomes), key=lambda key: -len(modules[key]))
        hits = len(outcomes)
        compiled = pool.map(
            lambda worker, key: self._compile(pool, worker, [key], _Request((modules[key],), values))[0],
            missing,
            progress and (lambda done: progress(hits + done, len(modules))),
        )
        outcomes.update(zip(missing, compiled, strict=True))
        return {name: outcomes[key] for name, key in keys.items()}

    def compile_linked(
        self, stages: Mapping[str, bytes], target: Target, specialization: Specialization | None = None
    ) -> dict[str, Outcome]:
        """The outcome of each stage of one pipeline. If one stage fails, all do."""
        pool, values = self._pool(target), dict(specialization or {})
        modules = tuple(stages.values())
        keys = [content_key(pool.key, settings_key(values), f"stage {at}", *modules) for at in range(len(modules))]
        outcomes = [hit for key in keys if self._cache and (hit := load_outcome(self._cache, key))]
        if len(outcomes) < len(keys):
            request = _Request(modules, values, is_linked=True)
            (outcomes,) = pool.map(lambda worker, _: self._compile(pool, worker, keys, request), [None])
        return dict(zip(stages, outcomes, strict=True))

    def close(self) -> None:
        """End the workers. A later call starts new ones."""
        for pool in self._pools.values():
            pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _pool(self, target: Target) -> "_DriverPool":
        # Targets that differ only in their costs share workers and cached results.
        settings = "device" if target == DEVICE else repr(target.driver)
        if settings not in self._pools or self._pools[settings].is_interrupted:
            if stale := self._pools.pop(settings, None):
                stale.close()
            try:
                self._pools[settings] = _DriverPool(target, self._jobs, self._mesa, self._cache)
            except PredrawError as error:
                raise type(error)(f"{target.name}: {error}") from None
        return self._pools[settings]

    def _compile(self, pool: "_DriverPool", worker: Worker, keys: Sequence[str], request: _Request) -> list[Outcome]:
        try:
            outcomes = pool.compile(worker, request, self._time_limit)
        except WorkerLost as error:
            # Not cached: a busy machine, or one short of memory, can be the cause.
            return [Outcome({}, str(error))] * len(keys)
        for key, outcome in zip(keys, outcomes, strict=True):
            if self._cache and not outcome.bad_input and "_MEMORY" not in (outcome.failure or ""):
                save_outcome(self._cache, key, outcome)
        return outcomes


class _DriverPool(Pool[Worker]):
    """The workers of one driver. `key` stands for the driver's build and the GPU that it compiles for."""

    def __init__(self, target: Target, jobs: int, prefix: Path | None, cache: Store | None) -> None:
        self._hardware = target == DEVICE
        settings = target.driver
        if self._hardware:
            launch, build = Launch(environment={**os.environ, "MESA_SHADER_CACHE_DISABLE": "true"}), ""
        elif settings.icd:
            mesa = find_mesa(prefix)
            launch, build = mesa.launch(settings.icd, settings.shim, settings.environment), mesa.build(settings.icd)
        else:
            raise PredrawError("this target has no driver; name a GPU from `predraw targets`, or `all`")
        super().__init__(Worker(launch) for _ in range(jobs))
        environment = repr(sorted(settings.environment.items()))
        self.key = content_key(str(FORMAT), build, settings.icd, settings.shim, environment)
        if not settings.shim:
            # Without a shim the driver finds real hardware, which may have changed since last time.
            adapter = self._identify()
            self.key, self.driver = content_key(self.key, *adapter), f"{adapter.driver} ({adapter.name})"
        elif cache and (remembered := cache.load(self.key)):
            self.driver = remembered.decode()
        else:
            self.driver = self._identify().driver
            if cache:
                cache.save(self.key, self.driver.encode())

    def compile(self, worker: Worker, request: _Request, time_limit: float) -> list[Outcome]:
        was_used = worker.running
        try:
            return self._attempt(worker, request, time_limit)
        except WorkerLost as error:
            if not was_used or isinstance(error, WorkerTimedOut):
                raise
        # An earlier shader may have corrupted the driver, so only a crash in a new process is this one's fault.
        return self._attempt(worker, request, time_limit)

    def _identify(self) -> Adapter:
        try:
            with self.borrow() as worker:
                return worker.call(open_adapter, self._hardware, time_limit=_START_TIME_LIMIT)
        except BaseException:
            self.close()
            raise

    def _attempt(self, worker: Worker, request: _Request, time_limit: float) -> list[Outcome]:
        if not worker.running and not self.is_interrupted:
            # Starting the driver does not count against the shader's time.
            worker.call(open_adapter, self._hardware, time_limit=_START_TIME_LIMIT)
        self.refuse_if_interrupted()
        return worker.call(_measure, request, self._hardware, time_limit=time_limit)


def _measure(request: _Request, hardware: bool) -> list[Outcome]:
    """In a worker, which alone may import Vulkan."""
    from predraw.device.vulkan.device import open_device
    from predraw.device.vulkan.measure import measure

    return measure(open_device(hardware=hardware), request.modules, request.specialization, is_linked=request.is_linked)

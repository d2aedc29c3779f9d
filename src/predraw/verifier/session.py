"""Verifies modules that are in memory, on a worker that stays warm.

with Verifier() as verifier:
    verdict = verifier.verify(original, optimized, manifest=manifest, files={"blur.tables.bin": data})
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from time import monotonic, process_time
from typing import Any, Self, cast

from predraw.host.manifest import Manifest
from predraw.semantics.levels import FloatLevel
from predraw.spirv import UnsupportedModule
from predraw.spirv.interface import Place
from predraw.spirv.stages import scan_entry_points
from predraw.support.errors import PredrawError
from predraw.support.worker import Worker, WorkerLost, WorkerTimedOut
from predraw.verifier.application.packaging import packaged, pipelines_of
from predraw.verifier.request import DEFAULT_INPUT_SETS, Inconclusive, InputSettings, Package, Verdict
from predraw.verifier.run.launch import LAVAPIPE, device_launch

DEFAULT_TIME_LIMIT = 60.0
MAX_INPUT_SETS = 1000
_START_TIME_LIMIT = 120.0
_MIN_HANG_SECONDS = 5.0
"""Seconds before a slow optimized shader is searched for an endless loop, on top of twice what the search took."""
_PIPELINES = [
    ("vertex", *tessellation, *geometry, "fragment")
    for tessellation in ((), ("tessellation-control", "tessellation-evaluation"))
    for geometry in ((), ("geometry",))
]
_WORST_FIRST = ("differs", "inconclusive", "equal")


class Verifier:
    """Use it from one thread at a time. `time_limit` is in seconds, for each shader's runs together."""

    def __init__(self, *, device: str = LAVAPIPE, time_limit: float = DEFAULT_TIME_LIMIT) -> None:
        if not time_limit > 0:
            raise PredrawError(f"the timeout must be more than 0 seconds, not {time_limit:g}")
        self._device, self._time_limit = device, time_limit
        self._workers: dict[tuple[int | None, bool], Worker] = {}
        self._description = ""
        self._interrupted = False

    def describe_device(self, subgroup_size: int | None = None, time: bool = False) -> str:
        """Start the device, and return its name and driver. Raises `PredrawError` if there is none."""
        self._worker(subgroup_size, time)
        return self._description

    def verify(
        self,
        original: bytes,
        optimized: bytes,
        *,
        manifest: Manifest | None = None,
        files: Mapping[str, bytes] | None = None,
        exact: bool = False,
        fast_math: bool = False,
        seed: int = 0,
        input_sets: int = DEFAULT_INPUT_SETS,
        subgroup_size: int | None = None,
        preamble: str | None = None,
        buffers: Mapping[Place, bytes] | None = None,
        groups: tuple[int, int, int] | None = None,
        specialization: Mapping[int | str, bool | int | float] | None = None,
        time: bool = False,
        earlier: Sequence[tuple[bytes, bytes]] = (),
    ) -> Verdict:
        """Run both modules, and compare all that each entry point writes.

        `files` holds the manifest's side files under the names that it gives them. `preamble` picks the form to run,
        `spirv` or `c`. `earlier` holds the original and the optimized form of the linked stages that run before a
        fragment shader. Raises `PredrawError` for a malformed module or manifest, and for different interfaces.
        """
        check_options(seed, input_sets, groups, preamble)
        settings = InputSettings(
            self._device, seed, input_sets, dict(buffers or {}), groups, dict(specialization or {})
        )._replace(earlier=tuple(old for old, _ in earlier))
        if manifest and (assumed := manifest.assumed):
            constants = dict(settings.specialization)
            constants.update((fixed.id, fixed.value) for fixed in assumed.specialization)
            settings = settings._replace(assumed=assumed.values, specialization=constants)
        level = float_level(exact, fast_math)
        worker = self._worker(subgroup_size, time)
        verdicts: list[tuple[str, Verdict]] = []
        try:
            for own, served in pipelines_of(manifest):
                if own and own.preamble and own.preamble.views:
                    settings = settings._replace(views=own.preamble.views)
                with packaged(optimized, own, files or {}, preamble) as alone:
                    package = alone._replace(earlier=tuple(new for _, new in earlier))
                    entries = self._call(worker, "match", original, package, settings.earlier)
                    verdicts += [
                        (name, self._verify_entry(worker, original, index, package, match, settings, level, time))
                        for index, (name, match) in enumerate(entries)
                        if served is None or scan_entry_points(original)[index] in served
                    ]
        except (Inconclusive, UnsupportedModule, WorkerLost) as error:
            return Verdict("inconclusive", str(error))
        return _combine(verdicts)

    def cpu_seconds(self) -> float:
        """The CPU time of the worker for untimed runs at the default subgroup size, since it last started."""
        return self._worker(None, False).call(process_time)

    def interrupt(self) -> None:
        """From any thread, end the verification in progress, and refuse any more."""
        self._interrupted = True
        for worker in list(self._workers.values()):
            worker.interrupt()

    def close(self) -> None:
        """End the workers. A later call starts new ones."""
        for worker in self._workers.values():
            worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _worker(self, subgroup_size: int | None, timed: bool) -> Worker:
        if (subgroup_size, timed) not in self._workers:
            self._workers[subgroup_size, timed] = Worker(device_launch(self._device, subgroup_size, timed=timed))
        return self._started(self._workers[subgroup_size, timed])

    def _started(self, worker: Worker) -> Worker:
        if self._interrupted:
            raise PredrawError("interrupted")
        if not worker.running:
            try:
                self._description = str(worker.call(_step, "start", self._device, time_limit=_START_TIME_LIMIT))
            except BaseException:
                worker.close()
                raise
        return worker

    def _call(self, worker: Worker, step: str, *arguments: object, time_limit: float = math.inf) -> Any:
        return self._started(worker).call(_step, step, *arguments, time_limit=min(time_limit, self._time_limit))

    def _verify_entry(
        self,
        worker: Worker,
        original: bytes,
        index: int,
        package: Package,
        match: int,
        settings: InputSettings,
        level: FloatLevel,
        time: bool,
    ) -> Verdict:
        # An earlier shader may have corrupted the driver, so only a crash in a new process counts.
        for is_last in (False, True):
            running = "the original"
            try:
                start = monotonic()
                self._call(worker, "study", original, index, settings)
                running, time_limit = "the optimized shader", _MIN_HANG_SECONDS + 2 * (monotonic() - start)
                if is_last and (found := self._call(worker, "find_misbehaviour", package, match, True)):
                    return cast("Verdict", found)
                try:
                    self._call(worker, "run_optimized", package, match, level, time_limit=time_limit)
                except WorkerTimedOut:
                    self._call(worker, "study", original, index, settings)
                    if found := self._call(worker, "find_misbehaviour", package, match, False):
                        return cast("Verdict", found)
                    self._call(worker, "run_optimized", package, match, level)
                running = "comparing the two"
                verdict: Verdict = self._call(worker, "decide")
                if time and verdict.outcome == "equal":
                    running = "timing the two"
                    verdict = dataclasses.replace(verdict, timing=self._call(worker, "measure"))
                return verdict
            except WorkerTimedOut:
                return Verdict("inconclusive", f"{running} timed out after {self._time_limit:g} seconds")
            except WorkerLost as error:
                if is_last:
                    is_fault = running == "the optimized shader"
                    return Verdict("differs" if is_fault else "inconclusive", f"on {running}, {error}")
            except Inconclusive as error:
                return Verdict("inconclusive", str(error) if running == "the original" else f"{running}: {error}")
        raise AssertionError("the last try always returns")


def linked_order(modules: Sequence[bytes]) -> list[int] | None:
    """The positions of a pipeline's modules, from the vertex to the fragment shader. None if verify cannot run it."""
    stages = [[stage for _, stage in scan_entry_points(spirv)] for spirv in modules]
    for pipeline in _PIPELINES:
        if sorted(stages) == sorted([stage] for stage in pipeline):
            return [stages.index([stage]) for stage in pipeline]
    return None


def float_level(exact: bool, fast_math: bool) -> FloatLevel:
    if exact and fast_math:
        raise PredrawError("--exact and --fast-math rule each other out")
    return FloatLevel.EXACT if exact else FloatLevel.FAST if fast_math else FloatLevel.DEFAULT


def check_options(seed: int, input_sets: int, groups: tuple[int, int, int] | None, preamble: str | None) -> None:
    if seed < 0:
        raise PredrawError(f"the seed must not be negative, not {seed}")
    if not 1 <= input_sets <= MAX_INPUT_SETS:
        raise PredrawError(f"the number of input sets must be from 1 to {MAX_INPUT_SETS}, not {input_sets}")
    if groups is not None and not (len(groups) == 3 and all(1 <= count <= 65535 for count in groups)):
        raise PredrawError(f"a dispatch has three sizes, each from 1 to 65535, not {groups}")
    if preamble not in (None, "spirv", "c", "bytecode"):
        raise PredrawError(f"the preamble's form is spirv, c or bytecode, not {preamble}")


def _step(name: str, *arguments: object) -> object:
    """In a worker, which alone may import Vulkan."""
    from predraw.device.vulkan.binding import VulkanError
    from predraw.verifier import steps

    try:
        return getattr(steps, name)(*arguments)
    except VulkanError as error:
        raise (PredrawError if name == "start" else Inconclusive)(str(error)) from None


def _combine(verdicts: Sequence[tuple[str, Verdict]]) -> Verdict:
    """The worst of the entry points' verdicts, with the counts of them all."""
    if not verdicts:
        return Verdict("inconclusive", "it is a library, with no entry point")
    name, worst = min(verdicts, key=lambda item: _WORST_FIRST.index(item[1].outcome))
    if len(verdicts) == 1:
        return worst
    counts = ("input_sets", "values", "excused", "blocks_reached", "blocks", "special_sets")
    totals: dict[str, Any] = {count: sum(getattr(verdict, count) for _, verdict in verdicts) for count in counts}
    return dataclasses.replace(worst, reason=worst.reason and f"entry point {name}: {worst.reason}", **totals)

"""The drivers behind `--tune` and `--verify`, started on first use and kept warm from pipeline to pipeline."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline
from predraw.support.errors import PredrawError
from predraw.targets import Target

if TYPE_CHECKING:
    from predraw.device.compiler import Compiler
    from predraw.optimizer.tuning import Judge
    from predraw.verifier.session import Verifier


class Devices(ExitStack):
    """Use it from one thread. Closing it ends the drivers' processes."""

    def __init__(self, *, cache: bool) -> None:
        super().__init__()
        self._cache = cache
        self._compiler: Compiler | None = None
        self._verifiers: dict[str, Verifier] = {}
        self._builds: dict[str, str] = {}

    def identify(self, options: CheckedOptions) -> CheckedOptions:
        """With the drivers that have a part in a result. Raises `PredrawError` if one is missing or will not start."""
        drivers = [] if options.is_timed else list(map(self._build, options.tuned_for))
        if options.verify or options.is_timed:
            drivers.append(self.verifier(options).describe_device(time=options.is_timed))
        return options._replace(drivers=tuple(drivers))

    def _build(self, target: Target) -> str:
        from predraw.device.drivers.mesa import find_mesa

        if not target.driver.icd:
            raise PredrawError(
                f"--tune needs a driver, and {target.name} has none; give --target a GPU or all, or --device"
            )
        if target.digest not in self._builds:
            name = self._started().driver(target)
            self._builds[target.digest] = f"{name} {find_mesa(None).build(target.driver.icd)}"
        return self._builds[target.digest]

    def judge(self, pipeline: Pipeline, options: CheckedOptions) -> "Judge":
        from predraw.optimizer.statistics_judge import StatisticsJudge
        from predraw.optimizer.time_judge import TimeJudge

        if options.drivers and self.identify(options).drivers != options.drivers:
            raise PredrawError("a worker has another device, or another build of a driver")
        if options.is_timed:
            return TimeJudge(pipeline, options.settings, self.verifier(options))
        return StatisticsJudge(pipeline, options, self._started())

    def verifier(self, options: CheckedOptions) -> "Verifier":
        """Raises `PredrawError` if there is no device to run shaders on."""
        from predraw.verifier.run.launch import LAVAPIPE
        from predraw.verifier.session import Verifier

        device = options.device or LAVAPIPE
        if device not in self._verifiers:
            self._verifiers[device] = self.enter_context(Verifier(device=device))
        self._verifiers[device].describe_device(time=options.is_timed)
        return self._verifiers[device]

    def _started(self) -> "Compiler":
        from predraw.device.compiler import Compiler

        self._compiler = self._compiler or self.enter_context(Compiler(jobs=1, cache=self._cache))
        return self._compiler

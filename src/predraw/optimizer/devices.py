"""The drivers behind `--tune` and `--verify`, started on first use and kept warm from pipeline to pipeline."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

from predraw.optimizer.options import CheckedOptions
from predraw.support.errors import PredrawError
from predraw.targets import Target

if TYPE_CHECKING:
    from predraw.device.compiler import Compiler
    from predraw.verifier.session import Verifier


class Devices(ExitStack):
    """Use it from one thread. Closing it ends the drivers' processes."""

    def __init__(self, *, cache: bool) -> None:
        super().__init__()
        self._cache = cache
        self._compiler: Compiler | None = None
        self._verifier: Verifier | None = None
        self._builds: dict[str, str] = {}

    def identify(self, options: CheckedOptions) -> CheckedOptions:
        """With the drivers that have a part in a result. Raises `PredrawError` if one is missing or will not start."""
        device = [self.verifier().describe_device()] if options.verify else []
        return options._replace(drivers=(*map(self._build, options.tuned_for), *device))

    def _build(self, target: Target) -> str:
        from predraw.device.drivers.mesa import find_mesa

        if not target.driver.icd:
            raise PredrawError(f"--tune needs a driver, and {target.name} has none; give --target a GPU, or all")
        if target.digest not in self._builds:
            name = self._started().driver(target)
            self._builds[target.digest] = f"{name} {find_mesa(None).build(target.driver.icd)}"
        return self._builds[target.digest]

    def compiler(self, options: CheckedOptions) -> "Compiler":
        for target, build in zip(options.tuned_for, options.drivers, strict=False):
            if self._build(target) != build:
                raise PredrawError(f"a worker has another build of the driver for {target.name}")
        return self._started()

    def verifier(self) -> "Verifier":
        """Raises `PredrawError` if there is no device to run shaders on."""
        from predraw.verifier.session import Verifier

        self._verifier = self._verifier or self.enter_context(Verifier())
        self._verifier.describe_device()
        return self._verifier

    def _started(self) -> "Compiler":
        from predraw.device.compiler import Compiler

        self._compiler = self._compiler or self.enter_context(Compiler(jobs=1, cache=self._cache))
        return self._compiler

"""`predraw drivers`: installs Mesa's drivers, and says which of them work."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from predraw.device.adapter import Adapter
from predraw.device.discovery import open_adapter, visible_adapters
from predraw.device.drivers.mesa import find_mesa
from predraw.support.errors import PredrawError
from predraw.support.files import StrPath
from predraw.support.worker import Launch, Worker
from predraw.targets import load_target, target_names

_TIME_LIMIT = 120


@dataclass(frozen=True)
class InstalledDrivers:
    """Where the drivers are. `warnings` name the targets that are still missing, and what they need."""

    folder: Path
    version: str
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class DriverStatus:
    """A target's driver and version, and its name for the GPU; or else the `problem` that keeps it from starting."""

    target: str
    driver: str | None = None
    gpu: str | None = None
    problem: str | None = None


def install_drivers(
    *, mirror: str | None = None, update: bool = False, progress: Callable[[str], None] | None = None
) -> InstalledDrivers:
    """Put Mesa's drivers in the user's cache folder, unless they are there. It needs no root.

    `mirror` is the URL of a Debian archive, by default the machine's own. `update` fetches the drivers anew.
    `progress` is called with a description of each step as it starts.
    """
    from predraw.device.drivers.install import install_mesa

    mesa, warning = install_mesa(progress or (lambda _: None), mirror=mirror, update=update)
    return InstalledDrivers(mesa.prefix, str(mesa.version), (warning,) if warning else ())


def list_drivers(*, mesa: StrPath | None = None) -> list[DriverStatus]:
    """Start each built-in target's driver. The machine's real GPUs follow, under the target `device`.

    `mesa` is the prefix of a Mesa build to use in place of the installed one.
    """
    prefix = None if mesa is None else find_mesa(Path(mesa)).prefix
    statuses = [_status(name, prefix) for name in target_names() if load_target(name).driver.icd]
    try:
        with Worker(Launch()) as worker:
            gpus = [gpu for gpu in worker.call(visible_adapters, time_limit=_TIME_LIMIT) if gpu.kind != "cpu"]
    except PredrawError as error:
        return [*statuses, DriverStatus("device", problem=str(error))]
    none = DriverStatus("device", problem="this machine has no GPU with a Vulkan driver")
    return statuses + ([_working("device", gpu) for gpu in gpus] or [none])


def _status(target: str, prefix: Path | None) -> DriverStatus:
    driver = load_target(target).driver
    try:
        with Worker(find_mesa(prefix).launch(driver.icd, driver.shim, driver.environment)) as worker:
            return _working(target, worker.call(open_adapter, False, time_limit=_TIME_LIMIT))
    except PredrawError as error:
        return DriverStatus(target, problem=str(error))


def _working(target: str, adapter: Adapter) -> DriverStatus:
    return DriverStatus(target, adapter.driver, adapter.name)

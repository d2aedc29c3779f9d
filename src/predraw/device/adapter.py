"""Which device a worker has. A parent process can import this without loading Vulkan."""

from typing import NamedTuple


class Adapter(NamedTuple):
    """A physical device and its driver."""

    name: str
    driver: str
    """The driver's name and version, as in `radv Mesa 26.1.6`."""
    kind: str
    """`discrete`, `integrated`, `virtual`, `other` or `cpu`."""
    build: str
    """Changes whenever the driver's compiler does."""


def visible_adapters() -> list[Adapter]:
    """In a worker: every device that it can see, the most capable first."""
    from predraw.device.vulkan.device import adapters

    return adapters()


def open_adapter(hardware: bool) -> Adapter:
    """In a worker: open the device that later calls will use. `hardware` rules out a CPU."""
    from predraw.device.vulkan.device import open_device

    return open_device(hardware=hardware).adapter

"""Asks a worker process which devices it has. A parent process can import this without loading Vulkan."""

from predraw.device.adapter import Adapter


def visible_adapters() -> list[Adapter]:
    """In a worker: every device that it can see, the most capable first."""
    from predraw.device.vulkan.device import adapters

    return adapters()


def open_adapter(hardware: bool) -> Adapter:
    """In a worker: open the device that later calls will use. `hardware` rules out a CPU."""
    from predraw.device.vulkan.device import open_device

    return open_device(hardware=hardware).adapter

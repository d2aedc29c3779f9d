"""Describes a device in plain data, which a worker can send to its parent."""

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

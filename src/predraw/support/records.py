"""Lets a public named tuple gain fields, without breaking the programs that unpack it."""

import itertools
from collections.abc import Callable
from typing import Any, TypeVar

_Record = TypeVar("_Record", bound=type)


def unpacks_to(length: int) -> Callable[[_Record], _Record]:
    """Iteration and `len` see only the first fields, as with `os.stat_result`. The later ones are read by name."""

    def decorate(record: Any) -> Any:
        whole = tuple.__iter__
        record.__iter__ = lambda self: itertools.islice(whole(self), length)
        later = tuple(record._field_defaults[field] for field in record._fields[length:])

        def equals(self: tuple[object, ...], other: object) -> bool:
            """A plain tuple of the first fields stands for the record that has the defaults after them."""
            padded = other + later if type(other) is tuple and len(other) == length else other
            return tuple.__eq__(self, padded) is True

        record.__eq__ = equals
        record.__ne__ = lambda self, other: not equals(self, other)
        record.__hash__ = lambda self: hash(self[:length])
        record.__len__ = lambda self: length
        record.__getnewargs__ = lambda self: tuple(whole(self))
        record._asdict = lambda self: dict(zip(self._fields, whole(self), strict=True))
        record._replace = lambda self, **changes: record(**self._asdict() | changes)
        record._make = classmethod(lambda cls, values: cls(*values))
        return record

    return decorate

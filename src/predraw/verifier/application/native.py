"""Calls a compiled C preamble, or the compiled interpreter. For workers only, since it runs a user's code."""

import ctypes
import functools
import time
from collections.abc import Callable, Collection, Sequence
from typing import Any

from predraw.host.manifest import ADDRESSES, ROWS, Preamble, PreambleInput, Resource, Specialization
from predraw.verifier.addresses import locate
from predraw.verifier.application.compiling import ENTRY_SYMBOL
from predraw.verifier.application.interpreter import Interpreter
from predraw.verifier.application.rows import row_bytes, row_range
from predraw.verifier.job import Job
from predraw.verifier.request import Package

# The function must write every byte, so one that keeps this filler shows up as a difference.
_UNWRITTEN = b"\xcd"
_Find = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint64, ctypes.POINTER(ctypes.c_size_t))


class _Resolver(ctypes.Structure):
    _fields_ = (("find", _Find), ("context", ctypes.c_void_p))


class NativePreamble:
    def __init__(self, package: Package, preamble: Preamble) -> None:
        library, name = ctypes.CDLL(package.library), preamble.bytecode or ""
        is_bytecode = package.preamble == "bytecode"
        self._bind = Interpreter(library, preamble, package.files[name]).bind if is_bytecode else _binder(library)
        self._preamble = preamble
        self.seconds = 0.0
        """How long the last call took."""

    def run(self, job: Job, resources: Collection[Resource]) -> dict[Resource, bytes]:
        """The contents of the `uniforms` resources, for the inputs of `job`. Any rows follow the buffer's."""
        inputs = [self._input(job, source) for source in self._preamble.inputs]
        constants = [_constant_bits(job, constant) for constant in self._preamble.specialization]
        rows = row_bytes(job, self._preamble.rows)
        sizes = {resource: resource.size + rows * (not resource.is_push) for resource in resources}
        outputs = {
            resource: ctypes.create_string_buffer(_UNWRITTEN * size, size)
            for resource, size in sizes.items()
            if resource.role == "uniforms"
        }
        by_kind = {resource.is_push: output for resource, output in outputs.items()}
        call = self._bind(inputs, (ctypes.c_uint64 * len(constants))(*constants), by_kind.get(False), by_kind.get(True))
        start = time.perf_counter()
        call()
        self.seconds = time.perf_counter() - start
        return {resource: output.raw for resource, output in outputs.items()}

    def _input(self, job: Job, wanted: PreambleInput) -> "ctypes.Array[ctypes.c_char] | _Resolver":
        if wanted.descriptor == ADDRESSES:
            return resolver(lambda address: _addressed(job, address))
        if wanted.needs_resolver:
            return resolver(lambda index: (_element(job, wanted, index), 0))
        if wanted.descriptor == ROWS and self._preamble.rows:
            data = row_range(job, self._preamble.rows)
        else:
            data = job.push if wanted.set is None else _element(job, wanted, int(wanted.element))
        return ctypes.create_string_buffer(data, len(data))


def _binder(library: ctypes.CDLL) -> Callable[..., Callable[[], None]]:
    """As `Interpreter.bind`, for a generated function."""
    function = library[ENTRY_SYMBOL]
    function.restype = None

    def bind(inputs: Sequence[Any], *others: object) -> Callable[[], None]:
        pointers = (ctypes.c_void_p * len(inputs))(*map(ctypes.addressof, inputs))
        return functools.partial(
            function, pointers, (ctypes.c_size_t * len(inputs))(*map(ctypes.sizeof, inputs)), *others
        )

    return bind


def resolver(find: Callable[[int], tuple[bytes, int]]) -> _Resolver:
    """`find` gives bytes that outlive the call, and an offset into them."""

    def callback(_: object, key: int, size: Any) -> int | None:
        data, offset = find(key)
        size[0] = max(len(data) - offset, 0)
        return (ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value or 0) + offset if size[0] else None

    return _Resolver(_Find(callback))


def _addressed(job: Job, address: int) -> tuple[bytes, int]:
    place, offset = locate(address)
    return job.bindings[place].contents[0] if place in job.bindings else b"", offset


def _element(job: Job, wanted: PreambleInput, index: int) -> bytes:
    """Empty for another stage's input, which only that stage's slots depend on. Arrays repeat, as in the shaders."""
    binding = job.bindings.get((wanted.set or 0, wanted.binding or 0))
    return binding.contents[(index & 0xFFFFFFFF) % len(binding.elements)] if binding else b""


def _constant_bits(job: Job, constant: Specialization) -> int:
    given = job.specialization.get(constant.id)
    return constant.default_bits if given is None else int.from_bytes(given, "little")

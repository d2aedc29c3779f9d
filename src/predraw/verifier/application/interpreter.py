"""Runs a preamble's bytecode with the header that applications use."""

import ctypes
from collections.abc import Callable, Sequence
from ctypes import c_size_t, c_void_p
from typing import Any

from predraw.host.bytecode.encoding import matches_manifest
from predraw.host.manifest import Preamble
from predraw.support.errors import PredrawError

_MAX_SCRATCH_BYTES = 1 << 28


class _Input(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t), ("resolver", c_void_p))


class _Span(ctypes.Structure):
    """A `predraw_call` is five of these."""

    _fields_ = (("start", c_void_p), ("length", c_size_t))


class Interpreter:
    def __init__(self, library: ctypes.CDLL, preamble: Preamble, bytecode: bytes) -> None:
        self._name, self._bytecode, self._run = preamble.bytecode, bytecode, library.verify_run
        self._run.restype = library.verify_open.restype = ctypes.c_char_p
        self._program = ctypes.create_string_buffer(c_size_t.in_dll(library, "verify_program_size").value)
        scratch_size = c_size_t()
        self._check(library.verify_open(self._program, bytecode, c_size_t(len(bytecode)), ctypes.byref(scratch_size)))
        if not matches_manifest(bytecode, preamble):
            raise PredrawError(f"{self._name}: its inputs or constants are not those of the manifest")
        if scratch_size.value > _MAX_SCRATCH_BYTES:
            raise PredrawError(f"{self._name}: it asks for over {_MAX_SCRATCH_BYTES >> 20} MiB of scratch memory")
        self._scratch = ctypes.create_string_buffer(scratch_size.value)

    def bind(self, inputs: Sequence[Any], constants: Any, uniforms: Any, push: Any) -> Callable[[], None]:
        """A function that runs the program on these ctypes objects. An input is an array of bytes, or a resolver."""
        described = (_Input * len(inputs))(*map(_describe, inputs))
        arrays = (described, constants, uniforms, push, self._scratch)
        spans = (_Span() if array is None else _Span(ctypes.addressof(array), len(array)) for array in arrays)
        call = (_Span * len(arrays))(*spans)
        # It holds only addresses, so it must be told what to keep alive.
        call.arrays = arrays  # type: ignore[attr-defined]
        return lambda: self._check(self._run(self._program, call))

    def _check(self, error: bytes | None) -> None:
        if error:
            raise PredrawError(f"{self._name}: {error.decode()}")


def _describe(input: Any) -> _Input:
    address = ctypes.addressof(input)
    return _Input(address, len(input)) if isinstance(input, ctypes.Array) else _Input(resolver=address)

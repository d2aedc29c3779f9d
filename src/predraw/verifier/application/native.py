"""Calls a compiled C preamble. For workers only, since it runs a user's code."""

import ctypes
import time
from collections.abc import Collection

from predraw.host.manifest import Preamble, PreambleInput, Resource, Specialization
from predraw.spirv import float_to_bits
from predraw.verifier.application.packaging import ENTRY_SYMBOL
from predraw.verifier.job import Job

# The function must write every byte, so one that keeps this filler shows up as a difference.
_UNWRITTEN = b"\xcd"


class NativePreamble:
    def __init__(self, library: str, preamble: Preamble) -> None:
        self._function = ctypes.CDLL(library)[ENTRY_SYMBOL]
        self._function.restype = None
        self._preamble = preamble
        self.seconds = 0.0
        """How long the last call took."""

    def run(self, job: Job, resources: Collection[Resource]) -> dict[Resource, bytes]:
        """The contents of the `uniforms` resources, for the inputs of `job`."""
        inputs = [_input_bytes(job, source) for source in self._preamble.inputs]
        constants = [_constant_bits(job, constant) for constant in self._preamble.specialization]
        outputs = {
            resource: ctypes.create_string_buffer(_UNWRITTEN * resource.size, resource.size)
            for resource in resources
            if resource.role == "uniforms"
        }
        by_kind = {resource.offset is not None: output for resource, output in outputs.items()}
        arguments = (
            (ctypes.c_char_p * len(inputs))(*inputs),
            (ctypes.c_size_t * len(inputs))(*map(len, inputs)),
            (ctypes.c_uint64 * len(constants))(*constants),
            by_kind.get(False),
            by_kind.get(True),
        )
        start = time.perf_counter()
        self._function(*arguments)
        self.seconds = time.perf_counter() - start
        return {resource: output.raw for resource, output in outputs.items()}


def _input_bytes(job: Job, wanted: PreambleInput) -> bytes:
    """Empty for another stage's input, which only that stage's slots depend on."""
    if wanted.set is None or wanted.binding is None:
        return job.push
    binding = job.bindings.get((wanted.set, wanted.binding))
    return binding.contents[0] if binding else b""


def _constant_bits(job: Job, constant: Specialization) -> int:
    if constant.id in job.specialization:
        return int.from_bytes(job.specialization[constant.id], "little")
    width = 32 if constant.type == "bool" else int(constant.type[1:])
    return (
        float_to_bits(float(constant.default), width)
        if constant.type[0] == "f"
        else int(constant.default) % (1 << width)
    )

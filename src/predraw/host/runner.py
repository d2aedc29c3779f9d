"""Runs a preamble in Python: one draw as a function on scalars, and many at once on arrays."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from predraw.host.lowering import lower
from predraw.host.manifest import Preamble
from predraw.host.numpy_evaluator import Evaluator
from predraw.host.numpy_primitives import Array
from predraw.host.program import Program
from predraw.host.python_function import compile_one_draw
from predraw.spirv import decode

_MAX_ROWS_IN_TURN = 16
"""From about here on, rows are faster as a batch."""


class Runner:
    """Runs share nothing that changes, so threads may share one."""

    def __init__(self, program: Program) -> None:
        self._one_draw = compile_one_draw(program)
        self._evaluator = Evaluator(program)
        self._rows_input = None if program.rows is None else program.memories[program.rows].input

    def run(self, inputs: Sequence[Any], specialization: Mapping[int, int], draws: int | None) -> tuple[Array, Array]:
        """The uniforms and the push constants for what `gather_inputs` gave. A batch has a row for each draw."""
        if draws is not None:
            return self._evaluator.run(inputs, specialization, draws)
        if self._rows_input is not None and np.frombuffer(inputs[self._rows_input], np.uint32)[1] > _MAX_ROWS_IN_TURN:
            (uniforms,), (push,) = self._evaluator.run(inputs, specialization, 1)
            return uniforms, push
        with np.errstate(all="ignore"):
            uniforms, push = self._one_draw(inputs, specialization)
        return np.frombuffer(uniforms, np.uint8), np.frombuffer(push, np.uint8)


@functools.lru_cache(maxsize=256)
def prepare(spirv: bytes | None, preamble: Preamble, uniforms: bytes, push: bytes) -> Runner:
    """`uniforms` and `push` are the initial data. The cache is for those who call `run_preamble` for every draw."""
    if spirv is not None:
        return Runner(lower(decode(spirv), preamble, uniforms, push))
    program = Program(uniforms, push)
    program.start_block()
    return Runner(program)

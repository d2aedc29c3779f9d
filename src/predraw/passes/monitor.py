"""Watches a stage between steps: prints it for `--dump-passes`, and validates it if `PREDRAW_VALIDATE` is 1."""

import os
from collections.abc import Callable
from typing import NamedTuple

from predraw.spirv import Function, Module


class Step(NamedTuple):
    """A stage's module, as one step left it."""

    name: str
    """`input`, a pass such as `tables`, or a step inside a pass such as `tables.inline`."""
    stage: int
    text: str
    spirv: bytes | None
    """The new output, if the step is a pass that paid."""


Observer = Callable[[Step], None]


def is_validating() -> bool:
    return os.environ.get("PREDRAW_VALIDATE") == "1"


class Monitor:
    def __init__(self, stage: int, observe: Observer | None, validates: bool, current_pass: str = "") -> None:
        self.stage, self.observe, self.validates, self.current_pass = stage, observe, validates, current_pass

    def report(self, name: str, module: Module, only: Function | None = None, spirv: bytes | None = None) -> None:
        from predraw.analysis.validator import find_fault
        from predraw.spirv.printer import module_text

        if self.observe is not None:
            self.observe(Step(name, self.stage, module_text(module, only), spirv))
        if self.validates and (fault := find_fault(module, only)):
            if name != "input":
                raise AssertionError(f"the step {name} broke the IR: {fault}")
            # No step is to blame for what was wrong from the start.
            self.validates = False

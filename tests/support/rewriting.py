"""States what a step or a pass does, as the printed code before and after it."""

import os
import textwrap

from predraw.analysis.validator import find_fault
from predraw.passes.cleanup.debug_info import detach_debug_info
from predraw.passes.cleanup.finish import finish
from predraw.passes.context import Context, Storage
from predraw.passes.monitor import Monitor
from predraw.passes.settings import Grants, Settings
from predraw.spirv import decode
from predraw.spirv.printer import Printer
from predraw.targets import load_target
from tests.support.tools import glsl, validate


def fragment(body, declarations=""):
    """A shader whose `body` computes the float `color` from the float `x`."""
    interface = "layout(location = 0) in float x; layout(location = 0) out float color;"
    return glsl(f"#version 450\n{interface}\n{declarations}\nvoid main() {{ {body} }}", "frag")


def context_for(spirv, *, target="generic", grants=None, **settings):
    """A stage as a pass gets it, which validates itself between steps."""
    context = Context(decode(spirv), Settings(load_target(target), **settings), Storage(grants or Grants()), spirv)
    context.monitor = Monitor(0, None, validates=os.environ.get("PREDRAW_VALIDATE") == "1", current_pass="test")
    detach_debug_info(context.module)
    context.monitor.report("input", context.module)
    return context


def code(module):
    """The functions as text."""
    return "\n".join(map(Printer(module).function, module.functions))


def assert_rewrites(spirv, rewrite, *, before, after, **settings):
    """`rewrite(context)` must turn the code `before` into the code `after`, which must be valid."""
    context = context_for(spirv, **settings)
    _assert_code(context.module, before, "before")
    rewrite(context)
    assert not (fault := find_fault(context.module)), fault
    _assert_code(context.module, after, "after")
    validate(finish(context.module))


def _assert_code(module, expected, when):
    found = code(module)
    assert found == textwrap.dedent(expected).strip(), f"the code {when} is\n{found}"

"""Bring a module into the form that the other passes read: calls inlined, variables in SSA, folded and cleaned up."""

from collections.abc import Callable

from predraw.analysis.positions import may_place_vertices, position_expression, position_outputs
from predraw.analysis.precision import has_float_controls, invariant_outputs
from predraw.analysis.structure import check_structure
from predraw.passes.cleanup.dead_code import remove_dead_code, remove_dead_functions
from predraw.passes.cleanup.inline import inline_calls
from predraw.passes.cleanup.localize import localize_private_variables
from predraw.passes.cleanup.simplify import simplify
from predraw.passes.cleanup.ssa import promote_variables
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.passes.context import Context
from predraw.spirv import Function


def normalize(context: Context, inline: Callable[[Function], bool] | None = None) -> None:
    """Normalize the module. `inline` picks the functions to inline, each asked after its callees. None means all."""
    if context.is_normalized:
        return
    module = context.module
    remove_dead_functions(module)
    for function in module.functions:
        remove_unreachable(module, function)
        check_structure(function)
    context.checkpoint("unreachable")
    if len(module.functions) > 1:
        inline_calls(context, inline or (lambda _: True))
        context.checkpoint("inline")
    localize_private_variables(module)
    context.checkpoint("localize")
    for function in module.functions:
        promote_variables(module, function)
    clean_up(context, after="ssa")
    # Folding can leave a variable with constant indices alone.
    if again := [
        function for function in module.functions if function.variables() and promote_variables(module, function)
    ]:
        context.checkpoint("ssa")
        clean_up_functions(context, *again)
    context.is_normalized = inline is None or len(module.functions) == 1


def clean_up(context: Context, after: str = "rewrite") -> None:
    """Fold, merge equal expressions and remove dead code, as a pass should. `after` names the step just done."""
    context.checkpoint(after)
    clean_up_functions(context, *context.module.functions)


def clean_up_functions(context: Context, *functions: Function) -> None:
    module = context.module
    # The driver may round a constant expression differently, which neither an invariant output nor a position may show:
    # another shader with the same code may keep its bytes.
    has_position = context.settings.minds_positions and may_place_vertices(module)
    must_keep_rounding = (
        has_position or has_float_controls(module) or invariant_outputs(module, invariant_position=False)
    )
    # If another output's work could stand in for the position's, it would change which branches that is under.
    has_branches = any(len(block.successors) > 1 for function in functions for block in function.blocks)
    position = position_expression(module, position_outputs(module)) if has_position and has_branches else ()
    for function in functions:
        simplify(module, function, fold_floats=not must_keep_rounding, apart=position)
        context.checkpoint("simplify", function)
        remove_dead_code(module, function)
        context.checkpoint("dead-code", function)

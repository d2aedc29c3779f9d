"""Replace calls with the bodies of their functions.

A call stays if its function is marked `DontInline`, if inlining would break a rule of structured control flow, or once
the module has grown past the limit. Leaving a call is always correct: the other passes treat it as opaque.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

from predraw.analysis.memory import is_address
from predraw.analysis.structure import MAX_NESTING, Structure, structured_order
from predraw.passes.cleanup.debug_info import mark_inlined
from predraw.passes.cleanup.replacing import ALIASING_DECORATIONS, ARITHMETIC_DECORATIONS, forward
from predraw.passes.cleanup.single_exit import make_single_exit
from predraw.passes.cleanup.ssa import promote_variables
from predraw.passes.context import Context
from predraw.spirv import Block, Builder, Decoration, Function, FunctionControl, Instruction, Line, Module, Op
from predraw.spirv.calls import bottom_up, callee, calls_of
from predraw.spirv.clone import clone_function
from predraw.spirv.ir import EXITS

GROWTH_FACTOR = 4
GROWTH_ALLOWANCE = 50_000
"""Inlining copies at most `GROWTH_ALLOWANCE` instructions, plus `GROWTH_FACTOR` for each one in the module.

With `--prefer size` it copies only functions that are about as small as a call.
"""
_SIZE_OF_CALL = 4
_FREE_GROWTH = 500
"""So many more instructions, about 10 KB, have no price."""
_MOVES_PER_COPY = 8
"""A function's last call takes its body instead of a copy. That is cheap, but a chain of calls repeats it."""

_HARMLESS_ON_PARAMETERS = (
    ARITHMETIC_DECORATIONS
    | ALIASING_DECORATIONS
    | {Decoration.NonWritable, Decoration.NonReadable, Decoration.Restrict}
)


class _Inlinable(NamedTuple):
    """A function that is ready to be inlined."""

    exit: Block
    size: int
    depth: int
    can_terminate: bool
    """Whether a path ends without returning, which a loop's continue construct does not allow."""


def inline_calls(context: Context, wanted: Callable[[Function], bool]) -> None:
    """`wanted` is asked about each function after the calls inside it have been dealt with."""
    module = context.module
    size = instruction_count(module)
    budget = GROWTH_ALLOWANCE + GROWTH_FACTOR * size
    bodies: dict[Function, _Inlinable] = {}
    callers: set[Function] = set()
    for function in bottom_up(module):
        if function in callers:
            budget = _inline_into(context, function, bodies, budget)
        calls = calls_of(function)
        if calls and wanted(function):
            if (body := _prepare(module, function, is_copied=len(calls) > 1)) is None:
                context.explain("inline", function, "left as a call: its returns or its decorations rule inlining out")
            elif len(calls) > 1 and body.size > _SIZE_OF_CALL and context.settings.prefer == "size":
                context.explain("inline", function, "left as a call: copies of it would make the module larger")
            else:
                bodies[function] = body
                callers.update(call.block.function for call in calls)
                if len(calls) > 1:
                    context.size_before_copies = context.size_before_copies or size


def growth_from_inlining(context: Context) -> float:
    """How many times as large the module now is, where that is enough to slow down loading and compiling it."""
    if not (before := context.size_before_copies):
        return 1.0
    return max(1.0, instruction_count(context.module) / (before + _FREE_GROWTH))


def instruction_count(module: Module) -> int:
    return sum(1 for function in module.functions for _ in function.instructions())


def _prepare(module: Module, function: Function, *, is_copied: bool) -> _Inlinable | None:
    if function.literals[0] & FunctionControl.DontInline or not function.blocks:
        return None
    if not all(map(_can_dissolve, function.parameters)):
        return None
    if (exit := make_single_exit(module, function)) is None or exit not in function.blocks:
        return None
    if is_copied:
        promote_variables(module, function)
    depth = max((construct.depth for construct in Structure(function).headed_by.values()), default=0)
    can_terminate = any(block.terminator.op in EXITS or block.prev.op == Op.Unreachable for block in function.blocks)
    return _Inlinable(exit, sum(1 for _ in function.instructions()), depth, can_terminate)


def _can_dissolve(parameter: Instruction) -> bool:
    """Whether a parameter's decorations can go with it. A buffer address may alias others without saying so."""
    kinds = {entry.kind for entry in parameter.decorations} - _HARMLESS_ON_PARAMETERS
    return not kinds or (kinds == {Decoration.Aliased} and is_address(parameter.type))


def _inline_into(context: Context, caller: Function, bodies: dict[Function, _Inlinable], budget: int) -> int:
    structure = Structure(caller)
    calls = [(call, call.block) for call in caller.find_all(Op.FunctionCall) if callee(call) in bodies]
    # From last to first, so that splitting a block never moves an instruction twice.
    for call, block in reversed(calls):
        function = callee(call)
        body = bodies[function]
        is_last_call = len(function.users) == 1
        cost = body.size // _MOVES_PER_COPY if is_last_call else body.size
        if structure.depth(block) + body.depth >= MAX_NESTING or (body.can_terminate and structure.in_continue(block)):
            context.explain("inline", call, "left as a call: control flow would not be valid", name=function.name)
        elif cost > budget:
            context.explain("inline", call, "left as a call: the module has grown to its limit", name=function.name)
        elif len(function.blocks) == 1 or _move_out_of_loop_header(context.module, call):
            budget -= cost
            if is_last_call:
                _splice(context.module, call, function, body.exit)
                context.module.functions.remove(function)
                function.remove()
            else:
                twin, twins = clone_function(function)
                _splice(context.module, call, twin, cast("Block", twins[body.exit]))
                twin.remove()
    caller.blocks = structured_order(caller)
    return budget


def _move_out_of_loop_header(module: Module, call: Instruction) -> bool:
    """A loop's header cannot be split, so move its code into a block of its own. Says whether that is possible."""
    header = call.block
    if header.continue_target is None:
        return True
    inside = [block for block in header.successors if block not in (header.merge_block, header.continue_target)]
    if header.continue_target is header or len(inside) > 1:
        return False
    merge, body = header.tail, Block(header.function)
    header.function.blocks.append(body)
    header.move_tail_to(header.head, body)
    merge.move_before(header)
    Builder(module, header).branch(body)
    return True


def _mark_result(body: Function, exit: Block, call: Instruction) -> None:
    """Advice on what a function returns belongs at the call, since other calls have other arguments."""
    for result in exit.terminator.args[:1]:
        if call.origin and (old := result.line) and result.op != Op.FunctionParameter and result.block in body.blocks:
            result.line = Line(old.markers, old.debug_line, old.debug_scope, old.origin, call.origin)


def _splice(module: Module, call: Instruction, body: Function, exit: Block) -> None:
    """Put the blocks of `body` in the place of `call`, which leaves `body` empty."""
    block, entry = call.block, body.blocks[0]
    caller = block.function
    mark_inlined(module, body, call)
    _mark_result(body, exit, call)
    for parameter, argument in zip(body.parameters, call.args[1:], strict=True):
        parameter.replace(argument)
    for variable in reversed(body.variables()):
        if variable.args and not variable.has(Decoration.NonWritable):
            # The variable now lives as long as the caller, but each call must start from the initializer.
            Builder(module, call).store(variable, variable.args[0])
            variable.set_args([])
        variable.move_before(caller.blocks[0].next)
    result = exit.terminator.args[:1]
    exit.terminator.remove()
    if exit is entry:
        for instruction in list(entry):
            instruction.move_before(call)
    else:
        block.move_tail_to(call, exit)
        entry.move_tail_to(entry.next, block)
        for moved in body.blocks[1:]:
            moved.function = caller
        caller.blocks += body.blocks[1:]
    if result:
        forward(call, result[0])
    else:
        call.remove()

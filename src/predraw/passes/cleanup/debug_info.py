"""Keeps NonSemantic.Shader.DebugInfo correct while the other passes ignore it.

`detach` takes `DebugScope` and `DebugLine` out of the blocks and notes them on each instruction's `Line`, so that they
follow an instruction wherever it is moved or copied. `attach` puts them back, and mends references to what is gone.
"""

from predraw.analysis.dominance import Dominance
from predraw.spirv import DEBUG_BASE, NO_BLOCK, REMOVED, Block, Builder, Function, Instruction, Line, Module, Op
from predraw.spirv.ir import CONSTANTS, MERGES

_MARKERS = frozenset({Op.DebugScope, Op.DebugNoScope, Op.DebugLine, Op.DebugNoLine})


def detach_debug_info(module: Module) -> None:
    if not module.has_debug_info:
        return
    for function in module.functions:
        for block in function.blocks:
            scope: tuple[Instruction, ...] = ()
            position: tuple[Instruction, ...] = ()
            lines: dict[Line | None, Line] = {}
            for instruction in block:
                if instruction.op in _MARKERS:
                    if instruction.op in (Op.DebugScope, Op.DebugNoScope):
                        scope = tuple(instruction.args)
                    else:
                        position = tuple(instruction.args)
                    lines = {}
                    instruction.remove()
                else:
                    old = instruction.line
                    instruction.line = lines.setdefault(old, Line(old.markers if old else (), position, scope))


def mark_inlined(module: Module, body: Function, call: Instruction) -> None:
    """Record that the instructions of `body` now stand where `call` did."""
    if not module.has_debug_info:
        return
    outer = call.line.debug_scope if call.line else ()
    position = call.line.position() if call.line else None
    sites: dict[Instruction | None, Instruction] = {}

    def site_for(inner: Instruction | None) -> Instruction:
        """A copy of the chain of call sites that starts at `inner`, with `call` added at its outer end."""
        chain = [inner]
        while (link := chain[-1]) is not None and link not in sites:
            chain.append(link.args[2] if len(link.args) > 2 else None)
        for link, parent in zip(reversed(chain), [None, *reversed(chain)], strict=False):
            if link not in sites:
                args = (
                    [*link.args[:2], sites[parent]] if link else [module.uint(position[1] if position else 0), *outer]
                )
                sites[link] = Instruction(Op.DebugInlinedAt, module.void_type(), args)
                module.globals.append(sites[link])
        return sites[inner]

    lines: dict[Line, Line] = {}
    for instruction in body.instructions():
        old = instruction.line
        if instruction.op == Op.DebugFunctionDefinition:
            instruction.remove()
        elif old is not None and old.debug_scope and outer:
            if old not in lines:
                scope, *inner = old.debug_scope
                lines[old] = Line(old.markers, old.debug_line, (scope, site_for(inner[0] if inner else None)))
            instruction.line = lines[old]


def attach_debug_info(module: Module) -> None:
    if not module.has_debug_info:
        return
    for function in module.functions:
        dominance = Dominance(function)
        for block in function.blocks:
            _remove_stale(block, dominance)
            _emit_markers(module, block)
    placeholder = None
    mended = []
    for value in module.globals:
        if value.op >= DEBUG_BASE and any(arg.op == REMOVED for arg in value.args):
            # A type's length must stay a constant, also when `--spec` has replaced the one that it had.
            value.set_args([arg.current if arg.current.op in CONSTANTS else arg for arg in value.args])
        if value.op >= DEBUG_BASE and any(arg.op == REMOVED for arg in value.args):
            if placeholder is None:
                placeholder = Instruction(Op.DebugInfoNone, value.type, [])
                mended.append(placeholder)
            value.set_args([placeholder if arg.op == REMOVED else arg for arg in value.args])
        mended.append(value)
    module.set_globals(mended)


def _remove_stale(block: Block, dominance: Dominance) -> None:
    seen = set()
    for instruction in block:
        seen.add(instruction)
        if instruction.op < DEBUG_BASE:
            continue
        instruction.set_args([arg.current for arg in instruction.args])
        for arg in instruction.args:
            is_defined = arg in seen if arg.block is block else arg.block is NO_BLOCK or dominance.precedes(arg, block)
            is_variable = arg.op in (Op.Variable, Op.FunctionParameter)
            is_declared = instruction.op == Op.DebugDeclare and arg is instruction.args[1]
            if arg.op == REMOVED or not is_defined or (is_declared and not is_variable):
                instruction.remove()
                break


def _emit_markers(module: Module, block: Block) -> None:
    scope: tuple[Instruction, ...] = ()
    position: tuple[Instruction, ...] = ()
    # Phis and variables must lead their block, ahead of any debug instruction.
    for leading in reversed([instruction for instruction in block if instruction.op in (Op.Phi, Op.Variable)]):
        if leading is not block.next:
            leading.move_before(block.next)
    instruction = block.head
    while instruction is not block and instruction.prev.op not in MERGES:
        line = instruction.line
        if line is not None:
            builder = Builder(module, instruction)
            if line.debug_scope != scope:
                scope = line.debug_scope
                builder.emit(Op.DebugScope if scope else Op.DebugNoScope, module.void_type(), *scope)
            if line.debug_line != position:
                position = line.debug_line
                builder.emit(Op.DebugLine if position else Op.DebugNoLine, module.void_type(), *position)
        instruction = instruction.next

"""Checks what the passes assume of the IR, so that a test can name the step that broke it.

This covers what only the IR has, such as use lists, and the rules of SPIR-V that a rewrite most easily breaks.
`spirv-val` remains the judge of an output.
"""

from collections.abc import Callable, Iterable, Iterator

from predraw.analysis.dominance import Dominance
from predraw.spirv import DEBUG_BASE, NO_BLOCK, NO_TYPE, REMOVED, Block, Function, Instruction, Module, Op, Type
from predraw.spirv.ir import ACCESS_CHAINS, MERGES, TERMINATORS
from predraw.spirv.printer import Printer

_Faults = Iterator[tuple[Instruction, str]]


def find_fault(module: Module, only: Function | None = None) -> str:
    """The first thing that is wrong with the module, or with `only` one function. Empty if nothing is."""
    for value, fault in _module_faults(module, only):
        printer, place = Printer(module), ""
        if value.block is not NO_BLOCK:
            printer.name_locals(value.block.function)
            place = f" in {printer.operand(value.block)} of {printer.operand(value.block.function)}"
        return f"`{printer.instruction(value)}`{place} {fault}"
    return ""


def _module_faults(module: Module, only: Function | None) -> _Faults:
    live = [value for value in module.globals if value.op != REMOVED]
    known = {NO_TYPE, *module.imports, *module.sources, *module.functions}
    known.update(value.args[0] for value in live if value.op == Op.TypeForwardPointer)
    if only is not None:
        yield from _function_faults(only, known.union(live))
        return
    for value in live:
        yield from _link_faults(value, known, known)
        known.add(value)
    for function in module.functions:
        yield from _function_faults(function, known)


def _function_faults(function: Function, outer: set[Instruction]) -> _Faults:
    local = {*function.parameters, *function.blocks}
    for block in function.blocks:
        yield from _block_faults(block, function)
        local.update(block)
    for value in (function, *function.parameters, *function.blocks, *function.instructions()):
        yield from _link_faults(value, local, outer)
    dominance = Dominance(function)
    seen: set[Instruction] = set()
    for block in function.blocks:
        seen.add(block)
        if dominance.parent.get(block, block) not in seen:
            yield block, "stands before a block that dominates it"
        for value in block:
            if value.op == Op.Phi:
                yield from _phi_faults(value, dominance)
            elif value.op < DEBUG_BASE and dominance.is_reachable(block):
                for arg in value.args:
                    is_value = arg.block is not NO_BLOCK and arg.block is not arg
                    if is_value and not (arg in seen and (arg.block is block or dominance.dominates(arg.block, block))):
                        yield value, "uses a value whose definition does not dominate it"
            if value.op in _TYPE_RULES and not _has_right_types(value):
                yield value, "has types that do not agree"
            seen.add(value)


def _block_faults(block: Block, function: Function) -> _Faults:
    if block.function is not function:
        yield block, "is listed in another function than its own"
    if block.terminator.op not in TERMINATORS:
        yield block, "has no terminator"
    is_leading = True
    value: Instruction = block
    while (value := value.next) is not block:
        op = value.op
        if op == REMOVED or value.block is not block or value.next.prev is not value:
            yield block, "has an instruction that is removed or wrongly linked"
        if op in TERMINATORS and value.next is not block:
            yield value, "is not the last of its block"
        if op in MERGES and (value.next.next is not block or value.next.op not in _BRANCHES_AFTER[op]):
            yield value, "is not followed by a branch that suits it"
        if op == Op.Phi or op == Op.Variable:
            if not is_leading or (op == Op.Variable) != (block is function.blocks[0]):
                yield value, "is not at the start of the right block"
        elif op < DEBUG_BASE:
            is_leading = False


def _link_faults(value: Instruction, local: set[Instruction], outer: set[Instruction]) -> _Faults:
    # Debug instructions may name what is gone, until they are mended for encoding.
    if value.op >= DEBUG_BASE:
        return
    if value.type not in outer:
        yield value, "has a type that is not declared"
    for arg in value.args:
        if arg not in local and arg not in outer:
            yield value, "uses a value that " + ("was removed" if arg.op == REMOVED else "is not defined here")
        if value not in arg.users:
            yield value, "is missing from an operand's users"
    for user in value.users:
        # Searching a long list of operands for each of them would take quadratic time.
        if user.op == REMOVED or (len(user.args) < 256 and value not in user.args):
            yield value, "lists a user that does not use it"


def _phi_faults(phi: Instruction, dominance: Dominance) -> _Faults:
    sources, predecessors = phi.args[1::2], phi.block.predecessors
    if len(phi.args) != 2 * len(predecessors) or set(sources) != set(predecessors):
        yield phi, "does not have one value for each predecessor"
    for value, source in phi.incoming():
        if value.block is not NO_BLOCK and not dominance.dominates(value.block, source):
            yield phi, "takes a value whose definition does not dominate that predecessor"


def _has_right_types(value: Instruction) -> bool:
    try:
        return _TYPE_RULES[value.op](value.type, [arg.type for arg in value.args], value)
    except (IndexError, AttributeError):
        # An operand is missing, or is not the composite or pointer that the rule takes apart.
        return False


def _part(type: Type, indices: Iterable[int]) -> Type:
    for index in indices:
        type = type.child(index)
    return type


def _points_at(pointer: Type, pointee: Type) -> bool:
    return pointer.op == Op.TypeUntypedPointerKHR or (pointer.op == Op.TypePointer and pointer.element is pointee)


def _is_access_chain(result: Type, operands: list[Type], chain: Instruction) -> bool:
    pointee = _part(operands[0].element, [index.integer or 0 for index in chain.args[1:]])
    return result.storage_class == operands[0].storage_class and _points_at(result, pointee)


def _is_integer_arithmetic(result: Type, operands: list[Type], _: Instruction) -> bool:
    """Signedness may differ, but not shape."""
    shapes = {(type.is_integer, type.width, type.components) for type in (result, *operands)}
    return len(shapes) == 1 and not result.is_float


_BRANCHES_AFTER = {
    Op.SelectionMerge: (Op.BranchConditional, Op.Switch),
    Op.LoopMerge: (Op.Branch, Op.BranchConditional),
}
_SAME_TYPE = (Op.FAdd, Op.FSub, Op.FMul, Op.FDiv, Op.FNegate, Op.LogicalAnd, Op.LogicalOr, Op.LogicalNot, Op.CopyObject)
_INTEGER = (Op.IAdd, Op.ISub, Op.IMul, Op.UDiv, Op.SDiv, Op.UMod, Op.BitwiseAnd, Op.BitwiseOr, Op.BitwiseXor)
_TYPE_RULES: dict[int, Callable[[Type, list[Type], Instruction], bool]] = {
    **dict.fromkeys(_SAME_TYPE, lambda result, operands, _: set(operands) == {result}),
    **dict.fromkeys(_INTEGER, _is_integer_arithmetic),
    **dict.fromkeys(ACCESS_CHAINS, _is_access_chain),
    Op.Phi: lambda result, operands, _: set(operands[::2]) <= {result},
    Op.Select: lambda result, operands, _: operands[0].is_bool and set(operands[1:]) == {result},
    Op.Load: lambda result, operands, _: _points_at(operands[0], result),
    Op.Store: lambda _, operands, __: _points_at(operands[0], operands[1]),
    Op.CompositeExtract: lambda result, operands, value: _part(operands[0], value.literals) is result,
    Op.CompositeInsert: lambda result, operands, value: operands == [_part(result, value.literals), result],
    Op.BranchConditional: lambda _, operands, __: operands[0].op == Op.TypeBool,
    Op.ReturnValue: lambda _, operands, value: operands[0] is value.block.function.type,
    Op.FunctionCall: lambda result, operands, _: operands[0] is result,
}
"""Each is given the result's type, the operands' types and the instruction."""

"""Remove what no output needs: instructions, whole branches and loops, functions, types and constants.

The interface stays whole. Only Private variables can go, and specialization constants never do.
"""

from predraw.analysis.liveness import Liveness, effects
from predraw.analysis.memory import accesses_of, is_constant_buffer, root_of
from predraw.analysis.structure import Structure
from predraw.passes.cleanup.unreachable import remove_unreachable
from predraw.spirv import DEBUG_BASE, REMOVED, Decoration, Function, Instruction, Module, Op, StorageClass, Type
from predraw.spirv.calls import bottom_up
from predraw.spirv.ir import CONSTANTS, MERGES, TERMINATORS

_CONTROL_FLOW = TERMINATORS | MERGES
_UNSHARED = frozenset({StorageClass.Function, StorageClass.Private, StorageClass.Input, StorageClass.UniformConstant})


def remove_dead_code(module: Module, function: Function) -> None:
    for variable in function.variables():
        remove_if_unread(variable)
    liveness = Liveness(Structure(function)).need(effects(function))
    _sweep(module, function, liveness.need(_spin_loop_branches(liveness)))


def _spin_loop_branches(liveness: Liveness) -> list[Instruction]:
    """The branches of otherwise dead loops that read what another invocation can write, as `while (flag == 0u);`."""
    structure = liveness.structure
    dead = {loop for loop in structure.headed_by.values() if loop.is_loop and loop not in liveness.constructs}
    blocks = ((block, loop) for block in structure.order if (loop := structure.loop_of(block)) in dead) if dead else ()
    return [loop.header.terminator for block, loop in blocks if loop and any(map(_reads_shared_memory, block))]


def _reads_shared_memory(instruction: Instruction) -> bool:
    if instruction.op != Op.Load:
        return instruction.op == Op.ImageRead or instruction.op == Op.ImageSparseRead
    pointer = instruction.args[0]
    return pointer.type.storage_class not in _UNSHARED and not is_constant_buffer(root_of(pointer))


def _sweep(module: Module, function: Function, liveness: Liveness) -> None:
    """Remove the instructions that are not live, and jump over the constructs that are not."""
    live = liveness.values
    for block in function.blocks:
        instruction: Instruction = block
        while (instruction := instruction.next) is not block:
            if instruction not in live and instruction.op not in _CONTROL_FLOW and instruction.op < DEBUG_BASE:
                instruction.remove()
    dead = [construct for construct in liveness.structure.headed_by.values() if construct not in liveness.constructs]
    for construct in dead:
        construct.header.tail.remove()
        construct.header.terminator.rewrite(Op.Branch, [construct.merge])
    if dead:
        remove_unreachable(module, function)


def remove_if_unread(variable: Instruction) -> None:
    """Remove a Function or Private variable that is only ever written."""
    accesses = accesses_of(variable)
    if accesses is None or variable.has(Decoration.Volatile) or any(access.op == Op.Load for access in accesses):
        return
    for access in accesses:
        access.remove()
    variable.remove()


def remove_dead_functions(module: Module) -> None:
    roots = [entry.function for entry in module.entry_points]
    # A NonSemantic instruction outside any function may name one too.
    roots += (
        arg for value in module.globals if value.op == Op.ExtInst for arg in value.args if isinstance(arg, Function)
    )
    reached = set(bottom_up(module, roots))
    for function in module.functions:
        if function not in reached:
            for instruction in (*function.instructions(), *function.parameters, function):
                instruction.remove()
    module.functions = [function for function in module.functions if function in reached]


def remove_dead_globals(module: Module) -> None:
    """Run this last: it removes interned types and constants that a pass may be holding but has not used yet."""
    referenced = {value for mode in module.modes for value in mode.ids}

    def note_references(instruction: Instruction) -> None:
        """Use lists leave out result types, and the operands of debug instructions and of decorations."""
        referenced.add(instruction.type)
        if instruction.op >= DEBUG_BASE:
            referenced.update(instruction.args)
        for entry in instruction.decorations:
            referenced.update(entry.ids)

    for function in module.functions:
        for instruction in (*function.parameters, *function.instructions()):
            note_references(instruction)
    for value in reversed(module.globals):
        if not value.users and value not in referenced and _is_disposable(value):
            value.remove()
        elif value.op != REMOVED:
            note_references(value)
    module.set_globals([value for value in module.globals if value.op != REMOVED])


def _is_disposable(value: Instruction) -> bool:
    if value.op == Op.Variable:
        return value.literals[0] == StorageClass.Private
    if isinstance(value, Type):
        return value.op != Op.TypeForwardPointer
    # A constant can be decorated as the workgroup size.
    return (value.op in CONSTANTS or value.op == Op.Undef) and not value.has(Decoration.BuiltIn)

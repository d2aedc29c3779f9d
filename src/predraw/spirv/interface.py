"""Reads and declares single parts of a module's interface: entry points, buffers, built-ins, workgroup sizes.

`reflection` builds on this to describe a whole module, and is slower to import.
"""

from collections.abc import Iterable

from predraw.spirv.enums import BuiltIn, Decoration, ExecutionMode, Op, StorageClass
from predraw.spirv.ir import VARIABLES, Block, Function, Instruction, Type
from predraw.spirv.module import EntryPoint, Mode, Module

Place = tuple[int, int]
"""A descriptor set, and a binding in it."""


def decoration_value(value: Instruction, kind: int, member: int = -1) -> int | None:
    """The operand of a decoration such as `Location` or `BuiltIn`, or None if it is absent."""
    literals = value.decoration(kind, member)
    return literals[0] if literals else None


def place_of(variable: Instruction) -> Place | None:
    """A resource's set and binding."""
    binding = decoration_value(variable, Decoration.Binding)
    return None if binding is None else (decoration_value(variable, Decoration.DescriptorSet) or 0, binding)


def workgroup_sizes(module: Module) -> dict[Function, tuple[Instruction | int, ...]]:
    """Each entry point's X, Y and Z sizes, as literals or constants. Empty if it has none, or they are computed."""
    functions = [entry.function for entry in module.entry_points]
    for value in module.globals:
        # Such a constant overrides the execution mode.
        is_decorated_constant = value.decorations and value.op not in VARIABLES
        if is_decorated_constant and decoration_value(value, Decoration.BuiltIn) == BuiltIn.WorkgroupSize:
            is_composite = value.op in (Op.ConstantComposite, Op.SpecConstantComposite)
            return dict.fromkeys(functions, tuple(value.args) if is_composite else ())
    sizes: dict[Function, tuple[Instruction | int, ...]] = dict.fromkeys(functions, ())
    for kind in (ExecutionMode.LocalSize, ExecutionMode.LocalSizeId):
        sizes.update((mode.function, mode.ids or mode.literals) for mode in module.modes if mode.kind == kind)
    return sizes


def workgroup_size(module: Module, function: Function) -> tuple[Instruction | int, ...]:
    """For one entry point. It takes as long as for all."""
    return workgroup_sizes(module).get(function, ())


def require_builtin(module: Module, entry: EntryPoint, builtin: int, type: Type) -> Instruction:
    """An entry point's variable for a built-in input. If it has none yet, one of `type` is declared."""
    for variable in entry.interface:
        if decoration_value(variable, Decoration.BuiltIn) == builtin:
            return variable
    # Not `add_variable`, which would also list it in entry points of other stages.
    variable = Instruction(Op.Variable, module.pointer_type(type, StorageClass.Input), [], (StorageClass.Input,))
    variable.decorate(Decoration.BuiltIn, builtin)
    module.globals.append(variable)
    entry.interface.append(variable)
    return variable


def declare_function(module: Module) -> Function:
    """Add `void f()`, with one empty block."""
    function = Function(module.type(Op.TypeFunction, [module.void_type()]))
    function.blocks.append(Block(function))
    module.functions.append(function)
    return function


def declare_main(module: Module, model: int, modes: Iterable[tuple[int, tuple[int, ...]]] = ()) -> Block:
    """Add the entry point `main`, with these execution modes and their literals. Returns its empty block."""
    function = declare_function(module)
    module.entry_points.append(EntryPoint(model, function, "main", []))
    module.modes += [Mode(function, kind, literals) for kind, literals in modes]
    return function.blocks[0]


def declare_buffer(
    module: Module, name: str, block: Type, set: int, binding: int, is_uniform: bool = False, array: Type | None = None
) -> Instruction:
    """Declare a buffer as the module's SPIR-V version spells it. `block` is a new structure that has its offsets.

    `array` is an array of that structure, for an array of descriptors.
    """
    is_legacy = not is_uniform and module.version < (1, 3)
    block.decorate(Decoration.BufferBlock if is_legacy else Decoration.Block)
    block.set_name(name.title().replace("_", ""))
    variable = module.add_variable(
        array or block, StorageClass.Uniform if is_uniform or is_legacy else StorageClass.StorageBuffer
    )
    variable.set_name(name)
    variable.decorate(Decoration.DescriptorSet, set)
    variable.decorate(Decoration.Binding, binding)
    return variable

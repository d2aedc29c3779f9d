"""Split local structures and short arrays into a variable per part, so that each part can become a value alone."""

from predraw.analysis.memory import accesses_of, is_address, without_arrays
from predraw.passes.cleanup.replacing import forward, is_plain
from predraw.spirv import Builder, Decoration, Function, Instruction, Module, Op
from predraw.spirv.builder import add_local
from predraw.spirv.ir import ACCESS_CHAINS

MAX_PARTS = 64
MAX_NEW_VARIABLES = 1024
"""For each original variable, since nested arrays multiply."""


def split_variables(module: Module, function: Function) -> None:
    for variable in function.variables():
        pending, made = [variable], 0
        while pending and made < MAX_NEW_VARIABLES:
            if _can_split(candidate := pending.pop()):
                parts = _split(module, function, candidate)
                pending += parts
                made += len(parts)


def _can_split(variable: Instruction) -> bool:
    type = variable.type.element
    if type.op != Op.TypeStruct and type.op != Op.TypeArray:
        return False
    length = type.length or 0
    chains = [user for user in variable.users if user.op in ACCESS_CHAINS]
    if not chains or length > MAX_PARTS or not is_plain(variable) or accesses_of(variable) is None:
        return False
    if variable.args and variable.args[0].op not in (Op.ConstantComposite, Op.ConstantNull):
        return False
    indices = (chain.args[1].integer if len(chain.args) > 1 else None for chain in chains)
    return all(index is not None and index < length for index in indices)


def _split(module: Module, function: Function, variable: Instruction) -> list[Instruction]:
    type = variable.type.element
    parts = [add_local(module, function, type.child(index)) for index in range(type.length or 0)]
    for index, part in enumerate(parts):
        part.line = variable.line
        if variable.has(Decoration.RelaxedPrecision) or type.has(Decoration.RelaxedPrecision, index):
            part.decorate(Decoration.RelaxedPrecision)
        if is_address(without_arrays(type.child(index))):
            part.decorate(Decoration.AliasedPointer)
        if variable.names:
            member = type.member_name(index)
            part.set_name(f"{variable.name}.{member}" if member else f"{variable.name}[{index}]")
        for whole in variable.args:
            part.set_args([whole.args[index] if whole.args else module.null(type.child(index))])
    for user in list(variable.users):
        builder = Builder(module, user)
        if user.op == Op.Load:
            forward(user, builder.construct(type, [builder.load(part) for part in parts]))
        elif user.op == Op.Store:
            for part, value in zip(parts, builder.parts(user.args[1]), strict=True):
                builder.store(part, value)
            user.remove()
        elif len(user.args) == 2:
            user.replace(parts[user.args[1].integer or 0])
        else:
            user.set_args([parts[user.args[1].integer or 0], *user.args[2:]])
    variable.remove()
    return parts

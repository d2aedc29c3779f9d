"""Turn the Private variables that only entry points use into local variables."""

from predraw.analysis.memory import accesses_of
from predraw.passes.cleanup.dead_code import remove_if_unread
from predraw.passes.cleanup.replacing import is_plain
from predraw.spirv import NO_BLOCK, REMOVED, Function, Instruction, Module, StorageClass
from predraw.spirv.builder import add_local
from predraw.spirv.ir import ACCESS_CHAINS


def localize_private_variables(module: Module) -> None:
    """An entry point runs once per invocation, so its locals live exactly as long as Private variables do."""
    entry_points = {entry.function for entry in module.entry_points if not entry.function.users}
    for variable in module.variables(StorageClass.Private):
        remove_if_unread(variable)
        if variable.op == REMOVED or not is_plain(variable) or (accesses := accesses_of(variable)) is None:
            continue
        if any(user.block is NO_BLOCK or user.block.function not in entry_points for user in variable.users):
            continue
        twins: dict[Function, Instruction] = {}
        for user in list(variable.users):
            function = user.block.function
            if function not in twins:
                twin = twins[function] = add_local(module, function, variable.type.element)
                twin.set_args(variable.args.copy())
                twin.names, twin.decorations = variable.names, variable.decorations
            user.replace_arg(variable, twins[function])
        for access in accesses:
            if access.op in ACCESS_CHAINS:
                access.type = module.pointer_type(access.type.element, StorageClass.Function)
        variable.remove()

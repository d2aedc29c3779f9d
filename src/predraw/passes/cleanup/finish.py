"""Turn a rewritten module into bytes, leaving it fit for further passes."""

from predraw.passes.cleanup.dead_code import remove_dead_functions, remove_dead_globals
from predraw.passes.cleanup.debug_info import attach_debug_info, detach_debug_info
from predraw.spirv import Instruction, Module, Op, StorageClass, encode
from predraw.spirv.ir import ACCESS_CHAINS, TERMINATORS


def finish(module: Module) -> bytes:
    remove_dead_functions(module)
    if any(value.op == Op.TypeSampler for value in module.globals):
        for function in module.functions:
            for sampled_image in function.find_all(Op.SampledImage):
                _repeat_in_each_block(sampled_image)
    for function in module.functions:
        # Last first, since a chain's copies are new users of its base.
        for chain in reversed(function.find_all(*ACCESS_CHAINS)):
            if chain.type.storage_class != StorageClass.PhysicalStorageBuffer:
                _unsign_negative_indices(module, chain)
                _repeat_in_each_block(chain)
    attach_debug_info(module)
    remove_dead_globals(module)
    data = encode(module)
    detach_debug_info(module)
    return data


def _repeat_in_each_block(handle: Instruction) -> None:
    """Inlining splits blocks, and equal pointers are merged.

    But SPIR-V wants a sampled image made in the block that uses it, and naga cannot take a pointer out of its scope.
    """
    for user in [user for user in handle.users if user.block is not handle.block]:
        if user.op != Op.Phi and user.op not in TERMINATORS:
            twin = handle.copy(handle.args.copy())
            twin.move_before(user)
            user.replace_arg(handle, twin)
            if not handle.users:
                handle.remove()


def _unsign_negative_indices(module: Module, chain: Instruction) -> None:
    """Folding can make an index a negative constant, which in a logical pointer is not valid even if it never runs.

    An unsigned constant with the same bits is valid, and means the same: indices are always read as signed.
    """
    for index in chain.args[1:]:
        if index.op == Op.Constant and index.type.is_signed and (bits := index.integer or 0) >> index.type.width - 1:
            chain.replace_arg(index, module.constant(module.int_type(index.type.width), bits))

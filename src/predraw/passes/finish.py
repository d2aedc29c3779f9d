"""Turn a rewritten module into bytes, leaving it fit for further passes."""

from predraw.passes.dead_code import remove_dead_functions, remove_dead_globals
from predraw.passes.debug_info import attach_debug_info, detach_debug_info
from predraw.spirv import Instruction, Module, Op, encode
from predraw.spirv.ir import TERMINATORS


def finish(module: Module) -> bytes:
    remove_dead_functions(module)
    if any(value.op == Op.TypeSampler for value in module.globals):
        for function in module.functions:
            for sampled_image in function.find_all(Op.SampledImage):
                _repeat_in_each_block(sampled_image)
    attach_debug_info(module)
    remove_dead_globals(module)
    data = encode(module)
    detach_debug_info(module)
    return data


def _repeat_in_each_block(sampled_image: Instruction) -> None:
    """SPIR-V wants a sampled image made in the block that uses it, and inlining splits blocks."""
    for user in list(sampled_image.users):
        if user.block is not sampled_image.block and user.op != Op.Phi and user.op not in TERMINATORS:
            twin = sampled_image.copy(sampled_image.args.copy())
            twin.move_before(user)
            user.replace_arg(sampled_image, twin)

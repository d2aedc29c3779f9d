"""Remove the blocks that nothing reaches, and put the rest in structured order."""

from predraw.analysis.dominance import reverse_postorder
from predraw.analysis.structure import structured_order
from predraw.spirv import NO_TYPE, Block, Builder, Function, Module, Op


def remove_unreachable(module: Module, function: Function) -> None:
    """A header still needs its merge block and continue target, so those stay, emptied."""
    if len(function.blocks) == 1:
        return
    reached = reverse_postorder(function.blocks[0], lambda block: block.successors)
    if len(reached) < len(function.blocks):
        _remove_all_but(module, function, reached)
    function.blocks = structured_order(function)


def _unreachable_back_edge(header: Block, is_reached: set[Block]) -> Block | None:
    """The unreachable block that must branch back to a loop's header, if no reachable one does."""
    block = header.continue_target
    passed = set()
    # An endless loop inside the continue construct cuts off only the rest of it.
    while block in is_reached and block not in passed and header not in block.successors:
        passed.add(block)
        block = block.merge_block or next(iter(block.successors), None)
    return None if block in is_reached else block


def _remove_all_but(module: Module, function: Function, reached: list[Block]) -> None:
    is_reached = set(reached)
    merges = {block.merge_block for block in reached}
    loop_headers = {_unreachable_back_edge(block, is_reached): block for block in reached if block.continue_target}
    unreachable = [block for block in function.blocks if block not in is_reached]
    for block in unreachable:
        for instruction in block:
            instruction.remove()
    for block in unreachable:
        if block in loop_headers:
            Builder(module, block).branch(loop_headers[block])
        elif block in merges:
            Builder(module, block).emit(Op.Unreachable, NO_TYPE)
    for block in reached:
        for phi in block.phis():
            values = {source: value for value, source in phi.incoming() if source in is_reached}
            phi.set_incoming((values.get(source) or module.undef(phi.type), source) for source in block.predecessors)

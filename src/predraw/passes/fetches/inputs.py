"""Loads each input behind a shared fetch once, so that `material + 1` and `material + 2` show their common base."""

from predraw.analysis.convergence import Convergence
from predraw.analysis.liveness import computed_from
from predraw.analysis.memory import path_of, root_of
from predraw.passes.cleanup.replacing import forward
from predraw.passes.fetches.finding import FETCHES, obstacle
from predraw.spirv import Builder, Function, Instruction, Module, Op, StorageClass


def merge_input_loads(module: Module, function: Function, convergence: Convergence) -> bool:
    """Returns whether there were any. The inputs that lanes agree on never change, so they can be loaded first."""
    shared = [fetch for fetch in function.find_all(*FETCHES) if not obstacle(fetch, convergence)]
    inputs = computed_from(shared)
    merged: dict[tuple[Instruction, ...], Instruction] = {}
    for load in function.find_all(Op.Load):
        place = (root_of(load.args[0]), *path_of(load.args[0]))
        is_fixed = all(index.op == Op.Constant for index in place[1:])
        if load in inputs and is_fixed and place[0].type.storage_class == StorageClass.Input:
            if place not in merged:
                merged[place] = Builder(module, function.blocks[0].head).load(*place)
            forward(load, merged[place])
    return bool(merged)

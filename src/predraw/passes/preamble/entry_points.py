"""Which pipelines the entry points of some modules can make. Each needs a preamble that reads only what it binds."""

import math
from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

from predraw.passes.context import Context
from predraw.spirv import NO_BLOCK, ExecutionModel, Function, Instruction
from predraw.spirv.calls import bottom_up

MAX_PIPELINES = 64
_RASTER_STAGES = frozenset(
    {
        ExecutionModel.Vertex, ExecutionModel.TessellationControl, ExecutionModel.TessellationEvaluation,
        ExecutionModel.Geometry, ExecutionModel.Fragment, ExecutionModel.TaskEXT, ExecutionModel.MeshEXT,
    }
)  # fmt: skip


class EntryGroup(NamedTuple):
    """The entry points of one pipeline."""

    positions: tuple[tuple[int, int], ...]
    """Of each one's stage, and of it within its module."""
    functions: frozenset[Function]
    """Theirs, and all that those call."""

    def uses(self, variable: Instruction) -> bool:
        return any(user.block is not NO_BLOCK and user.block.function in self.functions for user in variable.users)


def grouping_obstacle(stages: Sequence[Context]) -> str:
    """Why the pipelines are not known, or an empty string."""
    choices = [_choices(stage) for stage in stages]
    if not all(choices):
        return "its ray tracing stages could make pipelines in too many ways; pick one with --entry"
    if math.prod(map(len, choices)) > MAX_PIPELINES:
        return f"its entry points make more than {MAX_PIPELINES} pipelines; pick one with --entry"
    return ""


def entry_groups(stages: Sequence[Context]) -> list[EntryGroup]:
    groups = []
    for choice in product(*map(_choices, stages)):
        positions = tuple((at, entry) for at, entries in enumerate(choice) for entry in entries)
        functions: set[Function] = set()
        for stage, entries in zip(stages, choice, strict=True):
            functions.update(bottom_up(stage.module, [stage.module.entry_points[at].function for at in entries]))
        groups.append(EntryGroup(positions, frozenset(functions)))
    return groups


def _choices(stage: Context) -> list[tuple[int, ...]]:
    """Each way to take a pipeline's entry points from one module: a kernel alone, or one of each other stage."""
    by_model: dict[int, list[int]] = {}
    for position, entry in enumerate(stage.module.entry_points):
        if stage.is_picked(entry):
            by_model.setdefault(entry.model, []).append(position)
    kernels: list[tuple[int, ...]] = [(position,) for position in by_model.pop(ExecutionModel.GLCompute, ())]
    if any(len(positions) > 1 and model not in _RASTER_STAGES for model, positions in by_model.items()):
        return []
    others = list(islice(product(*by_model.values()), MAX_PIPELINES + 1)) if by_model or not kernels else []
    return kernels + others

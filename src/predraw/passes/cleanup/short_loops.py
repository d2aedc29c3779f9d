"""Takes from a counted loop what only hides its uniform work: the loop of a single trip, and exits that no trip takes.

Generators write `for (i = 0; i < 1; i++)` for one light, and wgpu gives every loop a second exit after 2^64 trips.
"""

from predraw.analysis.loops import count_trips
from predraw.analysis.positions import OutputRoles, position_expression
from predraw.analysis.precision import feeding_outputs
from predraw.analysis.structure import Construct, Structure
from predraw.passes.cleanup.normalize import clean_up_functions
from predraw.passes.cleanup.unroll import unroll_loop
from predraw.passes.context import Context
from predraw.spirv import Op


def simplify_loops(stage: Context, roles: OutputRoles) -> None:
    """A loop that has a part in a position or an invariant output stays as it is."""
    module = stage.module
    for function in module.functions:
        structure = Structure(function) if function.find_all(Op.LoopMerge) else None
        loops = [loop for loop in structure.headed_by.values() if _may_gain(structure, loop)] if structure else []
        if not structure or not loops:
            continue
        from predraw.passes.cleanup.trips import run_loop

        frozen = feeding_outputs(module, roles.invariant) | position_expression(module, roles.positions)
        # Inner loops come first, so that no loop is copied before its turn.
        for header in [loop.header for loop in reversed(loops)]:
            loop = structure.headed_by.get(header)
            if loop is None or any(value in frozen for block in structure.blocks(loop) for value in block):
                continue
            _, shape = run_loop(structure, loop)
            if shape and shape.trips == 1:
                unroll_loop(module, structure.blocks(loop), shape)
                structure = Structure(function)
            elif shape:
                for test, stay in shape.idle.items():
                    test.set_arg(0, module.constant(test.args[0].type, int(test.args[1] is stay)))
        stage.checkpoint("short-loops", function)
        clean_up_functions(stage, function)


def _may_gain(structure: Structure, loop: Construct) -> bool:
    count = count_trips(structure, loop) if loop.is_loop else None
    return count is not None and (count.trips == 1 or len(loop.merge.predecessors) > 1)

"""Gives a position the promised integers, zeros and ones, alike in every shader that has the same position.

    gl_Position = u.scale * p + u.shift;        // before
    gl_Position = u.scale * p + 0.0;            // after, with --assume u.shift=0

The rest is left to the driver, which then gets equal code. Other floats stay in memory, since a driver regroups them
where it finds a sum unshared, and that depends on the shader's other outputs.
"""

from collections.abc import Sequence

from predraw.analysis.positions import OutputRoles, position_expression
from predraw.analysis.precision import feeding_outputs
from predraw.passes.cleanup.isolation import copy_for, isolate_position
from predraw.passes.cleanup.normalize import clean_up
from predraw.passes.cleanup.ssa import promote_variables
from predraw.passes.context import Context
from predraw.passes.known import KnownValue
from predraw.passes.specialize.memory import KnownMemory, Location
from predraw.passes.specialize.protection import Protection
from predraw.passes.specialize.substitution import Substitution
from predraw.spirv import Function, Instruction, Module, Op, bits_to_float
from predraw.support.graphs import reachable


class _PlainMemory(KnownMemory):
    def bits(self, word: Location) -> int | None:
        bits = super().bits(word)
        is_plain = bits is None or not word.type.is_float or bits_to_float(bits, word.type.width) in (0, 1, -1)
        return bits if is_plain else None


def give_to_position(stage: Context, roles: OutputRoles, values: Sequence[KnownValue]) -> list[Location]:
    """Returns the words that it now has as constants."""
    if not values or not _own_values(stage, roles):
        return []
    isolate_position(stage, roles)
    module, memory = stage.module, _PlainMemory(values)
    used: dict[Location, None] = {}
    while True:
        count = len(used)
        for function in [function for function in stage.own_functions if not function.users]:
            first = _substitute(stage, function, roles, memory)
            # Another output may be why a use is refused, so the position gets its own copy from there on.
            _copy_from(stage.module, _own_values(stage, roles), first.refusing)
            used |= first.used | _substitute(stage, function, roles, memory).used
        clean_up(stage, after="position")
        if len(used) == count:
            return list(used)
        # An index may now be known, which shows more words.
        if [function for function in module.functions if promote_variables(module, function)]:
            clean_up(stage, after="position")


def _own_values(stage: Context, roles: OutputRoles) -> set[Instruction]:
    """Empty if the position goes through a function that was not inlined."""
    own = position_expression(stage.module, roles.positions) - feeding_outputs(stage.module, roles.invariant)
    return set() if any(value.op == Op.FunctionCall for value in own) else own


def _copy_from(module: Module, own: set[Instruction], starts: list[Instruction]) -> None:
    later = reachable(starts, lambda value: own.intersection(value.users))
    copy_for(module, own, {value for value in later if value.type.is_float})


def _substitute(stage: Context, function: Function, roles: OutputRoles, memory: KnownMemory) -> Substitution:
    protection = Protection(stage, function, roles._replace(positions={}))
    substitution = Substitution(stage.module, memory, protection, _own_values(stage, roles).__contains__)
    substitution.run(function)
    return substitution

"""Settles where predraw's buffers go. That depends on the input's interface alone, never on which passes pay."""

from collections.abc import Sequence
from typing import NamedTuple

from predraw.analysis.memory import is_storage_buffer, without_arrays
from predraw.passes.settings import ROLES, Binding, Grants, PushRange
from predraw.spirv import Instruction, Module, Op, StorageClass
from predraw.spirv.interface import place_of
from predraw.spirv.layout import Placed, free_from
from predraw.support.errors import PredrawError


class GrantConflict(PredrawError):
    """The stage at this position of the pipeline already uses what was offered."""

    def __init__(self, stage: int, cause: str) -> None:
        super().__init__(cause)
        self.stage = stage


class Offer(NamedTuple):
    """`--bind`, `--push` and `--extend`, as given."""

    is_automatic: bool = False
    roles: tuple[tuple[str, Binding], ...] = ()
    push: PushRange | None = None
    extends_at: int | None = None
    """The offset of `--extend`, whose place is among the `roles` as that of the uniforms."""
    has_uniform_tables: bool = False
    """The kind of buffer that the tables get where `--bind` does not say."""

    @property
    def wants_manifest(self) -> bool:
        return bool(self.is_automatic or self.roles or self.push)


def is_uniform_role(role: str, has_uniform_tables: bool) -> bool:
    return role == "uniforms" or (role == "tables" and has_uniform_tables)


def three_in_a_row(set: int, first: int, has_uniform_tables: bool) -> dict[str, Binding]:
    return {role: Binding(set, at, is_uniform_role(role, has_uniform_tables)) for at, role in enumerate(ROLES, first)}


def settle_grants(offer: Offer, modules: Sequence[Module], first_free_set: int | None = None) -> Grants:
    """`modules` are the stages of one pipeline. If its layout is known, `--bind auto` takes the set after its last."""
    used: dict[tuple[int, int], tuple[int, Instruction]] = {}
    unbounded_sets = set()
    for stage, module in enumerate(modules):
        for variable in module.variables():
            if (place := place_of(variable)) is not None:
                used[place] = stage, variable
                if variable.data_type.op == Op.TypeRuntimeArray:
                    unbounded_sets.add(place[0])
    roles = dict(offer.roles)
    for role, binding in roles.items():
        if binding[:2] in used and (role != "uniforms" or offer.extends_at is None):
            stage, variable = used[binding[:2]]
            owner = variable.name or variable.data_type.name
            raise GrantConflict(
                stage,
                f"binding {binding.set}:{binding.binding}, granted for {role}, is already in use"
                f"{f' by {owner!r}' if owner else ''}; the bindings in use are "
                + ", ".join(f"{set}:{number}" for set, number in sorted(used)),
            )
    if offer.is_automatic:
        taken = [*used, *(binding[:2] for binding in roles.values())]
        # An array of unknown length must be the last binding of its set.
        set_number = 1 + max(place[0] for place in taken) if 0 in unbounded_sets else 0
        set_number = max(set_number, first_free_set or 0)
        first = 1 + max((place[1] for place in taken if place[0] == set_number), default=-1)
        roles = three_in_a_row(set_number, first, offer.has_uniform_tables) | roles
    grants = Grants(
        roles.get("tables"), roles.get("uniforms"), roles.get("preamble-output"), offer.push, offer.extends_at
    )
    check_ranges(grants, modules)
    return grants


def check_ranges(grants: Grants, modules: Sequence[Module]) -> None:
    """Refuses a range that overlaps the members of a block. Fixing a specialization constant can lengthen those."""
    for stage, module in enumerate(modules):
        for variable in module.variables():
            if grants.uniforms and grants.extends_at is not None and place_of(variable) == grants.uniforms[:2]:
                _check_extension(stage, variable, grants.extends_at)
        if grants.push is not None:
            _check_push(stage, module, grants.push)


def _check_extension(stage: int, variable: Instruction, offset: int) -> None:
    set, binding = place_of(variable) or (0, 0)
    flag, block = f"--extend {set}:{binding}:{offset}", without_arrays(variable.data_type)
    if variable.literals[0] != StorageClass.Uniform or is_storage_buffer(variable):
        raise GrantConflict(stage, f"{flag} names {variable.name or block.name!r}, which is not a uniform block")
    if offset < (end := free_from(Placed(block))):
        raise GrantConflict(stage, f"{flag} overlaps the block {block.name!r}, whose first free offset is {end}")


def _check_push(stage: int, module: Module, push: PushRange) -> None:
    for variable in module.variables(StorageClass.PushConstant):
        block = Placed(variable.data_type)
        for index in range(block.length):
            member = block.child(index)
            if member.offset < push.offset + push.size and push.offset < member.end:
                name = block.type.member_name(index) or index
                raise GrantConflict(
                    stage,
                    f"--push {push.offset}:{push.size} overlaps the push constant {name!r}, "
                    f"which takes bytes {member.offset} to {member.end - 1}",
                )

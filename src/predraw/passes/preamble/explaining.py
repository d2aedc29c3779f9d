"""What `--explain` says about the `preamble` and `promote` passes."""

from collections.abc import Sequence

from predraw.analysis.uniformity import UNIFORM
from predraw.passes.context import Context
from predraw.passes.preamble.hoisting import Hoisting
from predraw.passes.preamble.storage.layout import Slot
from predraw.spirv import bits_to_float, op_name

_PLACES = {"push": "the push constants", "uniforms": "the uniforms"}


def explain_obstacles(context: Context, hoisting: Hoisting) -> None:
    if not context.settings.explain or not hoisting.is_enabled:
        return
    states = hoisting.uniformity.states
    for value in hoisting.uniformity.function.instructions():
        if value in states or not value.args or not all(arg in states for arg in value.args):
            continue
        if any(states[arg] & UNIFORM for arg in value.args):
            is_guarded = value.block in hoisting.uniformity.guards and hoisting.mobility(value) is not None
            guard = "it is unsafe to run early, and the preamble cannot repeat the test that guards it"
            if obstacle := hoisting.mobility.obstacles.get(value) or (guard if is_guarded else ""):
                context.explain("preamble", value, f"{op_name(value.op)} stays: {obstacle}")


def explain_slots(context: Context, hoistings: Sequence[Hoisting], slots: Sequence[Slot]) -> None:
    if not context.settings.explain:
        return
    for hoisting in hoistings:
        for regrouping in hoisting.rewriter.applied if hoisting.rewriter else ():
            context.explain("preamble", regrouping.old, regrouping.description)
    for slot in slots:
        place = f"offset {slot.offset} of {_PLACES[slot.role]}"
        for hoisting, value in slot.values:
            if hoisting.context is context:
                saving = hoisting.stored[value]
                what = op_name(value.op) + (
                    f", for each of {trips} trips," if (trips := len(slot.computed)) > 1 else ""
                )
                context.explain("preamble", value, f"{what} moves to {place}, saving about {saving:.1f}")
        for hoisting, promotion in slot.promotions:
            if hoisting.context is context:
                number = f"{bits_to_float(promotion.bits, 32):g}" if promotion.type.is_float else hex(promotion.bits)
                uses = f"{len(promotion.uses)} use{'s' * (len(promotion.uses) > 1)}"
                message = f"{number}, with {uses}, moves to {place}, saving about {promotion.benefit:.1f}"
                context.explain("promote", promotion.uses[0].user, message)

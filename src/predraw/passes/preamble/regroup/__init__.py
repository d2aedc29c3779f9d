"""Rewrites varying arithmetic so that its uniform parts meet: `P * (V * v)` becomes `(P * V) * v`.

Every rewrite can be undone, since it only pays if the preamble stores the values that it makes.
"""

from collections.abc import Collection

from predraw.analysis.uniformity import Uniformity
from predraw.passes.context import Context
from predraw.passes.preamble.mobility import Mobility
from predraw.passes.preamble.prices import Prices
from predraw.passes.preamble.regroup.regrouper import Regrouper
from predraw.passes.preamble.regroup.rules import POSITION_RULES, RULES
from predraw.spirv import Instruction


def regroup(
    context: Context,
    uniformity: Uniformity,
    mobility: Mobility,
    prices: Prices,
    *,
    pinned: Collection[Instruction] = (),
    only: Collection[Instruction] | None = None,
) -> Regrouper:
    """Apply each rule that promises a gain, to all that is not `pinned`, or `only` to a position's expression."""
    rules = (RULES if only is None else POSITION_RULES).at(context.settings.float_level)
    regrouper = Regrouper(context, uniformity, mobility, prices, rules, pinned, only)
    regrouper.run()
    return regrouper

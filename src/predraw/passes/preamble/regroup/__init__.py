"""Rewrites varying arithmetic so that its uniform parts meet: `P * (V * v)` becomes `(P * V) * v`.

Every rewrite can be undone, since it only pays if the preamble stores the values that it makes.
"""

from predraw.analysis.uniformity import Uniformity
from predraw.passes.context import Context
from predraw.passes.preamble.mobility import Mobility
from predraw.passes.preamble.prices import Prices
from predraw.passes.preamble.regroup.regrouper import Regrouper
from predraw.passes.preamble.regroup.rules import RULES
from predraw.semantics import FloatLevel


def regroup(context: Context, uniformity: Uniformity, mobility: Mobility, prices: Prices) -> Regrouper:
    """Apply each rule that promises a gain. The result lists the rewrites."""
    level = FloatLevel.EXACT if context.settings.is_on("exact") else FloatLevel.FAST
    regrouper = Regrouper(context, uniformity, mobility, prices, RULES.at(level))
    regrouper.run()
    return regrouper

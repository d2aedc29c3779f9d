"""Rewrites varying arithmetic so that its uniform parts meet: `P * (V * v)` becomes `(P * V) * v`.

Every rewrite can be undone, since it only pays if the preamble stores the values that it makes.
"""

from predraw.analysis.precision import feeding_precise
from predraw.analysis.specialization import DIVISIONS
from predraw.analysis.uniformity import Uniformity
from predraw.passes.context import Context
from predraw.passes.preamble.mobility import Mobility
from predraw.passes.preamble.prices import Prices
from predraw.passes.preamble.regroup.division import divide_by_multiplying
from predraw.passes.preamble.regroup.formulas import FORMULAS
from predraw.passes.preamble.regroup.matrices import MATRIX_PRODUCTS, Chains, split_product
from predraw.passes.preamble.regroup.rewriter import Rewriter
from predraw.passes.preamble.regroup.terms import PRODUCT_OPS, SUM_OPS, gather_factors, gather_terms

_REGROUPED = DIVISIONS | MATRIX_PRODUCTS | SUM_OPS | PRODUCT_OPS | frozenset(FORMULAS)


def regroup(context: Context, uniformity: Uniformity, mobility: Mobility, prices: Prices) -> Rewriter:
    """Apply each rewrite that promises a gain. The result lists them."""
    function, settings = uniformity.function, context.settings
    fixed = mobility.frozen | feeding_precise(function)
    floats = () if settings.exact else {32, 64} - mobility.controlled_widths
    rewriter = Rewriter(context.module, uniformity, prices, fixed, floats, is_forced="preamble" in settings.forced)
    chains = Chains(rewriter)
    for value in [each for each in function.instructions() if each.op in _REGROUPED]:
        op = value.op
        if not rewriter.may_change(value):
            continue
        if op in DIVISIONS:
            divide_by_multiplying(rewriter, value)
        elif op in MATRIX_PRODUCTS:
            for product in split_product(rewriter, value):
                chains.multiply_out(product)
        elif op in SUM_OPS:
            gather_terms(rewriter, value)
        elif op in PRODUCT_OPS:
            gather_factors(rewriter, value)
        else:
            FORMULAS[op](rewriter, value)
    return rewriter

"""The engine for rule tables, after the algebraic rules of Mesa's NIR.

    x = Variable("x")
    RULES = RuleTable(
        Rule("add-zero", (Op.IAdd, x, 0), x, FloatLevel.EXACT),
        Rule("square", (Op.GlslPow, x, 2.0), (Op.FMul, x, x), FloatLevel.DEFAULT),
    )

`terms` matches and builds the two sides of a rule, and `rules` holds the rows and their index. `RuleIndex.replacement`
serves rules that always pay. `Rewriter` serves those that must be priced, and may have to be taken back.
"""

from predraw.rewrite.rewriter import Rewrite, Rewriter
from predraw.rewrite.rules import Proposal, Rule, RuleIndex, RuleTable, Search
from predraw.rewrite.terms import Variable

__all__ = ["Proposal", "Rewrite", "Rewriter", "Rule", "RuleIndex", "RuleTable", "Search", "Variable"]

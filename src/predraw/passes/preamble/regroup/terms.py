"""Gathers the uniform terms of a sum, or factors of a product: `x * u / w * 2` becomes `x * (u / w * 2)`.

A product is never multiplied into a sum. That is allowed too, but it turns `(x - u) / 0` from an infinity into NaN, and
loses the precision of a small difference.
"""

from functools import reduce

from predraw.passes.cleanup.composites import source_of
from predraw.passes.preamble.regroup.rewriter import Rewriter, total_words
from predraw.spirv import Instruction, Op

SUM_OPS = frozenset({Op.FAdd, Op.FSub, Op.IAdd, Op.ISub})
PRODUCT_OPS = frozenset({Op.FMul, Op.VectorTimesScalar, Op.FDiv, Op.IMul})
_INVERSES = frozenset({Op.FSub, Op.ISub, Op.FDiv})
_Leaf = tuple[Instruction, bool]
"""An operand of a tree of one kind of operation, and whether it is subtracted or divided by."""


def gather_terms(rewriter: Rewriter, root: Instruction) -> None:
    if (tree := _flatten(rewriter, root, SUM_OPS)) is None:
        return
    is_float = root.type.is_float
    # An integer constant stays outside, where it can still become the offset of a memory access.
    is_gathered = rewriter.is_per_draw if is_float else rewriter.is_uniform
    gathered = [leaf for leaf in tree[0] if is_gathered(leaf[0])]
    if len(gathered) < 2:
        return
    others = sorted(
        (leaf for leaf in tree[0] if not is_gathered(leaf[0])), key=lambda leaf: rewriter.is_per_draw(leaf[0])
    )
    uniform = [_unsplat(value) for value, _ in gathered if rewriter.is_uniform(value)]
    costs = rewriter.prices.varying.costs
    gain = (len(gathered) - 1) * root.type.components * (costs.float if is_float else costs.integer)
    if not _pays(rewriter, gain, root.type.components, uniform):
        return
    rewriter.start(root)
    add, subtract = (Op.FAdd, Op.FSub) if is_float else (Op.IAdd, Op.ISub)

    def combine(first: _Leaf, second: _Leaf) -> _Leaf:
        if first[1] and not second[1]:
            first, second = second, first
        return rewriter.binary(add if first[1] == second[1] else subtract, first[0], second[0]), first[1]

    scalars = [(_unsplat(value), is_negative) for value, is_negative in gathered]
    if all(value.type.is_scalar for value, _ in scalars):
        total, is_negative = reduce(combine, scalars)
        total = rewriter.splat(total, root.type.components)
    else:
        total, is_negative = reduce(combine, gathered)
    # The uniform term leads, so that each product that follows can fuse into the running sum.
    result, is_negative = reduce(combine, others, (total, is_negative))
    assert not is_negative, "the leftmost operand of a tree is never subtracted"
    rewriter.finish("gathered the uniform terms of a sum", result, gain)


def gather_factors(rewriter: Rewriter, root: Instruction) -> None:
    if (tree := _flatten(rewriter, root, PRODUCT_OPS)) is None:
        return
    is_gathered = rewriter.is_per_draw if root.type.is_float else rewriter.is_uniform
    gathered: list[_Leaf] = []
    varying = []
    for leaf, is_divisor in tree[0]:
        factor = _unsplat(leaf) if root.type.is_float else leaf
        # A vector and its scalar can differ in this, as when the scalar is the last value of a loop's counter.
        if is_gathered(leaf):
            gathered.append((factor, is_divisor))
        else:
            varying.append(leaf if is_gathered(factor) else factor)
    uniform = [value for value, _ in gathered if rewriter.is_uniform(value)]
    divides = any(is_divisor and rewriter.is_uniform(value) for value, is_divisor in gathered)
    if len(gathered) < 2 and not divides:
        return
    scalars = [value for value in varying if value.type.is_scalar]
    vectors = [value for value in varying if not value.type.is_scalar]
    width = max(value.type.components for value, _ in gathered)
    scalar_count, vector_count = len(scalars) + (width == 1), len(vectors) + (width > 1)
    after = max(scalar_count - 1, 0) + root.type.components * (vector_count - (scalar_count == 0))
    costs = rewriter.prices.varying.costs
    gain = (sum(node.type.components for node in tree[1]) - after) * (
        costs.float if root.type.is_float else costs.multiply
    )
    if gain < 0 or not _pays(rewriter, gain + divides * rewriter.prices.uniform.costs.reciprocal, width, uniform):
        return
    rewriter.start(root)
    factor = reduce(
        rewriter.multiply, (rewriter.reciprocal(value) if is_divisor else value for value, is_divisor in gathered)
    )
    (scalars if width == 1 else vectors).append(factor)
    result = reduce(rewriter.multiply, [*vectors, *([reduce(rewriter.multiply, scalars)] if scalars else [])])
    if result.type.components < root.type.components:
        result = rewriter.splat(result, root.type.components)
    what = "gathered the uniform factors of a product" if len(gathered) > 1 else "multiplied by a uniform's reciprocal"
    rewriter.finish(what, result, gain)


def _pays(rewriter: Rewriter, gain: float, words: int, uniform: list[Instruction]) -> bool:
    if not uniform or (rewriter.prices.storage.driver_gathers_terms and not rewriter.is_forced):
        return False
    return rewriter.is_worthwhile(gain, words, total_words(uniform))


def _flatten(
    rewriter: Rewriter, root: Instruction, ops: frozenset[int]
) -> tuple[list[_Leaf], list[Instruction]] | None:
    """The leaves and the operations of the tree at `root`. None if `root` is only a branch of a larger one."""
    if not _is_node(rewriter, root, ops):
        return None
    if len(root.users) == 1 and _absorbs(rewriter, next(iter(root.users)), root, ops):
        return None
    leaves: list[_Leaf] = []
    nodes = []
    pending: list[tuple[Instruction, bool, Instruction | None]] = [(root, False, None)]
    while pending:
        value, is_inverse, user = pending.pop()
        if user is None or (value.op in ops and len(value.users) == 1 and _absorbs(rewriter, user, value, ops)):
            nodes.append(value)
            pending.append((value.args[1], is_inverse != (value.op in _INVERSES), value))
            pending.append((value.args[0], is_inverse, value))
        else:
            leaves.append((value, is_inverse))
    return leaves, nodes


def _is_node(rewriter: Rewriter, value: Instruction, ops: frozenset[int]) -> bool:
    return (
        value.op in ops and rewriter.may_change(value) and (value.op != Op.FDiv or rewriter.is_per_draw(value.args[1]))
    )


def _absorbs(rewriter: Rewriter, user: Instruction, operand: Instruction, ops: frozenset[int]) -> bool:
    # Across blocks, work would move into a loop or a branch.
    if user.block is not operand.block or operand in rewriter.results:
        return False
    return _is_node(rewriter, user, ops) and _is_node(rewriter, operand, ops) and user.args[0] is not user.args[1]


def _unsplat(value: Instruction) -> Instruction:
    """The scalar that fills a vector, or else the vector."""
    if value.op not in (Op.CompositeConstruct, Op.ConstantComposite):
        return value
    sources = {source_of(value, (index,)) for index in range(value.type.components)}
    source, path = sources.pop()
    return value if sources or path else source

"""Gathers the uniform terms of a sum, or factors of a product: `x * u / w * 2` becomes `x * (u / w * 2)`.

A product is never multiplied into a sum. That is allowed too, but it turns `(x - u) / 0` from an infinity into NaN, and
loses the precision of a small difference.
"""

import math
from functools import reduce

from predraw.passes.cleanup.composites import source_of
from predraw.passes.preamble.prices import words_of
from predraw.passes.preamble.regroup.regrouper import Regrouper
from predraw.rewrite import Proposal
from predraw.semantics import SUMS
from predraw.spirv import Instruction, Op, bits_to_float, constant_bits
from predraw.spirv.ir import CONSTANTS

FLOAT_FACTORS = frozenset({Op.FMul, Op.VectorTimesScalar, Op.FDiv})
_FACTORS = FLOAT_FACTORS | {Op.IMul}
_TERMS = SUMS | {Op.IAdd, Op.ISub}
_INVERSES = frozenset({Op.FSub, Op.ISub, Op.FDiv})
_NORMAL_BINADES = 126
_REALISTIC_BINADES = 30
"""A factor that is not a constant is taken to be zero, or of a size from about 1e-9 to 1e9."""
_Leaf = tuple[Instruction, bool]
"""An operand of a tree of one kind of operation, and whether it is subtracted or divided by."""


def gather_terms(code: Regrouper, root: Instruction) -> Proposal | None:
    leaves, _ = _flatten(code, root, _TERMS)
    is_float, size, costs = root.type.is_float, root.type.components, code.prices.varying.costs
    # An integer constant stays outside, where it can still become the offset of a memory access.
    is_gathered = code.is_per_draw if is_float else code.is_uniform
    gathered = [leaf for leaf in leaves if is_gathered(leaf[0])]
    if len(gathered) < 2 or not any(code.is_uniform(value) for value, _ in gathered):
        return None
    others = sorted((leaf for leaf in leaves if not is_gathered(leaf[0])), key=lambda leaf: code.is_per_draw(leaf[0]))
    add, subtract = (Op.FAdd, Op.FSub) if is_float else (Op.IAdd, Op.ISub)

    def combine(first: _Leaf, second: _Leaf) -> _Leaf:
        if first[1] and not second[1]:
            first, second = second, first
        return code.binary(add if first[1] == second[1] else subtract, first[0], second[0]), first[1]

    def build() -> Instruction:
        scalars = [(_unsplat(value), is_negative) for value, is_negative in gathered]
        if all(value.type.is_scalar for value, _ in scalars):
            total, is_negative = reduce(combine, scalars)
            total = code.splat(total, size)
        else:
            total, is_negative = reduce(combine, gathered)
        # The uniform term leads, so that each product that follows can fuse into the running sum.
        result, is_negative = reduce(combine, others, (total, is_negative))
        assert not is_negative, "the leftmost operand of a tree is never subtracted"
        return result

    gain = (len(gathered) - 1) * size * (costs.float if is_float else costs.integer)
    freed = sum(words_of(_unsplat(value).type) for value, _ in gathered if code.is_uniform(value))
    return Proposal(build, gain, size, freed, suits_target=not code.prices.storage.driver_gathers_terms)


def invert_divisor(code: Regrouper, root: Instruction) -> Proposal | None:
    """`x / u * y` becomes `x * y * (1 / u)`, where `u` is the only factor that does not vary."""
    can_divide = root.op == Op.FDiv or root.args[0].op in _FACTORS or root.args[1].op in _FACTORS
    return gather_factors(code, root, lone_divisor=True) if can_divide else None


def gather_factors(code: Regrouper, root: Instruction, *, lone_divisor: bool = False) -> Proposal | None:
    leaves, nodes = _flatten(code, root, _FACTORS)
    is_float, size, prices = root.type.is_float, root.type.components, code.prices
    is_gathered = code.is_per_draw if is_float else code.is_uniform
    gathered: list[_Leaf] = []
    varying = []
    for leaf, is_divisor in leaves:
        factor = _unsplat(leaf) if is_float else leaf
        # A vector and its scalar can differ in this, as when the scalar is the last value of a loop's counter.
        if is_gathered(leaf):
            gathered.append((factor, is_divisor))
        else:
            varying.append(leaf if is_gathered(factor) else factor)
    divides = any(is_divisor and code.is_uniform(value) for value, is_divisor in gathered)
    if not (len(gathered) == 1 and divides if lone_divisor else len(gathered) > 1):
        return None
    if is_float and code.is_careful and not _stays_accurate(code, root, leaves):
        return None
    scalars = [value for value in varying if value.type.is_scalar]
    vectors = [value for value in varying if not value.type.is_scalar]
    width = max(value.type.components for value, _ in gathered)
    scalar_count, vector_count = len(scalars) + (width == 1), len(vectors) + (width > 1)
    after = max(scalar_count - 1, 0) + size * (vector_count - (scalar_count == 0))
    cost = prices.varying.costs.float if is_float else prices.varying.costs.multiply
    gain = (sum(node.type.components for node in nodes) - after) * cost
    if gain < 0 or not (freed := code.uniform_words(value for value, _ in gathered)):
        return None

    def build() -> Instruction:
        factors = (code.reciprocal(value) if is_divisor else value for value, is_divisor in gathered)
        (scalars if width == 1 else vectors).append(reduce(code.multiply, factors))
        result = reduce(code.multiply, [*vectors, *([reduce(code.multiply, scalars)] if scalars else [])])
        return code.splat(result, size) if result.type.components < size else result

    hidden_gain = divides * prices.uniform.costs.reciprocal
    return Proposal(build, gain, width, freed, hidden_gain, suits_target=not prices.storage.driver_gathers_terms)


def _stays_accurate(code: Regrouper, root: Instruction, leaves: list[_Leaf]) -> bool:
    """Whether a product may take any order: no quotient's last bit matters, and no partial product leaves the range."""
    if any(is_divisor for _, is_divisor in leaves) and not code.may_invert(root):
        return False
    # The whole product is the source's own result, so a partial one lacks at least one factor.
    sizes = [_binades(value) for value, _ in leaves]
    return sum(sizes) - min(sizes) <= _NORMAL_BINADES


def _binades(factor: Instruction) -> float:
    """How many powers of two a factor may be away from 1, unless it is zero."""
    bits = constant_bits(factor) if factor.op in CONSTANTS else None
    if bits is None:
        return _REALISTIC_BINADES
    words = bits if isinstance(bits, tuple) else (bits,)
    sizes = [abs(bits_to_float(word, factor.type.width)) for word in words if isinstance(word, int)]
    return max((abs(math.log2(size)) for size in sizes if size), default=0.0)


def _flatten(code: Regrouper, root: Instruction, ops: frozenset[int]) -> tuple[list[_Leaf], list[Instruction]]:
    """The leaves and the operations of the tree at `root`. Both are empty if it is only a branch of a larger one."""

    def is_node(value: Instruction) -> bool:
        return value.op in ops and (value.op != Op.FDiv or code.is_per_draw(value.args[1]))

    def is_branch(user: Instruction, value: Instruction) -> bool:
        return is_node(value) and is_node(user) and user.args[0] is not user.args[1] and code.may_absorb(user, value)

    leaves: list[_Leaf] = []
    nodes: list[Instruction] = []
    parent = next(iter(root.users), None)
    if not is_node(root) or (parent and is_branch(parent, root) and code.may_change(parent)):
        return leaves, nodes
    pending = [(root, False, root)]
    while pending:
        value, is_inverse, user = pending.pop()
        if value is root or is_branch(user, value):
            nodes.append(value)
            pending += (value.args[1], is_inverse != (value.op in _INVERSES), value), (value.args[0], is_inverse, value)
        else:
            leaves.append((value, is_inverse))
    return leaves, nodes


def _unsplat(value: Instruction) -> Instruction:
    """The scalar that fills a vector, or else the vector."""
    if value.op not in (Op.CompositeConstruct, Op.ConstantComposite):
        return value
    sources = {source_of(value, (index,)) for index in range(value.type.components)}
    source, path = sources.pop()
    return value if sources or path else source

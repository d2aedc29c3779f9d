"""Waste in single operations on varying values: integer divisions by a uniform, and products of whole matrices."""

from collections.abc import Iterator

from predraw.advice.waste import Scope, Waste
from predraw.analysis.memory import path_of, root_of
from predraw.analysis.uniformity import UNIFORM
from predraw.passes.preamble.blockers import Blocker, grants_needed
from predraw.passes.preamble.regroup.regrouper import MATRIX_PRODUCTS
from predraw.semantics import DIVISIONS
from predraw.spirv import NO_BLOCK, Instruction, Op
from predraw.support.graphs import reachable

_LEFT_BY_TARGET = Blocker("a few GPUs divide in hardware, and the generic target allows for them", "--target GPU")
_NO_UNIFORM = Blocker("none of the matrices is a uniform")


def _repeated_divisions(scope: Scope) -> list[Instruction]:
    """A quotient and the remainder of the same operands are one division to a compiler, so these do not count."""
    firsts: dict[tuple[object, ...], Instruction] = {}

    def operands(division: Instruction) -> Iterator[object]:
        for arg in division.args:
            value = scope.prices.defaults.equals.get(arg, arg)
            # Each branch that a specialization constant picks has a load of its own.
            is_read = value.op == Op.Load and scope.uniformity.is_uniform(value)
            yield (root_of(value.args[0]), *path_of(value.args[0])) if is_read else value

    divisions = (value for value in scope.varying if value.op in DIVISIONS and scope.prices.in_shader(value))
    return [value for value in divisions if firsts.setdefault((*operands(value),), value) is not value]


def find_divisions(scope: Scope) -> tuple[list[Waste], dict[Instruction, float]]:
    """The waste, and what the divisions cost whose usual price, that of one varying divisor each, is too high."""
    target, states = scope.settings.target, scope.uniformity.states
    costs, storage = target.costs, target.preamble
    # A target that stands for no one GPU leaves divisions alone, though most GPUs gain.
    is_left = storage.division <= 0 and not target.driver.icd
    multiplying = costs.multiply_high + 2 * (costs.shift + costs.integer)
    each, once = (costs.divide - multiplying, 0.0) if is_left else (storage.division, max(storage.divisor, 0))
    wastes, prices = [], dict.fromkeys(_repeated_divisions(scope), 0.0)
    divisors: set[Instruction] = set()
    for value in scope.varying:
        if value.op not in DIVISIONS or value.type.width != 32 or not states.get(value.args[1], 0) & UNIFORM:
            continue
        is_paying = each > 0 and (storage.signed_division or value.op in (Op.UDiv, Op.UMod))
        if not is_paying or value in prices or not scope.prices.in_shader(value):
            continue
        if scope.prices.defaults.is_constant(divisor := value.args[1]):
            continue
        count = value.type.components * scope.prices.weight(value)
        saving = (each + once * (divisor not in divisors)) * count
        prices[value] = saving + multiplying * count
        divisors.add(divisor)
        sources = reachable([divisor], lambda part: () if part.block is NO_BLOCK else scope.uniformity.inputs(part))
        grants = (need for source in sources for need in grants_needed(source, scope.uniformity, scope.settings))
        waste = Waste(
            "uniform-division",
            value.origin,
            saving,
            {value.origin: saving},
            "divides by a uniform, which takes a long sequence of instructions",
            "make the divisor a constant, or pass a multiplier and a shift that do the same",
            needs=(*dict.fromkeys(grants), *[_LEFT_BY_TARGET] * is_left),
            is_one_rewrite=True,
        )
        wastes.append(waste)
    return wastes, prices


def find_matrix_orders(scope: Scope) -> Iterator[Waste]:
    """`A * B * v` makes a whole matrix in each invocation, where `A * (B * v)` makes one more vector."""
    states, prices = scope.uniformity.states, scope.prices

    def is_private(value: Instruction) -> bool:
        return value.op == Op.MatrixTimesMatrix and value not in states and len(value.users) == 1

    for value in scope.varying:
        if value.op not in MATRIX_PRODUCTS or not is_private(matrix := value.args[MATRIX_PRODUCTS[value.op]]):
            continue
        products = reachable([matrix], lambda product: filter(is_private, product.args))
        # A product in a loop's preheader serves every trip.
        if any(prices.weight(product) < prices.weight(value) for product in products):
            continue
        costs = {product: prices.in_shader(product) for product in products}
        saving = sum(cost - cost / (product.type.length or 1) for product, cost in costs.items())
        has_uniform = any(states.get(factor, 0) & UNIFORM for product in products for factor in product.args)
        yield Waste(
            "matrix-order",
            value.origin,
            saving,
            {value.origin: saving, **{product.origin: 0.0 for product in products}},
            "multiplies whole matrices together, only to transform one vector",
            "apply each matrix to the vector in turn, as in `A * (B * v)`",
            step="preamble" * has_uniform,
            needs=() if has_uniform else (_NO_UNIFORM,),
            is_one_rewrite=True,
            regroups_floats=True,
        )

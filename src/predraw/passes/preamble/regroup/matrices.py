"""Multiplies uniform matrices together before they meet a varying vector.

A product of a uniform matrix and a vector is kept as an affine map: a uniform column for each varying scalar, plus a
uniform offset. That one form covers row and column vectors, `vec4(p.xyz, 1.0)` between two matrices, and intermediate
results with other uses, each of which gets its own map from the same scalars.
"""

from functools import reduce

from predraw.analysis.liveness import used_components
from predraw.passes.cleanup.composites import source_of
from predraw.passes.preamble.exposure import lane
from predraw.passes.preamble.regroup.regrouper import MATRIX_PRODUCTS, Regrouper
from predraw.rewrite import Proposal
from predraw.semantics import ASSEMBLIES
from predraw.spirv import Instruction, Op, constant_bits
from predraw.support.graphs import reachable

_REARRANGEMENTS = ASSEMBLIES | {Op.CompositeExtract}
_Lane = tuple[Instruction, tuple[int, ...]]
"""A scalar, as a value and the path to it."""
_Terms = tuple[list[Instruction], list[Instruction]]
"""The column for each variable, and the offset if there is one."""


class _AffineMap:
    """Says how a product was made, so that its columns need only be emitted when a rewrite wants them."""

    def __init__(
        self, product: Instruction, lanes: list[_Lane], variables: list[_Lane], inner: "_AffineMap | None" = None
    ) -> None:
        self.product = product
        """The original instruction."""
        self.lanes = lanes
        """The components of its vector."""
        self.variables = variables
        self.inner = inner
        """The map that makes the varying lanes from `variables`, if the two are merged."""
        self.merged: _Terms | None = None


def split_product(code: Regrouper, product: Instruction) -> Proposal | None:
    """Turn `(U * M) * v` into `U * (M * v)` where `M` varies, so that `U` can join a chain."""
    matrix, vector = _operands(product)
    is_row = product.op == Op.VectorTimesMatrix
    factors, pending = [], [matrix]
    while pending:
        top = pending.pop()
        if top.op == Op.MatrixTimesMatrix and top.args[0] is not top.args[1] and code.may_absorb(product, top):
            pending += top.args[::-1] if is_row else top.args
        else:
            factors.append(top)
    if len(factors) == 1 or vector in code.uniformity.states or not any(map(code.is_uniform, factors)):
        return None

    def transform(vector: Instruction, factor: Instruction) -> Instruction:
        if not is_row:
            return code.emit(product.op, factor.type.element, factor, vector)
        return code.emit(
            product.op, code.module.vector_type(vector.type.scalar, factor.type.length or 0), vector, factor
        )

    return Proposal(lambda: reduce(transform, factors, vector), needs_storage=False)


def multiply_out(code: Regrouper, product: Instruction) -> Proposal | None:
    """Apply a product as an affine map, merged with that of the product before it if that saves work."""
    matrix, vector = _operands(product)
    if not code.is_per_draw(matrix):
        return None
    lanes = [_origin(vector, index) for index in range(vector.type.components)]
    varying = [(value, path) for value, path in lanes if not code.is_per_draw(value)]
    if not varying:
        return None
    rows, source = product.type.components, varying[0][0]
    inner = code.notes.get(source) if all(value is source for value, _ in varying) else None
    before: float = rows * (len(varying) + sum(code.is_uniform(value) for value, _ in lanes))
    affine = code.notes[product] = _AffineMap(product, lanes, varying)
    # Across blocks, work could move into a loop. But which block a position's part is in depends on its other users.
    is_near = source.block is product.block or code.position is not None
    if inner is not None and is_near and not _may_project(code, product):
        count = len(inner.variables)
        saved = before - rows * count + _share_freed(code, source) * source.type.components * count
        if saved > 0 and (code.is_uniform(matrix) or code.is_uniform(_operands(inner.product)[0])):
            affine, before = _AffineMap(product, lanes, inner.variables, inner), saved + rows * count

    def build() -> Instruction:
        columns, offset = _emit_terms(code, affine)
        scalars = (code.extract(value, *path) for value, path in affine.variables)
        (result,) = _sum(code, [*offset, *map(code.multiply, columns, scalars)])
        code.notes[result] = affine
        return result

    gain = (before - rows * len(affine.variables)) * code.prices.varying.costs.float
    return Proposal(build, gain, rows * (len(affine.variables) + 1), matrix.type.components) if gain > 0 else None


def _may_project(code: Regrouper, product: Instruction) -> bool:
    """Whether a product may be by a projection, which must not be merged with the matrices before it.

    Depth is `z / w`, and close to 1. A projection makes both from one rounded distance, whose error then divides out.
    After merging, each has an error of its own, and surfaces that are close swap their order.
    """
    if not code.is_careful:
        return False
    if product in code.divided:
        return True
    if code.position is None and (product.type.components < 4 or 3 not in used_components(product)):
        return False
    return product in code.last_products


def _emit_terms(code: Regrouper, affine: _AffineMap) -> _Terms:
    if affine.merged:
        return affine.merged
    matrix, vector = _operands(affine.product)
    if affine.product.op == Op.VectorTimesMatrix:
        matrix = code.emit(Op.Transpose, code.module.matrix_type(affine.product.type, vector.type.components), matrix)
    known, unknown = [], []
    for index, (value, path) in enumerate(affine.lanes):
        column = code.extract(matrix, index)
        if not code.is_per_draw(value):
            unknown.append((column, path))
        elif path or constant_bits(value) != 0:
            known.append(code.multiply(column, code.extract(value, *path)))
    if affine.inner is None:
        return [column for column, _ in unknown], _sum(code, known)

    def transform(inner: Instruction) -> Instruction:
        terms = (code.multiply(column, lane(code, inner, path[0])) for column, path in unknown)
        return reduce(lambda total, term: code.binary(Op.FAdd, total, term), terms)

    columns, offset = _emit_terms(code, affine.inner)
    affine.merged = list(map(transform, columns)), _sum(code, [*map(transform, offset), *known])
    return affine.merged


def _sum(code: Regrouper, terms: list[Instruction]) -> list[Instruction]:
    """The terms as one, or none."""
    return terms and [reduce(lambda total, term: code.binary(Op.FAdd, total, term), terms)]


def _origin(vector: Instruction, index: int) -> _Lane:
    value, path = source_of(vector, (index,))
    while value.op == Op.CompositeExtract and not path:
        value, path = source_of(value.args[0], value.literals)
    return value, path


def _operands(product: Instruction) -> tuple[Instruction, Instruction]:
    """The matrix and the vector."""
    first, second = product.args
    return (first, second) if product.op == Op.MatrixTimesVector else (second, first)


def _share_freed(code: Regrouper, inner: Instruction) -> float:
    """How much of an intermediate result's cost each later product may claim. A lane dies if all its uses are such."""
    products, freed = set(), set(range(inner.type.components))
    for first in code.users(inner):
        for user in reachable([first], lambda value: code.users(value) if value.op in _REARRANGEMENTS else ()):
            if user.op in MATRIX_PRODUCTS:
                products.add(user)
            elif user.op in _REARRANGEMENTS:
                continue
            elif first.op == Op.CompositeExtract:
                freed.discard(first.literals[0])
            elif first.op == Op.VectorShuffle and first.args[0] is first.args[1]:
                freed -= {index % inner.type.components for index in first.literals}
            else:
                return 0.0
    return len(freed) / inner.type.components / max(len(products), 1)

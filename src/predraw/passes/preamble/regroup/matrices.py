"""Multiplies uniform matrices together before they meet a varying vector.

A product of a uniform matrix and a vector is kept as an affine map: a uniform column for each varying scalar, plus a
uniform offset. That one form covers row and column vectors, `vec4(p.xyz, 1.0)` between two matrices, and intermediate
results with other uses, each of which gets its own map from the same scalars.
"""

from functools import reduce
from typing import NamedTuple

from predraw.passes.cleanup.composites import source_of
from predraw.passes.preamble.exposure import lane
from predraw.passes.preamble.regroup.rewriter import Rewriter
from predraw.spirv import Instruction, Op, constant_bits

MATRIX_PRODUCTS = frozenset({Op.MatrixTimesVector, Op.VectorTimesMatrix})
_REARRANGEMENTS = frozenset({Op.CompositeExtract, Op.CompositeConstruct, Op.CompositeInsert, Op.VectorShuffle})
_Lane = tuple[Instruction, tuple[int, ...]]
"""A scalar, as a value and the path to it."""


class _Map(NamedTuple):
    """Says how a product was made, so that its columns need only be emitted when a rewrite wants them."""

    product: Instruction
    """The original instruction."""
    lanes: list[_Lane]
    """The components of its vector."""
    inner: "_Map | None"
    """The map that makes the varying ones, if they are multiplied out."""
    variables: list[_Lane]


def split_product(rewriter: Rewriter, product: Instruction) -> list[Instruction]:
    """Turn `(U * M) * v` into `U * (M * v)` where `M` varies, so that `U` can join a chain. Gives the products."""
    matrix, vector = _operands(product)
    is_row = product.op == Op.VectorTimesMatrix
    factors, pending = [], [matrix]
    while pending:
        top = pending.pop()
        is_node = top.op == Op.MatrixTimesMatrix and top.args[0] is not top.args[1] and rewriter.may_change(top)
        if is_node and len(top.users) == 1 and top.block is product.block:
            pending += top.args[::-1] if is_row else top.args
        else:
            factors.append(top)
    if len(factors) == 1 or vector in rewriter.uniformity.states or not any(map(rewriter.is_uniform, factors)):
        return [product]
    rewriter.start(product)
    products = []
    for factor in factors:
        if is_row:
            type = rewriter.module.vector_type(vector.type.scalar, factor.type.length or 0)
            vector = rewriter.emit(product.op, type, vector, factor)
        else:
            vector = rewriter.emit(product.op, factor.type.element, factor, vector)
        products.append(vector)
    rewriter.finish("multiplied the vector by each of the matrices in turn", vector, 0.0, needs_storage=False)
    return products


class Chains:
    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self._maps: dict[Instruction, _Map] = {}
        self._forms: dict[Instruction, tuple[list[Instruction], Instruction | None]] = {}

    def multiply_out(self, product: Instruction) -> None:
        rewriter = self._rewriter
        matrix, vector = _operands(product)
        if not rewriter.is_per_draw(matrix):
            return
        lanes = [_origin(vector, index) for index in range(vector.type.components)]
        varying = [each for each in lanes if not rewriter.is_per_draw(each[0])]
        if not varying:
            return
        rows, source = product.type.components, varying[0][0]
        inner = self._maps.get(source) if all(each[0] is source for each in varying) else None
        before: float = rows * (len(varying) + sum(rewriter.is_uniform(each[0]) for each in lanes))
        own = _Map(product, lanes, None, varying)
        if inner is not None and source.block is product.block:
            share = _share_freed(source)
            saved = before - rows * len(inner.variables) + share * source.type.components * len(inner.variables)
            if saved > 0 and (rewriter.is_uniform(matrix) or rewriter.is_uniform(_operands(inner.product)[0])):
                own, before = _Map(product, lanes, inner, inner.variables), saved + rows * len(inner.variables)
        gain = (before - rows * len(own.variables)) * rewriter.prices.varying.costs.float
        self._maps[product] = own._replace(inner=None, variables=varying)
        words = rows * (len(own.variables) + 1)
        if gain > 0 and rewriter.is_worthwhile(gain, words, matrix.type.components):
            rewriter.start(product)
            columns, offset = self._form(own)
            scalars = (rewriter.extract(value, *path) for value, path in own.variables)
            result = self._sum([offset, *map(rewriter.multiply, columns, scalars)])
            assert result is not None, "there is at least one varying scalar"
            rewriter.finish("multiplied the uniform matrices of a chain first", result, gain)
            self._maps[result] = own

    def _form(self, own: _Map) -> tuple[list[Instruction], Instruction | None]:
        """The column for each variable, and the offset."""
        rewriter = self._rewriter
        if own.inner is not None and own.product in self._forms:
            return self._forms[own.product]
        matrix, vector = _operands(own.product)
        if own.product.op == Op.VectorTimesMatrix:
            row_type = own.product.type
            matrix = rewriter.emit(Op.Transpose, rewriter.module.matrix_type(row_type, vector.type.components), matrix)
        known, unknown = [], []
        for index, (value, path) in enumerate(own.lanes):
            column = rewriter.extract(matrix, index)
            if not rewriter.is_per_draw(value):
                unknown.append((column, path))
            elif path or constant_bits(value) != 0:
                known.append(rewriter.multiply(column, rewriter.extract(value, *path)))
        if own.inner is None:
            return [column for column, _ in unknown], self._sum(known)

        def transform(inner: Instruction) -> Instruction:
            terms = (rewriter.multiply(column, lane(rewriter, inner, path[0])) for column, path in unknown)
            return reduce(lambda total, term: rewriter.binary(Op.FAdd, total, term), terms)

        columns, offset = self._form(own.inner)
        form = [transform(column) for column in columns], self._sum([offset and transform(offset), *known])
        self._forms[own.product] = form
        return form

    def _sum(self, terms: list[Instruction | None] | list[Instruction]) -> Instruction | None:
        present = [term for term in terms if term is not None]
        return reduce(lambda total, term: self._rewriter.binary(Op.FAdd, total, term), present) if present else None


def _origin(vector: Instruction, index: int) -> _Lane:
    value, path = source_of(vector, (index,))
    while value.op == Op.CompositeExtract and not path:
        value, path = source_of(value.args[0], value.literals)
    return value, path


def _operands(product: Instruction) -> tuple[Instruction, Instruction]:
    """The matrix and the vector."""
    first, second = product.args
    return (first, second) if product.op == Op.MatrixTimesVector else (second, first)


def _share_freed(inner: Instruction) -> float:
    """How much of an intermediate result's cost each later product may claim. A lane dies if all its uses are such."""
    products, freed = set(), set(range(inner.type.components))
    for first in inner.users:
        pending, seen = [first], {first}
        while pending:
            user = pending.pop()
            if user.op in MATRIX_PRODUCTS:
                products.add(user)
            elif user.op in _REARRANGEMENTS:
                pending += (each for each in user.users if each not in seen)
                seen.update(user.users)
            elif first.op == Op.CompositeExtract:
                freed.discard(first.literals[0])
            elif first.op == Op.VectorShuffle and first.args[0] is first.args[1]:
                freed -= {index % inner.type.components for index in first.literals}
            else:
                return 0.0
    return len(freed) / inner.type.components / max(len(products), 1)

"""The operations of the table that move or combine components. A matrix is a list of its columns."""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import NamedTuple

from predraw.semantics import float_formulas, integer_formulas
from predraw.semantics.scalars import Scalar, Value, flatten
from predraw.spirv import Op, Type

Vector = list[Scalar]
Matrix = list[Vector]


class Site(NamedTuple):
    """What a formula may need to know of its instruction, besides the operands."""

    type: Type
    literals: tuple[int, ...]

    def shaped(self, scalars: Vector) -> Value:
        """The result, where that can be a scalar or a vector."""
        return scalars[0] if self.type.is_scalar else scalars


def copy(_: Site, value: Value) -> Value:
    return value


def construct(site: Site, *parts: Value) -> Value:
    return flatten(parts) if site.type.op == Op.TypeVector else list(parts)


def replicate(site: Site, part: Value) -> Value:
    return [part] * (site.type.length or 0)


def extract(site: Site, composite: Value) -> Value:
    return functools.reduce(operator.getitem, site.literals, composite)


def insert(site: Site, part: Value, composite: Value) -> Value:
    if not site.literals:
        return part
    index, changed = site.literals[0], list(composite)
    changed[index] = insert(Site(site.type, site.literals[1:]), part, composite[index])
    return changed


def shuffle(site: Site, first: Vector, second: Vector) -> Vector:
    both = first + second
    # The index 0xFFFFFFFF asks for an undefined component.
    return [both[index] if index < len(both) else both[0].like(0) for index in site.literals]


def transpose(_: Site, matrix: Matrix) -> Matrix:
    return _rows(matrix)


def extract_dynamic(_: Site, vector: Vector, index: Scalar) -> Scalar:
    found = vector[0].like(0)
    for at, component in enumerate(vector):
        found = index.equals(at).choose(component, found)
    return found.only_if(lambda: index < len(vector))


def insert_dynamic(_: Site, vector: Vector, component: Scalar, index: Scalar) -> Vector:
    changed = [index.equals(at).choose(component, old) for at, old in enumerate(vector)]
    return [scalar.only_if(lambda: index < len(vector)) for scalar in changed]


def reinterpret(site: Site, value: Value) -> Value:
    parts = _repack(flatten(value), site.type.width)
    return site.shaped([part.as_float for part in parts] if site.type.is_float else parts)


def _repack(scalars: Vector, width: int) -> Vector:
    """The same bits as integers of another width. Earlier components hold the lower bits."""
    old = scalars[0].width
    if old >= width:
        return [(x.bits >> at if at else x.bits).resize(width) for x in scalars for at in range(0, old, width)]
    count = width // old
    placed = [x.bits.resize(width) << (index % count * old) for index, x in enumerate(scalars)]
    return [functools.reduce(operator.or_, placed[at : at + count]) for at in range(0, len(placed), count)]


def any_of(_: Site, vector: Vector) -> Scalar:
    return functools.reduce(operator.or_, vector)


def all_of(_: Site, vector: Vector) -> Scalar:
    return functools.reduce(operator.and_, vector)


def _rows(matrix: Matrix) -> Matrix:
    return [list(row) for row in zip(*matrix, strict=True)]


def _dot(left: Iterable[Scalar], right: Iterable[Scalar]) -> Scalar:
    return functools.reduce(operator.add, [x * y for x, y in zip(left, right, strict=True)])


def dot(_: Site, left: Vector, right: Vector) -> Scalar:
    return _dot(left, right)


def outer_product(_: Site, column: Vector, row: Vector) -> Matrix:
    return [[x * y for x in column] for y in row]


def matrix_times_vector(_: Site, matrix: Matrix, vector: Vector) -> Vector:
    return [_dot(row, vector) for row in _rows(matrix)]


def vector_times_matrix(_: Site, vector: Vector, matrix: Matrix) -> Vector:
    return [_dot(vector, column) for column in matrix]


def matrix_times_matrix(site: Site, left: Matrix, right: Matrix) -> Matrix:
    return [matrix_times_vector(site, left, column) for column in right]


def _minor(matrix: Matrix, column: int, row: int) -> Matrix:
    return [kept[:row] + kept[row + 1 :] for kept in matrix[:column] + matrix[column + 1 :]]


def determinant(site: Site, matrix: Matrix) -> Scalar:
    if len(matrix) == 1:
        return matrix[0][0]
    total, *terms = [x * determinant(site, _minor(matrix, 0, row)) for row, x in enumerate(matrix[0])]
    for index, term in enumerate(terms):
        total = total + term if index % 2 else total - term
    return total


def inverse(site: Site, matrix: Matrix) -> Matrix:
    def cofactor(column: int, row: int) -> Scalar:
        minor = determinant(site, _minor(matrix, column, row))
        return -minor if (column + row) % 2 else minor

    cofactors = [[cofactor(column, row) for row in range(len(matrix))] for column in range(len(matrix))]
    scale = 1 / _dot(matrix[0], cofactors[0])
    return [[x * scale for x in column] for column in _rows(cofactors)]


def length(_: Site, value: Value) -> Scalar:
    vector = flatten(value)
    return float_formulas.absolute(vector[0]) if len(vector) == 1 else _dot(vector, vector).apply("sqrt")


def distance(site: Site, start: Value, end: Value) -> Scalar:
    return length(site, [x - y for x, y in zip(flatten(start), flatten(end), strict=True)])


def cross(_: Site, x: Vector, y: Vector) -> Vector:
    return [x[first] * y[second] - y[first] * x[second] for first, second in ((1, 2), (2, 0), (0, 1))]


def normalize(site: Site, value: Value) -> Value:
    size = length(site, value)
    return site.shaped([x / size for x in flatten(value)])


def face_forward(site: Site, normal: Value, incident: Value, reference: Value) -> Value:
    faces = _dot(flatten(reference), flatten(incident)) < 0
    return site.shaped([faces.choose(x, -x) for x in flatten(normal)])


def reflect(site: Site, incident: Value, normal: Value) -> Value:
    incident, normal = flatten(incident), flatten(normal)
    twice = _dot(normal, incident) * 2
    return site.shaped([x - twice * y for x, y in zip(incident, normal, strict=True)])


def refract(site: Site, incident: Value, normal: Value, ratio: Scalar) -> Value:
    incident, normal, ratio = flatten(incident), flatten(normal), ratio.resize(site.type.width)
    cosine = _dot(normal, incident)
    square = 1 - ratio * ratio * (1 - cosine * cosine)
    bend = ratio * cosine + square.apply("sqrt")
    bent = [ratio * x - bend * y for x, y in zip(incident, normal, strict=True)]
    return site.shaped([(square < 0).choose(x.like(0), x) for x in bent])


def _pack_normalized(vector: Vector, low: int) -> Scalar:
    width = 32 // len(vector)
    largest = (1 << (width + low)) - 1
    scaled = [(float_formulas.clamp(x, x.like(low), x.like(1)) * largest).apply("rint") for x in vector]
    return _repack([float_formulas.to_signed(x, 32).resize(width) for x in scaled], 32)[0]


def pack_signed(_: Site, vector: Vector) -> Scalar:
    return _pack_normalized(vector, -1)


def pack_unsigned(_: Site, vector: Vector) -> Scalar:
    return _pack_normalized(vector, 0)


def pack_half(_: Site, vector: Vector) -> Scalar:
    return _repack([x.resize(16) for x in vector], 32)[0]


def unpack_signed(site: Site, word: Scalar) -> Vector:
    fields = _repack([word], 32 // site.type.components)
    scaled = [float_formulas.from_signed(field, 32) / (field.sign_bit - 1) for field in fields]
    return [(x < -1).choose(x.like(-1), x) for x in scaled]


def unpack_unsigned(site: Site, word: Scalar) -> Vector:
    fields = _repack([word], 32 // site.type.components)
    return [float_formulas.from_unsigned(field, 32) / ((1 << field.width) - 1) for field in fields]


def unpack_half(_: Site, word: Scalar) -> Vector:
    return [field.as_float.resize(32) for field in _repack([word], 16)]


def _integer_dot(left_is_signed: bool, right_is_signed: bool) -> Callable[..., Scalar]:
    def formula(site: Site, left: Value, right: Value, accumulator: Scalar | None = None) -> Scalar:
        def widened(value: Value, is_signed: bool, width: int) -> Vector:
            parts = _repack([value], 8) if isinstance(value, Scalar) else value
            return [integer_formulas.sresize(x, width) if is_signed else x.resize(width) for x in parts]

        def product(width: int) -> Scalar:
            return _dot(widened(left, left_is_signed, width), widened(right, right_is_signed, width))

        result = product(site.type.width)
        if accumulator is None:
            return result

        def cannot_overflow() -> Scalar:
            # Only the last addition saturates. Overflow before it is undefined, and narrow factors rule that out.
            factor_width = 8 if isinstance(left, Scalar) else left[0].width
            return result.like(2 * factor_width + 3 <= result.width) > 0

        return _saturating_add(result, accumulator, left_is_signed).only_if(cannot_overflow)

    return formula


def _saturating_add(x: Scalar, y: Scalar, is_signed: bool) -> Scalar:
    total = x + y
    if not is_signed:
        return (total < x).choose(x.like(-1), total)
    limit = integer_formulas.is_negative(x).choose(x.like(x.sign_bit), x.sign_bit - 1)
    return integer_formulas.is_negative((total ^ x) & (total ^ y)).choose(limit, total)


dot_uu = _integer_dot(False, False)
dot_ss = _integer_dot(True, True)
dot_su = _integer_dot(True, False)

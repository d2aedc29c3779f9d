"""The two sides of a rule. A term is one of these:

- a `Variable`, for any value that passes its test. If it stands twice in a pattern, both are the same value.
- a number, for a constant with that number in every component. `True` and `False` are scalars.
- `(opcode, *terms)`, for an instruction. A new one has the type of its first operand, not counting numbers
  and a select's condition.
- `(function, *terms)`, in a replacement, for what `function(builder, *operands)` emits, such as another type.
- `[*terms]`, in a replacement, to emit these in order. The last is the result.

A term that is given a Python name, and used twice in a replacement, is emitted once.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, TypeAlias

from predraw.semantics import COMMUTATIVE
from predraw.spirv import Builder, Instruction, Op, Type, constant_bits, float_to_bits
from predraw.spirv.ir import CONSTANTS


class Variable:
    def __init__(self, name: str, test: Callable[[Any, Instruction], bool] | None = None) -> None:
        self.name = name
        self.test = test
        """Is given the builder that applies the rules, which knows what the pass has found out, and the value."""

    def __repr__(self) -> str:
        return self.name


Term: TypeAlias = "Variable | float | tuple[Any, ...] | list[Any]"
Match = dict[Variable, Instruction]


def match(builder: Any, pattern: tuple[Any, ...], value: Instruction, found: Match) -> bool:
    """Whether `value` has the shape of `pattern`. Fills `found` with the value of each variable.

    A nested pattern takes an operand apart, which the builder must allow with `may_absorb(user, operand)`.
    """
    if value.op != pattern[0] or len(value.args) != len(pattern) - 1:
        return False
    for term, operand in zip(pattern[1:], value.args, strict=True):
        if isinstance(term, Variable):
            fits = found.setdefault(term, operand) is operand and (term.test is None or term.test(builder, operand))
        elif isinstance(term, tuple):
            fits = match(builder, term, operand, found) and builder.may_absorb(value, operand)
        else:
            fits = _is_number(operand, term)
        if not fits:
            return False
    return True


def build(builder: Builder, replacement: Term, found: Match, result_type: Type) -> Instruction:
    """Emit a replacement. A number takes the type of the operands beside it, or else `result_type`."""
    module = builder.module
    built = {id(variable): value for variable, value in found.items()}

    def emit(term: Term, type: Type) -> Instruction:
        if isinstance(term, list):
            return [emit(step, type) for step in term][-1]
        if isinstance(term, int | float):
            type = module.bool_type() if isinstance(term, bool) else type
            return module.constant(type, _bits(term, type))
        if isinstance(term, tuple) and id(term) not in built:
            head, *operands = term
            values = [None if isinstance(operand, int | float) else emit(operand, type) for operand in operands]
            type = next((value.type for value in values[head == Op.Select :] if value), type)
            args = [emit(operand, type) for operand in operands]
            built[id(term)] = builder.emit(head, type, *args) if isinstance(head, int) else head(builder, *args)
        return built[id(term)]

    return emit(replacement, result_type)


def commutations(term: Any) -> list[Any]:
    """A pattern, and then its spellings with the operands of commutative operations swapped."""
    if not isinstance(term, tuple):
        return [term]
    orders = [term[1:], term[:0:-1]] if term[0] in COMMUTATIVE else [term[1:]]
    return [(term[0], *operands) for order in orders for operands in product(*map(commutations, order))]


def _is_number(value: Instruction, number: float) -> bool:
    if isinstance(number, bool):
        return value.op == (Op.ConstantTrue if number else Op.ConstantFalse)
    type = value.type
    if value.op not in CONSTANTS or not (type.is_float or type.is_integer):
        return False
    # By bits, since 0.0 and -0.0 obey different identities.
    bits = _bits(number, type)
    return constant_bits(value) == (bits if type.is_scalar else (bits,) * type.components)


def _bits(number: float, type: Type) -> int:
    return float_to_bits(number, type.width) if type.is_float else int(number) % (1 << type.width)

"""Fixes specialization constants. Each stays declared, so the application may go on setting it."""

import difflib
from collections.abc import Mapping, Sequence

from predraw.passes.known import Assignment, Unknown
from predraw.passes.specialize.numbers import parse_bits
from predraw.semantics import fold
from predraw.spirv import NO_BLOCK, REMOVED, Decoration, Instruction, Module, Op, Type, to_signed
from predraw.spirv.ir import CONSTANTS
from predraw.spirv.layout import Placed
from predraw.spirv.reflection import specialization_constants
from predraw.spirv.specialization import scalar_name
from predraw.support.errors import PredrawError
from predraw.support.text import printable


def resolve_constants(
    assignments: Sequence[Assignment], modules: Sequence[Module]
) -> tuple[list[dict[int, int]], Unknown]:
    """For each module, the bits for each id. Stages number their constants apart, so a name means only its own."""
    by_module = list(map(specialization_constants, modules))
    declared = [constant for constants in by_module for constant in constants]
    labels = {f"{one.id} ({one.name})" if one.name else str(one.id): one.name for one in declared}
    found: dict[int, int] = {}
    unknown: Unknown = ()
    for assignment in assignments:
        name = assignment.name
        meant = [constant for constant in declared if name in (str(constant.id), constant.name)]
        if not meant:
            near = [label for label, known in labels.items() if difflib.get_close_matches(name, [known])]
            hint = f"did you mean {', '.join(near)}?" if near else f"it has {', '.join(labels) or 'none'}"
            unknown += ((assignment, f"the shader has no specialization constant {name!r:.60}; {hint}"),)
        try:
            for constant in meant:
                bits = parse_bits(assignment.value, constant.type)
                if found.setdefault(constant.id, bits) != bits:
                    raise ValueError("is given two values")
        except ValueError as error:
            raise PredrawError(printable(f"{assignment}: the specialization constant {name:.60} {error}")) from None
    names = {assignment.name for assignment in assignments}
    given = [[one.id for one in constants if names & {str(one.id), one.name}] for constants in by_module]
    return [{number: found[number] for number in numbers} for numbers in given], unknown


def fix_constants(module: Module, values: Mapping[int, int]) -> list[tuple[int, str, int]]:
    """Put plain constants in the place of these, and of what is computed from them. Gives each id, type and bits."""
    constants = [constant for constant in specialization_constants(module) if constant.id in values]
    if not constants:
        return []
    fixed = {constant.constant: values[constant.id] % (1 << constant.type.width) for constant in constants}
    plain: dict[Instruction, Instruction] = {}
    # A new constant is declared last, and must move to before the types and constants that come to use it.
    order: dict[Instruction, None] = {}
    for value in list(module.globals):
        known = module.constant(value.type, fixed[value]) if value in fixed else _evaluate(module, value, plain)
        if known is not None:
            _place(known, order)
            plain[value] = known
            _replace(value, known)
        order[value] = None
    module.modes = [mode._replace(ids=tuple(plain.get(size, size) for size in mode.ids)) for mode in module.modes]
    for value in reversed(plain):
        if value not in fixed and not value.users and not value.decorations:
            value.replace(plain[value])
        elif value in fixed and value.users and (_is_length(plain[value]) or not _arrays_sized_by(value)):
            is_true = plain[value].op == Op.ConstantTrue
            op = (Op.SpecConstantFalse, Op.SpecConstantTrue)[is_true] if value.type.is_bool else Op.SpecConstant
            value.rewrite(op, [], plain[value].literals)
    module.set_globals([value for value in order | dict.fromkeys(module.globals) if value.op != REMOVED])
    return [(constant.id, scalar_name(constant.type), fixed[constant.constant]) for constant in constants]


def _evaluate(module: Module, value: Instruction, plain: Mapping[Instruction, Instruction]) -> Instruction | None:
    if value.op not in (Op.SpecConstantComposite, Op.SpecConstantOp):
        return None
    args = [plain.get(arg, arg) for arg in value.args]
    if not all(arg.op in CONSTANTS for arg in args):
        return None
    if value.op == Op.SpecConstantOp:
        # Its operands are set afterwards, so that it does not become their user.
        probe = Instruction(value.literals[0], value.type, [], value.literals[1:])
        probe.args = args
        return fold(module, probe, floats=False)
    if value.has(Decoration.BuiltIn):
        # This is the workgroup size, which counts whether or not anything uses it.
        value.rewrite(Op.ConstantComposite, args)
        return None
    return module.value(Op.ConstantComposite, value.type, args)


def _place(constant: Instruction, order: dict[Instruction, None]) -> None:
    for part in constant.args:
        _place(part, order)
    order[constant] = None


def _replace(value: Instruction, known: Instruction) -> None:
    arrays = [array for array in _arrays_sized_by(value) if _can_resize(array, known)]
    for user in list(value.users):
        # Other types, such as cooperative matrices, may not be declared twice, and two of them could become equal.
        if user.block is not NO_BLOCK or user in arrays or not isinstance(user, Type):
            user.replace_arg(value, known)


def _arrays_sized_by(value: Instruction) -> list[Type]:
    return [user for user in value.users if isinstance(user, Type) and user.op == Op.TypeArray]


def _is_length(known: Instruction) -> bool:
    return to_signed(known.integer or 0, known.type.width) > 0


def _can_resize(array: Type, length: Instruction) -> bool:
    """Front ends lay a block out for the default length, so a longer array may run into what follows it."""
    is_longer = array.has(Decoration.ArrayStride) and (length.integer or 0) > Placed(array).length
    return _is_length(length) and (not is_longer or _comes_last(array))


def _comes_last(type: Type) -> bool:
    """Whether nothing follows it in any type that holds it."""
    for outer in [user for user in type.users if isinstance(user, Type)]:
        if outer.op == Op.TypeStruct:
            members = sorted(map(Placed(outer).child, range(len(outer.members))), key=lambda member: member.offset)
            if any(member.type is type for member in members[:-1]) or not _comes_last(outer):
                return False
        elif outer.op != Op.TypePointer and outer.has(Decoration.ArrayStride):
            return False
    return True

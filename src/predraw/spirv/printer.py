"""A module as text for people to read, in dumps and in tests.

    %sum: f32x2 = FAdd %uv, f32x2(0.5, 0.5) [NoContraction]

Values have their source names, and the others are numbered in the order in which they stand, so the text does not
depend on ids. Types and constants are written where they are used, unless they are long or decorated. `@` marks a
global, and debug instructions are left out. Printing changes nothing, and also works on a module that is broken.
"""

import math
import re
from collections import Counter

from predraw.spirv.constants import bits_to_float, float_to_bits, to_signed
from predraw.spirv.enums import DEBUG_BASE, BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass
from predraw.spirv.ir import CONSTANTS, NO_TYPE, REMOVED, Annotation, Function, Instruction, Type
from predraw.spirv.module import Module
from predraw.spirv.operands import enum_name, op_name, unpack_string
from predraw.support.text import printable

_MAX_INLINE_LENGTH = 60
_STRING_DECORATIONS = (Op.DecorateString, Op.MemberDecorateString)


def module_text(module: Module, only: Function | None = None) -> str:
    """The entry points, the globals and the functions, or of the functions `only` one."""
    printer = Printer(module)
    lines = []
    for entry in module.entry_points:
        model = enum_name(ExecutionModel, entry.model)
        lines.append(f"entry {printer.operand(entry.function)} {model} {printable(entry.name)}")
    for mode in module.modes:
        operands = [enum_name(ExecutionMode, mode.kind), *map(str, mode.literals), *map(printer.operand, mode.ids)]
        lines.append(f"mode {printer.operand(mode.function)} {' '.join(operands)}")
    lines += map(printer.instruction, printer.declared)
    return "\n\n".join(["\n".join(lines), *map(printer.function, [only] if only else module.functions)]) + "\n"


class Printer:
    """Names a module's values, and writes its parts."""

    def __init__(self, module: Module) -> None:
        self.declared: list[Instruction] = []
        """The globals that get a line of their own."""
        self._names: dict[Instruction, str] = {}
        self._taken: Counter[str] = Counter()
        for value in (*module.imports, *module.sources):
            if value.op in (Op.ExtInstImport, Op.String):
                self._names[value] = f'"{printable(unpack_string(value.literals)[:_MAX_INLINE_LENGTH])}"'
        for function in module.functions:
            self._name(function, "@")
        for value in module.globals:
            if value.op == Op.TypeForwardPointer:
                self._name(value.args[0], "@")
            elif value.op != REMOVED and value.op < DEBUG_BASE:
                text = "" if value.decorations or value in self._names else self._inline(value)
                if 0 < len(text) <= _MAX_INLINE_LENGTH:
                    self._names[value] = text
                else:
                    self._name(value, "@")
                    self.declared.append(value)

    def function(self, function: Function) -> str:
        self.name_locals(function)
        parameters = ", ".join(self._result(value) + self._decorations(value) for value in function.parameters)
        lines = [f"function {self.operand(function)}({parameters}): {self.operand(function.type)}"]
        position = None
        for block in function.blocks:
            lines.append(f"{self.operand(block)}:")
            for instruction in block:
                if instruction.op < DEBUG_BASE:
                    previous, position = position, instruction.line and instruction.line.position()
                    comment = f"  ; {printable(position[0])}:{position[1]}" if position and position != previous else ""
                    lines.append(f"  {self.instruction(instruction)}{comment}")
        return "\n".join(lines)

    def name_locals(self, function: Function) -> None:
        """Numbering starts anew in each function, so that a change to one does not show in the others."""
        self._taken.clear()
        self._names.update((block, f"block{number}") for number, block in enumerate(function.blocks))
        for value in (*function.parameters, *function.instructions()):
            if value.type is not NO_TYPE and value.op < DEBUG_BASE:
                self._name(value, "%")

    def instruction(self, value: Instruction) -> str:
        operands = [*map(self.operand, value.args), *map(str, value.literals)]
        if value.op == Op.Variable or value.op == Op.TypePointer:
            operands = [enum_name(StorageClass, value.literals[0]), *operands[:-1]]
        elif value.op == Op.Constant or value.op == Op.SpecConstant:
            operands = [_number(value)]
        elif value.op == Op.SpecConstantOp:
            operands[len(value.args)] = op_name(value.literals[0])
        elif value.op == Op.Phi:
            operands = [f"{source}: {choice}" for choice, source in zip(operands[::2], operands[1::2], strict=False)]
        elif value.op == Op.TypeStruct:
            operands = [
                f"{_identifier(value.member_name(index)) or index}: {member}{self._decorations(value, index)}"
                for index, member in enumerate(operands)
            ]
        text = f"{op_name(value.op).removeprefix('Op')} {', '.join(operands)}".rstrip()
        if value.op == Op.TypeStruct:
            text = f"TypeStruct {{{', '.join(operands)}}}"
        return (f"{self._result(value)} = " if value in self._names else "") + text + self._decorations(value)

    def operand(self, value: Instruction) -> str:
        return self._names.get(value) or ("<removed>" if value.op == REMOVED else "<undefined>")

    def _name(self, value: Instruction, sigil: str) -> None:
        if value not in self._names or sigil == "%":
            stem = _identifier(value.name)
            count = self._taken[stem]
            self._taken[stem] += 1
            self._names[value] = f"{sigil}{stem}#{count}" if stem and count else f"{sigil}{stem or count}"

    def _result(self, value: Instruction) -> str:
        return self.operand(value) + ("" if value.type is NO_TYPE else f": {self.operand(value.type)}")

    def _inline(self, value: Instruction) -> str:
        """A type or a constant as an expression. Empty for the globals that need a name."""
        op, parts = value.op, [self.operand(arg) for arg in value.args[:_MAX_INLINE_LENGTH]]
        if isinstance(value, Type):
            return _type(value, parts)
        if op == Op.Constant:
            return _number(value)
        if op == Op.ConstantComposite:
            return f"{self.operand(value.type)}({', '.join(parts)})"
        if op in CONSTANTS or op == Op.Undef:
            return op_name(op).removeprefix("Op").removeprefix("Constant").lower()
        return ""

    def _decorations(self, value: Instruction, member: int = -1) -> str:
        texts = [self._decoration(entry) for entry in value.decorations if entry.member == member]
        return f" [{', '.join(texts)}]" if texts else ""

    def _decoration(self, entry: Annotation) -> str:
        operands = [*map(str, entry.literals), *map(self.operand, entry.ids)]
        if entry.kind == Decoration.BuiltIn:
            operands = [enum_name(BuiltIn, entry.literals[0])]
        elif entry.op in _STRING_DECORATIONS:
            operands = [f'"{printable(unpack_string(entry.literals))}"']
        return " ".join([enum_name(Decoration, entry.kind), *operands])


def _type(type: Type, parts: list[str]) -> str:
    if type.op == Op.TypeInt or (type.op == Op.TypeFloat and type.is_float):
        return f"{'f' if type.is_float else 'i' if type.is_signed else 'u'}{type.width}"
    if type.op == Op.TypeVector or type.op == Op.TypeMatrix:
        return f"{parts[0]}x{type.length}"
    if type.op == Op.TypeArray or type.op == Op.TypeRuntimeArray:
        return f"{parts[0]}[{type.length or ''.join(parts[1:])}]"
    if type.op == Op.TypePointer:
        return f"ptr<{enum_name(StorageClass, type.literals[0])}, {parts[0]}>"
    operands = ", ".join([*parts, *map(str, type.literals)])
    name = op_name(type.op).removeprefix("OpType").lower()
    return "" if type.op == Op.TypeStruct else f"{name}<{operands}>" if operands else name


def _number(constant: Instruction) -> str:
    """As in GLSL for 32 bits, and with the type as a suffix for other widths. It tells every two values apart."""
    type, width = constant.type, constant.type.width
    bits = sum(word << 32 * index for index, word in enumerate(constant.literals)) % (1 << width)
    if type.is_integer:
        letter = "i" if type.is_signed else "u"
        suffix = f"{letter}{width}" if width != 32 else letter.strip("i")
        return f"{to_signed(bits, width) if type.is_signed else bits}{suffix}"
    if not type.is_float or width == 8 or math.isnan(number := bits_to_float(bits, width)):
        return f"bits({bits:#x})"
    roundings = (float(f"{number:.{digits}g}") for digits in range(1, 18))
    shortest = next(rounded for rounded in roundings if float_to_bits(rounded, width) == bits)
    return repr(shortest) + ("" if width == 32 else f"f{width}")


def _identifier(name: str) -> str:
    """A source name that cannot be mistaken for a number or for punctuation. glslang appends a function's signature."""
    return re.sub(r"[^\w.\[\]]|^(?=\d)", "_", name.partition("(")[0])

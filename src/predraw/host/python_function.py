"""Turns a preamble's `Program` into a Python function for one draw, which spares it a call on arrays for each step.

Register 7 is `v7` as bits, a Python integer, and `f7` as a NumPy scalar, whose arithmetic rounds to its type. Each is
made only where it is needed, by way of one element that is viewed as both. Only numbers reach the source.
"""

import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from predraw.host.numpy_evaluator import Resolver
from predraw.host.numpy_primitives import BITS, FLOATS, IN_DOUBLES
from predraw.host.program import NOTHING, PUSH, UNIFORMS, Exit, Program, Step

OneDraw = Callable[[Sequence[Any], Mapping[int, int]], tuple[bytearray, bytearray]]
"""From the inputs, which are bytes or resolvers, and the specialization, to the uniforms and the push constants."""

_ON_BITS = {
    "add": "({a} + {b}) & {ones}",
    "sub": "({a} - {b}) & {ones}",
    "mul": "{a} * {b} & {ones}",
    "udiv": "{a} // {b} if {b} else {ones}",
    "urem": "{a} % {b} if {b} else {ones}",
    "and": "{a} & {b}",
    "or": "{a} | {b}",
    "xor": "{a} ^ {b}",
    "shl": "{a} << ({b} & {last_bit}) & {ones}",
    "shr": "{a} >> ({b} & {last_bit})",
    "uresize": "{a} & {ones}",
    "eq": "{a} == {b}",
    "ult": "{a} < {b}",
}
# NumPy's own booleans are slow, and do not mix with Python's integers.
_FROM_FLOATS = {
    "feq": "1 if {a} == {b} else 0",
    "flt": "1 if {a} < {b} else 0",
    "fle": "1 if {a} <= {b} else 0",
    "fix": "int({a}) & {ones}",
}
_ON_FLOATS = {"fadd": "{a} + {b}", "fsub": "{a} - {b}", "fmul": "{a} * {b}", "fdiv": "{a} / {b}"}
_EXPRESSIONS = _ON_BITS | _FROM_FLOATS | _ON_FLOATS
_CODES = {8: "B", 16: "H", 32: "I", 64: "Q"}


def compile_one_draw(program: Program) -> OneDraw:
    """Raises `ValueError` or `LookupError` if the widths of a step's operands do not go together."""
    writer = _Writer(program)
    exec("\n".join(writer.function()), writer.names)
    function: OneDraw = writer.names["run"]
    return function


class _Window:
    """A resolver's last answer. Reads mostly go on where the one before stopped, so few need a new one."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._key, self._data = resolver, -1, memoryview(b"")

    def element(self, layout: struct.Struct, offset: int, key: int) -> int:
        if key != self._key:
            self._key, self._data = key, self._resolver(key)[0].data
        return layout.unpack_from(self._data, offset)[0] if offset + layout.size <= len(self._data) else 0

    def address(self, layout: struct.Struct, address: int) -> int:
        is_inside = 0 <= address - self._key <= len(self._data) - layout.size
        key = self._key if is_inside else address
        return self.element(layout, address - key, key)


class _Writer:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.names: dict[str, Any] = {"Window": _Window, "empty": np.empty, "uint64": np.uint64, **IN_DOUBLES}
        for width, code in _CODES.items():
            layout = struct.Struct(f"={code}")
            self.names |= {
                f"layout{width}": layout,
                f"load{width}": layout.unpack_from,
                f"store{width}": layout.pack_into,
            }
        self.names |= {f"float{width}": dtype.type for width, dtype in FLOATS.items()}
        self.shared = frozenset(program.shared_registers())
        self.float_widths: set[int] = set()
        self.lines: list[str] = []
        self.known: set[str] = set()
        """The variables that the block has set."""

    def function(self) -> list[str]:
        blocks = list(map(self.block, range(len(self.program.blocks))))
        body = self.memories()
        for width in sorted(self.float_widths):
            body.append(f"F{width} = empty(1, float{width})")
            body.append(f"V{width} = F{width}.view('{_CODES[width]}').data")
        body += [f"v{register} = 0" for register in sorted(self.shared)]
        body += ["block = 0", "while True:"]
        for position, lines in enumerate(blocks):
            body += [f"    if block == {position}:", *(f"        {line}" for line in lines)]
        return ["def run(inputs, specialization):", *(f"    {line}" for line in body)]

    def memories(self) -> list[str]:
        written = {step.source for block in self.program.blocks for step in block.steps if step.primitive == "store"}
        lines = []
        for number, (initial, position, access, stride) in enumerate(self.program.memories):
            if access == "rows":
                lines.append(f"m{number} = bytearray(load32(inputs[{position}], 4)[0] * {stride})")
            elif position is not None:
                lines.append(f"m{number} = {'' if access == 'direct' else 'Window'}(inputs[{position}])")
            else:
                self.names[f"initial{number}"] = initial
                copy = "bytearray" if number in written or number in (UNIFORMS, PUSH) else ""
                lines.append(f"m{number} = {copy}(initial{number})")
            if access in ("direct", "rows"):
                lines.append(f"n{number} = len(m{number})")
        return lines

    def block(self, position: int) -> list[str]:
        steps, exits = self.program.blocks[position]
        self.lines, self.known = [], set()
        for step in steps:
            if step.source == NOTHING:
                self.compute(step)
            else:
                self.access(step)
            if step.result in self.shared:
                self.bits(step.result)
        jumps = [self.jump(exit, position) for exit in exits]
        rows = "" if self.program.rows is None else f" + m{self.program.rows}"
        return [*self.lines, *jumps, f"if block == {position}: return m{UNIFORMS}{rows}, m{PUSH}"]

    def jump(self, exit: Exit, position: int) -> str:
        for move in exit.moves:
            self.require_one_width(*move)
        targets = ", ".join(["block", *(f"v{phi}" for phi, _ in exit.moves)])
        values = ", ".join([str(exit.target), *(self.bits(value) for _, value in exit.moves)])
        condition = "" if exit.condition == NOTHING else f" and {self.bits(exit.condition)}"
        # Blocks are tested in order, so a jump forward only has to get past the other exits.
        return f"if block == {position}{condition}: {targets} = {values}" + "; continue" * (exit.target <= position)

    def compute(self, step: Step) -> None:
        name, width = step.primitive, self.program.widths[step.result]
        if name == "select":
            condition, *arms = step.operands
            self.require_one_width(step.result, *arms)
            is_float = any(f"f{arm}" in self.known and f"v{arm}" not in self.known for arm in arms)
            yes, no = map(self.number if is_float else self.bits, arms)
            self.assign("f" if is_float else "v", step, f"{yes} if {self.bits(condition)} else {no}")
        elif name == "from_unsigned":
            # A Python integer would be rounded to a double first.
            self.assign("f", step, f"float{width}(uint64({self.bits(step.operands[0])}))")
        elif name in IN_DOUBLES:
            doubles = ", ".join(f"float({self.number(operand)})" for operand in step.operands)
            # Assigning to an element rounds in half the time that making a scalar does.
            self.float_widths.add(FLOATS[width].itemsize * 8)
            self.lines.append(f"F{width}[0] = {name}({doubles})")
            self.assign("f", step, f"F{width}[0]")
        else:
            if name in ("and", "or", "xor", "udiv", "urem"):
                self.require_one_width(step.result, *step.operands)
            operands = dict(zip("ab", map(self.bits if name in _ON_BITS else self.number, step.operands), strict=False))
            text = _EXPRESSIONS[name].format(ones=(1 << width) - 1, last_bit=width - 1, **operands)
            self.assign("f" if name in _ON_FLOATS else "v", step, text)

    def access(self, step: Step) -> None:
        memory, operands = f"m{step.source}", list(map(self.bits, step.operands))
        if step.primitive == "specialize":
            return self.assign("v", step, f"specialization.get({step.source}, {operands[0]})")
        if step.primitive == "size":
            return self.assign("v", step, f"n{step.source}")
        width = self.program.widths[step.result if step.primitive == "load" else step.operands[1]]
        offset, access = operands[0], self.program.memories[step.source].access
        fits = f"{offset} + {width // 8} <= n{step.source}"
        if step.primitive == "store":
            return self.lines.append(f"if {fits}: store{width}({memory}, {offset}, {operands[1]})")
        if access == "direct":
            return self.assign("v", step, f"load{width}({memory}, {offset})[0] if {fits} else 0")
        return self.assign("v", step, f"{memory}.{access}(layout{width}, {', '.join(operands)})")

    def assign(self, kind: str, step: Step, expression: str) -> None:
        self.known.add(f"{kind}{step.result}")
        self.lines.append(f"{kind}{step.result} = {expression}")

    def bits(self, register: int) -> str:
        if register in self.program.constants:
            return str(self.program.constants[register])
        if f"f{register}" in self.known:
            self.convert(register, "f", "v")
        return f"v{register}"

    def number(self, register: int) -> str:
        if register in self.program.constants:
            width = self.program.widths[register]
            self.names[f"f{register}"] = BITS[width].type(self.program.constants[register]).view(FLOATS[width])
        else:
            self.convert(register, "v", "f")
        return f"f{register}"

    def convert(self, register: int, old: str, new: str) -> None:
        if f"{new}{register}" not in self.known:
            width = FLOATS[self.program.widths[register]].itemsize * 8
            self.float_widths.add(width)
            self.known |= {f"{old}{register}", f"{new}{register}"}
            self.lines.append(f"{old.upper()}{width}[0] = {old}{register}; {new}{register} = {new.upper()}{width}[0]")

    def require_one_width(self, *registers: int) -> None:
        if len({self.program.widths[register] for register in registers}) > 1:
            raise ValueError("operands of different widths")

"""The bytecode's instruction set. An opcode is a position in `OPERATIONS`, so any change there needs a new `VERSION`.

No arithmetic is defined here: an operation is one of the generated C's primitives, or a formula of those.

An instruction is a word with the opcode and a count, its immediates, and that many groups of operands. Each letter of a
signature stands for one word, and tells the interpreter's validator what to check:

    1 2 4 8   an offset in the frame, at which that many bytes are read
    a b d h   an offset in the frame, at which 1, 2, 4 or 8 bytes are written
    f t       the start of a range in the frame or in the tables, whose size is the next word
    i s j     the number of an input, of a specialization constant or of a block
    w         any value
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from predraw.host.bytecode.formulas import FORMULAS
from predraw.semantics.scalars import LIBRARY_PRIMITIVES, MANTISSA_BITS

VERSION = 1
MAGIC = b"PDBC"
INTEGER_WIDTHS = (8, 16, 32, 64)
WRITES = dict(zip(INTEGER_WIDTHS, "abdh", strict=True))


class Arithmetic(NamedTuple):
    """A primitive or one of the `formulas`, with the widths of its result and of its operands."""

    name: str
    width: int
    operands: tuple[int, ...]


class Access(NamedTuple):
    """Anything but arithmetic: a load, a store, a move or a jump."""

    kind: str
    width: int = 0


Action: TypeAlias = Arithmetic | Access


class Signature(NamedTuple):
    immediates: str
    operands: str
    result_bytes: int = 0


def slot_bytes(width: int) -> int:
    """The room that a value takes in the frame. A narrow one lies at the low end."""
    return 8 if width == 64 else 4


def _read(width: int) -> str:
    return str(max(width // 8, 1))


def _accesses() -> Iterator[tuple[Access, Signature]]:
    yield Access("end"), Signature("", "")
    yield Access("jump"), Signature("j", "")
    yield Access("branch"), Signature("1j", "")
    yield Access("size", 64), Signature("i", "", 8)
    yield Access("specialize", 64), Signature("", "s8", 8)
    for width in (32, 64):
        yield Access("move_if", width), Signature("1", WRITES[width] + _read(width))
    for width in INTEGER_WIDTHS:
        size, value = slot_bytes(width), _read(width)
        yield Access("copy", width), Signature("", value, size)
        yield Access("move", width), Signature("", WRITES[width] + value)
        yield Access("input", width), Signature("i", "w", size)
        # An offset is the sum of a value and a word, as that of a member of an element is.
        for kind, memory in (("load_input", "i"), ("load_frame", "fw"), ("load_table", "tw"), ("load_address", "i")):
            yield Access(kind, width), Signature(memory, "8w", size)
        yield Access("load_element", width), Signature("i", "8w8", size)
        yield Access("store_frame", width), Signature("fw", f"8w{value}")
        yield Access("store_row", width), Signature("", f"8w{value}")


def _primitives() -> Iterator[Arithmetic]:
    for width in (1, *INTEGER_WIDTHS):
        yield from (Arithmetic(name, width, (width, width)) for name in ("and", "or", "xor"))
        yield Arithmetic("select", width, (1, width, width))
        yield Arithmetic("eq", 1, (width, width))
    for width in INTEGER_WIDTHS:
        yield from (Arithmetic(name, width, (width, width)) for name in ("add", "sub", "mul", "udiv", "urem"))
        yield from (Arithmetic(name, width, (width, 8)) for name in ("shl", "shr"))
        yield Arithmetic("ult", 1, (width, width))
        yield from (Arithmetic("uresize", width, (narrow,)) for narrow in (1, *INTEGER_WIDTHS) if narrow < width)
    for width in MANTISSA_BITS:
        yield from (Arithmetic(name, 1, (width, width)) for name in ("feq", "flt", "fle"))
        for name in ("fadd", "fsub", "fmul", "fdiv", "ldexp", "sqrt", *LIBRARY_PRIMITIVES):
            is_binary = name in ("fadd", "fsub", "fmul", "fdiv", "ldexp", "atan2", "pow")
            yield Arithmetic(name, width, (width,) * (1 + is_binary))
        yield from (Arithmetic("fresize", width, (other,)) for other in MANTISSA_BITS if other != width)
        yield from (Arithmetic("from_unsigned", width, (whole,)) for whole in INTEGER_WIDTHS)
        yield from (Arithmetic("fix", whole, (width,)) for whole in INTEGER_WIDTHS)


def _arithmetic() -> Iterator[tuple[Arithmetic, Signature]]:
    fused = (Arithmetic(formula.name, formula.width, formula.operand_widths) for formula in FORMULAS)
    for action in (*_primitives(), *fused):
        yield action, Signature("", "".join(map(_read, action.operands)), slot_bytes(action.width))


OPERATIONS: dict[Action, Signature] = dict([*_accesses(), *_arithmetic()])
OPCODES = {action: opcode for opcode, action in enumerate(OPERATIONS)}

"""Rewrite the generated parts of `predraw_bytecode.h` from the bytecode's instruction set and the C primitives.

Usage: python -m tools.generate_interpreter
"""

import re
import textwrap
from collections.abc import Iterator

from predraw.host import c_primitives
from predraw.host.bytecode import INTERPRETER
from predraw.host.bytecode.formulas import FORMULAS, Formula
from predraw.host.bytecode.operations import OPERATIONS, VERSION, Action, Arithmetic, Signature, slot_bytes
from predraw.host.c_primitives import C_TYPES, PREFIX, Helper
from predraw.semantics.scalars import PRIMITIVES
from predraw.spirv import float_to_bits

# What comes before a run's items, and each item's value or effect. `$` is the macros' prefix, and `#` the width.
_ACCESSES = {
    "size": ("$INPUT;", "size"),
    "specialize": ("", "call->specialization ? call->specialization[$WORD(0)] : $READ(64, 1)"),
    "copy": ("", "$READ(#, 0)"),
    "move": ("", "$MOVE(#)"),
    "move_if": ("size = $READ(8, 0);", "if (size) $MOVE(#)"),
    "input": ("$INPUT;", "@load#(data, size, $WORD(0))"),
    "load_input": ("$INPUT;", "@load#(data, size, $OFFSET)"),
    "load_frame": ("data = frame + $WORD(0); size = $WORD(1);", "@load#(data, size, $OFFSET)"),
    "load_table": ("data = program->tables + $WORD(0); size = $WORD(1);", "@load#(data, size, $OFFSET)"),
    "load_address": ("predraw_bc_resolve_with(&state, call->inputs + $WORD(0));", "@address#(&state.window, $OFFSET)"),
    "load_element": (
        "predraw_bc_resolve_with(&state, call->inputs + $WORD(0));",
        "@element#(&state.window, $OFFSET, $READ(64, 2))",
    ),
    "store_frame": ("variable = frame + $WORD(0); size = $WORD(1);", "@store#(variable, size, $OFFSET, $READ(#, 2))"),
    "store_row": ("variable = state.rows; size = state.rows_size;", "@store#(variable, size, $OFFSET, $READ(#, 2))"),
}
_JUMPS = {"end": "goto end;", "jump": "break;", "branch": "if ($READ(8, 0)) { code += 4; break; } code += 8; continue;"}
_SUPPORTED = ("load", "store", "address", "element")
_MAX_EXPONENT = 4096.0
_PART = re.compile(r"^( *)/\* Generated: (\w+) \*/\n(?:.*\n)*? *(?=/\* End of generated part \*/)", re.MULTILINE)


def generate(header: str) -> str:
    """The header with its generated parts up to date."""
    helpers = {c_primitives.support(f"{kind}{8 << size}") for kind in _SUPPORTED for size in range(4)}
    cases = [
        line
        for opcode, (action, signature) in enumerate(OPERATIONS.items())
        for line in _case(opcode, action, signature, helpers)
    ]
    functions = [line for formula in FORMULAS for line in _function(formula, helpers)]
    signatures = (f'{{"{immediates}","{operands}",{size}}},' for immediates, operands, size in OPERATIONS.values())
    parts = {
        "declarations": [f"#define PREDRAW_BYTECODE_VERSION {VERSION}", "", c_primitives.RESOLVER],
        "primitives": [*c_primitives.definitions(helpers), *functions],
        "signatures": textwrap.wrap(" ".join(signatures), 112),
        "cases": cases,
    }

    def filled(match: re.Match[str]) -> str:
        indent, name = match.groups()
        return textwrap.indent("\n".join([f"/* Generated: {name} */", *parts[name], ""]), indent) + indent

    return _PART.sub(filled, header)


def _case(opcode: int, action: Action, signature: Signature, helpers: set[Helper]) -> Iterator[str]:
    if isinstance(action, Arithmetic):
        name = f"{action.name}, {action.width} bits from {' '.join(map(str, action.operands))}"
        start, effect = "", _expression(action, helpers)
    else:
        name, (start, effect) = f"{action.kind}{action.width or ''}", _ACCESSES.get(action.kind, ("", ""))
    if signature.result_bytes:
        effect = f"$PUT({8 * slot_bytes(action.width)}, {effect})"
    start += f" code += {4 * len(signature.immediates)}; " * bool(signature.immediates)
    text = _JUMPS.get(name) or f"{start}$EACH({len(signature.operands)}, {effect});"
    text = text.replace("$", "PREDRAW_BC_").replace("@", PREFIX).replace("#", str(action.width))
    yield f"case {opcode}: /* {name} */"
    yield from textwrap.wrap(text, 112, initial_indent="    ", subsequent_indent="        ", break_on_hyphens=False)


def _expression(action: Arithmetic, helpers: set[Helper]) -> str:
    operands = [f"$READ({max(width, 8)}, {at})" for at, width in enumerate(action.operands)]
    if action.name not in PRIMITIVES:
        return f"predraw_bc_{action.name}({', '.join(operands)})"
    # These two convert a float to an integer, which C leaves undefined out of range. The formulas keep within it, but
    # a damaged program need not.
    last, width = operands[-1], action.operands[-1]
    if action.name == "fix":
        operands[-1] = f"{last} < {float_to_bits(2.0**action.width, width):#x}u ? {last} : 0"
    elif action.name == "ldexp":
        size = f"({last} & {(1 << width - 1) - 1:#x}u)"
        operands[-1] = f"{size} <= {float_to_bits(_MAX_EXPONENT, width):#x}u ? {last} : 0"
    return _call(c_primitives.primitive(*action), operands, helpers)


def _function(formula: Formula, helpers: set[Helper]) -> Iterator[str]:
    widths, constants = formula.program.widths, formula.program.constants
    parameters = ", ".join(f"uint32_t v{register}" for register in range(len(formula.operand_widths)))
    yield f"static inline {C_TYPES[formula.width]} predraw_bc_{formula.name}({parameters}) {{"
    for result, name, operands, _ in formula.steps.values():
        helper = c_primitives.primitive(name, widths[result], tuple(widths[register] for register in operands))
        call = _call(helper, [f"{constants[at]:#x}u" if at in constants else f"v{at}" for at in operands], helpers)
        start = "return" if result == formula.root.result else f"const {C_TYPES[widths[result]]} v{result} ="
        yield f"    {start} {call};"
    yield "}"


def _call(helper: Helper, arguments: list[str], helpers: set[Helper]) -> str:
    helpers.add(helper)
    return f"{PREFIX}{helper[0]}({', '.join(arguments)})"


if __name__ == "__main__":
    INTERPRETER.write_text(generate(INTERPRETER.read_text()))

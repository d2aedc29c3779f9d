"""Decodes one instruction's text into its operands and the registers that it touches."""

import functools
import re
from dataclasses import dataclass

from predraw.amdgpu.opcodes import Result, Trait, Unit, describe
from predraw.amdgpu.operands import EVERYTHING, EXEC, SCALARS, VCC, Operand, Span, parse_operand, split_operands

_MNEMONIC = re.compile(r"\s*([\w.$]*)")
_ENCODING = re.compile(r"(_e32|_e64)?(_dpp|_sdwa)?$")
# Any other modifier may be DPP, SDWA or `lds`, with which part or all of the destination survives.
_PLAIN_MODIFIERS = re.compile(
    r"(?:\s*+(?:(?:op_sel|op_sel_hi|neg_lo|neg_hi|mul|div|offset[01]?|th|scope):\S++"
    r"|(?:clamp|glc|slc|dlc|nt|sc[01]|offen|idxen)\b))*+"
)
_NARROWING = re.compile(r"s_(and|andn2|and_not1)_b(32|64)")


@dataclass(slots=True)
class Instruction:
    """`reads` and `writes` may hold too many registers, and `kills` too few: those that are wholly replaced.

    Vector registers are written only in the active lanes. Equal lines share an instance, so never change one.
    """

    code: str
    name: str
    unit: Unit
    traits: Trait = Trait.NONE
    operands: tuple[Operand, ...] = ()
    spans: tuple[Span, ...] = ()
    modifier_span: Span = (0, 0)
    # Neither DPP nor SDWA.
    is_plain: bool = True
    reads: int = 0
    writes: int = 0
    kills: int = 0
    # The two operations of a dual-issue instruction. Their spans refer to the whole text.
    halves: tuple["Instruction", ...] = ()

    @property
    def modifiers(self) -> str:
        return self.code[slice(*self.modifier_span)]

    @property
    def parts(self) -> tuple["Instruction", ...]:
        return self.halves or (self,)

    @property
    def may_enable_lanes(self) -> bool:
        if not self.writes & EXEC or Trait.NARROWS_EXEC in self.traits:
            return False
        if _NARROWING.fullmatch(self.name) and len(self.operands) == 3:
            result, first, second = (operand.text for operand in self.operands)
            return not (result == first or (result == second and self.name.startswith("s_and_b")))
        return True

    def __str__(self) -> str:
        return " ".join(self.code.split())


DELETED = Instruction("", "", Unit.CONTROL)


@functools.lru_cache(maxsize=1 << 14)
def decode(code: str) -> Instruction:
    """Decode text that holds no label or comment. What is not understood gets `Unit.UNKNOWN`."""
    if "::" not in code:
        return _decode(code, 0, len(code))
    middle = code.index("::")
    first, second = _decode(code, 0, middle), _decode(code, middle + 2, len(code))
    return Instruction(
        code,
        "v_dual",
        Unit.VALU if first.unit is second.unit is Unit.VALU else Unit.UNKNOWN,
        first.traits | second.traits,
        reads=first.reads | second.reads,
        writes=first.writes | second.writes,
        kills=first.kills | second.kills,
        halves=(first, second),
    )


def _decode(code: str, start: int, end: int) -> Instruction:
    head = _MNEMONIC.match(code, start, end)
    assert head is not None
    name, plain_encoding = _split_mnemonic(head[1])
    unit, result, traits = describe(name)
    spans, modifier_span = split_operands(code, head.end(), end)
    operands = tuple([parse_operand(code[first:last]) for first, last in spans])
    modifiers = code[slice(*modifier_span)]
    is_plain = plain_encoding and (not modifiers or _PLAIN_MODIFIERS.fullmatch(modifiers) is not None)
    instruction = Instruction(code, name, unit, traits, operands, tuple(spans), modifier_span, is_plain)
    # `a16` is a flag of image instructions as well as a register.
    stray_register = (
        modifiers and parse_operand(modifiers.replace("a16", "") if unit is Unit.VMEM else modifiers)[1] != 0
    )
    if stray_register or any(operand.registers is None for operand in operands):
        instruction.unit = Unit.UNKNOWN
    else:
        _find_effects(instruction, result)
    return instruction


@functools.lru_cache(maxsize=1 << 12)
def _split_mnemonic(written: str) -> tuple[str, bool]:
    """The operation's name, and whether the encoding is neither DPP nor SDWA."""
    mnemonic = written.lower()
    return _ENCODING.sub("", mnemonic, count=1).replace("v_dual_", "v_"), not mnemonic.endswith(("_dpp", "_sdwa"))


def _find_effects(instruction: Instruction, result: Result) -> None:
    operands, traits = instruction.operands, instruction.traits
    results = [] if result is Result.NONE else [result if instruction.is_plain else Result.UPDATED]
    if traits:
        # A carry or a comparison's result goes to `vcc` when the text does not name its place.
        if Trait.COMPARES in traits and len(operands) < 3:
            results = []
            instruction.writes |= VCC
        if Trait.SECOND_RESULT in traits:
            named = len(operands) > 3 and (operands[1].registers or 0) & SCALARS
            results.append(Result.REPLACED if named else Result.UPDATED)
            instruction.writes |= 0 if named else VCC
        if Trait.READS_MASK in traits or "vcc" in instruction.name:
            instruction.reads |= VCC
        if Trait.WRITES_EXEC in traits:
            instruction.writes |= EXEC
        if Trait.ESCAPES in traits:
            instruction.reads = instruction.writes = EVERYTHING
    for position, operand in enumerate(operands):
        registers = operand.registers or 0
        if position < len(results):
            instruction.writes |= registers
            if results[position] is Result.REPLACED and operand.is_register:
                instruction.kills |= registers
                continue
        instruction.reads |= registers

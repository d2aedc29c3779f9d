"""Gives the users of a load the constants that it is known to read. The load stays for those that may not have them."""

from collections.abc import Callable

from predraw.passes.cleanup.ssa import is_promotable_type
from predraw.passes.specialize.memory import KnownMemory, Location, locate
from predraw.passes.specialize.protection import Protection
from predraw.spirv import (
    Bits,
    Builder,
    Function,
    Instruction,
    Module,
    Op,
    Type,
    bits_to_float,
    float_to_bits,
    to_signed,
)

_WIDENINGS = (Op.FConvert, Op.UConvert, Op.SConvert)


class Substitution:
    def __init__(
        self, module: Module, memory: KnownMemory, protection: Protection, is_in_scope: Callable[[Instruction], bool]
    ) -> None:
        self.used: dict[Location, None] = {}
        """The words that some instruction now has as a constant."""
        self.refused: dict[Location, str] = {}
        """Why some instruction goes on reading a word."""
        self.refusing: list[Instruction] = []
        """Those instructions."""
        self._module = module
        self._memory = memory
        self._protection = protection
        self._is_in_scope = is_in_scope

    def run(self, function: Function) -> None:
        pending = [(load, found[0]) for load in function.find_all(Op.Load) if (found := locate(load)) and found[1]]
        while pending:
            value, location = pending.pop()
            if not self._memory.knows_any_of(location):
                continue
            for user in list(value.users):
                if user.op in (Op.CompositeExtract, Op.CopyObject, Op.CopyLogical):
                    part = location
                    for index in user.literals:
                        part = part.child(index)
                    pending.append((user, part))
                elif user.op == Op.VectorShuffle and user.args[0] is user.args[1]:
                    self._give_swizzle(user, location)
                elif value.type.width:
                    self._give(user, value, list(location.words()))

    def _give_swizzle(self, swizzle: Instruction, vector: Location) -> None:
        words = [vector.child(index % vector.placed.length) for index in swizzle.literals]
        for user in list(swizzle.users):
            self._give(user, swizzle, words)

    def _give(self, user: Instruction, value: Instruction, words: list[Location]) -> None:
        bits = list(map(self._memory.bits, words))
        known = [word for word, number in zip(words, bits, strict=True) if number is not None]
        if not known or not self._is_in_scope(user) or user.args.count(value) == 0:
            return
        if reason := self._protection.refusal(user, value, [number for number in bits if number is not None]):
            self.refused.update(dict.fromkeys(known, reason))
            self.refusing.append(user)
        elif is_promotable_type(self._module, value.type):
            user.replace_arg(value, self._with_known_parts(value, bits))
            self.used.update(dict.fromkeys(known))
        elif user.op in _WIDENINGS and user.users and is_promotable_type(self._module, user.type):
            # 8- and 16-bit storage alone allows no constant of the narrow type.
            wide = [None if number is None else widened(number, value.type, user) for number in bits]
            for later in list(filter(self._is_in_scope, user.users)):
                if not self._protection.refusal(later, user, [number for number in wide if number is not None]):
                    later.replace_arg(user, self._with_known_parts(user, wide))
                    self.used.update(dict.fromkeys(known))

    def _with_known_parts(self, value: Instruction, bits: list[int | None]) -> Instruction:
        module, type = self._module, value.type
        if None not in bits:
            return module.constant(type, _shaped(type, [number or 0 for number in bits]))
        code = Builder(module, value.next)
        rows = type.element.components if type.op == Op.TypeMatrix else 0
        for at, number in enumerate(bits):
            if number is not None:
                part = module.constant(type.scalar, number)
                value = code.emit(Op.CompositeInsert, type, part, value, literals=divmod(at, rows) if rows else (at,))
        return value


def widened(bits: int, narrow: Type, conversion: Instruction) -> int:
    """What a conversion to a wider type makes of a scalar's bits."""
    if narrow.is_float:
        return float_to_bits(bits_to_float(bits, narrow.width), conversion.type.width)
    return to_signed(bits, narrow.width) % (1 << conversion.type.width) if conversion.op == Op.SConvert else bits


def _shaped(type: Type, bits: list[int]) -> Bits:
    if type.op == Op.TypeMatrix:
        rows = type.element.components
        return tuple(tuple(bits[at : at + rows]) for at in range(0, len(bits), rows))
    return bits[0] if type.is_scalar else tuple(bits)

"""Replaces the constant operands of packed instructions with inline constants, selectors and negation.

`v_pk_mul_f16 v0, v1, 0xbc003c00` becomes `v_pk_mul_f16 v0, v1, 1.0 op_sel_hi:[1,0] neg_hi:[0,1]`. The idea is from
Mesa's ACO compiler.
"""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

from predraw.amdgpu.constants import Element, InlineOperand, Pair, Selection, inline_pairs, inline_words, read, split
from predraw.amdgpu.context import Context
from predraw.amdgpu.flow import Flow
from predraw.amdgpu.functions import Edit, Function
from predraw.amdgpu.gpus import Gpu
from predraw.amdgpu.hazards import has_forwarding_hazard, may_use_too_soon, needs_scalar_reads
from predraw.amdgpu.instructions import Instruction
from predraw.amdgpu.operands import VECTORS, Operand, each_register
from predraw.amdgpu.statements import Statement
from predraw.amdgpu.values import Known, known_values

# Not here: `v_fma_mix*` and `v_dot4`/`v_dot8`, whose modifier bits mean other things, bf16 and fp8 operands, and
# `v_pk_fmac_f16`, which has another encoding.
_PACKED = (
    (Element.F16, 2, r"v_pk_(add|mul|min|max|min_num|max_num|minimum|maximum)_f16"),
    (Element.F16, 3, r"v_pk_(fma|minimum3|maximum3)_f16|v_dot2_f32_f16"),
    (Element.I16, 2, r"v_pk_((add|sub|min|max)_[iu]16|mul_lo_u16|lsh[lr]rev_b16|ashrrev_i16)"),
    (Element.I16, 3, r"v_pk_mad_[iu]16|v_dot2_(i32_i16|u32_u16)"),
    (Element.F32, 2, r"v_pk_(add|mul)_f32"),
    (Element.F32, 3, r"v_pk_fma_f32"),
)
_MODIFIER = re.compile(rf"\s*(?:({'|'.join(Selection._fields)})\s*:\s*\[\s*([01](?:\s*,\s*[01]){{0,2}})\s*\]|clamp\b)")


class _Packed(NamedTuple):
    element: Element
    selections: list[Selection]
    # The text of each modifier, with the space before it.
    modifiers: list[re.Match[str]]


def fold_constants(function: Function, flow: Flow | None, context: Context) -> bool:
    """Fold literals and, given a flow graph, constants in registers. Returns whether a register lost a use."""
    if not any(_shape(instruction.name) for instruction in function.code):
        return False
    lane_mask = needs_scalar_reads(function, context.gpu, context.wave32)
    forwarding = has_forwarding_hazard(function, context.gpu, context.wave32)
    nothing: Known = {}
    steps: Iterable[tuple[int, Known]] = ((index, nothing) for index in range(len(function.code)))
    if flow is not None:
        steps = known_values(function.code, flow)
    propagated = False
    for index, known in steps:
        before, place = function.code[index], function.places[index]
        if not _shape(before.name) or (packed := _parse(before)) is None:
            continue
        folds, saved = _choose(before, packed, known, place, context)
        if not folds:
            continue
        if saved and index in function.pinned:
            context.explain(place, f"kept `{before}`: an address depends on its size")
        elif lane_mask:
            context.explain(place, f"kept `{before}`: its scalar operand may end a hazard on a lane mask")
        elif forwarding and (before.reads & VECTORS).bit_count() > 2:
            # The compiler timed only the latest of the three, and folding that one would expose the other two.
            context.explain(place, f"kept `{before}`: its sources may hide a forwarding hazard")
        elif _may_delay_result(packed, folds) and _is_used_next(function, index, context.gpu):
            context.explain(place, f"kept `{before}`: with other selectors, the next instruction may need a wait state")
        else:
            function.rewrite(index, _edits(before, packed, folds))
            propagated |= function.code[index].reads != before.reads
            context.folded += len(folds)
            context.explain(place, f"folded `{before}` to `{function.code[index]}`", saved)
    return propagated


def _may_delay_result(packed: _Packed, folds: dict[int, InlineOperand]) -> bool:
    """LLVM takes the first source's `op_sel_hi` for a partial write. Where that was set, the result was late before."""
    changes = (inline.selection[:2] != packed.selections[source][:2] for source, inline in folds.items())
    return not packed.selections[0].op_sel_hi and any(changes)


def _is_used_next(function: Function, index: int, gpu: Gpu) -> bool:
    instruction, *following = function.code[index : index + 2]
    return may_use_too_soon(instruction, following[0], gpu) if following else gpu.result_delay


@functools.lru_cache(maxsize=1 << 12)
def _shape(name: str) -> tuple[Element, int] | None:
    return next(((element, count) for element, count, pattern in _PACKED if re.fullmatch(pattern, name)), None)


def _parse(instruction: Instruction) -> _Packed | None:
    shape = _shape(instruction.name)
    if shape is None or len(instruction.operands) != shape[1] + 1 or "_dpp" in instruction.code.lower():
        return None
    element, count = shape
    bits = {name: [default] * count for name, default in Selection()._asdict().items()}
    modifiers: list[re.Match[str]] = []
    position = instruction.spans[-1][1]
    while position < len(instruction.code):
        if (modifier := _MODIFIER.match(instruction.code, position)) is None:
            return None
        if modifier[1]:
            # The assembler pads a short list with zeros, even for `op_sel_hi`.
            bits[modifier[1]] = [*map(int, modifier[2].split(",")), 0, 0][:count]
        modifiers.append(modifier)
        position = modifier.end()
    return _Packed(element, [Selection(*column) for column in zip(*bits.values(), strict=True)], modifiers)


def _choose(
    instruction: Instruction, packed: _Packed, known: Known, place: Statement, context: Context
) -> tuple[dict[int, InlineOperand], int]:
    """The new form of each source that has one, and the bytes that this saves."""
    folds, literals = {}, []
    for source, operand in enumerate(instruction.operands[1:]):
        selection = packed.selections[source]
        if not operand.registers and _is_literal(operand, packed.element):
            literals.append(source)
        elif not operand.is_register:
            continue
        if (halves := _halves(operand, selection, packed.element, known)) is None:
            continue
        pair = read(halves, selection, packed.element)
        inline = inline_pairs(packed.element).get(pair)
        if inline is not None and _is_allowed(instruction, packed, source, context.gpu):
            folds[source] = inline
        else:
            reason = "no inline constant gives it" if inline is None else "this operand's modifiers must not change"
            context.explain(place, f"kept ({pair[0]:#x}, {pair[1]:#x}) in `{instruction}`: {reason}")
    if all(source in folds for source in literals):
        return folds, 4 * bool(literals)
    # Sources share the one literal, so it is worth folding only if they all let go of it.
    return {source: inline for source, inline in folds.items() if source not in literals}, 0


def _is_literal(operand: Operand, element: Element) -> bool:
    return operand.word is not None and operand.word not in inline_words(element)


def _halves(operand: Operand, selection: Selection, element: Element, known: Known) -> Pair | None:
    words = [known.get(register) for register in each_register(operand.registers or 0)] or [operand.word]
    if element is not Element.F32:
        return split(words[0]) if len(words) == 1 and words[0] is not None else None
    if len(words) != 2 or None in (words[selection.op_sel], words[selection.op_sel_hi]):
        return None
    return words[0] or 0, words[1] or 0


def _is_allowed(instruction: Instruction, packed: _Packed, source: int, gpu: Gpu) -> bool:
    current = packed.selections[source]
    if packed.element is Element.I16 and (current.neg_lo or current.neg_hi):
        return False
    if packed.element is Element.F32:
        return not (gpu.packed_f32_selector_bug and any(selection.op_sel for selection in packed.selections))
    if instruction.name.startswith("v_dot"):
        is_accumulator = source == 2
        return not is_accumulator and gpu.dot_selectors
    return True


def _edits(instruction: Instruction, packed: _Packed, folds: dict[int, InlineOperand]) -> list[Edit]:
    selections = [folds[source].selection if source in folds else old for source, old in enumerate(packed.selections)]
    columns = zip(Selection._fields, Selection(), zip(*selections, strict=True), strict=True)
    written = [f" {name}:[{','.join(map(str, bits))}]" for name, default, bits in columns if set(bits) != {default}]
    edits = [Edit(*instruction.spans[source + 1], inline.constant) for source, inline in folds.items()]
    end = instruction.spans[-1][1]
    edits.append(Edit(end, end, "".join(written)))
    for modifier in packed.modifiers:
        if modifier[1]:
            # More than one space may hide a comment, which stays.
            edits.append(Edit(modifier.start(1) - (modifier.start(1) - modifier.start() == 1), modifier.end(), ""))
    return edits

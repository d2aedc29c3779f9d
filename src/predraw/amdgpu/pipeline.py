"""Runs the passes over a file of assembly, and writes their edits into its text."""

import bisect
import re
from collections.abc import Iterator
from typing import NamedTuple

from predraw.amdgpu.addresses import pin_addresses
from predraw.amdgpu.context import Context
from predraw.amdgpu.dead_moves import delete_dead_moves
from predraw.amdgpu.flow import Flow
from predraw.amdgpu.fold import fold_constants
from predraw.amdgpu.functions import Edit, Function, apply_edits, find_functions
from predraw.amdgpu.gpus import find_gpu
from predraw.amdgpu.instructions import DELETED
from predraw.amdgpu.kernels import Kernel, find_kernels
from predraw.amdgpu.opcodes import Unit
from predraw.amdgpu.promote import promote_literals
from predraw.amdgpu.statements import Statement, StatementKind, read_statements
from predraw.support.errors import PredrawError

_NEWLINE = re.compile(r"\r\n|\r|\n")
_BUNDLE_PART = re.compile(r"^(?=\S{1,2} __CLANG_OFFLOAD_BUNDLE____START__ )", re.MULTILINE)
_TARGET = re.compile(r"""\.amdgcn_target[ \t]+"amd(?:gcn|gpu)[^"\s]{0,64}?-(gfx[\w-]{1,32}+)(?:[:+][^"\s]*)?\"""")
_PREPROCESSOR = re.compile(r"^[ \t]*#[ \t]*(?:if|ifn?def|define|include)\b(?=[ \t]+[\w(!<\"])", re.MULTILINE)
_REST_OF_LINE = re.compile(r"[ \t]*(?:\r\n|\r|\n|\Z)")


class Optimized(NamedTuple):
    """The new text and what was done. Each note and warning has the number of its line in the input."""

    text: str
    folded: int
    deleted: int
    promoted: int
    bytes_saved: int
    notes: list[tuple[int, str]]
    warnings: list[tuple[int, str]]


def optimize(text: str, mcpu: str | None, promote: bool) -> Optimized:
    """Optimize one file. hipcc bundles the code for several GPUs and the host in one, and each part is taken alone."""
    if "\0" in text:
        raise PredrawError("a binary file, not assembly; compile with -S")
    parts = _BUNDLE_PART.split(text)
    is_bundle = len(parts) > 1 and any(map(_TARGET.search, parts))
    line_ends = [newline.end() for newline in _NEWLINE.finditer(text)]
    pieces, contexts, offset = [], [], 0
    for part in parts if is_bundle else [text]:
        if is_bundle and not _TARGET.search(part):
            pieces.append(part)
        else:
            context = _run_passes(part, mcpu, promote)
            pieces.append(apply_edits(part, sorted(context.edits)))
            contexts.append((offset, context))
        offset += len(part)

    def by_line(messages: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
        return sorted(((bisect.bisect(line_ends, at) + 1, message) for at, message in messages), key=lambda m: m[0])

    return Optimized(
        "".join(pieces),
        sum(context.folded for _, context in contexts),
        sum(context.deleted for _, context in contexts),
        sum(context.promoted for _, context in contexts),
        sum(context.bytes_saved for _, context in contexts),
        by_line((base + at, note) for base, context in contexts for at, note in context.notes),
        by_line((base + at, warning) for base, context in contexts for at, warning in context.warnings),
    )


def _run_passes(text: str, mcpu: str | None, promote: bool) -> Context:
    source = read_statements(text)
    gpu = find_gpu(_gpu_name(source.statements, mcpu))
    functions, kernels = find_functions(source.statements), find_kernels(source, text)
    context = Context(gpu, wave32={kernel.number("wavefront_size32") for kernel in kernels.values()} == {1})
    if directive := _PREPROCESSOR.search(text):
        context.warnings.append((directive.start(), "left the file alone; run the C preprocessor on it first"))
        return context
    macros = (line for line in source.statements if line.kind is StatementKind.BLOCK or line.name == ".include")
    if macro := next(macros, None):
        context.warnings.append((macro.start, "macros, includes and conditional assembly are left alone"))
    elif functions and not any(_is_amd(function) for function in functions):
        raise PredrawError("not AMD GPU assembly: it holds no instruction of that architecture")
    preloading = {name for name, kernel in kernels.items() if kernel.number("user_sgpr_kernarg_preload_length", 0) != 0}
    for cause in pin_addresses(functions, source.statements, preloading):
        context.warnings.append((cause.start, f"left the code around {_quote(cause)} alone: it may count bytes"))
    newline = match[0] if (match := _NEWLINE.search(text)) else "\n"
    for function in functions:
        _optimize_function(function, kernels.get(function.name) if promote else None, newline, context)
        context.edits += _instruction_edits(function, text)
    context.edits = [_before_indentation(edit, text) for edit in context.edits]
    return context


def _optimize_function(function: Function, kernel: Kernel | None, newline: str, context: Context) -> None:
    if function.obstacle is not None:
        context.explain(
            function.obstacle, f"only literals are folded here: {_quote(function.obstacle)} is not modelled"
        )
        fold_constants(function, None, context)
        return
    flow, original = Flow(function), list(function.code)
    if fold_constants(function, flow, context):
        delete_dead_moves(function, original, flow, context)
    if kernel is not None:
        promote_literals(function, kernel, flow, newline, context)


def _gpu_name(statements: list[Statement], mcpu: str | None) -> str:
    names = [] if mcpu is None else [mcpu.partition(":")[0]]
    for statement in statements:
        if statement.name == ".amdgcn_target":
            if (target := _TARGET.fullmatch(statement.code)) is None:
                raise PredrawError(f"no GPU can be read from {_quote(statement)}")
            names.append(target[1])
    if not names:
        raise PredrawError("no .amdgcn_target: this is not AMD GPU assembly, or it needs --mcpu")
    if other := next((name for name in names if name != names[0]), None):
        raise PredrawError(f"the assembly is for {other[:40]}, not {names[0][:40]}")
    return names[0]


def _is_amd(function: Function) -> bool:
    return any(line.unit is not Unit.UNKNOWN or line.name.startswith(("s_", "v_")) for line in function.code)


def _quote(statement: Statement) -> str:
    return f"`{' '.join(statement.code[:200].splitlines()[0].split())[:80]}`"


def _instruction_edits(function: Function, text: str) -> Iterator[Edit]:
    for index, rounds in function.edits.items():
        start = function.places[index].start
        end = start + len(function.places[index].code)
        written = text[start:end]
        if function.code[index] is DELETED:
            written = "".join(re.findall(r"/\*.*?\*/", written, re.DOTALL))
            # The line goes too, unless a label or a comment shares it.
            line_start, rest = _start_of_line(text, start), _REST_OF_LINE.match(text, end)
            if not written and line_start is not None and rest:
                start, end = line_start, rest.end()
        for edits in rounds:
            written = apply_edits(written, edits)
        yield Edit(start, end, written)


def _before_indentation(edit: Edit, text: str) -> Edit:
    """Move an insertion of whole lines to the start of its line, so that the line itself does not change."""
    line_start = _start_of_line(text, edit.start) if edit.start == edit.end else None
    return edit if line_start is None else Edit(line_start, line_start, edit.text)


def _start_of_line(text: str, position: int) -> int | None:
    """None if more than indentation comes before `position`."""
    while position and text[position - 1] in " \t":
        position -= 1
    return position if position == 0 or text[position - 1] in "\r\n" else None

"""Copies a whole module, or one function within a module."""

from copy import copy
from typing import Any, cast

from predraw.spirv.enums import DEBUG_BASE, Op
from predraw.spirv.ir import NO_BLOCK, NO_TYPE, Annotation, Block, Function, Instruction, Line, Type
from predraw.spirv.module import Module


def clone(module: Module) -> Module:
    """A separate copy, on which passes give the same bytes: ids, the order of users and interning all carry over."""
    twins = _Twins()
    twin = copy(module)
    for name, value in vars(module).items():
        setattr(twin, name, twins.translate(value))
    twins.fill()
    return twin


def clone_function(function: Function) -> tuple[Function, dict[Instruction, Instruction]]:
    """A copy that shares the globals but is in no module yet, and the copy of each parameter, block and instruction."""
    twin = Function(cast("Type", function.args[0]), function.literals[0])
    twin.parameters = [parameter.copy([]) for parameter in function.parameters]
    twin.blocks = [Block(twin) for _ in function.blocks]
    twins = dict(zip((*function.parameters, *function.blocks), (*twin.parameters, *twin.blocks), strict=True))
    with_forward_references = []
    for block, new_block in zip(function.blocks, twin.blocks, strict=True):
        for instruction in block:
            if instruction.op == Op.Phi or instruction.op >= DEBUG_BASE:
                with_forward_references.append(instruction)
                duplicate = instruction.copy([])
            else:
                duplicate = instruction.copy([twins.get(arg, arg) for arg in instruction.args])
            duplicate.move_before(new_block)
            twins[instruction] = duplicate
    for instruction in with_forward_references:
        twins[instruction].set_args([twins.get(arg.current, arg) for arg in instruction.args])
    return twin, twins


class _Twins(dict[Any, Any]):
    """Makes an empty twin of an instruction when it is first asked for, so that cycles need no recursion."""

    def __init__(self) -> None:
        super().__init__({NO_TYPE: NO_TYPE, NO_BLOCK: NO_BLOCK})
        self._originals: list[Instruction] = []
        self._lines: dict[Line | None, Line | None] = {None: None}

    def __missing__(self, original: Instruction) -> Instruction:
        twin = self[original] = object.__new__(type(original))
        self._originals.append(original)
        return twin

    def translate(self, value: Any) -> Any:
        """Any of a module's fields, with twins in the place of its instructions."""
        if isinstance(value, Instruction):
            return self[value]
        if isinstance(value, Line):
            if value not in self._lines:
                parts = value.markers, value.debug_line, value.debug_scope
                self._lines[value] = Line(*self.translate((*parts, value.origin, value.call)))
            return self._lines[value]
        if isinstance(value, dict):
            return {self.translate(key): self.translate(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.translate, value))
        if isinstance(value, tuple):
            return tuple.__new__(type(value), map(self.translate, value))
        return value

    def fill(self) -> None:
        twin_of, lines = self.__getitem__, self._lines
        # The list grows meanwhile, and so takes in the removed instructions that debug information still names.
        for original in self._originals:
            twin = self[original]
            twin.op, twin.id, twin.literals, twin.names = original.op, original.id, original.literals, original.names
            twin.type, twin.block = self[original.type], self[original.block]
            twin.args = list(map(twin_of, original.args))
            twin.users = dict.fromkeys(map(twin_of, original.users))
            twin.line = lines[original.line] if original.line in lines else self.translate(original.line)
            twin.decorations = original.decorations and tuple(map(self._decoration, original.decorations))
            if original.block is not NO_BLOCK:
                twin.prev, twin.next = self[original.prev], self[original.next]
            if hasattr(original, "replacement"):
                twin.replacement = self[original.replacement]
            if isinstance(original, Block):
                twin.function = self[original.function]
            elif isinstance(original, Function):
                twin.parameters, twin.blocks = self.translate(original.parameters), self.translate(original.blocks)
                twin.end_line = self.translate(original.end_line)

    def _decoration(self, entry: Annotation) -> Annotation:
        return entry._replace(ids=self.translate(entry.ids)) if entry.ids else entry

"""Copies a module so exactly that passes give the same bytes on it: ids, use order and interning all carry over."""

from copy import copy
from typing import Any

from predraw.spirv.ir import NO_BLOCK, NO_TYPE, Annotation, Block, Function, Instruction, Line
from predraw.spirv.module import Module


def clone(module: Module) -> Module:
    """A copy that shares nothing mutable with `module`."""
    twins = _Twins()
    twin = copy(module)
    for name, value in vars(module).items():
        setattr(twin, name, twins.translate(value))
    twins.fill()
    return twin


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
                self._lines[value] = Line(*self.translate((value.markers, value.debug_line, value.debug_scope)))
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

"""Decodes what precedes a module's types: capabilities, entry points, sources, names and decorations."""

from collections import defaultdict

from predraw.spirv.enums import Decoration, Op
from predraw.spirv.ir import NO_TYPE, Annotation, Function, Instruction
from predraw.spirv.module import EntryPoint, Mode, Module
from predraw.spirv.operands import MalformedModule, UnsupportedModule, enum_name, op_name, pack_string, unpack_string

_SOURCES = frozenset({Op.Source, Op.SourceContinued, Op.SourceExtension})
_DEFINITIONS = frozenset({Op.String, Op.ExtInstImport, Op.DecorationGroup})
_ANNOTATIONS = frozenset(
    {Op.Name, Op.MemberName, Op.Decorate, Op.MemberDecorate, Op.DecorateId, Op.DecorateString, Op.MemberDecorateString}
)
_LOOK_AHEAD = frozenset({Op.EntryPoint, Op.ExecutionMode, Op.ExecutionModeId, Op.GroupDecorate, Op.GroupMemberDecorate})
_SETTINGS = frozenset({Op.Capability, Op.Extension, Op.MemoryModel, Op.ModuleProcessed, Op.MemberDecorateIdEXT})
# The decorations whose number other code reads.
_NUMBERED = frozenset(
    {
        Decoration.SpecId, Decoration.ArrayStride, Decoration.MatrixStride, Decoration.BuiltIn, Decoration.Location,
        Decoration.Component, Decoration.Binding, Decoration.DescriptorSet, Decoration.Offset,
    }
)  # fmt: skip
SECTION_OPS = _SOURCES | _DEFINITIONS | _ANNOTATIONS | _LOOK_AHEAD | _SETTINGS


class Sections:
    """Most of these instructions name ids that come later, so they wait for `finish`."""

    def __init__(self, module: Module, values: dict[int, Instruction]) -> None:
        self._module = module
        self._values = values
        self._annotations: list[tuple[int, tuple[int, ...]]] = []
        self._waiting: list[tuple[int, tuple[int, ...]]] = []
        self._has_memory_model = False

    def read(self, op: int, operands: tuple[int, ...]) -> None:
        module = self._module
        if op in _ANNOTATIONS:
            self._annotations.append((op, operands))
        elif op in _LOOK_AHEAD:
            self._waiting.append((op, operands))
        elif op in _DEFINITIONS:
            self._define(op, operands)
        elif op in _SOURCES:
            file = [self._values[operands[2]]] if op == Op.Source and len(operands) > 2 else []
            module.sources.append(Instruction(op, NO_TYPE, file, operands[:2] + operands[3:] if file else operands))
        elif op == Op.Capability:
            module.capabilities.append(operands[0])
        elif op == Op.Extension:
            module.extensions.append(unpack_string(operands))
        elif op == Op.MemoryModel:
            module.addressing_model, module.memory_model = operands[:2]
            self._has_memory_model = True
        elif op == Op.ModuleProcessed:
            module.processes.append(Instruction(op, NO_TYPE, [], operands))
        else:
            raise UnsupportedModule(f"predraw does not model {op_name(op)}")

    def finish(self) -> None:
        """Attach everything to its target. An undefined id raises `KeyError`."""
        if not self._has_memory_model:
            raise MalformedModule("truncated or incomplete: it has no OpMemoryModel")
        values = self._values
        names: defaultdict[int, list[Annotation]] = defaultdict(list)
        decorations: defaultdict[int, list[Annotation]] = defaultdict(list)
        for order, (op, operands) in enumerate(self._annotations):
            if op == Op.Name:
                names[operands[0]].append(Annotation(op, 0, operands[1:], -1, (), order))
            elif op == Op.MemberName:
                names[operands[0]].append(Annotation(op, 0, operands[2:], operands[1], (), order))
            else:
                decorations[operands[0]].append(self._decoration(op, operands, order))
        for id, entries in names.items():
            values[id].names = tuple(entries)
        for id, entries in decorations.items():
            values[id].decorations = tuple(entries)
        for op, operands in self._waiting:
            if op == Op.EntryPoint:
                name = unpack_string(operands[2:])
                interface = list(self._resolve(operands[2 + len(pack_string(name)) :]))
                self._module.entry_points.append(EntryPoint(operands[0], self._function(operands[1]), name, interface))
            elif op == Op.ExecutionMode:
                self._module.modes.append(Mode(self._function(operands[0]), operands[1], operands[2:]))
            elif op == Op.ExecutionModeId:
                function = self._function(operands[0])
                self._module.modes.append(Mode(function, operands[1], (), self._resolve(operands[2:])))
            else:
                self._expand_group(op, operands)

    def _decoration(self, op: int, operands: tuple[int, ...], order: int) -> Annotation:
        if op == Op.DecorateId:
            return Annotation(op, operands[1], (), -1, self._resolve(operands[2:]), order)
        if op == Op.Decorate or op == Op.DecorateString:
            entry = Annotation(op, operands[1], operands[2:], -1, (), order)
        else:
            entry = Annotation(op, operands[2], operands[3:], operands[1], (), order)
        if entry.kind in _NUMBERED and len(entry.literals) != 1:
            raise MalformedModule(f"the {enum_name(Decoration, entry.kind)} of %{operands[0]} is not one number")
        return entry

    def _define(self, op: int, operands: tuple[int, ...]) -> None:
        instruction = Instruction(op, NO_TYPE, [], operands[1:])
        instruction.id = operands[0]
        if self._values.setdefault(operands[0], instruction) is not instruction:
            raise MalformedModule(f"id %{operands[0]} is defined twice")
        if op != Op.DecorationGroup:
            (self._module.sources if op == Op.String else self._module.imports).append(instruction)

    def _expand_group(self, op: int, operands: tuple[int, ...]) -> None:
        """Decoration groups are deprecated, so each target simply gets its own copy."""
        targets = self._resolve(operands[1:] if op == Op.GroupDecorate else operands[1::2])
        source = self._values[operands[0]]
        if source.op != Op.DecorationGroup or any(target.op == Op.DecorationGroup for target in targets):
            raise MalformedModule(f"{op_name(op)} does not apply a group to other ids")
        group = source.decorations
        if op == Op.GroupDecorate:
            for target in targets:
                target.decorations += group
            return
        for target, member in zip(targets, operands[2::2], strict=False):
            for entry in group:
                spelling = Op.MemberDecorateString if entry.op == Op.DecorateString else Op.MemberDecorate
                target.decorations += (entry._replace(op=spelling, member=member),)

    def _resolve(self, ids: tuple[int, ...]) -> tuple[Instruction, ...]:
        return tuple(self._values[word] for word in ids)

    def _function(self, id: int) -> Function:
        function = self._values[id]
        if not isinstance(function, Function) or not function.blocks:
            raise MalformedModule(f"the entry point %{id} is not a function with a body")
        return function

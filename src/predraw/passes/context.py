"""What a pass is given: a module, the settings, the storage it may fill, and a place for its explanations."""

from dataclasses import dataclass, field
from typing import NamedTuple

from predraw.passes.settings import Binding, Grants, Settings
from predraw.spirv import Decoration, Instruction, Module, StorageClass, Type


class Decision(NamedTuple):
    """One line of `--explain`."""

    step: str
    message: str
    name: str = ""
    """The source name of what the decision is about, if the module has it."""
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        place = f"{self.file or 'line '}{':' * bool(self.file)}{self.line}: " if self.line else ""
        subject = f"`{self.name}`: " if self.name else ""
        text = f"{self.step}: {place}{subject}{self.message}"
        # Names come from the module, and must not be able to start a line or steer a terminal.
        return "".join(letter if letter.isprintable() else "?" for letter in text)


@dataclass
class Storage:
    """The granted buffers and their initial bytes. Linked stages share one."""

    grants: Grants
    tables: bytearray = field(default_factory=bytearray)
    uniforms: bytearray = field(default_factory=bytearray)
    push: bytearray = field(default_factory=bytearray)
    """Starts at the granted range's offset."""


@dataclass
class Context:
    module: Module
    settings: Settings
    storage: Storage
    decisions: list[Decision] = field(default_factory=list)
    requires: set[str] = field(default_factory=set)
    """What the passes used of `--allow`."""
    roles: set[str] = field(default_factory=set)
    """Which of `tables`, `uniforms` and `push` this module reads."""
    is_normalized: bool = False
    """Whether everything has been inlined and cleaned up already."""

    def explain(self, step: str, subject: Instruction | None, message: str, *, name: str = "") -> None:
        """Record what was done and saved, or what blocked it. Test `settings.explain` before any costly wording."""
        if self.settings.explain:
            position = subject.line.position() if subject and subject.line else None
            self.decisions.append(Decision(step, message, name or (subject.name if subject else ""), *position or ()))

    def add_buffer(self, name: str, block: Type, place: Binding) -> Instruction:
        """Declare a read-only buffer of a new structure type, in the way of the module's SPIR-V version."""
        variable = declare_buffer(self.module, name, block, place)
        if not place.is_uniform:
            for member in range(len(block.members)):
                block.decorate(Decoration.NonWritable, member=member)
        return variable


def declare_buffer(module: Module, name: str, block: Type, place: Binding) -> Instruction:
    """Declare a buffer whose type is a new structure, which has its offsets but is not yet a block."""
    is_legacy = not place.is_uniform and module.version < (1, 3)
    block.decorate(Decoration.BufferBlock if is_legacy else Decoration.Block)
    block.set_name(name.title().replace("_", ""))
    storage_class = StorageClass.Uniform if place.is_uniform or is_legacy else StorageClass.StorageBuffer
    variable = module.add_variable(block, storage_class)
    variable.set_name(name)
    variable.decorate(Decoration.DescriptorSet, place.set)
    variable.decorate(Decoration.Binding, place.binding)
    return variable

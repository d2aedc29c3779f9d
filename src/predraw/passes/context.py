"""What a pass is given: a module, the settings, the storage it may fill, and a place for its explanations."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from predraw.analysis.languages import Language, within_reach
from predraw.passes.cleanup.finish import finish
from predraw.passes.hoisted import Hoisted
from predraw.passes.known import KnownValue, Reliance, Unknown
from predraw.passes.monitor import Monitor
from predraw.passes.settings import Binding, Grants, Settings
from predraw.spirv import Decoration, EntryPoint, Function, Instruction, Module, Type
from predraw.spirv.calls import bottom_up
from predraw.spirv.clone import clone
from predraw.spirv.interface import declare_buffer
from predraw.spirv.stages import stage_name
from predraw.support.text import printable


class Decision(NamedTuple):
    """One line of `--explain`."""

    step: str
    message: str
    name: str = ""
    """The source name of what the decision is about, if the module has it."""
    file: str = ""
    line: int = 0
    origin: int = 0
    """Of the instruction that it is about."""
    saving: float | None = None
    """None unless something was done. It is 0 where another decision has the saving."""

    def __str__(self) -> str:
        place = f"{self.file or 'line '}{':' * bool(self.file)}{self.line}: " if self.line else ""
        subject = f"`{self.name}`: " if self.name else ""
        return printable(f"{self.step}: {place}{subject}{self.message}")


@dataclass
class Storage:
    """The granted buffers and their initial bytes. Linked stages share one."""

    grants: Grants
    tables: bytearray = field(default_factory=bytearray)
    uniforms: bytearray = field(default_factory=bytearray)
    push: bytearray = field(default_factory=bytearray)
    """Starts at the granted range's offset."""

    def clone(self) -> "Storage":
        return replace(self, tables=self.tables.copy(), uniforms=self.uniforms.copy(), push=self.push.copy())


@dataclass(eq=False)
class Context:
    """One stage of a pipeline, while the passes work on it."""

    module: Module
    settings: Settings
    storage: Storage
    output: bytes = b""
    """The input's bytes, until a pass commits others."""
    paid: list[str] = field(default_factory=list)
    """The names of the passes that have committed."""
    decisions: list[Decision] = field(default_factory=list)
    removed: dict[int, float] = field(default_factory=dict)
    """When explaining, the work that moved to the preamble, by the origin of each instruction."""
    requires: set[str] = field(default_factory=set)
    """What the passes used of `--allow`."""
    roles: set[str] = field(default_factory=set)
    """Which of `tables`, `uniforms` and `push` this module reads."""
    position_passes: tuple[str, ...] = ()
    """Those that changed its position, as they do in every shader with the same position."""
    is_normalized: bool = False
    """Whether everything has been inlined and cleaned up already."""
    size_before_copies: int = 0
    """The number of instructions that it had, if inlining has copied any."""
    monitor: Monitor | None = None
    entry_point: str | None = None
    """The one that the application will use. None stands for all."""
    specialization: tuple[tuple[int, int], ...] = ()
    """The ids and the bits of the constants that the application is known to set."""
    reliance: Reliance = field(default_factory=Reliance)

    def is_picked(self, entry: EntryPoint) -> bool:
        return self.entry_point in (None, entry.name)

    def languages(self) -> Language:
        """Those that the output must cross-compile to. A grant without `--portable` says that Vulkan is enough."""
        is_drop_in = self.storage.grants == Grants() and not self.settings.allow
        return within_reach(self.module) if is_drop_in or self.settings.is_on("portable") else Language.NONE

    def block_name(self, name: str) -> str:
        """OpenGL links blocks by name, and wants them alike in all stages. Ours differ, so their names must."""
        if not self.settings.is_on("portable"):
            return name
        return f"{name}_{stage_name(self.module.entry_points[0].model).replace('-', '_')}"

    @property
    def own_functions(self) -> list[Function]:
        """Those that may rely on what is granted or promised, since no entry point that was not picked reaches them."""
        others = [entry.function for entry in self.module.entry_points if not self.is_picked(entry)]
        shared = set(bottom_up(self.module, others)) if others else set()
        return [function for function in self.module.functions if function not in shared]

    def clone(self, storage: Storage | None = None) -> "Context":
        """A copy to try rewrites on, with no decisions yet and unobserved. It gets `storage`, or a copy of ours."""
        return replace(
            self,
            module=clone(self.module),
            storage=storage or self.storage.clone(),
            paid=self.paid.copy(),
            decisions=[],
            removed={},
            requires=self.requires.copy(),
            roles=self.roles.copy(),
            monitor=self.monitor and replace(self.monitor, observe=None),
        )

    def checkpoint(self, step: str, only: Function | None = None) -> None:
        """Mark the end of a step, after which the IR must be valid. `only` says that it changed just one function."""
        if self.monitor is not None:
            self.monitor.report(f"{self.monitor.current_pass}.{step}", self.module, only)

    def explain(
        self, step: str, subject: Instruction | None, message: str, *, name: str = "", saving: float | None = None
    ) -> None:
        """Record what was done and saved, or what blocked it. Test `settings.explain` before any costly wording."""
        if self.settings.explain:
            file, line = (subject.position if subject else None) or ("", 0)
            name, origin = name or (subject.name if subject else ""), subject.origin if subject else 0
            self.decisions.append(Decision(step, message, name, file, line, origin, saving))

    def add_buffer(self, name: str, block: Type, place: Binding) -> Instruction:
        """Declare a read-only buffer of a new structure type, in the way of the module's SPIR-V version."""
        variable = declare_buffer(self.module, self.block_name(name), block, *place)
        if not place.is_uniform:
            for member in range(len(block.members)):
                block.decorate(Decoration.NonWritable, member=member)
        return variable


@dataclass(eq=False)
class PipelineContext:
    """What a pass's `run` is given. The stages share the settings and the storage."""

    settings: Settings
    storage: Storage
    stages: list[Context]
    values: tuple[KnownValue, ...] = ()
    unknown: Unknown = ()
    preambles: tuple[Hoisted, ...] = ()
    """One, unless the entry points make several pipelines that cannot share it."""
    is_trial: bool = False
    """Only the decisions are wanted, so a pass may stop once it has made them."""

    def commit(self, stage: Context, *names: str) -> None:
        """Say that the passes of these names paid, which makes the stage's module its output."""
        stage.checkpoint("rewrite")
        stage.paid += names
        stage.output = finish(stage.module)

    def clone(self) -> "PipelineContext":
        """A copy to try passes on. Nothing that is done to it reaches this one."""
        storage = self.storage.clone()
        return replace(self, storage=storage, stages=[stage.clone(storage) for stage in self.stages])

    def use_settings(self, settings: Settings) -> None:
        self.settings = settings
        for stage in self.stages:
            stage.settings = settings

"""What a pass is given: a module, the settings, the storage it may fill, and a place for its explanations."""

from copy import copy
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


class Storage:
    """The granted buffers and their initial bytes. Linked stages share one."""

    def __init__(self, grants: Grants) -> None:
        self.grants = grants
        self.tables = bytearray()
        self.uniforms = bytearray()
        self.push = bytearray()
        """Starts at the granted range's offset."""

    def clone(self) -> "Storage":
        other = Storage(self.grants)
        other.tables, other.uniforms, other.push = self.tables.copy(), self.uniforms.copy(), self.push.copy()
        return other


class Context:
    """One stage of a pipeline, while the passes work on it."""

    def __init__(
        self,
        module: Module,
        settings: Settings,
        storage: Storage,
        output: bytes = b"",
        entry_point: str | None = None,
        specialization: tuple[tuple[int, int], ...] = (),
    ) -> None:
        self.module, self.settings, self.storage = module, settings, storage
        self.output = output
        """The input's bytes, until a pass commits others."""
        self.entry_point = entry_point
        """The one that the application will use. None stands for all."""
        self.specialization = specialization
        """The ids and the bits of the constants that the application is known to set."""
        self.paid: list[str] = []
        """The names of the passes that have committed."""
        self.decisions: list[Decision] = []
        self.removed: dict[int, float] = {}
        """When explaining, the work that moved to the preamble, by the origin of each instruction."""
        self.requires: set[str] = set()
        """What the passes used of `--allow`."""
        self.roles: set[str] = set()
        """Which of `tables`, `uniforms` and `push` this module reads."""
        self.position_passes: tuple[str, ...] = ()
        """Those that changed its position, as they do in every shader with the same position."""
        self.is_normalized = False
        """Whether everything has been inlined and cleaned up already."""
        self.size_before_copies = 0
        """The number of instructions that it had, if inlining has copied any."""
        self.monitor: Monitor | None = None
        self.reliance = Reliance()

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
        other = copy(self)
        other.module, other.storage = clone(self.module), storage or self.storage.clone()
        other.paid, other.requires, other.roles = self.paid.copy(), self.requires.copy(), self.roles.copy()
        other.decisions, other.removed = [], {}
        if monitor := self.monitor:
            other.monitor = Monitor(monitor.stage, None, monitor.validates, monitor.current_pass)
        return other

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


class PipelineContext:
    """What a pass's `run` is given. The stages share the settings and the storage."""

    def __init__(
        self, settings: Settings, storage: Storage, stages: list[Context], values: tuple[KnownValue, ...] = ()
    ) -> None:
        self.settings, self.storage, self.stages, self.values = settings, storage, stages, values
        self.unknown: Unknown = ()
        self.preambles: tuple[Hoisted, ...] = ()
        """One, unless the entry points make several pipelines that cannot share it."""
        self.is_trial = False
        """Only the decisions are wanted, so a pass may stop once it has made them."""

    def commit(self, stage: Context, *names: str) -> None:
        """Say that the passes of these names paid, which makes the stage's module its output."""
        stage.checkpoint("rewrite")
        stage.paid += names
        stage.output = finish(stage.module)

    def clone(self) -> "PipelineContext":
        """A copy to try passes on. Nothing that is done to it reaches this one."""
        other = copy(self)
        other.storage = self.storage.clone()
        other.stages = [stage.clone(other.storage) for stage in self.stages]
        return other

    def use_settings(self, settings: Settings) -> None:
        self.settings = settings
        for stage in self.stages:
            stage.settings = settings

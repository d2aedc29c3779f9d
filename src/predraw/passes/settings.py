"""What the user asked of the passes, in checked form."""

from typing import Annotated, NamedTuple, TypedDict

from predraw.passes.forms import FORMS, Form
from predraw.passes.known import Assignment
from predraw.passes.order import PASS_NAMES
from predraw.semantics.levels import FloatLevel
from predraw.support.flags import Flag
from predraw.targets import Target

FEATURES = ("storage8", "storage16", "subgroups", "full-subgroups")
ROLES = ("tables", "uniforms", "preamble-output")
PREFERENCES = ("throughput", "latency", "size")


class Binding(NamedTuple):
    """A place for a buffer of ours."""

    set: int
    binding: int
    is_uniform: bool = False

    @property
    def descriptor(self) -> str:
        return "uniform-buffer" if self.is_uniform else "storage-buffer"


class PushRange(NamedTuple):
    offset: int
    size: int


class Grants(NamedTuple):
    """The storage that the passes may use. A role that was not granted is None."""

    tables: Binding | None = None
    uniforms: Binding | None = None
    preamble_output: Binding | None = None
    push: PushRange | None = None
    extends_at: int | None = None
    """With `--extend`, `uniforms` is the shader's own block, and ours is what lies from this offset on."""

    @property
    def adds_binding(self) -> bool:
        """Whether a shader needs another descriptor to read any value at all."""
        return self.push is None and self.extends_at is None


class InputList(NamedTuple):
    """`--preamble-inputs`. A binding of None stands for its whole set."""

    bindings: tuple[tuple[int, int | None], ...]
    push: bool
    addresses: bool = False
    has_every_set: bool = False

    def covers(self, set: int, binding: int) -> bool:
        return self.has_every_set or (set, binding) in self.bindings or (set, None) in self.bindings


ALL_INPUTS = InputList((), push=True, addresses=True, has_every_set=True)


class Rates(NamedTuple):
    """`--per`."""

    views: int = 0
    rows: tuple[str, ...] = ()
    """Any of `draw` and `instance`."""


class Switches(TypedDict, total=False):
    """The options that are only on or off. A line here gives a flag, a key of the settings file and an argument."""

    exact: Annotated[bool | None, Flag("Keep every float operation's operands and order.")]
    fast_math: Annotated[bool | None, Flag("Allow every float rewrite that Vulkan does.")]
    invariant_position: Annotated[bool | None, Flag("Treat every position as an Invariant output.")]
    guard: Annotated[bool | None, Flag("Test what --assume says, and keep the general code for other values.")]
    fully_bound: Annotated[bool | None, Flag("Promise a valid descriptor for every uniform buffer, reached or not.")]
    portable: Annotated[bool | None, Flag("Use granted storage only in ways that GL, Direct3D, Metal and WebGPU have.")]


class Settings(NamedTuple):
    target: Target
    enabled: tuple[str, ...] = PASS_NAMES
    forced: tuple[str, ...] = ()
    """Passes that run wherever they are legal and granted, whatever the target's costs say."""
    switches: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    prefer: str = "throughput"
    preamble: Form = FORMS["both"]
    preamble_inputs: InputList | None = None
    explain: bool = False
    constants: tuple[Assignment, ...] = ()
    """`--spec`."""
    assumed: tuple[Assignment, ...] = ()
    untuned: "Settings | None" = None
    """In a candidate of `--tune`, what the user asked for. That alone decides what happens to a position."""
    rates: Rates = Rates()

    @property
    def minds_positions(self) -> bool:
        """Whether equal position code must give equal positions."""
        return self.float_level < FloatLevel.FAST or self.is_on("invariant_position")

    def is_on(self, switch: str) -> bool:
        """Whether the user set one of `Switches`."""
        assert switch in Switches.__annotations__, switch
        return switch in self.switches

    @property
    def float_level(self) -> FloatLevel:
        if self.is_on("exact"):
            return FloatLevel.EXACT
        return FloatLevel.FAST if self.is_on("fast_math") else FloatLevel.DEFAULT

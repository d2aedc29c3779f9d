"""What the user asked of the passes, in checked form."""

from typing import NamedTuple

from predraw.passes.forms import FORMS, Form
from predraw.passes.order import PASS_NAMES
from predraw.targets import Target

PASSES = PASS_NAMES
FEATURES = ("storage8", "storage16", "subgroups", "full-subgroups")
ROLES = ("tables", "uniforms", "preamble-output")
PREFERENCES = ("throughput", "latency", "size")
PREAMBLE_FORMS = tuple(FORMS)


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


class InputList(NamedTuple):
    """`--preamble-inputs`. A binding of None stands for its whole set."""

    bindings: tuple[tuple[int, int | None], ...]
    push: bool


class Settings(NamedTuple):
    target: Target
    enabled: tuple[str, ...] = PASSES
    forced: tuple[str, ...] = ()
    """Passes that run wherever they are legal and granted, whatever the target's costs say."""
    exact: bool = False
    invariant_position: bool = False
    allow: tuple[str, ...] = ()
    prefer: str = "throughput"
    preamble: Form = FORMS["both"]
    preamble_inputs: InputList | None = None
    explain: bool = False

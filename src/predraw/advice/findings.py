"""What `advise` reports."""

from typing import NamedTuple

KINDS = {
    "per-draw": "Work that is the same for a whole draw or dispatch",
    "per-view": "Work that is the same for all invocations of a view",
    "per-instance": "Work that is the same for all vertices of an instance",
    "matrix-order": "A chain of matrices that is multiplied in a costly order",
    "uniform-division": "A division by a uniform",
    "refilled-table": "A constant table that each invocation builds for itself",
    "uniform-branch": "A uniform that only picks a branch or a trip count",
    "scratch-array": "An array that is indexed at run time, and so cannot simply live in registers",
}
_MAX_QUOTED = 90


class Finding(NamedTuple):
    """One source expression that wastes work. Costs are estimates for one invocation, in float additions."""

    file: str
    """The source, or the module if it names none."""
    line: int | None
    kind: str
    expression: str
    saving: float
    """What curing it saves. For a capture, that is in percent of all the measured time."""
    share: float
    """Of the shader's cost, from 0 to 1."""
    message: str
    """What is wrong with the expression, which this goes on from."""
    cure: str
    blocked: str | None = None
    """Why `opt` cannot take it, or not all of it, and what would let it."""
    cost: float = 0.0
    """What the expression wastes."""
    shader_cost: float = 0.0
    shaders: tuple[str, ...] = ()
    """The inputs that have it."""
    notes: tuple[str, ...] = ()
    """Where else the work is."""
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None
    """Lines and columns count from 1, and the end is just past the expression."""
    excerpt: tuple[str, ...] = ()
    """The source from `line` to `end_line`."""

    @property
    def quoted(self) -> str:
        return f"`{shortened(self.expression, _MAX_QUOTED)}`"

    @property
    def sentence(self) -> str:
        return f"{self.quoted} {self.message}"


def shortened(text: str, length: int) -> str:
    """With its middle left out if it is too long, from space to space where there are any."""
    if len(text) <= length:
        return text
    start = text[: length * 2 // 3]
    start = start.rpartition(" ")[0] or start
    end = text[len(start) + 5 - length :]
    return f"{start} ... {end.partition(' ')[2]}".rstrip()


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{share:.1%}"


def amount(cost: float) -> str:
    return f"{cost:,.0f}" if cost >= 2 else f"{cost:.1f}"

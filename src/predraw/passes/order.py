"""The passes, in order. A pass is a package here whose `__init__` has `run(pipeline: PipelineContext) -> None`."""

from typing import NamedTuple


class Pass(NamedTuple):
    package: str
    """Imported only when the pass runs, since importing takes longer than optimizing a small shader."""
    also: tuple[str, ...] = ()
    """Parts of it that `--passes` can pick separately."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.package, *self.also


PASSES = (
    Pass("specialize"),
    Pass("tables"),
    Pass("preamble", also=("promote",)),
    Pass("fetches"),
)
PASS_NAMES = tuple(name for entry in PASSES for name in entry.names)
"""What `--passes` accepts."""

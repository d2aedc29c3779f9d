"""What the passes share: the GPU, and the record of what they did and did not do."""

from dataclasses import dataclass, field

from predraw.amdgpu.functions import Edit
from predraw.amdgpu.gpus import Gpu
from predraw.amdgpu.statements import Statement


@dataclass
class Context:
    gpu: Gpu
    # False when it is not known.
    wave32: bool
    folded: int = 0
    deleted: int = 0
    promoted: int = 0
    bytes_saved: int = 0
    # Changes outside instructions.
    edits: list[Edit] = field(default_factory=list)
    # Each message has its offset in the text.
    notes: list[tuple[int, str]] = field(default_factory=list)
    warnings: list[tuple[int, str]] = field(default_factory=list)

    def explain(self, place: Statement, message: str, saved: int = 0) -> None:
        self.bytes_saved += saved
        self.notes.append((place.start, f"{message}, saving {saved} bytes" if saved else message))

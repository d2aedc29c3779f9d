"""Kernel descriptors and metadata: how many scalar registers a kernel has, and how many more it can take for free."""

import re
from dataclasses import dataclass, field

from predraw.amdgpu.functions import Edit
from predraw.amdgpu.gpus import Gpu
from predraw.amdgpu.operands import parse_operand
from predraw.amdgpu.statements import Source, Statement, StatementKind

_KERNEL_LIST = re.compile(r"amdhsa\.kernels:\s*?[\r\n]([ \t]*)- ")
_SYMBOL_KEY = re.compile(r"""\.symbol:[ \t]*['"]?([^\s'"]+)\.kd\b""")
_COUNT_KEY = re.compile(r"\.sgpr_count:[ \t]*(0x[0-9a-fA-F]{1,4}|0|[1-9]\d{0,3})\b")
_USAGE_SYMBOL = re.compile(r"\.set\s+(?:\.L)?(\S+)\.numbered_sgpr,\s*(\d{1,4})")


@dataclass
class Kernel:
    """The directives of one `.amdhsa_kernel` block, without their prefix, and the other places that count registers."""

    fields: dict[str, Statement] = field(default_factory=dict)
    metadata_count: Edit | None = None
    usage_symbol: Edit | None = None
    # False when the file has metadata, but this kernel's count was not found in it.
    can_grow: bool = True

    def number(self, name: str, default: int | None = None) -> int | None:
        """A field's value, or None if it is an expression."""
        return parse_operand(self.fields[name].arguments).integer if name in self.fields else default

    def spare_registers(self, gpu: Gpu) -> range:
        """The scalar registers above the kernel's own that it can take without losing a wave."""
        used = self.number("next_free_sgpr")
        if used is None or used < 0 or not self.can_grow:
            return range(0)
        end = gpu.scalar_registers
        if gpu.generation == 9:
            # Later generations give every wave all the scalar registers.
            waves = self._waves_allowed_by_vectors(gpu)
            reserved = self._reserved(gpu)
            while end > used and any(
                _waves(end + extra, waves) != _waves(used + extra, waves) for extra in range(reserved, 7, 2)
            ):
                end -= 1
        return range(used, end)

    def grow(self, count: int, gpu: Gpu) -> list[Edit]:
        """The edits that declare `count` scalar registers."""
        directive = self.fields["next_free_sgpr"]
        end = directive.start + len(directive.code)
        edits = [Edit(end - len(directive.arguments), end, str(count))]
        if self.usage_symbol:
            edits.append(self.usage_symbol._replace(text=str(count)))
        if self.metadata_count:
            grown = int(self.metadata_count.text, 0) + count - (self.number("next_free_sgpr") or 0)
            edits.append(self.metadata_count._replace(text=str(max(grown, count + self._reserved(gpu)))))
        return edits

    def _reserved(self, gpu: Gpu) -> int:
        """The registers that the hardware puts after the kernel's own. A target's default for XNACK may add more."""
        if gpu.generation == 9:
            if gpu.always_reserves_flat_scratch or self.number("reserve_flat_scratch", 1):
                return 6
            if self.number("reserve_xnack_mask"):
                return 4
        return 2 if self.number("reserve_vcc", 1) else 0

    def _waves_allowed_by_vectors(self, gpu: Gpu) -> int:
        total, granule = (512, 8) if gpu.unified_registers else (256, 4)
        granules = max(1, -(-(self.number("next_free_vgpr") or 0) // granule))
        return min(gpu.max_waves, total // granule // granules)


def _waves(registers: int, most: int) -> tuple[int, ...]:
    """Waves per SIMD on GFX9 by three accounts: LLVM 19's table, and 800 registers in 16s with and without a trap's."""
    by_table = 10 if registers <= 80 else 9 if registers <= 88 else 8 if registers <= 100 else 7
    granules = max(1, -(-registers // 16))
    return min(most, by_table), min(most, 50 // granules), min(most, 50 // (granules + 1))


def find_kernels(source: Source, text: str) -> dict[str, Kernel]:
    kernels: dict[str, Kernel] = {}
    kernel = Kernel()
    hidden_metadata = False
    for statement in source.statements:
        if statement.kind is StatementKind.BLOCK:
            end = statement.start + len(statement.code)
            hidden_metadata |= any(statement.start <= start < end for start, _ in source.metadata)
        elif statement.kind is not StatementKind.DIRECTIVE:
            continue
        elif statement.name == ".amdhsa_kernel":
            kernel = kernels[statement.arguments.strip('"')] = Kernel(can_grow=not source.metadata)
        elif statement.name.startswith(".amdhsa_"):
            kernel.fields[statement.name.removeprefix(".amdhsa_")] = statement
        elif (usage := _USAGE_SYMBOL.fullmatch(statement.code)) and usage[1] in kernels:
            kernels[usage[1]].usage_symbol = Edit(statement.start + usage.start(2), statement.start + usage.end(2), "")
    for start, end in [] if hidden_metadata else source.metadata:
        _read_metadata(text, start, end, kernels)
    return kernels


def _read_metadata(text: str, start: int, end: int, kernels: dict[str, Kernel]) -> None:
    if (listing := _KERNEL_LIST.search(text, start, end)) is None:
        return
    entries = [entry.start() for entry in re.compile(rf"[\r\n]{listing[1]}- ").finditer(text, listing.start(), end)]
    for first, last in zip(entries, [*entries[1:], end], strict=True):
        symbol, count = _SYMBOL_KEY.search(text, first, last), _COUNT_KEY.search(text, first, last)
        if symbol and count and symbol[1] in kernels:
            kernels[symbol[1]].metadata_count = Edit(*count.span(1), count[1])
            kernels[symbol[1]].can_grow = True

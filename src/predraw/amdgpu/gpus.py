"""The GPUs whose assembly is understood, and what differs between them. The facts follow LLVM's AMDGPU back end."""

from typing import NamedTuple

from predraw.support.errors import PredrawError


class Gpu(NamedTuple):
    generation: int
    max_waves: int = 10
    # One file of 512 registers serves vectors and accumulators, and packed f32 arithmetic exists.
    unified_registers: bool = False
    dot_selectors: bool = True
    # The result of a transcendental or partial write cannot be used by the very next instruction.
    result_delay: bool = False
    # Some mixtures of `op_sel` bits give wrong packed f32 results.
    packed_f32_selector_bug: bool = False
    # RDNA1 needs an unrelated scalar or vector instruction between a memory access and a write to its address.
    address_overwrite_hazards: bool = False
    always_reserves_flat_scratch: bool = False

    @property
    def scalar_registers(self) -> int:
        return 102 if self.generation == 9 else 106


_CDNA2 = Gpu(9, max_waves=8, unified_registers=True)
_CDNA3 = _CDNA2._replace(dot_selectors=False, result_delay=True, always_reserves_flat_scratch=True)
_FAMILIES = {
    "900 902 904 906 908 909 90c 9-generic": Gpu(9),
    "90a": _CDNA2,
    "940 941 942": _CDNA3,
    "950 9-4-generic": _CDNA3._replace(packed_f32_selector_bug=True),
    "1010 1011 1012 1013 10-1-generic": Gpu(10, address_overwrite_hazards=True),
    "1030 1031 1032 1033 1034 1035 1036 10-3-generic": Gpu(10),
    "1100 1101 1102 1103 1150 1151 1152 1153 11-generic": Gpu(11, dot_selectors=False),
    "1200 1201 12-generic": Gpu(12, dot_selectors=False),
}
GPUS = {f"gfx{name}": gpu for names, gpu in _FAMILIES.items() for name in names.split()}


class NewerGpu(PredrawError):
    """An AMD GPU that came after those listed here."""


def find_gpu(name: str) -> Gpu:
    if name not in GPUS:
        kind = NewerGpu if name.startswith(("gfx9", "gfx1")) else PredrawError
        raise kind(f"unknown GPU {name[:40]!r}; predraw knows GFX9 to GFX12: {', '.join(GPUS)}")
    return GPUS[name]

"""The `[preamble]` and `[promote]` tables of a target file. Prices are in the units of `[costs]`."""

from typing import NamedTuple


class PreambleCosts(NamedTuple):
    """What the `preamble` pass weighs, and the price of the storage that it shares with `promote`."""

    budget: int = 1024
    """The most bytes to use in the `uniforms` buffer."""
    binding: float = 1.0
    """Paid once, for reading another buffer at all."""
    compute_binding: float = 0.0
    """What a compute shader pays on top of that, where only graphics stages get uniform buffers in registers."""
    latency_binding: float = 6.0
    """What counts on top of those with `--prefer latency`, for waiting on the read."""
    load: float = 0.25
    """For each 32 bits that the shader reads back."""
    row_load: float = 1.0
    """The same for data that differs by instance, the application's too, which each invocation loads for itself."""
    series_index: float = 40.0
    """On top of that, for a value that is stored for each trip of a loop which the driver may leave rolled."""
    source_load: float = 0.25
    """What it saves to no longer read 32 bits of the application's uniforms."""
    fused_product: float = 0.0
    """For a product of uniforms or constants inside a multiply-add, where that can hold only one such operand."""
    register: float = 0.1
    """For each 32 bits of a stored value that stay in registers across blocks."""
    branch: float = 1.0
    """What it saves when a uniform choice no longer needs making, beyond the selects."""
    loop_weight: float = 4.0
    """The trips that every pass assumes where the count is unknown, and the most that this one counts if rolled."""
    division: float = 6.0
    """What it saves on each integer division by a uniform to have the multiplier ready."""
    divisor: float = 6.0
    """What that saves once more for each distinct divisor."""
    signed_division: bool = True
    """Whether that holds for signed integers too."""
    corrects_quotient: bool = False
    """Whether a multiplication and a comparison cost less than two shifts, to finish an unsigned quotient."""
    driver_has_preamble: bool = False
    """Whether the driver hoists uniform work by itself, though not loops."""
    driver_gathers_terms: bool = False
    """Whether the driver regroups sums and products by itself."""
    min_benefit: float = 0.25
    """The least gain for which a value is stored."""
    min_saving: float = 0.01
    """The least share of a shader's cost that is worth a binding and work for each draw."""

    def check(self) -> None:
        if not 0 <= self.budget <= 16384:
            raise ValueError("budget must be from 0 to 16384, the size that Vulkan promises for a uniform buffer")
        if negative := [name for name, value in self._asdict().items() if value < 0 and not name.startswith("divis")]:
            raise ValueError(f"{negative[0]} must not be negative")


class PromoteCosts(NamedTuple):
    """What the `promote` pass weighs: which constants an instruction holds for free, and what the others cost."""

    per_constant: float = 0.0
    """For moving a constant into a register, once for all its uses."""
    per_use: float = 0.0
    """For each use of a constant that is not free."""
    per_use_size: float = 0.0
    """The same in code size, where an instruction is 1. It counts with `--prefer size`."""
    only_multiply_add: bool = False
    """Whether every instruction but multiply-add can hold any constant."""
    half_addends: bool = False
    """Whether multiply-add can hold an addend that is exact in 16 bits."""
    free_integers: tuple[int, ...] = (0, 0)
    """The lowest and the highest."""
    free_floats: tuple[float, ...] = ()
    """Magnitudes."""
    free_minifloats: bool = False
    """Whether floats with a sign, 3 bits of exponent and 4 of mantissa are free."""
    lod_reach: int = 0
    """A texture's level of detail can only be read from this many bytes at the start. 0 means from nowhere."""

    def check(self) -> None:
        if len(self.free_integers) != 2:
            raise ValueError("free_integers must be the lowest and the highest")

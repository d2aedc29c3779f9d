"""Which lanes share a fetch in each stage, what that needs of the device, and the proof that they all started.

A quad is always whole, because a quad operation makes the driver launch helpers. A subgroup may be small or partly
empty, so in a compute shader each broadcast is guarded by a test that is the same for the whole workgroup:

- Where full subgroups are promised: `SubgroupSize >= n`, and the X size is a multiple of `SubgroupSize`.
- Otherwise: `SubgroupSize >= n`, and `NumSubgroups * SubgroupSize` is the workgroup's size, so no lane is spare.
"""

from collections import Counter
from typing import NamedTuple

from predraw.passes.context import Context
from predraw.semantics import UNSAFE_FOR_HELPERS
from predraw.spirv import (
    Builder,
    BuiltIn,
    Capability,
    Decoration,
    EntryPoint,
    ExecutionModel,
    Instruction,
    Module,
    Op,
    Scope,
)
from predraw.spirv.calls import reached_functions
from predraw.spirv.interface import require_builtin, workgroup_sizes
from predraw.spirv.operands import op_name
from predraw.targets.fetches import FetchPrices

_QUAD = 4
# As in Intel's compiler. More would keep a texel alive over a long stretch, to save little.
_WIDEST = 32
_IN_COMPUTE = (
    (Op.GroupNonUniformBroadcast, Capability.GroupNonUniformBallot),
    (Op.GroupNonUniformShuffle, Capability.GroupNonUniformShuffle),
)
_IN_FRAGMENT = ((Op.GroupNonUniformQuadBroadcast, Capability.GroupNonUniformQuad),)


class Sharing(NamedTuple):
    """How one entry point's lanes would share fetches."""

    width: int
    prices: FetchPrices
    broadcast: int
    capability: int
    is_declared: bool
    """Whether the module already asks for that capability in this stage."""
    workgroup: tuple[Instruction | int, ...] = ()
    """The workgroup's size. Empty in a fragment shader."""
    x_multiple: int = 1
    fits: bool = True
    """Whether the X size, unless specialized otherwise, is a multiple of that."""
    is_promised: bool = True
    """Whether such a workgroup is sure to have only full subgroups."""


def sharings(context: Context) -> list[Sharing | None]:
    """For each entry point. None in stages where a subgroup may mix draws, and for a function that several share."""
    entries, workgroups = context.module.entry_points, workgroup_sizes(context.module)
    uses = Counter(entry.function for entry in entries)
    # A device can have subgroup operations in some stages only.
    is_one_stage = len({entry.model for entry in entries}) == 1
    return [
        _sharing(context, entry.model, workgroups[entry.function], is_one_stage) if uses[entry.function] == 1 else None
        for entry in entries
    ]


def _sharing(
    context: Context, model: int, workgroup: tuple[Instruction | int, ...], is_one_stage: bool
) -> Sharing | None:
    module, settings = context.module, context.settings
    is_compute = model == ExecutionModel.GLCompute
    if not is_compute and model != ExecutionModel.Fragment:
        return None
    choices = _IN_COMPUTE if is_compute else _IN_FRAGMENT
    declared = [choice for choice in choices if is_one_stage and choice[1] in module.capabilities]
    broadcast, capability = (declared or choices)[0]
    costs = settings.target.fetches
    prices: FetchPrices = getattr(costs.subgroup if is_compute else costs.quad, settings.prefer)
    if not is_compute:
        return Sharing(_QUAD, prices, broadcast, capability, bool(declared))
    if not workgroup:
        return None
    x = workgroup[0]
    expected = x if isinstance(x, int) else x.literals[0] if x.op in (Op.Constant, Op.SpecConstant) else 1
    # Before SPIR-V 1.6 the application must ask for full subgroups, which Vulkan allows only for such an X size.
    multiple = costs.subgroup_size if module.version >= (1, 6) else max(costs.subgroup_size, costs.reported_size)
    return Sharing(
        min(costs.subgroup_size, _WIDEST), prices, broadcast, capability, bool(declared), workgroup,
        x_multiple=multiple, fits=expected % multiple == 0,
        is_promised=module.version >= (1, 6) or "full-subgroups" in settings.allow,
    )  # fmt: skip


def helper_lane_hazard(module: Module, entry: EntryPoint) -> str:
    """Why helper lanes must not be woken in a fragment shader. Empty if they may be.

    Drivers stop helpers as soon as nothing needs them, and shaders come to rely on that: a helper can spin for ever on
    a lock, since its atomics give garbage, or be the lane that a subgroup elects to write, which it cannot.
    """
    for function in reached_functions(module, entry.function):
        for value in function.find_all(*UNSAFE_FOR_HELPERS):
            if value.users:
                return f"helper lanes could then run its {op_name(value.op)}"
    return ""


class Lanes:
    """Emits an entry point's cross-lane code. Making one declares what that needs."""

    def __init__(self, context: Context, entry: EntryPoint, sharing: Sharing) -> None:
        self._module = module = context.module
        self._entry, self._sharing = entry, sharing
        # Otherwise the guard counts the subgroups, which needs no promise.
        self._trusts_promise = bool(sharing.workgroup) and sharing.is_promised and sharing.fits
        if not sharing.is_declared:
            context.requires.add("subgroups")
        if self._trusts_promise and module.version < (1, 6):
            context.requires.add("full-subgroups")
        module.version = max(module.version, (1, 3))
        module.require(Capability.GroupNonUniform)
        module.require(sharing.capability)

    def index(self, builder: Builder, count: int) -> Instruction:
        """Which of `count` texels this lane fetches. Spare lanes repeat the last, so nothing new is read."""
        lane = self._built_in(builder, BuiltIn.SubgroupLocalInvocationId)
        if not self._sharing.workgroup:
            lane = builder.binary(Op.BitwiseAnd, lane, _QUAD - 1)
            if count == _QUAD:
                return lane
        return builder.binary(Op.GlslUMin, lane, count - 1)

    def guard(self, builder: Builder, count: int) -> Instruction | None:
        """Whether the first `count` lanes of every subgroup exist. None if they always do."""
        if not self._sharing.workgroup:
            return None
        size = self._built_in(builder, BuiltIn.SubgroupSize)
        x, y, z = (
            self._module.uint(extent) if isinstance(extent, int) else builder.bitcast(extent, size.type)
            for extent in self._sharing.workgroup
        )
        if self._trusts_promise:
            is_full = builder.compare(Op.IEqual, builder.binary(Op.UMod, x, size), 0)
        else:
            places = builder.binary(Op.IMul, self._built_in(builder, BuiltIn.NumSubgroups), size)
            is_full = builder.compare(Op.IEqual, places, builder.binary(Op.IMul, builder.binary(Op.IMul, x, y), z))
        return builder.binary(Op.LogicalAnd, is_full, builder.compare(Op.UGreaterThanEqual, size, count))

    def read(self, builder: Builder, value: Instruction, lane: int) -> Instruction:
        uint = self._module.uint
        return builder.emit(self._sharing.broadcast, value.type, uint(Scope.Subgroup), value, uint(lane))

    def _built_in(self, builder: Builder, kind: int) -> Instruction:
        variable = require_builtin(self._module, self._entry, kind, self._module.int_type())
        if not self._sharing.workgroup:
            variable.decorate(Decoration.Flat)
        return builder.bitcast(builder.load(variable), self._module.int_type())

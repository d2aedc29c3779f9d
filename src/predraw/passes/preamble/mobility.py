"""Whether one instruction may move to the preamble, given that its operands can."""

from collections.abc import Sequence

from predraw.analysis.descriptors import bound_places
from predraw.analysis.memory import is_storage_buffer, path_of, root_of
from predraw.analysis.precision import Outputs, controlled_widths, feeding_outputs
from predraw.analysis.uniformity import INEXACT, UNIFORM, UNSAFE
from predraw.passes.cleanup.replacing import is_plain
from predraw.passes.cleanup.ssa import is_promotable_type
from predraw.passes.context import Context
from predraw.semantics import (
    HANDLES,
    IMAGE_READS,
    IMPLICIT_SAMPLES,
    MOVES,
    PRODUCTS,
    PURE,
    SUMS,
    can_evaluate,
    is_exact,
)
from predraw.semantics.queries import can_hold
from predraw.spirv import Decoration, ImageOperands, Instruction, Op, StorageClass, Type
from predraw.spirv.interface import Place, place_of

_SIMPLE_IMAGE_OPERANDS = (
    ImageOperands.ConstOffset | ImageOperands.Offset | ImageOperands.SignExtend | ImageOperands.ZeroExtend
)


__all__ = ["PRODUCTS", "SUMS", "Mobility"]


class Mobility:
    """Call it as `analysis.uniformity.Mobility`. It remembers why an instruction with uniform operands must stay."""

    def __init__(self, context: Context, invariant: Outputs) -> None:
        settings = context.settings
        self.frozen = feeding_outputs(context.module, invariant)
        self.controlled_widths = controlled_widths(context.module)
        self.obstacles: dict[Instruction, str] = {}
        self._module = context.module
        self._bound = bound_places(context.module, is_fully_bound=settings.is_on("fully_bound"))
        self._needs_exact_results = settings.is_on("exact") and settings.preamble.runs_on_cpu
        self._evaluable: dict[tuple[object, ...], bool] = {}

    def __call__(self, value: Instruction) -> int | None:
        op = value.op
        if op in HANDLES:
            return 0
        if op == Op.Load:
            # A guarded read ends in a phi, which 8- and 16-bit storage alone does not allow.
            state = _load(value, self._bound)
            return None if state and state & UNSAFE and not is_promotable_type(self._module, value.type) else state
        if op == Op.Phi:
            return 0 if can_hold(value.type) and value not in self.frozen and is_plain(value) else None
        if op not in PURE and op not in IMAGE_READS:
            return None
        if op not in MOVES and (obstacle := self._obstacle(value)):
            self.obstacles[value] = obstacle
            return None
        if op in IMAGE_READS:
            return _image_read(value)
        if not is_plain(value):
            return None
        key = (op, value.type, value.args[0].type, value.args[-1].type)
        if key not in self._evaluable:
            self._evaluable[key] = can_evaluate(value)
        if not self._evaluable[key]:
            return None
        # A device may fuse a product into a sum.
        is_fusable = op in SUMS and (value.args[0].op in PRODUCTS or value.args[1].op in PRODUCTS)
        is_relaxed = value.decorations and value.has(Decoration.RelaxedPrecision) and value.type.is_float
        return INEXACT if is_fusable or (is_relaxed and op not in MOVES) or not is_exact(value) else 0

    def _obstacle(self, value: Instruction) -> str:
        if value in self.frozen:
            return "it feeds an invariant output"
        if self.controlled_widths and (
            any(part.type.is_float and part.type.width in self.controlled_widths for part in (value, *value.args))
            or (value.op in (Op.GlslPackHalf2x16, Op.GlslUnpackHalf2x16) and 16 in self.controlled_widths)
        ):
            return "the module sets float controls for its width"
        if self._needs_exact_results and not is_exact(value):
            return "it is not correctly rounded, so --exact keeps it off the CPU"
        if value.decorations and value.has(Decoration.NoContraction) and not is_exact(value):
            return "it is precise, but not correctly rounded"
        return ""


def _load(load: Instruction, bound: frozenset[Place]) -> int | None:
    pointer = load.args[0]
    if load.literals or not is_plain(load):
        return None
    if pointer.type.storage_class == StorageClass.UniformConstant:
        return UNIFORM
    if not can_hold(load.type):
        return None
    root, path = root_of(pointer), path_of(pointer)
    type = root.type.element
    if root.literals[0] == StorageClass.PushConstant:
        return UNIFORM
    for index in path:
        # The manifest could not say which bytes an index into an array of unknown length reaches.
        if type.op == Op.TypeRuntimeArray and index.integer is None:
            return None
        type = type.child(index.integer or 0)
    # The preamble clamps indices, so a load stays inside the block. But applications do bind less than a block that
    # ends in an array, and any amount of a storage buffer.
    may_be_short = is_storage_buffer(root) or _reaches_final_array(root.type.element, path)
    return UNIFORM | UNSAFE if may_be_short or place_of(root) not in bound else UNIFORM


def _reaches_final_array(type: Type, path: Sequence[Instruction]) -> bool:
    """Looks through structures, since HLSL wraps a whole block in one, and Slang each array."""
    while type.op == Op.TypeStruct and type.members:
        if path and path[0].integer != len(type.members) - 1:
            return False
        type, path = type.members[-1], path[1:]
    return not type.width


def _image_read(read: Instruction) -> int | None:
    if not read.type.width:
        return None
    mask = read.literals[0] if read.literals else 0
    if (read.op in IMPLICIT_SAMPLES or read.op == Op.ImageRead) and mask & ~_SIMPLE_IMAGE_OPERANDS:
        return None
    if read.op in (Op.ImageGather, Op.ImageDrefGather) and mask & ImageOperands.Bias:
        return None
    # A descriptor that the shader never reaches need not be valid.
    return UNIFORM | UNSAFE | (0 if is_exact(read) else INEXACT)

"""Whether one instruction may move to the preamble, given that its operands can."""

from predraw.analysis.descriptors import Descriptor, descriptor_at, surely_read
from predraw.analysis.memory import is_address, is_in_final_array, is_plain_access, is_storage_buffer, path_of, root_of
from predraw.analysis.positions import OutputRoles, is_before_rasterization, position_expression
from predraw.analysis.precision import controlled_widths, feeding_outputs
from predraw.analysis.uniformity import INEXACT, UNCLAMPED, UNIFORM, UNSAFE
from predraw.passes.cleanup.replacing import ARITHMETIC_DECORATIONS, is_plain
from predraw.passes.cleanup.ssa import can_be_value
from predraw.passes.context import Context
from predraw.passes.preamble.addresses import (
    ADDRESS_CASTS,
    ADDRESS_MOVES,
    Addresses,
    can_carry,
    can_follow,
    holds_address,
)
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
from predraw.spirv import Decoration, ImageOperands, Instruction, Op, StorageClass
from predraw.spirv.interface import place_of

_WITH_NON_UNIFORM = ARITHMETIC_DECORATIONS | {Decoration.NonUniform}
_SIMPLE_IMAGE_OPERANDS = (
    ImageOperands.ConstOffset | ImageOperands.Offset | ImageOperands.SignExtend | ImageOperands.ZeroExtend
)


__all__ = ["PRODUCTS", "SUMS", "Mobility"]


class Mobility:
    """Call it as `analysis.uniformity.Mobility`. It remembers why an instruction with uniform operands must stay."""

    def __init__(self, context: Context, roles: OutputRoles, addresses: Addresses | None = None) -> None:
        """`addresses` is given if the preamble may follow them."""
        settings = context.settings
        self.frozen = feeding_outputs(context.module, roles.invariant)
        self.controlled_widths = controlled_widths(context.module)
        self.obstacles: dict[Instruction, str] = {}
        self._module = context.module
        self._addresses = addresses
        self._has_listed_inputs = settings.preamble_inputs is not None
        self._is_fully_bound = settings.is_on("fully_bound")
        position = position_expression(context.module, roles.positions)
        self._bound = {
            entry.function: surely_read(entry.function, position if is_before_rasterization(entry.model) else ())
            for entry in context.module.entry_points
        }
        self._bound_in_all = frozenset[Descriptor].intersection(*self._bound.values() or [frozenset()])
        self._needs_exact_results = settings.is_on("exact") and settings.preamble.runs_on_cpu
        self._evaluable: dict[tuple[object, ...], bool] = {}

    def __call__(self, value: Instruction) -> int | None:
        op = value.op
        if op in HANDLES:
            return 0 if not is_address(value.type) or can_follow(root_of(value).type) else None
        if op == Op.Load:
            # A guarded read ends in a phi, which 8- and 16-bit storage alone does not allow.
            state = self._load(value)
            return None if state and state & UNSAFE and not can_be_value(self._module, value.type) else state
        if op == Op.ArrayLength:
            # The CPU is not told the sizes in an array of descriptors.
            return UNIFORM | UNSAFE if value.args[0].op == Op.Variable else None
        if self._addresses and any(holds_address(part.type) for part in (value, *value.args)):
            return 0 if self._is_address_step(value) else None
        if op == Op.CopyObject and value.type.width and _is_plain_but_for_index(value):
            return 0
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
            self._evaluable[key] = can_evaluate(value) or _widens_encoded(value)
        if not self._evaluable[key]:
            return None
        # A device may fuse a product into a sum.
        is_fusable = op in SUMS and (value.args[0].op in PRODUCTS or value.args[1].op in PRODUCTS)
        is_relaxed = value.decorations and value.has(Decoration.RelaxedPrecision) and value.type.is_float
        return INEXACT if is_fusable or (is_relaxed and op not in MOVES) or not is_exact(value) else 0

    def _is_address_step(self, value: Instruction) -> bool:
        """Whether the preamble can do to two words what this does to an address."""
        if not _is_plain_but_for_index(value) or (value.op == Op.Phi and value in self.frozen):
            return False
        if value.op == Op.PtrAccessChain:
            return can_follow(value.args[0].type)
        if value.op in ADDRESS_CASTS:
            types = (value.type, value.args[0].type)
            return all(is_address(type) or (type.is_integer and type.width * type.components == 64) for type in types)
        return value.op in ADDRESS_MOVES and can_carry(value.type)

    def _load(self, load: Instruction) -> int | None:
        pointer = load.args[0]
        if not _is_plain_but_for_index(load):
            return None
        if is_address(pointer.type):
            if not self._addresses or not is_plain_access(load) or not can_carry(load.type):
                return None
            if obstacle := self._addresses.obstacle(load):
                self.obstacles[load] = obstacle
                return None
            return UNIFORM | UNSAFE | UNCLAMPED
        is_handle = pointer.type.storage_class == StorageClass.UniformConstant
        if load.literals or not (is_handle or (can_carry if self._addresses else can_hold)(load.type)):
            return None
        root, path = root_of(pointer), path_of(pointer)
        if root.literals[0] == StorageClass.PushConstant:
            return UNIFORM
        if root.type.element.op in (Op.TypeArray, Op.TypeRuntimeArray) and not path:
            return None
        if is_unbounded(pointer):
            return UNIFORM | UNCLAMPED | (0 if is_handle else UNSAFE) if self._has_listed_inputs else None
        block, descriptor = root.type.element, descriptor_at(pointer)
        if block.op in (Op.TypeArray, Op.TypeRuntimeArray):
            block, path = block.element, path[1:]
        is_bound = self._is_fully_bound or descriptor in self._bound.get(load.block.function, self._bound_in_all)
        # The preamble clamps indices, so a load stays inside the block. But applications do bind less than a block
        # that ends in an array, and any amount of a storage buffer.
        indices = [index.integer for index in path]
        if is_handle or (is_bound and not is_storage_buffer(root) and not is_in_final_array(block, indices)):
            return UNIFORM
        return UNIFORM | UNSAFE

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


def _widens_encoded(value: Instruction) -> bool:
    narrow, wide = value.args[0].type, value.type
    is_known = narrow.is_encoded and can_hold(narrow) and wide.is_float
    return value.op == Op.FConvert and is_known and wide.width > narrow.width


def _is_plain_but_for_index(value: Instruction) -> bool:
    """`NonUniform` says that an index may vary, and here it is known not to."""
    return is_plain(value) or all(entry.kind in _WITH_NON_UNIFORM for entry in value.decorations)


def is_unbounded(pointer: Instruction) -> bool:
    """Whether an index that is not a constant picks a descriptor, or an element of an array that has no length."""
    type = root_of(pointer).type.element
    if place_of(root_of(pointer)) and descriptor_at(pointer) is None:
        return True
    for index in path_of(pointer):
        if type.op == Op.TypeRuntimeArray and index.integer is None:
            return True
        type = type.child(index.integer or 0)
    return False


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

"""Keeps within bounds what robust access does not cover: the indices of descriptors, and buffer addresses."""

from collections.abc import Iterable

from predraw.analysis.memory import path_of, root_of
from predraw.spirv import Builder, Decoration, Instruction, Module, Op, StorageClass, Type, op_name
from predraw.spirv.constants import default_bits
from predraw.spirv.ir import ACCESS_CHAINS
from predraw.spirv.layout import Placed, scalar_size
from predraw.verifier.addresses import MAX_ADDRESSED, ROW_WORDS, SPARE_BYTES
from predraw.verifier.job import UNSIZED_DESCRIPTORS
from predraw.verifier.request import Inconclusive

_RESOURCES = (StorageClass.UniformConstant, StorageClass.Uniform, StorageClass.StorageBuffer)


def wrap_descriptor_indices(module: Module, instructions: Iterable[Instruction]) -> None:
    """Take each index modulo the array's length. So to a shader, an unsized array repeats for ever."""
    for chain in instructions:
        if chain.op not in ACCESS_CHAINS or len(chain.args) < 2 or not _is_descriptor_array(chain.args[0].type):
            continue
        array, index, code = chain.args[0].type.element, chain.args[1], Builder(module, chain)
        is_sized = array.op == Op.TypeArray and default_bits(array.args[1]) is not None
        length = array.args[1] if is_sized else module.uint(UNSIZED_DESCRIPTORS)
        if index.integer is not None and length.integer:
            chain.set_arg(1, module.uint(index.integer % length.integer))
            continue
        wrapped = code.binary(Op.UMod, _as_word(code, index), _as_word(code, length))
        if index.has(Decoration.NonUniform):
            wrapped.decorate(Decoration.NonUniform)
        chain.set_arg(1, wrapped)


def translate_addresses(module: Module, instructions: Iterable[Instruction], table: Instruction) -> None:
    """Send each access through an address to where `table` says that its buffer is, or else to the spare memory."""
    for access in instructions:
        name = op_name(access.op)
        if access.op == Op.CopyMemory:
            operands = {0: True, 1: False}
        elif access.op in (Op.GlslModf, Op.GlslFrexp):
            operands = {1: True}
        elif access.op in (Op.Load, Op.Store) or name.startswith("OpAtomic"):
            operands = {0: access.op not in (Op.Load, Op.AtomicLoad)}
        elif name.startswith("OpCooperative") and any(map(_is_address, access.args)):
            raise Inconclusive(f"it has an {name} through a buffer address, which verify cannot keep in bounds")
        else:
            continue
        for position, is_write in operands.items():
            if _is_address(access.args[position]):
                access.set_arg(position, _translated(Builder(module, access), access, position, is_write, table))


def _is_descriptor_array(pointer: Type) -> bool:
    if pointer.storage_class not in _RESOURCES or pointer.element.op not in (Op.TypeArray, Op.TypeRuntimeArray):
        return False
    return pointer.storage_class == StorageClass.UniformConstant or pointer.element.element.is_block


def _is_address(value: Instruction) -> bool:
    return value.type.storage_class == StorageClass.PhysicalStorageBuffer


def _as_word(code: Builder, value: Instruction) -> Instruction:
    word = code.module.int_type()
    return code.bitcast(value, word) if value.type.width == 32 else code.emit(Op.UConvert, word, value)


def _translated(code: Builder, access: Instruction, position: int, is_write: bool, table: Instruction) -> Instruction:
    module, pointer = code.module, access.args[position]
    root, path = root_of(pointer), path_of(pointer)
    placed = Placed(root.type.element)
    for index in path:
        placed = placed.child(index.integer or 0)
    if (size := placed.end - placed.offset) > SPARE_BYTES:
        raise Inconclusive(f"it moves more than {SPARE_BYTES} bytes at once through a buffer address")
    pair = module.vector_type(module.int_type(), 2)
    offset, number = code.parts(code.bitcast(pointer, pair))
    row = code.select(code.compare(Op.ULessThanEqual, number, MAX_ADDRESSED), number, module.uint(0))

    def column(row: Instruction, index: int) -> Instruction:
        return code.load(table, 0, code.binary(Op.IAdd, code.binary(Op.IMul, row, ROW_WORDS), index))

    limit = column(row, 2)
    misalignment = code.binary(Op.BitwiseAnd, offset, max(1, scalar_size(placed.type)) - 1)
    is_inside = code.compare(Op.IEqual, misalignment, 0)
    for end in (offset, code.binary(Op.IAdd, offset, size)):
        is_inside = code.binary(Op.LogicalAnd, is_inside, code.compare(Op.ULessThanEqual, end, limit))
    row = code.select(is_inside, row, module.uint(0))
    within = code.select(is_inside, offset, module.uint(SPARE_BYTES * is_write))
    # The root moves, and not the pointer itself, since only the way from the root tells the layout of a matrix.
    low, high = _add(code, (column(row, 0), column(row, 1)), (within, module.uint(0)))
    low, high = _add(code, (low, high), tuple(code.parts(code.bitcast(root, pair))))
    borrow = code.select(code.compare(Op.ULessThan, low, offset), module.uint(1), module.uint(0))
    moved = code.binary(Op.ISub, low, offset), code.binary(Op.ISub, code.binary(Op.ISub, high, number), borrow)
    moved_root = code.bitcast(code.construct(pair, moved), root.type)
    return code.emit(Op.AccessChain, pointer.type, moved_root, *path) if path else moved_root


def _add(code: Builder, left: tuple[Instruction, ...], right: tuple[Instruction, ...]) -> tuple[Instruction, ...]:
    """A sum of 64 bits, as two words, since the module may have no wider integers."""
    low = code.binary(Op.IAdd, left[0], right[0])
    carry = code.select(code.compare(Op.ULessThan, low, left[0]), code.module.uint(1), code.module.uint(0))
    return low, code.binary(Op.IAdd, code.binary(Op.IAdd, left[1], right[1]), carry)

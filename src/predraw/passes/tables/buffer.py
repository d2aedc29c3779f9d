"""The granted buffer: where records go in it, how it is declared, and the loads from it.

It is one structure, with an array of unsigned words, vectors or narrow integers for each run of records. Records whose
bytes are already there, as a whole table or as a slice of one, are not stored again.
"""

from typing import NamedTuple

from predraw.passes.context import Context
from predraw.passes.settings import Binding
from predraw.passes.tables.records import MAX_LOAD, Records
from predraw.spirv import Builder, Capability, Decoration, Instruction, Op, Type
from predraw.spirv.blocks import Member, member_numbers, new_block, padded
from predraw.spirv.layout import align
from predraw.support.text import identifier

UNIFORM_LIMIT = 1 << 14
STORAGE_LIMIT = 1 << 27
"""The ranges that every Vulkan device can bind."""


class _Narrow(NamedTuple):
    feature: str
    capabilities: tuple[int, int]
    extension: str
    core_version: tuple[int, int]


_NARROW = {
    1: _Narrow(
        "storage8",
        (Capability.StorageBuffer8BitAccess, Capability.UniformAndStorageBuffer8BitAccess),
        "SPV_KHR_8bit_storage",
        (1, 5),
    ),
    2: _Narrow(
        "storage16",
        (Capability.StorageBuffer16BitAccess, Capability.UniformAndStorageBuffer16BitAccess),
        "SPV_KHR_16bit_storage",
        (1, 3),
    ),
}


class _Array:
    def __init__(self, start: int, end: int, unit: int) -> None:
        self.start, self.end, self.unit = start, end, unit
        self.name = ""
        """That of the first table in it that has one."""


class Placement(NamedTuple):
    """Records in the buffer. They begin `offset` bytes into an array."""

    records: Records
    array: _Array
    offset: int


class TableBuffer:
    def __init__(self, context: Context, place: Binding) -> None:
        self.context = context
        self.place = place
        self.limit = UNIFORM_LIMIT if place.is_uniform else STORAGE_LIMIT
        self._stored = context.storage.tables.copy()
        """The buffer's bytes. They replace the pipeline's when the first load is emitted."""
        self._arrays: list[_Array] = []
        self._variable: Instruction | None = None
        self._members: dict[int, int] = {}
        """The number of the member at each offset."""

    @property
    def is_used(self) -> bool:
        return bool(self._arrays)

    @property
    def room(self) -> int:
        return self.limit - align(len(self._stored), MAX_LOAD)

    @property
    def narrow_units(self) -> tuple[int, ...]:
        """The sizes of load below a word that the module may use."""
        module = self.context.module
        if self.place.is_uniform or self.context.settings.is_on("portable"):
            return ()
        return tuple(
            unit
            for unit, narrow in _NARROW.items()
            # 8-bit storage needs the StorageBuffer class, which we use from SPIR-V 1.3 on.
            if (narrow.feature in self.context.settings.allow or self._declares(narrow))
            and (unit > 1 or module.version >= (1, 3))
        )

    def growth(self, records: Records) -> int:
        """The most bytes that placing these records can add."""
        return 0 if self._find(records) else align(len(records.data), MAX_LOAD)

    def reserve(self, records: Records, name: str) -> Placement:
        """Place records. Reserve long ones first, so that the short ones can be found inside them."""
        stored, unit = self._stored, self._unit(records)
        if (placement := self._find(records)) is None:
            start = align(len(stored), unit)
            array = _Array(start, start + align(len(records.data), unit), unit)
            stored += bytes(start - len(stored)) + records.data.ljust(align(array.end, 4) - start, b"\0")
            placement = Placement(records, array, 0)
        placement.array.name = placement.array.name or identifier(name)
        if placement.array not in self._arrays:
            self._arrays.append(placement.array)
        return placement

    def load(self, builder: Builder, placement: Placement, index: Instruction, numbers: list[int]) -> list[Instruction]:
        """Some words of the record at an index that is in range. Call this only after the last `reserve`."""
        variable = self._variable or self._declare()
        member = self._members[placement.array.start]
        size, unit = placement.records.size, placement.array.unit
        if self.place.is_uniform and size < MAX_LOAD:
            # std140 has no array of words, so they are the components of vectors.
            first = _scaled(builder, index, size, 4)
            places = [builder.binary(Op.IAdd, first, placement.offset // 4 + number) for number in numbers]
            split = [
                (builder.binary(Op.ShiftRightLogical, at, 2), builder.binary(Op.BitwiseAnd, at, 3)) for at in places
            ]
            return [builder.load(variable, member, *pair) for pair in split]
        first = _scaled(builder, index, size, unit)
        loaded = {
            step: builder.load(variable, member, builder.binary(Op.IAdd, first, placement.offset // unit + step))
            for step in dict.fromkeys(number // 4 for number in numbers)
        }
        if unit < 4:
            return [builder.emit(Op.UConvert, builder.module.int_type(), value) for value in loaded.values()]
        return [builder.extract(loaded[number // 4], *[number % 4][: unit > 4]) for number in numbers]

    def _unit(self, records: Records) -> int:
        return MAX_LOAD if self.place.is_uniform else records.unit

    def _find(self, records: Records) -> Placement | None:
        stored, unit = self._stored, self._unit(records)
        start = stored.find(records.data)
        while start >= 0:
            end = start + align(len(records.data), unit)
            if start % records.unit == 0:
                # A structure's members may not overlap, so a slice has to be read through the array around it.
                others = [array for array in self._arrays if array.start < end and start < array.end]
                for array in others:
                    if array.unit == unit and array.start <= start and start + len(records.data) <= array.end:
                        return Placement(records, array, start - array.start)
                if not others and start % unit == 0 and end <= len(stored):
                    return Placement(records, _Array(start, end, unit), 0)
            start = stored.find(records.data, align(start + 1, records.unit))
        return None

    def _declares(self, narrow: _Narrow) -> bool:
        return any(capability in self.context.module.capabilities for capability in narrow.capabilities)

    def _declare(self) -> Instruction:
        module = self.context.module
        self._arrays.sort(key=lambda array: array.start)
        members = []
        for number, array in enumerate(self._arrays):
            length = module.uint((array.end - array.start) // array.unit)
            type = module.new_type(Op.TypeArray, [self._element(array.unit), length])
            type.decorate(Decoration.ArrayStride, array.unit)
            members.append(Member(array.start, type, f"table{number}_{array.name}".rstrip("_")))
        if self.context.settings.is_on("portable"):
            members = padded(module, members)
        block = new_block(module, members)
        self._members = member_numbers(block)
        self._variable = self.context.add_buffer("predraw_tables", block, self.place)
        if not self.place.is_uniform:
            # With nothing aliasing it, drivers may reorder its loads and use their scalar or constant caches.
            self._variable.decorate(Decoration.Restrict)
        self.context.storage.tables[:] = self._stored
        self.context.roles.add("tables")
        return self._variable

    def _element(self, unit: int) -> Type:
        module = self.context.module
        if unit >= 4:
            return module.vector_type(module.int_type(), unit // 4)
        narrow = _NARROW[unit]
        if not self._declares(narrow):
            module.require(narrow.capabilities[0])
            if module.version < narrow.core_version:
                module.require_extension(narrow.extension)
            self.context.requires.add(narrow.feature)
        return module.int_type(8 * unit)


def _scaled(builder: Builder, index: Instruction, size: int, unit: int) -> Instruction:
    """The number of the unit in which a record starts."""
    if size < unit:
        return builder.binary(Op.ShiftRightLogical, index, (unit // size).bit_length() - 1)
    return builder.binary(Op.IMul, index, size // unit)

"""What the instrumented copies of a shader share: code around the entry point, and buffers of words of their own."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

from predraw.spirv import (
    NO_TYPE,
    Builder,
    BuiltIn,
    Capability,
    Decoration,
    Function,
    Instruction,
    Module,
    Op,
    StorageClass,
    Type,
    decode,
    encode,
)
from predraw.spirv.calls import reached_functions
from predraw.spirv.interface import Place, declare_buffer, declare_function, require_builtin
from predraw.spirv.stages import stage_name
from predraw.verifier.instrument.bounds import translate_addresses, wrap_descriptor_indices
from predraw.verifier.job import ADDRESS_TABLE, ShaderStage

_VECTORS = (BuiltIn.GlobalInvocationId, BuiltIn.LocalInvocationId, BuiltIn.WorkgroupId)


class Copy:
    """A module cut down to one entry point, to be changed and then encoded by `finish`."""

    def __init__(self, spirv: bytes, entry_index: int) -> None:
        module = self.module = decode(spirv)
        module.byte_order = "little"
        entry = module.entry_points[entry_index]
        module.entry_points = [entry]
        module.modes = [mode for mode in module.modes if mode.function is entry.function]
        self.functions = reached_functions(module, entry.function)
        """The shader's own functions, without any that are added."""
        self.word = module.int_type()
        self.loaded_constants: frozenset[int] = frozenset()

    def wrap(self) -> tuple[Builder, Builder]:
        """Make a new entry point that calls the present one, and return builders for before and after the call."""
        module, entry = self.module, self.module.entry_points[0]
        wrapper = declare_function(module)
        code = Builder(module, wrapper.blocks[0])
        call = code.emit(Op.FunctionCall, module.void_type(), entry.function)
        end = code.emit(Op.Return, NO_TYPE)
        module.entry_points = [entry._replace(function=wrapper)]
        module.modes = [mode._replace(function=wrapper) for mode in module.modes]
        return Builder(module, call), Builder(module, end)

    def add_words(self, place: Place) -> Instruction:
        """Declare `buffer { uint words[]; }`."""
        module = self.module
        array = module.new_type(Op.TypeRuntimeArray, [self.word])
        array.decorate(Decoration.ArrayStride, 4)
        block = module.new_type(Op.TypeStruct, [array])
        block.decorate(Decoration.Offset, 0, member=0)
        return declare_buffer(module, "predraw_words", block, *place)

    def add_private(self, type: Type) -> Instruction:
        return self.module.add_variable(type, StorageClass.Private, self.module.null(type))

    def builtin(self, code: Builder, builtin: int) -> Instruction:
        """Load a built-in input as unsigned, declaring it if the shader has not."""
        type = self.module.vector_type(self.word, 3 if builtin in _VECTORS else 1)
        variable = require_builtin(self.module, self.module.entry_points[0], builtin, type)
        return code.bitcast(code.load(variable), type)

    def keep_loops(self) -> None:
        """Drop the hints to unroll. They change no result, and can make compiling take minutes."""
        for merge in self.find_all(Op.LoopMerge):
            merge.literals = (0,)

    def find_all(self, *ops: int) -> list[Instruction]:
        return [instruction for function in self.functions for instruction in function.find_all(*ops)]

    def instructions(self) -> list[Instruction]:
        return [instruction for function in self.functions for instruction in function.instructions()]

    def finish(self) -> ShaderStage:
        """Encode it, once it is safe to give to a driver with any inputs."""
        wrap_descriptor_indices(self.module, self.instructions())
        if Capability.PhysicalStorageBufferAddresses in self.module.capabilities:
            translate_addresses(self.module, self.instructions(), self.add_words(ADDRESS_TABLE))
        entry = self.module.entry_points[0]
        return ShaderStage(encode(self.module), entry.name, stage_name(entry.model), self.loaded_constants)


class Controls:
    """Words of a buffer that steer an instrumented shader. Each function loads those that it needs as it starts."""

    def __init__(self, copy: Copy, place: Place) -> None:
        self._module = copy.module
        self.buffer = copy.add_words(place)
        self.read = functools.cache(self._read)

    def _read(self, function: Function, index: int, type: Type) -> Instruction:
        """A word as a 32-bit scalar, or repeated over a vector."""
        if not type.is_scalar:
            scalar = self.read(function, index, type.scalar)
            return Builder(self._module, scalar.next).splat(scalar, type.components)
        code = Builder(self._module, function.blocks[0].head)
        word = code.load(self.buffer, 0, index)
        return code.compare(Op.INotEqual, word, 0) if type.is_bool else code.bitcast(word, type)


@contextmanager
def replacing(module: Module, value: Instruction) -> Iterator[tuple[Builder, list[Instruction]]]:
    """Yield a builder just after `value`, and a list holding it. Its users then get the list's last item instead."""
    users, versions = list(value.users), [value]
    yield Builder(module, value.next), versions
    for user in users:
        user.replace_arg(value, versions[-1])


def filled(code: Builder, type: Type, number: Instruction, limit: int = 256) -> Instruction | None:
    """A value whose every scalar is converted from the signed integer `number`, or for floats from its share of 2**31
    if that is over a quarter. None if the type is large or opaque.
    """
    module = code.module
    if type.is_scalar:
        if type.is_bool:
            return code.compare(Op.INotEqual, code.binary(Op.BitwiseAnd, number, 1), 0)
        if type.is_integer:
            return code.bitcast(number, type) if type.width == 32 else code.emit(Op.SConvert, type, number)
        # Through 32 bits, since a module may store narrow floats without being able to compute with them.
        single = code.emit(Op.ConvertSToF, module.float_type(), number)
        # Whole numbers alone would never land inside a texture, or within the range of a `mix`.
        fraction = code.binary(Op.FMul, single, module.float_constant(single.type, 2.0**-31))
        single = code.select(code.compare(Op.SGreaterThan, number, 1 << 29), fraction, single)
        return single if type is single.type else code.emit(Op.FConvert, type, single)
    if not type.length or type.length > limit:
        return None
    kinds = dict.fromkeys(type.child(index) for index in range(type.length))
    values = {kind: filled(code, kind, number, limit // type.length) for kind in kinds}
    parts = [part for index in range(type.length) if (part := values[type.child(index)])]
    return code.construct(type, parts) if len(parts) == type.length else None

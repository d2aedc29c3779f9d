"""SPIR-V as an editable graph: `decode` bytes into a `Module`, change it, and `encode` it again.

- `ir` has `Instruction`, and its kinds `Type`, `Block` and `Function`. An instruction is also its own result.
- `module` owns the globals, and interns types and constants. `Builder` adds instructions.
- `layout` places types in memory, by a rule or as their decorations say.
- `interface` reads and declares one binding, built-in or workgroup size, and `reflection` describes a whole module.
- `calls` is the call graph, and `specialization` gives specialization constants their values.
- GLSL.std.450 and shader debug instructions are opcodes like any other: `Op.GlslSqrt`, `Op.DebugValue`.
"""

from predraw.spirv.builder import Builder
from predraw.spirv.constants import Bits, bits_to_float, constant_bits, float_to_bits, to_signed
from predraw.spirv.decode import decode
from predraw.spirv.encode import encode
from predraw.spirv.enums import (
    DEBUG_BASE,
    GLSL_BASE,
    AddressingModel,
    BuiltIn,
    Capability,
    Decoration,
    Dim,
    ExecutionMode,
    ExecutionModel,
    FPFastMathMode,
    FunctionControl,
    GroupOperation,
    ImageFormat,
    ImageOperands,
    LoopControl,
    MemoryAccess,
    MemoryModel,
    Op,
    Scope,
    SelectionControl,
    StorageClass,
)
from predraw.spirv.ir import NO_BLOCK, NO_TYPE, REMOVED, Annotation, Block, Function, Instruction, Line, Type
from predraw.spirv.module import EntryPoint, Mode, Module
from predraw.spirv.operands import MalformedModule, UnsupportedModule, enum_name, op_name, pack_string, unpack_string

__all__ = [
    "DEBUG_BASE", "GLSL_BASE", "NO_BLOCK", "NO_TYPE", "REMOVED", "AddressingModel", "Annotation", "Bits", "Block",
    "Builder", "BuiltIn", "Capability", "Decoration", "Dim", "EntryPoint", "ExecutionMode", "ExecutionModel",
    "FPFastMathMode", "Function", "FunctionControl", "GroupOperation", "ImageFormat", "ImageOperands", "Instruction",
    "Line", "LoopControl", "MalformedModule", "MemoryAccess", "MemoryModel", "Mode", "Module", "Op", "Scope",
    "SelectionControl", "StorageClass", "Type", "UnsupportedModule", "bits_to_float", "constant_bits", "decode",
    "encode", "enum_name", "float_to_bits", "op_name", "pack_string", "to_signed", "unpack_string",
]  # fmt: skip

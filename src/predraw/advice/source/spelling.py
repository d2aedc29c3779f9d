"""Rebuilds an expression in GLSL's spelling from the instructions and names of a module that no pass has touched."""

from collections.abc import Callable, Sequence

from predraw.semantics import ASSEMBLIES
from predraw.spirv import (
    NO_BLOCK,
    BuiltIn,
    Decoration,
    Instruction,
    Op,
    StorageClass,
    Type,
    bits_to_float,
    constant_bits,
    enum_name,
    op_name,
    to_signed,
)
from predraw.spirv.interface import decoration_value, place_of
from predraw.spirv.ir import ACCESS_CHAINS, CONSTANTS, VARIABLES

ELLIPSIS = "..."
PRECEDENCE = {
    **dict.fromkeys(("*", "/", "%"), 11), **dict.fromkeys(("+", "-"), 10), **dict.fromkeys(("<<", ">>"), 9),
    **dict.fromkeys(("<", ">", "<=", ">="), 8), **dict.fromkeys(("==", "!="), 7),
    "&": 6, "^": 5, "|": 4, "&&": 3, "||": 2, "?": 1, ":": 1,
}  # fmt: skip
_UNARY, _TIGHTEST = 12, 13
_MAX_DEPTH = 24
_MAX_VISITS = 200

_OPERATOR_NAMES = {
    "+": "IAdd FAdd",
    "-": "ISub FSub",
    "*": "IMul FMul VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix",
    "/": "UDiv SDiv FDiv",
    "%": "UMod SMod SRem FRem",
    "<<": "ShiftLeftLogical",
    ">>": "ShiftRightLogical ShiftRightArithmetic",
    "<": "ULessThan SLessThan FOrdLessThan FUnordLessThan",
    ">": "UGreaterThan SGreaterThan FOrdGreaterThan FUnordGreaterThan",
    "<=": "ULessThanEqual SLessThanEqual FOrdLessThanEqual FUnordLessThanEqual",
    ">=": "UGreaterThanEqual SGreaterThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual",
    "==": "IEqual FOrdEqual FUnordEqual LogicalEqual",
    "!=": "INotEqual FOrdNotEqual FUnordNotEqual LogicalNotEqual",
    "&": "BitwiseAnd",
    "^": "BitwiseXor",
    "|": "BitwiseOr",
    "&&": "LogicalAnd",
    "||": "LogicalOr",
}
_FUNCTION_NAMES = {
    "abs": "GlslFAbs GlslSAbs",
    "sign": "GlslFSign GlslSSign",
    "min": "GlslFMin GlslSMin GlslUMin GlslNMin",
    "max": "GlslFMax GlslSMax GlslUMax GlslNMax",
    "clamp": "GlslFClamp GlslSClamp GlslUClamp GlslNClamp",
    "mix": "GlslFMix",
    "mod": "FMod",
    "atan": "GlslAtan2",
    "inverse": "GlslMatrixInverse",
    "inversesqrt": "GlslInverseSqrt",
    "smoothstep": "GlslSmoothStep",
    "bitfieldExtract": "BitFieldSExtract BitFieldUExtract",
    "bitfieldReverse": "BitReverse",
    "texture": "ImageSampleImplicitLod ImageSampleDrefImplicitLod",
    "textureLod": "ImageSampleExplicitLod ImageSampleDrefExplicitLod",
    "textureGather": "ImageGather ImageDrefGather",
    "textureSize": "ImageQuerySize ImageQuerySizeLod",
    "texelFetch": "ImageFetch",
    "imageLoad": "ImageRead",
}
_OPERATORS, _FUNCTIONS = (
    {getattr(Op, name): spelling for spelling, names in table.items() for name in names.split()}
    for table in (_OPERATOR_NAMES, _FUNCTION_NAMES)
)
_PREFIXES = {Op.SNegate: "-", Op.FNegate: "-", Op.Not: "~", Op.LogicalNot: "!"}
_CONVERSIONS = frozenset(
    {Op.ConvertFToU, Op.ConvertFToS, Op.ConvertSToF, Op.ConvertUToF, Op.UConvert, Op.SConvert, Op.FConvert, Op.Bitcast}
)
_UNWRITTEN = frozenset({Op.Load, Op.CopyObject, Op.CopyLogical, Op.Image, Op.SampledImage, Op.ConvertUToPtr})
# glslang gives these names to its own temporaries.
TEMPORARIES = ("", "param", "indexable")
_Text = tuple[str, int]
"""An expression, and the precedence of its outermost operator."""


def spell(
    value: Instruction, is_elsewhere: Callable[[Instruction], bool] = lambda _: False, depth: int = _MAX_DEPTH
) -> str:
    """The expression down to some depth, less the parts that are in other statements."""
    return _Speller(value, is_elsewhere).text(value, depth)[0]


def spell_briefly(value: Instruction, length: int) -> str:
    """As many of the outermost operations as fit."""
    text = ELLIPSIS
    for depth in range(1, _MAX_DEPTH):
        longer = spell(value, depth=depth)
        if len(longer) > length and depth > 1:
            break
        if ELLIPSIS not in (text := longer):
            break
    return text


def type_name(type: Type) -> str:
    lengths = ""
    while type.op in (Op.TypeArray, Op.TypeRuntimeArray):
        lengths += f"[{type.length or ''}]"
        type = type.element
    if not type.width:
        return (type.name or "struct") + lengths
    if type.scalar.op == Op.TypeFloat and not type.is_float:
        return f"{'bfloat16_t' if type.width == 16 else 'float8_t'}{lengths}"
    letter = "b" if type.is_bool else "" if not type.is_integer else "i" if type.is_signed else "u"
    scalar = {"b": "bool", "": "float", "i": "int", "u": "uint"}[letter]
    if type.width not in (1, 32):
        scalar, letter = f"{scalar}{type.width}_t", f"{letter or 'f'}{type.width}"
    if type.op == Op.TypeMatrix:
        rows = type.element.length
        return f"{letter}mat{type.length}{f'x{rows}' * (rows != type.length)}{lengths}"
    return (f"{letter}vec{type.length}" if type.length else scalar) + lengths


class _Speller:
    def __init__(self, root: Instruction, is_elsewhere: Callable[[Instruction], bool]) -> None:
        self._root = root
        self._is_elsewhere = is_elsewhere
        self._visits = 0

    def text(self, value: Instruction, depth: int) -> _Text:
        op, args = value.op, value.args
        self._visits += 1
        if self._visits > _MAX_VISITS:
            return ELLIPSIS, _TIGHTEST
        if op in VARIABLES:
            return self._variable(value, depth)
        if value.name not in TEMPORARIES and (value is not self._root or op == Op.Phi):
            return value.name, _TIGHTEST
        if op in CONSTANTS:
            return _constant(value), _TIGHTEST
        if value.block is NO_BLOCK or op == Op.Phi or not args or self._is_elsewhere(value):
            return ELLIPSIS, _TIGHTEST
        # What only names a part of a variable is worth more than it takes, so it uses up no depth.
        if op in _UNWRITTEN or (op == Op.Bitcast and value.type.is_integer and args[0].type.is_integer):
            return self.text(args[0], depth)
        if op in ACCESS_CHAINS or op == Op.PtrAccessChain:
            return self._part(value, depth), _TIGHTEST
        if op == Op.CompositeExtract:
            return _member(self._operand(args[0], depth, _TIGHTEST), args[0].type, value.literals), _TIGHTEST
        if op == Op.VectorShuffle and all(pick < min(args[0].type.components, 4) for pick in value.literals):
            return (
                f"{self._operand(args[0], depth, _TIGHTEST)}.{''.join('xyzw'[at] for at in value.literals)}",
                _TIGHTEST,
            )
        return self._operation(value, depth - 1) if depth > 0 else (ELLIPSIS, _TIGHTEST)

    def _operation(self, value: Instruction, depth: int) -> _Text:
        op, args = value.op, value.args
        if symbol := _OPERATORS.get(op):
            level = PRECEDENCE[symbol]
            left, right = (self._operand(_unsplat(arg), depth, level + at) for at, arg in enumerate(args))
            return f"{left} {symbol} {right}", level
        if op in _PREFIXES:
            return _PREFIXES[op] + self._operand(args[0], depth, _TIGHTEST), _UNARY
        if op == Op.Select:
            return "{} ? {} : {}".format(*(self._operand(_unsplat(arg), depth, 2) for arg in args)), 1
        if op == Op.FunctionCall:
            name, args = args[0].name.partition("(")[0] or "function", args[1:]
        elif op in ASSEMBLIES or op in _CONVERSIONS:
            name, args = type_name(value.type), _sources(value) if op in ASSEMBLIES else args
        else:
            name = _FUNCTIONS.get(op) or op_name(op).removeprefix("Op")
            name = name[0].lower() + name[1:]
        return f"{name}({', '.join(self.text(arg, depth)[0] for arg in args)})", _TIGHTEST

    def _operand(self, value: Instruction, depth: int, least: int) -> str:
        text, level = self.text(value, depth)
        return text if level >= least else f"({text})"

    def _variable(self, variable: Instruction, depth: int) -> _Text:
        if variable.name not in TEMPORARIES:
            return variable.name, _TIGHTEST
        stored = [user.args[1] for user in variable.users if user.op == Op.Store] or variable.args
        if not stored or variable.type.storage_class not in (StorageClass.Function, StorageClass.Private):
            return _unnamed(variable), _TIGHTEST
        # A temporary with several values stands for a `?:`. Its last one that is no constant says the most.
        computed = [value for value in stored if value.block is not NO_BLOCK] or stored
        return self.text(computed[-1], depth - (len(stored) > 1)) if depth >= 0 else (ELLIPSIS, _TIGHTEST)

    def _part(self, chain: Instruction, depth: int) -> str:
        base, *indices = chain.args
        text, type = self._operand(base, depth, _TIGHTEST), base.type.element
        if chain.op == Op.PtrAccessChain:
            text += f"[{self.text(indices.pop(0), depth - 1)[0]}]"
        for index in indices:
            if index.integer is None:
                text += f"[{self.text(index, depth - 1)[0]}]"
            else:
                text = _member(text, type, (index.integer,))
            type = type.child(index.integer or 0)
        return text


def _member(text: str, type: Type, path: Sequence[int]) -> str:
    text = f"({text})" if text == ELLIPSIS else text
    for index in path:
        if type.op == Op.TypeStruct:
            # Front ends wrap things in structures of one, which the source lacks.
            name = type.member_name(index) or ("" if len(type.members) == 1 else f"_m{index}")
            text = ".".join(filter(None, (text, name)))
        else:
            text += f".{'xyzw'[index]}" if type.op == Op.TypeVector and index < 4 else f"[{index}]"
        type = type.child(index)
    return text


def _unnamed(variable: Instruction) -> str:
    """Nothing for a block whose members stand alone in the source, and otherwise what tells the variable apart."""
    type = variable.data_type
    if type.op == Op.TypeStruct and type.member_name(0):
        return ""
    if (built_in := decoration_value(variable, Decoration.BuiltIn)) is not None:
        return f"gl_{enum_name(BuiltIn, built_in)}"
    if place := place_of(variable):
        return "set{}_binding{}".format(*place)
    if (location := decoration_value(variable, Decoration.Location)) is not None:
        return f"location{location}"
    return "push" if variable.type.storage_class == StorageClass.PushConstant else f"_{variable.id}"


def _constant(value: Instruction) -> str:
    type = value.type
    if type.op == Op.TypeVector:
        parts = list(map(_constant, value.args)) or ["0"]
        return f"{type_name(type)}({', '.join(parts[:1] if len(set(parts)) == 1 else parts)})"
    if type.op == Op.TypeArray:
        return "table"
    if not type.is_scalar or not isinstance(bits := constant_bits(value), int):
        return f"{type_name(type)}({ELLIPSIS})"
    if type.is_bool:
        return "true" if bits else "false"
    if type.is_float:
        return repr(float(f"{bits_to_float(bits, type.width):.6g}"))
    return str(to_signed(bits, type.width)) if type.is_signed else hex(bits) if bits > 0xFFFF else str(bits)


def _unsplat(value: Instruction) -> Instruction:
    """An operator takes a scalar for a vector that repeats it."""
    is_splat = value.op in (Op.CompositeConstruct, Op.ConstantComposite) and len(set(value.args)) == 1
    return value.args[0] if is_splat and value.type.op == Op.TypeVector else value


def _sources(assembly: Instruction) -> list[Instruction]:
    """The arguments of a constructor. Compilers take `mat3(m)` and `vec4(v, 1)` apart, and this puts them together."""
    parts = assembly.args
    if assembly.type.op == Op.TypeMatrix:
        parts = [part for column in parts for part in (column.args if column.op in ASSEMBLIES else [column])]
    wholes = [part.args[0] if part.op == Op.CompositeExtract else part for part in parts]
    sources = [whole if wholes.count(whole) > 1 else part for part, whole in zip(parts, wholes, strict=True)]
    if len(set(sources)) == 1:
        return sources[:1]
    pairs = zip(sources, [None, *sources], strict=False)
    return [source for source, previous in pairs if source is not previous or source.type.is_scalar]

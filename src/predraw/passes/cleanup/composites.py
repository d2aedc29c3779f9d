"""Sees through the building and taking apart of vectors, matrices, arrays and structures."""

from predraw.spirv import Instruction, Module, Op
from predraw.spirv.ir import CONSTANTS

_UNDEFINED_LANE = 0xFFFFFFFF
_MAX_STEPS = 256


def source_of(composite: Instruction, path: tuple[int, ...]) -> tuple[Instruction, tuple[int, ...]]:
    """The earliest value that holds the part of `composite` at `path`, and the path within that value."""
    for _ in range(_MAX_STEPS):
        op = composite.op
        if op == Op.CompositeExtract and path:
            composite, path = composite.args[0], composite.literals + path
        elif not path:
            break
        elif op == Op.ConstantComposite or (op == Op.CompositeConstruct and composite.type.op != Op.TypeVector):
            if composite.type.length is None:
                break
            composite, path = composite.args[path[0]], path[1:]
        elif op == Op.CompositeConstruct or (op == Op.VectorShuffle and composite.literals[path[0]] != _UNDEFINED_LANE):
            lane = path[0] if op == Op.CompositeConstruct else composite.literals[path[0]]
            for part in composite.args:
                if lane < part.type.components:
                    composite, path = part, (() if part.type.is_scalar else (lane,))
                    break
                lane -= part.type.components
        elif op == Op.CompositeInsert:
            written = composite.literals
            if path[: len(written)] == written:
                composite, path = composite.args[0], path[len(written) :]
            elif written[: len(path)] != path:
                composite = composite.args[1]
            else:
                break
        else:
            break
    return composite, path


def simplify_extract(module: Module, extract: Instruction) -> Instruction | None:
    source, path = source_of(extract.args[0], extract.literals)
    if not path:
        return source
    if source.op == Op.ConstantNull:
        return module.null(extract.type)
    if source is not extract.args[0]:
        extract.rewrite(Op.CompositeExtract, [source], path)
    return None


def simplify_assembly(module: Module, built: Instruction) -> Instruction | None:
    """A construct, shuffle or insert that makes a constant, or only puts a value back together."""
    length = built.type.length
    if length is None or (built.op == Op.CompositeInsert and built.type.op != Op.TypeVector):
        return None
    whole: Instruction | None = None
    constants = []
    for index in range(length):
        source, path = source_of(built, (index,))
        if not path and source.op in CONSTANTS and whole is None:
            constants.append(source)
            continue
        if not path and source.op == Op.CompositeExtract:
            source, path = source.args[0], source.literals
        if constants or path != (index,) or source.type is not built.type or source is not (whole or source):
            return None
        whole = source
    if whole is built:
        return None
    return whole or module.value(Op.ConstantComposite, built.type, constants)

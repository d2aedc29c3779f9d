"""The names of shader stages, and a module's entry points without decoding it."""

from predraw.spirv.enums import ExecutionModel, Op
from predraw.spirv.framing import HEADER_WORDS, read_words
from predraw.spirv.operands import enum_name, unpack_string

_STAGES = {
    ExecutionModel.Vertex: "vertex",
    ExecutionModel.TessellationControl: "tessellation-control",
    ExecutionModel.TessellationEvaluation: "tessellation-evaluation",
    ExecutionModel.Geometry: "geometry",
    ExecutionModel.Fragment: "fragment",
    ExecutionModel.GLCompute: "compute",
    ExecutionModel.TaskEXT: "task",
    ExecutionModel.MeshEXT: "mesh",
    ExecutionModel.RayGenerationKHR: "ray-generation",
    ExecutionModel.IntersectionKHR: "intersection",
    ExecutionModel.AnyHitKHR: "any-hit",
    ExecutionModel.ClosestHitKHR: "closest-hit",
    ExecutionModel.MissKHR: "miss",
    ExecutionModel.CallableKHR: "callable",
}


def stage_name(model: int) -> str:
    return _STAGES.get(model) or enum_name(ExecutionModel, model)


def scan_entry_points(spirv: bytes) -> list[tuple[str, str]]:
    """The name and the stage of each entry point. The module must be well framed, but its opcodes may be unknown."""
    words = read_words(spirv)[0]
    found = []
    position = HEADER_WORDS
    while position < len(words) and (op := words[position] & 0xFFFF) not in (Op.Name, Op.Decorate, Op.Function):
        end = position + (words[position] >> 16)
        if op == Op.EntryPoint and end > position + 3:
            found.append((unpack_string(words[position + 3 : end]), stage_name(words[position + 1])))
        position = end
    return found

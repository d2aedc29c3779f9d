"""Makes a whole graphics pipeline of real stages, in which a driver removes and moves work between them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from predraw.device.partners import patch_size
from predraw.device.vulkan import pipelines
from predraw.device.vulkan.binding import make, vk
from predraw.device.vulkan.device import Scope
from predraw.spirv import Decoration, ExecutionMode, Op, Type
from predraw.spirv.constants import default_bits
from predraw.spirv.interface import decoration_value
from predraw.spirv.reflection import EntryPoint, InterfaceVariable
from predraw.support.errors import PredrawError

_ORDER = ("task", "mesh", "vertex", "tessellation-control", "tessellation-evaluation", "geometry", "fragment")
_NEEDS = {
    "task": ("mesh",),
    "tessellation-control": ("tessellation-evaluation",),
    "tessellation-evaluation": ("tessellation-control",),
}
# Their variables have an outer array, with an element for each vertex.
_ARRAYED_INPUTS = ("tessellation-control", "tessellation-evaluation", "geometry")
_ARRAYED_OUTPUTS = ("tessellation-control", "mesh")
_TOPOLOGIES = {
    ExecutionMode.InputPoints: "POINT_LIST",
    ExecutionMode.InputLines: "LINE_LIST",
    ExecutionMode.InputLinesAdjacency: "LINE_LIST_WITH_ADJACENCY",
    ExecutionMode.InputTrianglesAdjacency: "TRIANGLE_LIST_WITH_ADJACENCY",
}
_MAX_LOCATIONS = 256


def check_stages(entries: Sequence[EntryPoint]) -> None:
    """Refuse stages that are no pipeline. A driver would take them, and quietly drop the work on missing inputs."""
    stages = [entry.stage for entry in entries]
    if repeated := [stage for stage in stages if stages.count(stage) > 1]:
        raise PredrawError(f"--link takes the stages of one pipeline, and there are several {repeated[0]} shaders")
    if "compute" in stages:
        raise PredrawError("--link takes the stages of one pipeline, and a compute shader is one by itself")
    if "mesh" not in stages and "vertex" not in stages:
        raise PredrawError("--link needs the pipeline's vertex or mesh shader")
    if "mesh" in stages and (others := set(stages) - {"task", "mesh", "fragment"}):
        raise PredrawError(f"a mesh shader and a {min(others)} shader cannot be in one pipeline")
    for stage in stages:
        if missing := [needed for needed in _NEEDS.get(stage, ()) if needed not in stages]:
            raise PredrawError(f"a {stage} shader needs a {missing[0]} shader in its pipeline")
    ordered = sorted(entries, key=lambda entry: _ORDER.index(entry.stage))
    for producer, consumer in pairwise(ordered):
        written = _locations(producer.outputs, producer.stage in _ARRAYED_OUTPUTS)
        used = (declared for declared in consumer.inputs if declared.variable.users)
        if unwritten := _locations(used, consumer.stage in _ARRAYED_INPUTS).keys() - written.keys():
            raise PredrawError(
                f"the {consumer.stage} shader reads location {min(unwritten)}, "
                f"which the {producer.stage} shader does not write"
            )


def create_linked(
    scope: Scope, layout: pipelines.Layout, stages: Sequence[Any], entries: Sequence[EntryPoint], flags: int
) -> Any:
    """With attributes of the inputs' own types, 8-bit colour or 32-bit integer attachments, and a depth test."""
    by_stage = {entry.stage: entry for entry in entries}
    colors = _locations(by_stage["fragment"].outputs) if "fragment" in by_stage else {}
    formats = [_color_format(colors.get(location)) for location in range(max(colors, default=-1) + 1)]
    state = {
        "pNext": make(
            "VkPipelineRenderingCreateInfo",
            colorAttachmentCount=len(formats),
            pColorAttachmentFormats=formats,
            depthAttachmentFormat=vk.VK_FORMAT_D32_SFLOAT,
        ),
        "pDepthStencilState": make(
            "VkPipelineDepthStencilStateCreateInfo",
            depthTestEnable=1,
            depthWriteEnable=1,
            depthCompareOp=vk.VK_COMPARE_OP_LESS_OR_EQUAL,
        ),
        "pColorBlendState": make(
            "VkPipelineColorBlendStateCreateInfo",
            attachmentCount=len(formats),
            pAttachments=[{"colorWriteMask": 15}] * len(formats),
        ),
    }
    if "vertex" in by_stage:
        state |= _vertex_state(by_stage)
    return pipelines.create_graphics_pipeline(scope, layout, stages, flags=flags, **state)


def _vertex_state(by_stage: Mapping[str, EntryPoint]) -> dict[str, Any]:
    attributes, stride = [], 0
    for location, type in sorted(_locations(by_stage["vertex"].inputs).items()):
        if type is not None:
            attributes.append((location, 0, _format(type, type.components, max(type.width, 16)), stride))
            stride += -(-type.components * max(type.width, 16) // 64) * 8
    control = by_stage.get("tessellation-control")
    modes = by_stage["geometry"].modes if "geometry" in by_stage else {}
    topology = next((name for mode, name in _TOPOLOGIES.items() if mode in modes), "TRIANGLE_LIST")
    return {
        "pVertexInputState": make(
            "VkPipelineVertexInputStateCreateInfo",
            vertexBindingDescriptionCount=1,
            pVertexBindingDescriptions=[(0, stride, vk.VK_VERTEX_INPUT_RATE_VERTEX)],
            vertexAttributeDescriptionCount=len(attributes),
            pVertexAttributeDescriptions=attributes,
        ),
        "pInputAssemblyState": make(
            "VkPipelineInputAssemblyStateCreateInfo",
            topology=getattr(vk, f"VK_PRIMITIVE_TOPOLOGY_{'PATCH_LIST' if control else topology}"),
        ),
        "pTessellationState": make(
            "VkPipelineTessellationStateCreateInfo", patchControlPoints=patch_size(control) if control else 3
        ),
    }


def _color_format(type: Type | None) -> int:
    if type is None:
        return int(vk.VK_FORMAT_UNDEFINED)
    return int(vk.VK_FORMAT_R8G8B8A8_UNORM) if type.is_float else _format(type, 4, 32)


def _format(type: Type, components: int, width: int) -> int:
    encoding = "SFLOAT" if type.is_float else "SINT" if type.is_signed else "UINT"
    return int(getattr(vk, f"VK_FORMAT_{''.join(f'{channel}{width}' for channel in 'RGBA'[:components])}_{encoding}"))


def _locations(variables: Iterable[InterfaceVariable], is_arrayed: bool = False) -> dict[int, Type | None]:
    """The widest scalar or vector at each location. None marks the second half of a vector of doubles."""
    found: dict[int, Type | None] = {}
    for declared in variables:
        type, variable = declared.type, declared.variable
        is_per_vertex = variable.has(Decoration.PerVertexKHR) or (is_arrayed and not variable.has(Decoration.Patch))
        if is_per_vertex and type.op == Op.TypeArray:
            type = type.element
        if declared.builtin is None:
            for location, part in _parts(type, declared.location):
                known = found.get(location)
                found[location] = known if known and part and known.components > part.components else part
    return found


def _parts(type: Type, location: int | None) -> Iterator[tuple[int, Type | None]]:
    if type.op in (Op.TypeStruct, Op.TypeArray, Op.TypeMatrix):
        length = (default_bits(type.args[1]) or 1) if type.op == Op.TypeArray else type.length or 0
        for index in range(length):
            own = decoration_value(type, Decoration.Location, index)
            for taken, part in _parts(type.child(index), location if own is None else own):
                yield taken, part
                location = taken + 1
    elif location is not None:
        if location >= _MAX_LOCATIONS:
            raise PredrawError("its inputs or outputs are larger than any GPU's")
        yield location, type
        if type.width * type.components > 128:
            yield location + 1, None

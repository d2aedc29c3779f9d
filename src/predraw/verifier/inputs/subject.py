"""An entry point of the original, with all that running it takes: its resources, its knobs and its outputs."""

import functools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from predraw.host.manifest import AssumedValue
from predraw.spirv import BuiltIn, Decoration, Module, Op, StorageClass, decode, float_to_bits
from predraw.spirv.calls import reached_functions
from predraw.spirv.interface import Place, decoration_value, workgroup_size
from predraw.spirv.reflection import Reflection, SpecializationConstant, reflect
from predraw.spirv.specialization import specialize
from predraw.verifier.fields import Field
from predraw.verifier.inputs import geometry
from predraw.verifier.inputs.aliases import apply_moves, moved_place, plan_moves
from predraw.verifier.inputs.assumed import patches
from predraw.verifier.inputs.knobs import Number, buffer_knobs, default_of, general_hints, specialization_knob
from predraw.verifier.inputs.pointers import Pointers
from predraw.verifier.inputs.resources import address_table, plan_resources
from predraw.verifier.inputs.values import STYLES, Style
from predraw.verifier.instrument import stages
from predraw.verifier.instrument.editing import Copy
from predraw.verifier.instrument.spec_constants import load_at_run_time, structural_ids
from predraw.verifier.job import (
    ADDRESS_TABLE,
    CLEAR_DEPTH,
    CLEAR_WORD,
    DRAW_PARAMETERS,
    BoundResource,
    Buffer,
    Dispatch,
    Draw,
    Job,
    Results,
    ShaderStage,
)
from predraw.verifier.request import PUSH, Inconclusive, InputSettings, place_name
from predraw.verifier.varyings import Varying, varyings_of

Observation = dict[Hashable, bytes]
"""The bytes of each output, by its key."""

_USUAL_WORKGROUP = 64
_SAMPLES = 4
_UNSEEN = (("SampleMask", 0, 0), ("FragStencilRefEXT", 0, 0))
_KEPT_FILLINGS = 64
_STAGES = ("compute", "vertex", "fragment")


class InputSet(NamedTuple):
    """One set of inputs."""

    data: int
    """Which of the random fillings of buffers, images and vertices."""
    knobs: tuple[Number, ...]
    groups: tuple[int, int, int]
    """The workgroups of a compute shader. For a vertex shader: the vertices, the instances and the first instance."""
    style: Style | None = None
    """That of a special set. An ordinary one's follows from `data`."""
    failing: tuple[AssumedValue, bytes] | None = None
    """A guarded value that does not hold, and what stands in its place."""


class Output(NamedTuple):
    key: Hashable
    name: str
    fields: tuple[Field, ...]
    axes: str
    """What the leading dimensions of the fields are: `pixel`, `vertex`, or `memory` for none."""


class Subject:
    """`resized` moves the specialization constants that size arrays and the workgroup off their defaults.

    `width` moves only that of the workgroup's width, if it has one.
    """

    def __init__(
        self, spirv: bytes, entry_index: int, settings: InputSettings, resized: bool = False, width: int = 0
    ) -> None:
        self.spirv, self.entry_index, self.settings = spirv, entry_index, settings
        self.is_resized = resized or bool(width)
        module = decode(spirv)
        by_id: dict[int, list[SpecializationConstant]] = {}
        for constant in reflect(module).specialization:
            by_id.setdefault(constant.id, []).append(constant)
        self.defaults = {number: max(map(default_of, constants)) for number, constants in by_id.items()}
        self.fixed_constants = _fix_constants(module, entry_index, by_id, settings, resized, width)
        self.reflection = reflect(module)
        entry = self.entry = self.reflection.entry_points[entry_index]
        if entry.stage not in _STAGES:
            raise Inconclusive(f"verify cannot run {entry.stage.replace('-', ' ')} shaders")
        self.capabilities = set(self.reflection.capabilities)
        modules = [*map(decode, settings.earlier), module]
        for earlier in modules[:-1]:
            self.fixed_constants |= specialize(earlier, settings.specialization)[0]
            self.capabilities.update(reflect(earlier).capabilities)
        entries = self._entries = [*(reflect(earlier).entry_points[0] for earlier in modules[:-1]), entry]

        used = [descriptor for stage in entries for descriptor in stage.descriptors]
        declared = self.reflection.descriptors if len(self.reflection.entry_points) == 1 else ()
        unused = [descriptor for descriptor in declared if all(descriptor.place != other.place for other in used)]
        self._moves, pointers = plan_moves([*used, *unused]), Pointers(modules)
        push_blocks = [stage.push_constants for stage in reversed(entries) if stage.push_constants]
        self.resources = plan_resources(used, unused, push_blocks, settings.buffers, self._moves, pointers)
        variables = {place: pointers.values[held.pointer] for place, held in self.resources.items() if held.pointer}
        variables[PUSH] = [variable for stage in modules for variable in stage.variables(StorageClass.PushConstant)]
        for descriptor in used:
            variables.setdefault(moved_place(descriptor, self._moves), []).append(descriptor.variable)
        # Linked stages must agree on a constant, so they keep its default.
        free = (group for number, group in by_id.items() if number not in self.fixed_constants and not settings.earlier)
        self.constant_knobs = list(map(specialization_knob, free))
        self._assumed = [
            patch for value in settings.assumed for patch in patches(value, bytes.fromhex(value.bytes), self.resources)
        ]
        taken = {(place, offset) for place, _, offset, _ in self._assumed}
        knobs = (knob for knob in buffer_knobs(self.resources, variables) if (knob.place, knob.offset) not in taken)
        self.knobs = [*self.constant_knobs, *knobs]
        functions = reached_functions(module, module.entry_points[entry_index].function)
        instructions = [instruction for function in functions for instruction in function.instructions()]
        tables = (value for value in module.globals if value.op == Op.ConstantComposite)
        self.size = len(instructions) + sum(len(table.args) for table in tables)
        """What compiling it costs, roughly. A table is stored element by element."""
        self.hints = general_hints([*module.globals, *instructions])

        self._inputs = [varying for varying in varyings_of(entries[0].inputs) if not varying.is_builtin]
        self.is_instanced = any(variable.builtin == BuiltIn.InstanceIndex for variable in entries[0].inputs)
        self.has_inputs = bool(self._inputs)
        self._outputs = _observable_outputs(self.reflection, entry_index)
        feeder = ShaderStage(stages.feeder(module, self._inputs), "main", "vertex")
        self._earlier = (feeder,) if entries[0].stage == "fragment" else self.earlier_stages(settings.earlier)
        self.writes_depth = any(varying.key[0] == "FragDepth" for varying in self._outputs)
        self.outputs = list(self._list_outputs())
        self._filling = functools.lru_cache(_KEPT_FILLINGS)(self._generate)

    def free_places(self, taken: Iterable[Place] = ()) -> tuple[Place, Place]:
        """Bindings that neither the original nor `taken` has: one for vertex outputs, and one for controls.

        The one after those is for the values of the specialization constants.
        """
        used = (descriptor for stage in self._entries for descriptor in stage.descriptors)
        places = [*(descriptor.place for descriptor in (*self.reflection.descriptors, *used)), *taken]
        last = max((binding for number, binding in places if number == 0), default=-1)
        return (0, last + 1), (0, last + 2)

    def copy(
        self,
        spirv: bytes,
        entry_index: int,
        record: Place,
        edit: Callable[[Copy], object] | None = None,
        timed: bool = False,
    ) -> Copy:
        """A module of this entry point, changed by `edit`, and then so that all its outputs can be seen."""
        copy = self._runnable(spirv, entry_index, edit, timed)
        if self.constant_knobs and not timed:
            load_at_run_time(copy, _constants_place(record), [knob.offset for knob in self.constant_knobs])
        if self.entry.stage != "compute":
            own = _observable_outputs(reflect(copy.module), 0)
            if self.entry.stage == "vertex" and timed:
                stages.sink_outputs(copy, own, record)
            elif self.entry.stage == "vertex":
                stages.capture(copy, own, self._outputs, record)
            for wanted in self._outputs:
                if wanted.stands_for:
                    stages.expose_builtin(copy, own, wanted)
            for varying in own:
                if (variable := varying.variable).decoration(Decoration.Index) == (1,):
                    dropped = (Decoration.Index, Decoration.Location)
                    variable.decorations = tuple(entry for entry in variable.decorations if entry.kind not in dropped)
                    variable.decorate(Decoration.Location, varying.key[1])
        return copy

    def earlier_stages(
        self, modules: Iterable[bytes], edit: Callable[[Copy], object] | None = None
    ) -> tuple[ShaderStage, ...]:
        """Finished copies of the linked stages that run before this one."""
        return tuple(self._runnable(spirv, 0, edit, False).finish() for spirv in modules)

    def _runnable(self, spirv: bytes, entry_index: int, edit: Callable[[Copy], object] | None, timed: bool) -> Copy:
        copy = Copy(spirv, entry_index)
        apply_moves(copy.module, self._moves)
        stages.read_draw_parameters(copy)
        if not timed:
            copy.keep_loops()
        if edit:
            edit(copy)
        return copy

    def _constants(self, input_set: InputSet) -> dict[int, bytes]:
        """The bytes of each specialization constant that the search sets."""
        pairs = zip(self.constant_knobs, input_set.knobs, strict=False)
        return {knob.offset: _packed(value, "u4" if knob.dtype == "?" else knob.dtype) for knob, value in pairs}

    def job(self, input_set: InputSet, shader: ShaderStage, record: Place) -> Job:
        """A run of a finished `copy`. A vertex shader records its outputs at `record`."""
        filling, draw = self._filling(input_set.data, input_set.style)
        pairs = zip(self.knobs, input_set.knobs, strict=True)
        changes = [(knob.place, 0, knob.offset, _packed(value, knob.dtype)) for knob, value in pairs if knob.place]
        changes += [*self._assumed, *(patches(*input_set.failing, self.resources) if input_set.failing else ())]
        patched = {place: list(map(bytearray, filling[place].contents)) for place in {change[0] for change in changes}}
        for place, element, offset, data in changes:
            patched[place][element][offset : offset + len(data)] = data
        bindings = dict(filling)
        for place, elements in patched.items():
            bindings[place] = filling[place]._replace(elements=tuple(Buffer(bytes(data)) for data in elements))
        push = bindings.pop(PUSH).contents[0] if PUSH in bindings else b""
        if self.entry.stage == "vertex":
            bindings[record] = BoundResource.storage(_cleared(stages.capture_fields(self._outputs)[1]))
        if draw:
            draw = self._numbered(draw, input_set)
            bindings[DRAW_PARAMETERS] = BoundResource.storage(draw.parameters, read_back=False)
        if "PhysicalStorageBufferAddresses" in self.capabilities:
            bindings[ADDRESS_TABLE] = address_table()
        if constants := self._constants(input_set):
            bindings[_constants_place(record)] = BoundResource.storage(b"".join(constants.values()), read_back=False)
        command = draw or Dispatch(input_set.groups)
        return Job((*self._earlier, shader), command, bindings, push, self.fixed_constants | constants)

    def _numbered(self, draw: Draw, input_set: InputSet) -> Draw:
        if self._entries[0].stage == "vertex":
            vertices, instances, first = input_set.groups
            draw = draw._replace(vertices=vertices, instances=instances, first_instance=first)
        number, settings = input_set.data, self.settings
        return draw._replace(view=number % settings.views, draw_index=number % settings.draws, sample=number % _SAMPLES)

    def observe(self, results: Results, record: Place) -> Observation:
        seen: Observation = {
            (place, at): data for place, all in results.bindings.items() for at, data in enumerate(all)
        }
        seen.update(enumerate(results.colors))
        seen.update([("vertices", seen.get((record, 0), b"")), ("depth", results.depth)])
        return {output.key: seen[output.key] for output in self.outputs}

    def unwritten(self, job: Job, record: Place) -> Observation:
        """What the outputs hold before `job` runs."""
        pixels = math.prod(geometry.EXTENT)
        bindings = {place: binding.contents for place, binding in job.bindings.items() if binding.read_back}
        colors = (_cleared(16 * pixels),) * len(job.command.colors) if isinstance(job.command, Draw) else ()
        return self.observe(Results(bindings, colors, np.float32(CLEAR_DEPTH).tobytes() * pixels), record)

    def _generate(self, data: int, style: Style | None) -> tuple[Mapping[Place, BoundResource], Draw | None]:
        rng, style = np.random.default_rng([self.settings.seed, data]), style or STYLES[data % len(STYLES)]
        bindings = {place: resource.generate(rng, style) for place, resource in self.resources.items()}
        if self.entry.stage == "fragment":
            colors = [varying for varying in self._outputs if not varying.is_builtin]
            if self.settings.earlier:
                return bindings, geometry.linked_draw(rng, style, self._inputs, colors, self._entries)
            return bindings, geometry.fragment_draw(rng, style, self._inputs, colors)
        return bindings, geometry.vertex_draw(rng, style, self._inputs) if self.entry.stage == "vertex" else None

    def _list_outputs(self) -> Iterable[Output]:
        if self.entry.stage == "vertex":
            yield Output("vertices", "", tuple(stages.capture_fields(self._outputs)[0]), "vertex")
        elif self.entry.stage == "fragment":
            colors = [varying for varying in self._outputs if not varying.is_builtin]
            for location in dict.fromkeys(varying.key[1] for varying in colors):
                fields = tuple(geometry.attachment_field(varying) for varying in colors if varying.key[1] == location)
                yield Output(location, "", fields, "pixel")
            width, height = geometry.EXTENT
            yield Output("depth", "", (Field(("depth",), "f4", 0, (height, width, 1), (4 * width, 4, 4)),), "pixel")
        for place, resource in self.resources.items():
            for index in range(resource.length * resource.is_written):
                name = resource.name + (f"[{index}]" if resource.length > 1 else "")
                yield Output(
                    (place, index),
                    f"{name} ({place_name(resource.declared_at or place)})".strip(),
                    resource.fields,
                    "memory",
                )


def _constants_place(record: Place) -> Place:
    return record[0], record[1] + 2


def _observable_outputs(reflection: Reflection, entry_index: int) -> list[Varying]:
    """A second source for blending, which must be the only other output, is seen at the next location.

    The built-ins that no attachment would keep are seen at locations after that.
    """
    # glslang puts the distances in every `gl_PerVertex`, but declares their capabilities only if they are used.
    absent = {"ClipDistance", "CullDistance"} - set(reflection.capabilities)
    outputs = [
        output._replace(key=("location", output.key[1] + 1, output.key[2])) if "second" in output.key[0] else output
        for output in varyings_of(reflection.entry_points[entry_index].outputs)
        if output.key[0] not in absent
    ]
    free = max((output.key[1] + 1 for output in outputs if not output.is_builtin), default=0)
    for index, output in enumerate(outputs):
        if output.key in _UNSEEN and free < geometry.MAX_ATTACHMENTS:
            outputs[index], free = output._replace(key=("location", free, 0), stands_for=output.key[0]), free + 1
    return outputs


def _fix_constants(
    module: Module,
    entry_index: int,
    by_id: Mapping[int, list[SpecializationConstant]],
    settings: InputSettings,
    resized: bool,
    new_width: int,
) -> dict[int, bytes]:
    """Specialize the constants that the user gave, and those that the search cannot change without compiling."""
    given, _ = specialize(module, settings.specialization)
    values: dict[int | str, bool | int | float] = {}
    width, *_ = workgroup_size(module, module.entry_points[entry_index].function) or (1,)
    width_id = None if isinstance(width, int) else decoration_value(width, Decoration.SpecId)
    for number in sorted(structural_ids(module) - given.keys()):
        # GLSL gives `local_size_x_id` a constant of its own, whose default of 1 is seldom meant to be used.
        value = max(map(default_of, by_id[number]))
        type = by_id[number][0].type
        if number == width_id and new_width:
            value = new_width
        elif number == width_id and value == 1:
            value = 1 if resized else _USUAL_WORKGROUP
        elif resized and type.is_integer and type.width >= 32 and 0 < value <= _USUAL_WORKGROUP:
            value *= 2
        values[number] = value
    return specialize(module, values)[0] | given


def _packed(value: Number, dtype: str) -> bytes:
    size = int(dtype[1])
    bits = float_to_bits(value, 8 * size) if dtype[0] == "f" else int(value) % (1 << 8 * size)
    return bits.to_bytes(size, "little")


def _cleared(size: int) -> bytes:
    return CLEAR_WORD.to_bytes(4, "little") * (size // 4)

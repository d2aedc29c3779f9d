"""Which of a module's globals the preamble may read."""

from collections.abc import Sequence

from predraw.analysis.memory import accesses_of, is_constant_buffer, is_storage_buffer, without_arrays
from predraw.analysis.uniformity import INEXACT, UNIFORM
from predraw.passes.context import Context, PipelineContext
from predraw.passes.preamble.entry_points import EntryGroup
from predraw.passes.settings import Settings
from predraw.semantics import TEXTURE_READS
from predraw.semantics.queries import can_hold
from predraw.spirv import Annotation, Decoration, Dim, Instruction, Module, Op, StorageClass, Type, enum_name
from predraw.spirv.interface import place_of
from predraw.spirv.ir import CONSTANTS, SPEC_CONSTANTS
from predraw.support.graphs import reachable

_IMAGE_TYPES = (Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage)
_CHANGEABLE = (Decoration.Volatile, Decoration.Coherent)
_UNDERSTOOD = frozenset(
    {
        # The preamble's copy of an input has these.
        Decoration.DescriptorSet, Decoration.Binding, Decoration.Block, Decoration.BufferBlock, Decoration.Offset,
        Decoration.ArrayStride, Decoration.MatrixStride, Decoration.RowMajor, Decoration.ColMajor,
        # These do not change which bytes a read gets.
        Decoration.NonWritable, Decoration.NonReadable, Decoration.Restrict, Decoration.Aliased,
        Decoration.RestrictPointer, Decoration.AliasedPointer, Decoration.RelaxedPrecision, Decoration.GLSLShared,
        Decoration.GLSLPacked, Decoration.UserSemantic, Decoration.UserTypeGOOGLE, Decoration.CounterBuffer,
        *_CHANGEABLE,
    }
)  # fmt: skip


def readable_globals(
    pipeline: PipelineContext, stages: Sequence[Context], groups: Sequence[EntryGroup]
) -> list[dict[Instruction, int]]:
    """For some of a pipeline's stages, the states of the specialization constants and variables a preamble reads."""
    written = {
        place_of(variable)
        for stage in pipeline.stages
        for variable in stage.module.variables()
        if pipeline.settings.preamble_inputs is not None and may_be_written(variable)
    }
    # One preamble has one block of push constants and one constant for each id, so the first stage's spelling holds.
    spellings: dict[int, object] = {}
    push_spellings: dict[EntryGroup, object] = {}
    found = []
    for stage in stages:
        states: dict[Instruction, int] = {}
        # The tables are ours, and the application does not expect to pass them to the preamble.
        tables = pipeline.storage.grants.tables if "tables" in stage.roles else None
        for value in stage.module.globals:
            if value.op in SPEC_CONSTANTS:
                number = value.decoration(Decoration.SpecId)
                is_alike = not number or spellings.setdefault(number[0], signature(value)) == signature(value)
                if (
                    is_alike
                    and can_hold(value.type)
                    and not value.type.is_encoded
                    and all(arg in states or arg.op in CONSTANTS for arg in value.args)
                ):
                    is_quantized = value.op == Op.SpecConstantOp and value.literals[0] == Op.QuantizeToF16
                    states[value] = INEXACT if is_quantized else 0
            elif value.op == Op.Variable and value.users and is_input(value, pipeline.settings):
                if unknown := unknown_decoration(value):
                    stage.explain("preamble", value, f"not read: predraw does not model its decoration {unknown}")
                elif value.literals[0] != StorageClass.PushConstant:
                    is_table = tables is not None and place_of(value) == (tables.set, tables.binding)
                    if not is_table and (is_constant_buffer(value) or place_of(value) not in written):
                        states[value] = UNIFORM
                elif all(
                    push_spellings.setdefault(group, signature(value.type)) == signature(value.type)
                    for group in groups
                    if group.uses(value)
                ):
                    states[value] = UNIFORM
                else:
                    stage.explain("preamble", value, "not read: an earlier stage declares other push constants")
        found.append(states)
    return found


def has_inputs(module: Module, settings: Settings) -> bool:
    has_rates = bool(settings.rates.views or settings.rates.rows)
    return has_rates or any(variable.users and is_input(variable, settings) for variable in module.variables())


def unknown_decoration(subject: Instruction) -> str:
    """The name of a decoration, on a variable or anywhere in a type, that may change what is read. Else empty."""
    entries = _decorations_within(subject)
    return next((enum_name(Decoration, entry.kind) for entry in entries if entry.kind not in _UNDERSTOOD), "")


def may_change(subject: Instruction) -> bool:
    """Whether a variable or a type says, at any depth, that others write it while the shader runs."""
    return any(entry.kind in _CHANGEABLE for entry in _decorations_within(subject))


def _decorations_within(subject: Instruction) -> list[Annotation]:
    roots = [subject] if isinstance(subject, Type) else [subject, subject.data_type]
    parts = reachable(
        roots, lambda type: (arg for arg in type.args if isinstance(arg, Type) and type.op != Op.TypePointer)
    )
    return [entry for part in parts for entry in part.decorations]


def signature(value: Instruction) -> object:
    """Equal for types and constants that are spelled alike, in whatever module."""
    if value.op == Op.TypePointer and value.literals[0] == StorageClass.PhysicalStorageBuffer:
        return value.op
    decorations = sorted((entry.kind, entry.member, entry.literals) for entry in value.decorations)
    type = signature(value.type) if value.type.op != Op.Nop else None
    return value.op, type, value.literals, tuple(decorations), tuple(map(signature, value.args))


def is_input(variable: Instruction, settings: Settings) -> bool:
    listed, type = settings.preamble_inputs, variable.data_type
    if variable.literals[0] == StorageClass.PushConstant:
        return is_constant_buffer(variable) and is_plain_data(type) and (listed is None or listed.push)
    if (place := place_of(variable)) is None:
        return False
    type = without_arrays(type)
    if listed is None:
        return type.op == Op.TypeStruct and is_constant_buffer(variable) and is_plain_data(type)
    if not listed.covers(*place) or may_change(variable):
        return False
    if type.op in _IMAGE_TYPES:
        image = type.element if type.op == Op.TypeSampledImage else type
        return settings.preamble.reads_images and image.literals[:1] not in (
            (Dim.SubpassData,),
            (Dim.TileImageDataEXT,),
        )
    return (
        type.op == Op.TypeStruct
        and (is_constant_buffer(variable) or is_storage_buffer(variable))
        and is_plain_data(type)
    )


def is_plain_data(type: Type) -> bool:
    """Whether a block's layout is known without specialization, and holds only what the evaluators know."""
    if type.op == Op.TypeStruct:
        return all(map(is_plain_data, dict.fromkeys(type.members)))
    if type.op == Op.TypeArray or type.op == Op.TypeRuntimeArray:
        return (type.op == Op.TypeRuntimeArray or type.length is not None) and is_plain_data(type.element)
    return type.op == Op.TypePointer or can_hold(type)


def may_be_written(variable: Instruction) -> bool:
    """The user's list says that the application leaves a resource alone. This checks that the shader does too."""
    is_image = without_arrays(variable.data_type).op == Op.TypeImage
    if not is_image and not is_storage_buffer(variable):
        return False
    if (accesses := accesses_of(variable)) is None:
        return True
    if not is_image:
        return any(access.op == Op.Store for access in accesses)
    readers = (*TEXTURE_READS, Op.ImageRead, Op.SampledImage)
    return any(user.op not in readers for access in accesses if access.op == Op.Load for user in access.users)

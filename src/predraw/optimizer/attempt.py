"""Runs the passes over a pipeline once, and gathers what they leave."""

from collections.abc import Iterator

from predraw.host.manifest import Preamble, PreambleInput, Rows, Specialization
from predraw.optimizer.limits import grant_warnings
from predraw.optimizer.opening import collector_paused, context_of, decode_shader, failure
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Buffer, Message, PreambleCode, Result, StageResult, failed
from predraw.passes.context import Context, PipelineContext
from predraw.passes.hoisted import Hoisted
from predraw.passes.monitor import Observer, Step
from predraw.passes.runner import run_passes
from predraw.passes.settings import FEATURES, Binding
from predraw.spirv import UnsupportedModule
from predraw.spirv.layout import align
from predraw.spirv.stages import scan_entry_points
from predraw.support.errors import PredrawError

AUTO_BIND_WARNING = (
    "--bind auto sees one graphics stage at a time, so its bindings may collide with another stage's; "
    "use --link, or --bind SET:BINDING"
)


def attempt(pipeline: Pipeline, options: CheckedOptions) -> Result:
    """A fault of the pipeline's is the result's `error`, and is not raised."""
    steps: list[Step] = []
    try:
        with collector_paused():
            result = _rewrite(pipeline, options, steps.append if options.keeps_steps else None)
    except Exception as error:
        result = failure(pipeline, options, error, "left unchanged")
    return result._replace(steps=tuple(steps))


def _rewrite(pipeline: Pipeline, options: CheckedOptions, observe: Observer | None) -> Result:
    settings, warnings = options.settings, [Message(text) for text in options.warnings]
    modules = []
    for position, stage in enumerate(pipeline.stages):
        try:
            modules.append(decode_shader(stage.spirv))
        except UnsupportedModule as reason:
            warnings.append(Message(f"left unchanged: {reason}", (position,)))
        except PredrawError as error:
            return failed(pipeline, str(error), position)
    if options.offer.is_automatic and not pipeline.is_linked and _has_graphics_stage(pipeline):
        warnings.append(Message(AUTO_BIND_WARNING))
    unchanged = tuple(StageResult(stage.spirv) for stage in pipeline.stages)
    result = Result(settings.target.name, unchanged, warnings=tuple(warnings))
    # Without every stage's bindings, no binding is known to be free.
    if len(modules) < len(pipeline.stages):
        return result
    context = context_of(pipeline, modules, options._replace(settings=settings._replace(explain=False)))
    result = result._replace(warnings=(*warnings, *grant_warnings(pipeline, context.storage.grants)))
    run_passes(context, observe)
    stages = context.stages
    buffers = tuple(_buffers(context))
    initial = {buffer.role: buffer.data for buffer in buffers}
    codes = tuple(_preamble_code(context, hoisted, initial) for hoisted in context.preambles)
    serves_all = len(codes) == 1 and not codes[0].description.modules
    return result._replace(
        stages=tuple(map(_stage_result, stages, _explanations(pipeline, options))),
        unknown=context.unknown,
        buffers=buffers,
        requires=tuple(name for name in FEATURES if any(stage.paid and name in stage.requires for stage in stages)),
        preamble=codes[0] if serves_all else None,
        preambles=() if serves_all else codes,
    )


def _stage_result(stage: Context, explanation: list[str]) -> StageResult:
    return StageResult(stage.output, tuple(stage.paid), tuple(explanation), stage.position_passes, stage.reliance)


def _explanations(pipeline: Pipeline, options: CheckedOptions) -> list[list[str]]:
    if not options.settings.explain:
        return [[] for _ in pipeline.stages]
    from predraw.optimizer.advising import explain_pipeline

    return explain_pipeline(pipeline, options)


def _has_graphics_stage(pipeline: Pipeline) -> bool:
    return any(model != "compute" for stage in pipeline.stages for _, model in scan_entry_points(stage.spirv))


def _buffers(context: PipelineContext) -> Iterator[Buffer]:
    for role in ("tables", "uniforms", "push"):
        if readers := tuple(at for at, stage in enumerate(context.stages) if stage.paid and role in stage.roles):
            place, data = getattr(context.storage.grants, role), bytes(getattr(context.storage, role))
            # A uniform block's size is rounded up to 16 bytes, and a driver may fetch all of that.
            offset = context.storage.grants.extends_at if role == "uniforms" else None
            end = align((offset or 0) + len(data), 16 if isinstance(place, Binding) and place.is_uniform else 4)
            yield Buffer(role, place, data.ljust(end - (offset or 0), b"\0"), readers, offset)


def _preamble_code(context: PipelineContext, hoisted: Hoisted, initial: dict[str, bytes]) -> PreambleCode:
    form, output = context.settings.preamble, context.storage.grants.preamble_output
    counts = [len(stage.module.entry_points) for stage in context.stages]
    description = Preamble(
        tuple(PreambleInput(*resource) for resource in hoisted.inputs),
        tuple(Specialization(*constant) for constant in hoisted.specialization),
        output=output[:2] if output and form.runs_on_gpu else None,
        cost=hoisted.cost,
        saving=hoisted.saving,
        break_even=hoisted.break_even,
        offset=context.storage.grants.extends_at or 0,
        rows=Rows(set=output.set, binding=output.binding, **hoisted.rows._asdict())
        if hoisted.rows and output
        else None,
        views=context.settings.rates.views or None,
        modules=tuple(sum(counts[:stage]) + entry for stage, entry in hoisted.entry_points),
    )
    code = PreambleCode(description, hoisted.spirv)
    source = hoisted.module, description, initial.get("uniforms", b""), initial.get("push", b"")
    # Most runs have no preamble, and a build starts a process for each shader.
    if form.has_c_header:
        from predraw.host.c_header import c_header_pieces

        code = code._replace(c_header=c_header_pieces(*source))
    if form.has_bytecode:
        from predraw.host.bytecode.encoding import encode_bytecode

        code = code._replace(bytecode=encode_bytecode(*source))
    return code

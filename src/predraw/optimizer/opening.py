"""Turns a pipeline's bytes into what the passes work on, and whatever goes wrong there into one line."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import MAX_MODULE_BYTES, Pipeline
from predraw.optimizer.result import Message, Result, StageResult, failed
from predraw.passes.context import Context, PipelineContext, Storage
from predraw.passes.grants import GrantConflict, settle_grants
from predraw.passes.monitor import is_validating
from predraw.spirv import AddressingModel, Capability, Module, UnsupportedModule, decode
from predraw.support.errors import PredrawError, describe


def decode_shader(spirv: bytes) -> Module:
    if len(spirv) > MAX_MODULE_BYTES:
        raise PredrawError(f"larger than the limit of {MAX_MODULE_BYTES >> 20} MiB")
    module = decode(bytes(spirv))
    if Capability.Linkage in module.capabilities:
        raise UnsupportedModule("it is a library, whose callers are unknown; optimize it after spirv-link")
    if module.addressing_model not in (AddressingModel.Logical, AddressingModel.PhysicalStorageBuffer64) or (
        Capability.Kernel in module.capabilities
    ):
        raise UnsupportedModule("it is an OpenCL kernel, not a shader")
    return module


def context_of(pipeline: Pipeline, modules: Sequence[Module], options: CheckedOptions) -> PipelineContext:
    """`modules` are the pipeline's stages, decoded."""
    settings = options.settings
    storage = Storage(settle_grants(options.offer, modules, pipeline.layout.set_count if pipeline.layout else None))
    stages = [
        Context(
            module, settings, storage, stage.spirv, entry_point=stage.entry_point, specialization=stage.specialization
        )
        for module, stage in zip(modules, pipeline.stages, strict=True)
    ]
    return PipelineContext(settings, storage, stages, pipeline.values)


def failure(pipeline: Pipeline, options: CheckedOptions, error: Exception, outcome: str) -> Result:
    """An error, or if predraw may be to blame, the unchanged stages and a warning that starts with `outcome`."""
    if isinstance(error, GrantConflict):
        return failed(pipeline, str(error), error.stage)
    if isinstance(error, PredrawError):
        return failed(pipeline, describe(error))
    if isinstance(error, MemoryError):
        return failed(pipeline, "out of memory")
    from predraw.analysis.validator import find_fault

    # Decoding leaves SPIR-V's type rules unchecked, so the module may be to blame. A valid one never fails a build.
    for position, stage in enumerate(pipeline.stages):
        with suppress(Exception):
            if fault := find_fault(decode_shader(stage.spirv)):
                return failed(pipeline, f"not a valid module: {fault}", position)
    cause = f"if spirv-val accepts it, this is a fault in predraw ({type(error).__name__}: {error})"
    if is_validating():
        return failed(pipeline, cause)
    warning = Message(f"{outcome}: {cause}", tuple(range(len(pipeline.stages))))
    unchanged = tuple(StageResult(stage.spirv) for stage in pipeline.stages)
    return Result(options.settings.target.name, unchanged, warnings=(warning,))


@contextmanager
def collector_paused() -> Iterator[None]:
    """The IR is one large cycle that stays alive throughout, so collecting meanwhile only costs time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

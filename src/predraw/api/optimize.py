"""`opt` in memory: from a shader's bytes to new bytes, a manifest and its files."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Unpack

from predraw.build.sources import MAX_MODULE_BYTES
from predraw.host.manifest import Manifest
from predraw.optimizer.options import Options, Request, check_options
from predraw.optimizer.packaging import Named, deliver
from predraw.passes.context import Context, PipelineContext, Storage
from predraw.passes.grants import settle_grants
from predraw.passes.monitor import Observer
from predraw.passes.runner import run_passes
from predraw.passes.settings import Grants
from predraw.spirv import AddressingModel, Capability, Module, UnsupportedModule, decode
from predraw.support.errors import PredrawError

AUTO_BIND_WARNING = (
    "--bind auto sees one graphics stage at a time, so its bindings may collide with another stage's; "
    "use --link, or --bind SET:BINDING"
)


class Source(NamedTuple):
    """A module to optimize."""

    name: str
    """Its output's path, relative to the manifest."""
    spirv: bytes
    label: str
    """What messages call it."""


class Optimized(NamedTuple):
    """The result of optimizing a shader, or the stages of one pipeline."""

    modules: dict[str, bytes]
    """The SPIR-V, by name. A module that no pass helped has its original bytes."""
    manifest: Manifest | None
    """None unless storage was granted. `to_json()` gives the file's text."""
    files: dict[str, bytes]
    """The data and the preamble, by the names that the manifest gives them."""
    passes: dict[str, tuple[str, ...]]
    """The passes that changed each module."""
    explanation: dict[str, tuple[str, ...]]
    """With `explain`, a line for each decision about each module."""
    warnings: tuple[str, ...]

    @property
    def spirv(self) -> bytes:
        """The only module."""
        (module,) = self.modules.values()
        return module


def optimize(spirv: bytes, *, name: str = "shader.spv", **options: Unpack[Options]) -> Optimized:
    """Optimize one module. `name` is its file name in the manifest and in errors, which are `PredrawError`s."""
    return run_request([Source(name, spirv, name)], check_options(options), name.removesuffix(".spv"))


def optimize_linked(stages: Mapping[str, bytes], *, name: str = "pipeline", **options: Unpack[Options]) -> Optimized:
    """Optimize the stages of one pipeline, given by file name. They share one manifest, whose files `name` starts."""
    sources = [Source(stage, spirv, stage) for stage, spirv in stages.items()]
    return run_request(sources, check_options(options), name, is_linked=True)


def run_request(
    sources: Sequence[Source], request: Request, stem: str, *, is_linked: bool = False, observe: Observer | None = None
) -> Optimized:
    """Optimize under checked options. `stem` starts the names of the manifest's files."""
    if not sources:
        raise PredrawError("there is no shader to optimize")
    try:
        with _collector_paused():
            return _run(sources, request, stem, is_linked, observe)
    except (PredrawError, MemoryError):
        raise
    except Exception as error:
        # Decoding leaves SPIR-V's type rules to spirv-val, so a module that breaks them can trip any pass.
        cause = f"{type(error).__name__}: {error}"
        raise PredrawError(
            f"{_labels(sources)}: not a valid module, or if spirv-val accepts it, a fault in predraw ({cause})"
        ) from error


def _run(
    sources: Sequence[Source], request: Request, stem: str, is_linked: bool, observe: Observer | None
) -> Optimized:
    warnings = list(request.warnings)
    modules: dict[str, Module] = {}
    for source in sources:
        try:
            modules[source.label] = _decode(source.spirv)
        except UnsupportedModule as reason:
            warnings.append(f"{source.label}: left unchanged: {reason}")
        except PredrawError as error:
            raise PredrawError(f"{source.label}: {error}") from None
    outputs = [Named(source.name, source.spirv) for source in sources]
    storage, preamble = Storage(Grants()), None
    # Without every stage's bindings, no binding is known to be free.
    if len(modules) == len(sources):
        storage = Storage(settle_grants(request.offer, modules))
        stages = [Context(modules[each.label], request.settings, storage, each.spirv) for each in sources]
        pipeline = PipelineContext(request.settings, storage, stages)
        try:
            run_passes(pipeline, observe)
        except PredrawError as error:
            raise PredrawError(f"{_labels(sources)}: {error}") from None
        preamble = pipeline.preamble
        outputs = [Named(source.name, stage.output, stage) for source, stage in zip(sources, stages, strict=True)]
    manifest, files = None, dict[str, bytes]()
    if request.offer.wants_manifest:
        manifest, files = deliver(outputs, request.settings, storage, preamble, stem)
        if request.offer.is_automatic and not is_linked and any(each.stage != "compute" for each in manifest.modules):
            warnings.append(AUTO_BIND_WARNING)
    return Optimized(
        {each.name: each.spirv for each in outputs},
        manifest,
        files,
        {each.name: tuple(each.stage.paid if each.stage else ()) for each in outputs},
        {each.name: tuple(map(str, each.stage.decisions if each.stage else ())) for each in outputs},
        tuple(warnings),
    )


def _decode(spirv: bytes) -> Module:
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


def _labels(sources: Sequence[Source]) -> str:
    return ", ".join(source.label for source in sources)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The IR is one large cycle that stays alive throughout, so collecting meanwhile only costs time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

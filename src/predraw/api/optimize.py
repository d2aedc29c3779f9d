"""`opt` in memory: from a shader's bytes to new bytes, a manifest and its files."""

from collections.abc import Mapping
from typing import NamedTuple, Unpack

from predraw.host.manifest import Manifest
from predraw.optimizer.devices import Devices
from predraw.optimizer.optimize import optimize_pipeline
from predraw.optimizer.options import Options, check_options
from predraw.optimizer.packaging import package
from predraw.optimizer.pipeline import Pipeline, stages_of
from predraw.support.errors import PredrawError


class Optimized(NamedTuple):
    """The result of optimizing a shader, or the stages of one pipeline."""

    modules: dict[str, bytes]
    """The SPIR-V, by name. A module that no pass helped has its original bytes."""
    manifest: Manifest | None
    """None unless storage was granted or a value given. `to_json()` gives the file's text."""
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


def optimize(
    spirv: bytes, *, name: str = "shader.spv", entry: str | None = None, **options: Unpack[Options]
) -> Optimized:
    """Optimize one module. `name` is its file name in the manifest and in errors, which are `PredrawError`s."""
    return _optimize(Pipeline(stages_of([spirv], [entry], [name])), [name], name.removesuffix(".spv"), options)


def optimize_linked(
    stages: Mapping[str, bytes], *, name: str = "pipeline", entry: str | None = None, **options: Unpack[Options]
) -> Optimized:
    """Optimize the stages of one pipeline, given by file name. They share one manifest, whose files `name` starts."""
    chosen = stages_of(list(stages.values()), [entry] * len(stages), list(stages))
    return _optimize(Pipeline(chosen, is_linked=True), list(stages), name, options)


def _optimize(pipeline: Pipeline, names: list[str], stem: str, options: Options) -> Optimized:
    checked = check_options(options)
    if not names:
        raise PredrawError("there is no shader to optimize")
    with Devices(cache=False) as devices:
        result = optimize_pipeline(pipeline, devices.identify(checked), devices).alone()
    if result.error:
        raise PredrawError(result.error.labelled(names))
    manifest, files = package(result, names, stem) if checked.wants_manifest else (None, {})
    stages = dict(zip(names, result.stages, strict=True))
    return Optimized(
        {name: stage.spirv for name, stage in stages.items()},
        manifest,
        files,
        {name: stage.passes for name, stage in stages.items()},
        {name: stage.explanation for name, stage in stages.items()},
        tuple(warning.labelled(names) for warning in result.warnings),
    )

"""What came of optimizing a pipeline. Nothing in it has a name yet, so this is what the cache holds."""

from collections.abc import Sequence
from typing import NamedTuple

from predraw.host.manifest import Preamble
from predraw.optimizer.pipeline import Pipeline
from predraw.passes.known import Reliance, Unknown
from predraw.passes.monitor import Step
from predraw.passes.settings import Binding, PushRange


class Message(NamedTuple):
    """A warning or an error, and the positions of the stages that it is about."""

    text: str
    stages: tuple[int, ...] = ()

    def labelled(self, labels: Sequence[str]) -> str:
        return f"{', '.join(labels[stage] for stage in self.stages)}: {self.text}" if self.stages else self.text


class StageResult(NamedTuple):
    spirv: bytes
    passes: tuple[str, ...] = ()
    """Those that changed it."""
    explanation: tuple[str, ...] = ()
    position_passes: tuple[str, ...] = ()
    reliance: Reliance = Reliance()


class Buffer(NamedTuple):
    """Storage that the passes added, with its initial bytes."""

    role: str
    """`tables`, `uniforms` or `push`."""
    place: Binding | PushRange
    data: bytes
    readers: tuple[int, ...]
    """The positions of the stages that read it."""
    offset: int | None = None
    """Where the data starts, in a buffer that is the application's own."""


class PreambleCode(NamedTuple):
    description: Preamble
    """All of its entry in the manifest but the names of its files and its function."""
    spirv: bytes
    c_header: tuple[str, ...] = ()
    """Cut wherever the function's name goes."""
    bytecode: bytes = b""


class Result(NamedTuple):
    target: str
    stages: tuple[StageResult, ...]
    buffers: tuple[Buffer, ...] = ()
    requires: tuple[str, ...] = ()
    preamble: PreambleCode | None = None
    warnings: tuple[Message, ...] = ()
    error: Message | None = None
    steps: tuple[Step, ...] = ()
    is_repeatable: bool = True
    """False when chance had a part in it, such as a driver's time limit."""
    preambles: tuple[PreambleCode, ...] = ()
    """In place of `preamble`, where the entry points make several pipelines that cannot share one."""
    unknown: Unknown = ()

    @property
    def modules(self) -> tuple[bytes, ...]:
        return tuple(stage.spirv for stage in self.stages)

    def alone(self) -> "Result":
        """As the only result of a run, for which a name that it does not know is an error."""
        errors = (Message(f"{given}: {cause}", tuple(range(len(self.stages)))) for given, cause in self.unknown)
        return self._replace(error=self.error or next(errors, None))

    def reverted(self, pipeline: Pipeline) -> "Result":
        """With the pipeline's own modules, and so with nothing to bind."""
        pairs = zip(pipeline.stages, self.stages, strict=True)
        stages = tuple(StageResult(original.spirv, (), changed.explanation) for original, changed in pairs)
        return self._replace(stages=stages, buffers=(), requires=(), preamble=None, preambles=())

    def with_notes(self, warnings: Sequence[Message], lines: Sequence[Sequence[str]]) -> "Result":
        """With more warnings, and more lines of explanation for each stage."""
        pairs = zip(self.stages, lines, strict=True)
        stages = tuple(stage._replace(explanation=(*stage.explanation, *more)) for stage, more in pairs)
        return self._replace(stages=stages, warnings=tuple(dict.fromkeys([*self.warnings, *warnings])))


def failed(pipeline: Pipeline, cause: str, stage: int | None = None) -> Result:
    """The result for a fault of one stage, or of them all."""
    return Result("", (), error=Message(cause, tuple(range(len(pipeline.stages))) if stage is None else (stage,)))

"""What `planning` and `guards` pass between them."""

from collections.abc import Callable
from typing import NamedTuple

from predraw.layer.capture_format import CapturedPipeline
from predraw.optimizer.options import CheckedOptions
from predraw.optimizer.pipeline import Pipeline
from predraw.optimizer.result import Message, Result
from predraw.support.schema import Count

Optimize = Callable[[Pipeline, CheckedOptions], Result]


class GuardWord(NamedTuple):
    """A 32-bit word that a guard expects, in the bits of `mask`."""

    offset: Count
    value: Count
    place: tuple[Count, Count, Count] | None = None
    """A uniform buffer's set, binding and array element. None stands for the push constants."""
    mask: Count = 0xFFFFFFFF


class Variant(NamedTuple):
    """Modules that the layer may use in place of a pipeline's own."""

    result: Result
    push_guard: tuple[GuardWord, ...] = ()
    """Push constants that it is only right for. The layer compares them while recording."""
    checks: tuple[GuardWord, ...] = ()
    """What a guard inside its shaders tests. The layer only samples these, to report how often the guard held."""


class Subject(NamedTuple):
    """A captured pipeline that is worth optimizing."""

    captured: CapturedPipeline
    share: float
    """Its part of the capture's time, from 0 to 1."""
    pipeline: Pipeline
    """With the stages in the order of `captured.stages`, and the final value of every specialization constant."""
    options: CheckedOptions
    """The user's, with the grants that the layout and the device allow."""


class Guarded(NamedTuple):
    variants: tuple[Variant, ...] = ()
    """The layer takes the first whose `push_guard` matches."""
    explanation: tuple[tuple[int, str], ...] = ()
    """Lines for `--explain`, each with the position of the stage that it is about."""
    warnings: tuple[Message, ...] = ()


def without_preamble(options: CheckedOptions) -> CheckedOptions:
    settings = options.settings
    others = tuple(name for name in settings.enabled if name != "preamble")
    return options._replace(settings=settings._replace(enabled=others, forced=others if settings.forced else ()))

"""Gathers what the deciding steps know about one function."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from predraw.analysis.specialization import Defaults, specialize
from predraw.analysis.uniformity import Uniformity
from predraw.passes.context import Context
from predraw.passes.preamble.exposure import expose
from predraw.passes.preamble.mobility import Mobility
from predraw.passes.preamble.prices import Prices
from predraw.passes.preamble.regroup import regroup
from predraw.passes.preamble.series import SeriesFinder
from predraw.rewrite import Rewriter
from predraw.spirv import Function, Instruction


class Position(NamedTuple):
    """What `position` has settled, and no later step may change."""

    required: Mapping[Instruction, float] = {}
    """The values that must be stored, each with its benefit."""
    pinned: Collection[Instruction] = ()
    """The instructions that must stay in the shader as they are."""
    made: Mapping[Instruction, float] = {}
    """The new values of its regroupings, as in `Rewriter.worth`."""


class Analysis(NamedTuple):
    stage: Context
    uniformity: Uniformity
    mobility: Mobility
    series: SeriesFinder
    prices: Prices
    regroupings: Rewriter | None
    """None if constants may be promoted, but nothing may be hoisted."""
    position: Position = Position()
    effects: Sequence[Instruction] | None = None
    """If given, only what these need is considered."""


def expose_and_analyse(
    stage: Context,
    function: Function,
    inputs: dict[Instruction, int],
    mobility: Mobility,
    settle_position: Callable[[Uniformity], Position],
) -> Analysis:
    """Edits the function if hoisting is enabled. Exposing and analysing take turns, as each needs the other."""
    module, settings = stage.module, stage.settings
    may_hoist, is_forced = "preamble" in settings.enabled, "preamble" in settings.forced
    uniformity = (expose if may_hoist else Uniformity)(module, function, inputs, mobility)
    stage.checkpoint("expose", function)
    position = settle_position(uniformity)
    defaults = Defaults(set(), {}) if is_forced else specialize(module, function, uniformity.structure)
    prices = Prices(settings, uniformity, defaults)
    regroupings = regroup(stage, uniformity, mobility, prices, pinned=position.pinned) if may_hoist else None
    if regroupings:
        regroupings.made.update(position.made)
    return Analysis(stage, uniformity, mobility, SeriesFinder(uniformity), prices, regroupings, position)

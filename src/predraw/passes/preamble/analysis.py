"""Gathers what the deciding steps know about one function."""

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


class Analysis(NamedTuple):
    stage: Context
    uniformity: Uniformity
    mobility: Mobility
    series: SeriesFinder
    prices: Prices
    regroupings: Rewriter | None
    """None if constants may be promoted, but nothing may be hoisted."""


def expose_and_analyse(
    stage: Context, function: Function, inputs: dict[Instruction, int], mobility: Mobility
) -> Analysis:
    """Edits the function if hoisting is enabled. Exposing and analysing take turns, as each needs the other."""
    module, settings = stage.module, stage.settings
    may_hoist, is_forced = "preamble" in settings.enabled, "preamble" in settings.forced
    uniformity = (expose if may_hoist else Uniformity)(module, function, inputs, mobility)
    stage.checkpoint("expose", function)
    defaults = Defaults(set(), {}) if is_forced else specialize(module, function, uniformity.structure)
    prices = Prices(settings, uniformity, defaults)
    regroupings = regroup(stage, uniformity, mobility, prices) if may_hoist else None
    return Analysis(stage, uniformity, mobility, SeriesFinder(uniformity), prices, regroupings)

"""Says how much of each waste the real passes take with the user's flags, and what blocks the rest."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from predraw.advice.survey import with_grants
from predraw.advice.waste import Waste
from predraw.analysis.precision import feeding_invariants, feeding_precise, has_float_controls
from predraw.passes import preamble
from predraw.passes.context import Context, PipelineContext
from predraw.passes.preamble.blockers import Blocker
from predraw.passes.settings import Binding, Settings
from predraw.semantics import FloatLevel

_NEARLY_ALL = 0.75
_UNUSED_SET = 1 << 16


class Outcomes:
    def __init__(self, pipeline: PipelineContext, real_run: Sequence[Context] | None = None) -> None:
        """`pipeline` is normalized. `real_run` has the stages that the passes have been through, if they have."""
        self._pipeline = pipeline
        self._real_run = real_run

    def blockers(self, position: int, waste: Waste) -> list[Blocker]:
        """Nothing if `opt` takes it once it has storage."""
        settings = self._pipeline.settings
        if waste.step and waste.step not in settings.enabled:
            return [Blocker("its pass is not among --passes", f"--passes {','.join([*settings.enabled, waste.step])}")]
        if waste.step != "preamble":
            return list(waste.needs)
        if taken(waste, self._as_asked[position]) >= _NEARLY_ALL:
            return []
        if protection := self._protection(position, waste):
            return [*waste.needs, protection]
        if waste.is_one_rewrite and waste.needs:
            return list(waste.needs)
        stage = (self._with_grants if waste.needs else self._as_asked)[position]
        if taken(waste, stage) >= _NEARLY_ALL:
            return list(waste.needs)
        return [*waste.needs, _obstacle(waste, stage)]

    def share_taken(self, position: int, waste: Waste) -> float:
        is_tried = waste.step == "preamble" and waste.step in self._pipeline.settings.enabled
        return taken(waste, self._as_asked[position]) if is_tried else 0.0

    def _protection(self, position: int, waste: Waste) -> Blocker | None:
        stage = self._pipeline.stages[position]
        module, is_asked = stage.module, stage.settings.is_on("invariant_position")
        if any(value.origin in waste.parts for value in feeding_invariants(module, is_asked) if value.type.is_float):
            return Blocker("it feeds an invariant output, which every shader must compute alike")
        precise = (value for function in module.functions for value in feeding_precise(function))
        if waste.regroups_floats and any(value.origin == waste.origin for value in precise):
            return Blocker("it is precise")
        if waste.regroups_floats and has_float_controls(module):
            return Blocker("the module sets float controls for its width")
        return None

    @cached_property
    def _as_asked(self) -> Sequence[Context]:
        grants = self._pipeline.storage.grants
        return (
            self._real_run
            if self._real_run and (grants.uniforms or grants.push)
            else self._try(self._pipeline.settings)
        )

    @cached_property
    def _with_grants(self) -> Sequence[Context]:
        return self._try(with_grants(self._pipeline.settings))

    def _try(self, settings: Settings) -> Sequence[Context]:
        trial = self._pipeline.clone()
        trial.use_settings(settings._replace(enabled=("preamble",), explain=True))
        grants = trial.storage.grants
        if not grants.uniforms and not grants.push:
            grants = grants._replace(uniforms=Binding(_UNUSED_SET, 0, is_uniform=True))
        trial.storage.grants = grants._replace(preamble_output=grants.preamble_output or Binding(_UNUSED_SET, 1))
        preamble.run(replace(trial, is_trial=True))
        return trial.stages


def taken(waste: Waste, stage: Context) -> float:
    """The share of a waste that a run of the passes took out of a stage."""
    if waste.is_one_rewrite:
        done = {decision.origin for decision in stage.decisions if decision.saving is not None}
        removed = {origin: cost for origin, cost in waste.parts.items() if origin in done}
    else:
        removed = stage.removed
    whole = sum(waste.parts.values())
    return sum(min(cost, removed.get(origin, 0.0)) for origin, cost in waste.parts.items()) / whole if whole else 0.0


def _obstacle(waste: Waste, stage: Context) -> Blocker:
    """The pass's own word on one of the instructions, or else on the whole stage."""
    said = [decision for decision in stage.decisions if decision.step == "preamble" and decision.saving is None]
    if own := next((decision for decision in said if decision.origin and decision.origin in waste.parts), None):
        return Blocker(own.message.removeprefix("stays: "))
    level = stage.settings.float_level
    if waste.regroups_floats and level < FloatLevel.FAST:
        reason = "--exact keeps the order of float operations" if level == FloatLevel.EXACT else ""
        return Blocker(reason or "regrouping it can lose precision that the program relies on", "--fast-math")
    if general := next((decision for decision in said if decision.message.startswith("left alone: ")), None):
        is_forcible = "would save" in general.message
        return Blocker(general.message.removeprefix("left alone: "), "--passes preamble" * is_forcible)
    if level < FloatLevel.FAST:
        return Blocker("moving it could change how a position or a comparison rounds", "--fast-math")
    return Blocker("the preamble and the shader could round it differently")

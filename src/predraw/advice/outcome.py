"""Says how much of each waste the real passes take with the user's flags, and what blocks the rest.

Where the analyses have not said what is missing, the pass is tried again with each flag that may help.
"""

from collections.abc import Iterator, Sequence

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
_GRANTS = "every input and rate"
_INEXACT, _FAST, _BOUND, _FORCED = "--no-exact", "--fast-math", "--fully-bound", "--passes preamble"
_CHANGES_ROUNDING = Blocker("moving it could change how a position or a comparison rounds", _FAST)
LOSES_PRECISION = Blocker("regrouping it can lose precision", _FAST)


class Outcomes:
    def __init__(self, pipeline: PipelineContext, real_run: Sequence[Context] | None = None) -> None:
        """`pipeline` is normalized. `real_run` has the stages that the passes have been through, if they have."""
        self._pipeline = pipeline
        grants = pipeline.storage.grants
        self._runs: dict[frozenset[str], Sequence[Context]] = {}
        if real_run and (grants.uniforms or grants.push):
            self._runs[frozenset()] = real_run

    def blockers(self, position: int, waste: Waste) -> list[Blocker]:
        """Nothing if `opt` takes it once it has storage."""
        settings = self._pipeline.settings
        if waste.step and waste.step not in settings.enabled:
            return [Blocker("its pass is not among --passes", f"--passes {','.join([*settings.enabled, waste.step])}")]
        if waste.step != "preamble":
            return list(waste.needs)
        if self.share_taken(position, waste) >= _NEARLY_ALL:
            return []
        if protection := self._protection(position, waste):
            return [*waste.needs, protection]
        if waste.is_one_rewrite and waste.needs:
            return list(waste.needs)
        grants = [_GRANTS] * bool(waste.needs)
        stage = self._run(*grants)[position]
        if taken(waste, stage) >= _NEARLY_ALL:
            return list(waste.needs)
        for lifted in _remedies(waste, stage):
            if taken(waste, self._run(*grants, *(blocker.cure for blocker in lifted))[position]) >= _NEARLY_ALL:
                return [*waste.needs, *lifted]
        return [*waste.needs, Blocker(_own_word(waste, stage) or "it cannot be split from the work around it")]

    def share_taken(self, position: int, waste: Waste) -> float:
        is_tried = waste.step == "preamble" and waste.step in self._pipeline.settings.enabled
        return taken(waste, self._run()[position]) if is_tried else 0.0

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

    def _run(self, *flags: str) -> Sequence[Context]:
        """The stages after the preamble's decisions, with these flags added to the user's."""
        if (key := frozenset(flags)) not in self._runs:
            trial = self._pipeline.clone()
            trial.use_settings(_with_flags(trial.settings, key)._replace(enabled=("preamble",), explain=True))
            grants = trial.storage.grants
            if not grants.uniforms and not grants.push:
                grants = grants._replace(uniforms=Binding(_UNUSED_SET, 0, is_uniform=True))
            trial.storage.grants = grants._replace(preamble_output=grants.preamble_output or Binding(_UNUSED_SET, 1))
            trial.is_trial = True
            preamble.run(trial)
            self._runs[key] = trial.stages
        return self._runs[key]


def taken(waste: Waste, stage: Context) -> float:
    """The share of a waste that a run of the passes took out of a stage."""
    if waste.is_one_rewrite:
        done = {decision.origin for decision in stage.decisions if decision.saving is not None}
        removed = {origin: cost for origin, cost in waste.parts.items() if origin in done}
    else:
        removed = stage.removed
    whole = sum(waste.parts.values())
    return sum(min(cost, removed.get(origin, 0.0)) for origin, cost in waste.parts.items()) / whole if whole else 0.0


def _with_flags(settings: Settings, flags: frozenset[str]) -> Settings:
    switches = [switch for switch in settings.switches if switch != "exact" or _INEXACT not in flags]
    switches += ["fast_math"] * (_FAST in flags) + ["fully_bound"] * (_BOUND in flags)
    settings = settings._replace(switches=tuple(switches), forced=settings.forced + ("preamble",) * (_FORCED in flags))
    return with_grants(settings) if _GRANTS in flags else settings


def _remedies(waste: Waste, stage: Context) -> Iterator[list[Blocker]]:
    """The sets of flags that may help, the likeliest first."""
    settings, verdict = stage.settings, _verdict(stage)
    floats = []
    if settings.float_level == FloatLevel.EXACT:
        floats.append(Blocker(_own_word(waste, stage) or "--exact keeps the order of float operations", _INEXACT))
        yield floats.copy()
    if settings.float_level < FloatLevel.FAST:
        floats.append(LOSES_PRECISION if waste.regroups_floats else _CHANGES_ROUNDING)
    forcing = [Blocker(verdict or "reading it back could cost as much as it saves", _FORCED)] * (not settings.forced)
    if _own_word(waste, stage) and not settings.is_on("fully_bound"):
        yield [Blocker("it reads a buffer that need not be bound where the shader skips it", _BOUND)]
    yield from filter(None, (floats, forcing) if waste.regroups_floats else (forcing, floats))
    if floats and forcing and verdict:
        yield floats + forcing


def _own_word(waste: Waste, stage: Context) -> str:
    """What the pass said of one of the instructions that it left."""
    for decision in stage.decisions:
        if decision.message.startswith("stays: ") and decision.origin and decision.origin in waste.parts:
            return decision.message.removeprefix("stays: ")
    return "" if "would save" in (verdict := _verdict(stage)) else verdict


def _verdict(stage: Context) -> str:
    """Why the pass left the whole stage alone, if it did."""
    messages = (decision.message for decision in stage.decisions if decision.step == "preamble")
    return next(
        (message.removeprefix("left alone: ") for message in messages if message.startswith("left alone: ")), ""
    )

"""Takes a pipeline through the steps of the pass.

What the application promises is used wherever it may be, since it costs nothing. A value that needs a test must pay.
"""

from collections.abc import Mapping, Sequence

from predraw.analysis.positions import OutputRoles, may_place_vertices, output_roles
from predraw.passes.cleanup.normalize import normalize
from predraw.passes.context import Context, PipelineContext
from predraw.passes.known import KnownValue, Reliance, Tester
from predraw.passes.specialize.choice import Choice
from predraw.passes.specialize.constants import fix_constants, resolve_constants
from predraw.passes.specialize.folding import Folding
from predraw.passes.specialize.guard import add_guard
from predraw.passes.specialize.guarding import choose_for_host, plan_guard
from predraw.passes.specialize.members import resolve, unambiguous_name
from predraw.passes.specialize.memory import KnownMemory, Location, uniform_blocks
from predraw.passes.specialize.position import give_to_position
from predraw.passes.specialize.protection import Protection
from predraw.semantics import FloatLevel
from predraw.spirv import Function


def run_steps(pipeline: PipelineContext) -> None:
    settings, stages = pipeline.settings, pipeline.stages
    modules = [stage.module for stage in stages]
    given, unknown_constants = resolve_constants(settings.constants, modules)
    constants = dict(zip(stages, given, strict=True))
    assumed, unknown_members = resolve(settings.assumed, stages)
    pipeline.unknown = unknown_constants + unknown_members
    tester: Tester = "shader" if settings.is_on("guard") else "nobody"
    values = [*pipeline.values, *(value._replace(tested_by=tester) for value in assumed)]
    for stage in stages:
        # The driver will know these too, so fixing them gains nothing. But every later decision is better for it.
        fixed = fix_constants(stage.module, dict(stage.specialization))
        stage.reliance = Reliance(constants=tuple(fixed))
    own = {stage: [one for one in values if one.stages is None or at in one.stages] for at, stage in enumerate(stages)}
    wanted = [stage for stage in stages if constants[stage] or _is_read(stage, KnownMemory(own[stage]))]
    # What a stage's outputs are for is read from the stages after it.
    for stage in stages if any(may_place_vertices(stage.module) for stage in wanted) else wanted:
        normalize(stage)
    for stage, roles in zip(stages, output_roles(modules, settings.is_on("invariant_position")), strict=True):
        if stage in wanted and _Specializer(stage, roles, own[stage]).run(constants[stage]):
            pipeline.commit(stage, "specialize")
            # The inlining is paid for, so later passes need not weigh it.
            stage.size_before_copies = 0


def _is_read(stage: Context, memory: KnownMemory) -> bool:
    return any(block.users and memory.knows_any_of(Location.of(block)) for block in uniform_blocks(stage.module))


class _Specializer:
    def __init__(self, stage: Context, roles: OutputRoles, values: Sequence[KnownValue]) -> None:
        self._stage = stage
        self._roles = roles
        self._values = values
        self._certain = [value for value in values if value.tested_by == "nobody"]
        self._entries = list({entry.function: None for entry in stage.module.entry_points if stage.is_picked(entry)})

    def run(self, constants: Mapping[int, int]) -> bool:
        stage = self._stage
        self._rely_on(self._certain)
        # Only what is promised may reach a position. Which values get a test depends on the rest of the shader.
        is_position_changed = self._fold_position()
        for function in self._entries if _is_read(stage, likely := self._tested_by("host")) else ():
            choice = choose_for_host(stage, function, likely, Protection(stage, function, self._roles))
            if isinstance(choice, str):
                stage.explain("specialize", None, f"no variant for the push constants: {choice}")
            else:
                self._certain += self._accept(choice, likely, "host")
        is_changed = self._fold_certain(constants, is_used=is_position_changed)
        for function in self._entries if _is_read(stage, likely := self._tested_by("shader")) else ():
            is_changed |= self._guard(function, likely)
        return is_changed

    def _tested_by(self, tester: Tester) -> KnownMemory:
        return KnownMemory(value for value in self._values if value.tested_by == tester)

    def _rely_on(self, values: Sequence[KnownValue]) -> None:
        self._stage.reliance = self._stage.reliance._replace(values=(*self._stage.reliance.values, *values))

    def _fold_position(self) -> bool:
        stage = self._stage
        is_apart = stage.settings.float_level < FloatLevel.FAST
        words = give_to_position(stage, self._roles, self._certain) if is_apart else []
        stage.position_passes += ("specialize",) * bool(words)
        if words and stage.settings.explain:
            names = (unambiguous_name(word, stage.module) for word in words)
            stage.explain("specialize", None, f"gave the position {', '.join(names)}")
        return bool(words)

    def _fold_certain(self, constants: Mapping[int, int], *, is_used: bool) -> bool:
        stage, memory = self._stage, KnownMemory(self._certain)
        if not constants and not _is_read(stage, memory):
            return is_used
        foldings = [Folding(stage, function, self._roles, memory) for function in stage.own_functions]
        if fixed := fix_constants(stage.module, constants):
            stage.checkpoint("constants")
            stage.reliance = stage.reliance._replace(constants=(*stage.reliance.constants, *fixed))
            numbers = dict.fromkeys(str(number) for number, *_ in fixed)
            stage.explain("specialize", None, f"fixed the specialization constants {', '.join(numbers)}")
        for folding in foldings:
            folding.run(has_new_constants=bool(fixed))
            self._explain(folding)
        if memory and not is_used and not any(folding.used or folding.refused for folding in foldings):
            stage.explain("specialize", None, "no assumed value is read at a place that is known beforehand")
        return is_used or bool(fixed) or any(folding.used or folding.unrolled for folding in foldings)

    def _guard(self, function: Function, likely: KnownMemory) -> bool:
        stage = self._stage
        protection = Protection(stage, function, self._roles)
        plan = plan_guard(stage, function, likely, protection, is_observed=not stage.settings.assumed)
        if isinstance(plan, str):
            stage.explain("specialize", None, f"no guard: {plan}")
            return False
        size = sum(1 for _ in function.instructions())
        stage.explain(
            "specialize",
            plan.region.values[0],
            f"a guard around {len(plan.region.values)} of {size} instructions saves {plan.choice} while it holds, "
            f"and costs {plan.price:.1f}",
            name=function.name,
        )
        tested = self._accept(plan.choice, likely, "shader")
        fast = add_guard(stage.module, plan.region, {word: likely.bits(word) or 0 for word in plan.choice.worth})
        stage.checkpoint("guard", function)
        folding = Folding(stage, function, self._roles, KnownMemory([*self._certain, *tested]), fast)
        folding.run()
        self._explain(folding)
        return True

    def _accept(self, choice: Choice, memory: KnownMemory, tester: Tester) -> list[KnownValue]:
        stage, values = self._stage, []
        for word, worth in choice.worth.items():
            value = word.holding(memory.bits(word) or 0, unambiguous_name(word, stage.module))
            values.append(value._replace(tested_by=tester, saving=worth / choice.before))
            stage.explain("specialize", None, f"tested, and saves {worth:.1f}", name=value.name)
        self._rely_on(values)
        left = (1 - stage.reliance.saving) * choice.after / choice.before
        stage.reliance = stage.reliance._replace(saving=1 - left)
        return values

    def _explain(self, folding: Folding) -> None:
        stage = self._stage
        if not stage.settings.explain:
            return
        if folding.used:
            names = (unambiguous_name(word, stage.module) for word in folding.used)
            stage.explain("specialize", None, f"folded {', '.join(names)}")
        for test, trips in folding.unrolled:
            stage.explain("specialize", test, f"unrolled a loop of {trips} trips")
        for word, reason in folding.refused.items():
            name = unambiguous_name(word, stage.module)
            stage.explain("specialize", None, f"is still read for one use: {reason}", name=name)

"""Runs the optimized shader on the original's input sets, and decides the verdict."""

import functools

import numpy as np

from predraw.semantics import FloatLevel
from predraw.spirv import Op, decode
from predraw.spirv.specialization import number_of
from predraw.verifier.application.resources import Application
from predraw.verifier.inputs.knobs import default_of
from predraw.verifier.inputs.search import MOST_FUEL, RACY, UNDEFINED
from predraw.verifier.inputs.study import Study, Trial
from predraw.verifier.inputs.subject import Observation
from predraw.verifier.instrument.blame import find_writer, tag_stores
from predraw.verifier.instrument.editing import Copy
from predraw.verifier.instrument.mirror import keeps_lanes, mirror_words
from predraw.verifier.instrument.probe import build_probe
from predraw.verifier.instrument.shake import pin, shake, shake_controls
from predraw.verifier.instrument.shared_memory import orders, reorder
from predraw.verifier.job import Image, Job, ShaderStage
from predraw.verifier.judge.compare import SPREAD_FACTOR, Comparison, Mismatch, Rule, written_count
from predraw.verifier.request import Difference, Outcome, Package, Verdict
from predraw.verifier.run.runner import Runner

_ROUNDS = (4, 16, 48, 128, 512)
"""After how many shaken runs to see whether the difference is explained."""
_ENOUGH_RUNS = 48
_HOPELESS = 8
"""So many times more values than chance accounts for will not be explained by further runs."""
_THOROUGH_TRIALS = 2
"""How many input sets go through all the rounds before chance may excuse anything."""
_REPEATS = 4
_SPARE_LOOPS, _LOOP_GROWTH = 4096, 8
"""Room for the loops that an optimizer may add or split."""
_HOSTILE_SPREAD_FACTOR = 32
"""Special floats make for much noise, and the faults that they are there to show are gross."""
_REORDERED_TRIALS = 3
_SENSITIVE = "all that the original writes depends so much on rounding that no difference would show"
_SPECIAL = {
    "ties": "inputs that tie at {:g}",
    "whole": "whole multiples of {:g}",
    "offsets": "inputs near {:g}",
    "non-finite": "inputs with NaN and infinity",
}


class Judge:
    def __init__(self, study: Study, package: Package, entry_index: int, level: FloatLevel, runner: Runner) -> None:
        """`entry_index` is that of the optimized module."""
        self.study, self.runner, self._level = study, runner, level
        self.application = Application(package)
        subject = self._subject = study.trials[0].subject
        self._record, self._controls = subject.free_places(self.application.places)
        self.modules = {False: (subject.spirv, subject.entry_index), True: (package.spirv, entry_index)}
        """The SPIR-V and the index of the entry point, by whether it is the optimized one."""
        self._earlier = {False: subject.settings.earlier, True: package.earlier}
        self._shaders = functools.cache(self._build)
        self._results: list[Observation] = []
        # Fast math may do as it likes with what special floats are there to show.
        self._special = [trial for trial in study.special if level != FloatLevel.FAST or not _is_hostile(trial)]
        self._special_results: list[Observation] = []
        self._thorough = 0
        """How many input sets have gone through all of `_ROUNDS`."""

    def job(self, trial: Trial, optimized: bool, variant: str = "", controls: bytes = b"") -> Job:
        """A run, before the application has added anything to it.

        `variant` is empty for the plain shader, or else `pinned`, `shaken`, `reordered` or `tagged`.
        """
        *earlier, shader = self._shaders(optimized, variant)
        job = trial.subject.job(trial.input_set, shader, self._record)
        job = job._replace(shaders=(*earlier, shader)) if earlier else job
        return job.with_buffer(self._controls, controls) if controls else job

    def run_optimized(self) -> None:
        self._results = [self._run(trial, optimized=True) for trial in self.study.trials]
        self._special_results = [self._run(trial, optimized=True) for trial in self._special]

    def find_misbehaviour(self, has_crashed: bool) -> Verdict | None:
        """A difference, if the optimized shader loops far longer than the original. This survives an endless loop.

        It also survives an index out of range, which is reported if something `has_crashed`. Otherwise that may be
        harmless, as when an optimizer loads early what it will not use.
        """
        probe = build_probe(self._subject.copy(*self.modules[True], self._record), self._controls)
        for trial in sorted(self.study.trials, key=lambda trial: trial.most_loops):
            fuel = _SPARE_LOOPS + _LOOP_GROWTH * trial.most_loops
            if not trial.is_sound or fuel > MOST_FUEL:
                continue
            job = self.job(trial, True, controls=probe.controls(fuel))
            job = self.application.prepare(job._replace(shaders=(*job.shaders[:-1], probe.shader)))
            trace = probe.trace(self.runner.run(job).bindings[self._controls][0])
            if trace.exhausted:
                fault = f"hangs: an invocation loops more than {fuel} times, "
                fault += f"and none of the original's more than {trial.most_loops}"
            elif trace.undefined and has_crashed:
                fault = "indexes out of range or divides by zero where the original does not, and the driver crashed"
            else:
                continue
            details = "; ".join(filter(None, [_inputs(trial), f"seed {trial.subject.settings.seed}"]))
            reason = f"the optimized shader {fault} ({details})"
            return Verdict("differs", reason, blocks_reached=self.study.blocks_reached, blocks=self.study.blocks)
        return None

    def verdict(self) -> Verdict:
        values = excused = sets = special_sets = 0
        doubt = ""

        def conclude(outcome: Outcome, reason: str = "", difference: Difference | None = None) -> Verdict:
            reached = self.study.blocks_reached, self.study.blocks
            return Verdict(outcome, reason, difference, sets, values, excused, *reached, special_sets=special_sets)

        runs = zip(self.study.trials + self._special, self._results + self._special_results, strict=True)
        for number, (trial, result) in enumerate(runs):
            comparison, expected, after = self._compare(trial, result)
            is_explained = self._explain(trial, comparison)
            if not is_explained and any(self._run(trial, False) != trial.after for _ in range(_REPEATS)):
                doubt = RACY
                continue
            if not is_explained and not trial.is_sound:
                return conclude("inconclusive", UNDEFINED)
            if number >= len(self.study.trials):
                special_sets += 1
            else:
                sets += 1
                values += written_count(trial.subject.outputs, trial.before, expected)
                excused += comparison.past_tolerance * is_explained
            if not is_explained:
                difference = self._describe(trial, comparison.mismatch(), expected, after)
                return conclude("differs", _sentence(difference), difference)
        if race := self._find_race():
            cause = "its result depends on the order of its invocations, or on what shared memory held before"
            return conclude("differs", f"{_sentence(race)}: {cause}", race)
        if values <= excused:
            return conclude("inconclusive", doubt or (_SENSITIVE if values else "the original wrote nothing"))
        return conclude("equal")

    def _compare(self, trial: Trial, after: Observation) -> tuple[Comparison, Observation, Observation]:
        """A comparison, with the two results that it is of. What the driver alone is to blame for is left out."""
        style, expected = trial.input_set.style, trial.after
        factor = _HOSTILE_SPREAD_FACTOR if _is_hostile(trial) else SPREAD_FACTOR
        rule = Rule(self._level == FloatLevel.EXACT, factor, style is not None and style.floats == "non-finite")
        comparison = Comparison(trial.subject.outputs, expected, after, rule)
        if comparison.past_tolerance and (self._level != FloatLevel.FAST or self._subject.entry.shared_bytes > 0):
            expected, after = (self._run(trial, optimized, "pinned") for optimized in (False, True))
            comparison = Comparison(trial.subject.outputs, expected, after, rule)
        return comparison, expected, after

    def _find_race(self) -> Difference | None:
        """A value that the order of lanes, or stale shared memory, changes in the optimized shader alone."""
        modules = [decode(spirv) for spirv, _ in self.modules.values()]
        has_barrier = any(function.find_all(Op.ControlBarrier) for module in modules for function in module.functions)
        if self._subject.entry.stage != "compute" or not (has_barrier or self._subject.entry.shared_bytes):
            return None
        may_move = not any(keeps_lanes(module.capabilities) for module in modules)
        for trial in self.study.trials[:_REORDERED_TRIALS]:
            if not (trial.is_sound and (size := trial.subject.entry.workgroup_size)):
                continue
            plain, *others = (np.array(words, "u4").tobytes() for words in orders(size, may_move))
            first = self._run(trial, True, "reordered", plain)
            for controls in others:
                after = self._run(trial, True, "reordered", controls)
                comparison = Comparison(trial.subject.outputs, first, after, Rule(is_exact=False))
                if comparison.past_tolerance:
                    expected, again = (self._run(trial, False, "reordered", words) for words in (plain, controls))
                    if expected == again:
                        return self._describe(trial, comparison.mismatch(), expected, after)
        return None

    def _explain(self, trial: Trial, comparison: Comparison) -> bool:
        """Shake the original until it has moved as far as the optimized shader did, or plainly will not."""
        mirror = mirror_words(trial.input_set.groups, trial.subject.entry.workgroup_size)
        is_exact = self._level == FloatLevel.EXACT
        for runs in _ROUNDS:
            if not (before := comparison.unexplained()):
                return True
            while comparison.runs < runs:
                controls = shake_controls(comparison.runs, mirror, exact=is_exact, is_salted=_is_hostile(trial))
                comparison.add_run(self._run(trial, False, "shaken", controls))
            left, allowance = comparison.unexplained(), comparison.allowance()
            # What is due to chance thins out as fast as the runs grow, and they grow about threefold in a round.
            is_hopeless = left > max(before / 2, _HOPELESS * max(allowance, 2))
            if runs >= _ENOUGH_RUNS and (left == before > allowance or is_hopeless):
                return False
            if runs >= _ENOUGH_RUNS and left <= allowance and self._thorough >= _THOROUGH_TRIALS:
                return True
        self._thorough += 1
        return comparison.unexplained() <= comparison.allowance()

    def _run(self, trial: Trial, optimized: bool, variant: str = "", controls: bytes = b"") -> Observation:
        job = self.job(trial, optimized, variant, controls)
        return trial.subject.observe(self.runner.run(self.application.prepare(job) if optimized else job), self._record)

    def _build(self, optimized: bool, variant: str) -> tuple[ShaderStage, ...]:
        """The shader, after the linked stages that run before it."""

        def edit(copy: Copy) -> None:
            if variant not in ("", "reordered"):
                pin(copy, self._level)
            if variant == "shaken":
                shake(copy, self._controls, self._level)
            elif variant in ("reordered", "tagged"):
                (tag_stores if variant == "tagged" else reorder)(copy, self._controls)

        last = self._subject.copy(*self.modules[optimized], self._record, edit)
        return (*self._subject.earlier_stages(self._earlier[optimized], edit), last.finish())

    def _describe(self, trial: Trial, mismatch: Mismatch, expected: Observation, after: Observation) -> Difference:
        channel, index = mismatch.channel, mismatch.position
        output, field = channel
        unwritten, *both = (channel.values(observation)[index] for observation in (trial.before, expected, after))
        original, optimized = (None if value.tobytes() == unwritten.tobytes() else _plain(value) for value in both)
        if output.axes == "memory":
            name = f"{self._element_name(trial, mismatch)} of {output.name}"
            invocation = self._writer(trial, mismatch, optimized=original is None)
        else:
            name = field.name[0] if field.shape[2] == 1 else f"component {index[2]} of {field.name[0]}"
            is_pixel = output.axes == "pixel"
            instance = index[0] + trial.input_set.groups[2]
            invocation = f"pixel ({index[1]}, {index[0]})" if is_pixel else f"vertex {index[1]} of instance {instance}"
        return Difference(
            name, invocation, original, optimized, mismatch.total, trial.subject.settings.seed, _inputs(trial)
        )

    def _element_name(self, trial: Trial, mismatch: Mismatch) -> str:
        output, field = mismatch.channel
        assert isinstance(output.key, tuple)
        model = trial.subject.resources[output.key[0]].model
        if not isinstance(model, Image):
            return field.label(mismatch.position)
        width, height, _ = model.extent
        layer, y, x = np.unravel_index(mismatch.position[0], (field.shape[0] // (width * height), height, width))
        return f"component {mismatch.position[1]} of texel ({x}, {y}, {layer})"

    def _writer(self, trial: Trial, mismatch: Mismatch, optimized: bool) -> str | None:
        if trial.subject.entry.stage != "compute":
            return None

        def is_nonzero(controls: list[int]) -> bool:
            seen = self._run(trial, optimized, "tagged", np.array(controls, "u4").tobytes())
            return bool(mismatch.channel.values(seen)[mismatch.position])

        sides = trial.subject.entry.workgroup_size or (1024, 1024, 64)
        found = find_writer(
            is_nonzero, tuple(count * side for count, side in zip(trial.input_set.groups, sides, strict=True))
        )
        return None if found is None else f"invocation {found}"


def _is_hostile(trial: Trial) -> bool:
    return trial.input_set.style is not None and trial.input_set.style.floats in _SPECIAL


def _plain(value: np.generic) -> int | float:
    # Through text, which gives the shortest decimal that identifies a narrow float.
    return float(str(value)) if isinstance(value, np.floating) else int(str(value))


def _inputs(trial: Trial) -> str:
    subject = trial.subject
    fixed = (constant for constant in subject.reflection.specialization if constant.id in subject.fixed_constants)
    given = {constant.id: default_of(constant) for constant in fixed}
    given |= {knob.offset: value for knob, value in zip(subject.constant_knobs, trial.input_set.knobs, strict=False)}
    parts = [
        f"constant {number} = {value:g}" for number, value in sorted(given.items()) if value != subject.defaults[number]
    ]
    if subject.entry.stage == "compute":
        parts.insert(0, "x".join(map(str, trial.input_set.groups)) + " workgroups")
    if style := trial.input_set.style:
        parts.append(_SPECIAL.get(style.floats, "inputs for the entries of a table").format(style.pivot))
    if failing := trial.input_set.failing:
        parts.append(f"{failing[0].name} = {number_of(int.from_bytes(failing[1], 'little'), failing[0].type):g}")
    return ", ".join(parts)


def _sentence(difference: Difference) -> str:
    original, optimized = (
        "not written" if value is None else repr(value) for value in (difference.original, difference.optimized)
    )
    where = f", at {difference.invocation}," if difference.invocation else ""
    details = [f"{difference.count} in all", *filter(None, [difference.inputs]), f"seed {difference.seed}"]
    values = f"{original} in the original and {optimized} when optimized"
    return f"{difference.output}{where} is {values} ({'; '.join(details)})"

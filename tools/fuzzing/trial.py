"""One seed's trial: generate, compile, optimize under random options, validate, and compare on a device."""

import traceback
from pathlib import Path
from random import Random
from typing import Literal, NamedTuple

import predraw
from predraw.optimizer.options import Options
from predraw.passes.order import PASS_NAMES
from predraw.passes.settings import FEATURES, PREFERENCES
from predraw.targets import target_names
from predraw.verifier.session import Verifier
from tools.fuzzing.fetches import DECLARATIONS
from tools.fuzzing.front_end import Build, InvalidInput, choose_build, compile_shader, complaint_about
from tools.fuzzing.idle_lanes import poison_idle_lanes
from tools.fuzzing.known import choose_known
from tools.fuzzing.shaders import PUSH_BYTES, Source, generate

_TARGETS = ("generic", "generic", *target_names())
_BINDS = (None, "auto", "auto", "auto", "1:0", "tables=0:9:uniform", "uniforms=0:8", "0:5,uniforms=2:0:storage")
_INPUT_SETS = 6
_NAME = "optimized.spv"

Outcome = Literal["equal", "unchanged", "inconclusive", "failed"]


class Trial(NamedTuple):
    seed: int
    source: Source
    build: Build
    options: Options
    outcome: Outcome = "failed"
    reason: str = ""
    original: bytes = b""
    optimized: predraw.Optimized | None = None

    @property
    def passes(self) -> tuple[str, ...]:
        """The passes that changed the shader."""
        return next(iter(self.optimized.passes.values())) if self.optimized else ()

    def save(self, folder: Path) -> None:
        """Write all that `predraw verify` needs to show the fault again."""
        folder.mkdir(parents=True, exist_ok=True)
        notes = [f"python tools/fuzz.py --seed {self.seed} --count 1", str(self.build), str(self.options), self.reason]
        (folder / "README.txt").write_text("\n".join(notes) + "\n")
        (folder / f"shader.{self.source.stage}").write_text(self.source.text)
        (folder / "original.spv").write_bytes(self.original)
        if self.optimized is not None:
            for name, data in (self.optimized.modules | self.optimized.files).items():
                (folder / name).write_bytes(poison_idle_lanes(data) if name in self.optimized.modules else data)
            if self.optimized.manifest is not None:
                (folder / "optimized.spv.json").write_text(self.optimized.manifest.to_json())


def choose_options(seed: int, source: Source) -> Options:
    random = Random(f"options {seed}")
    forced = [name for name in PASS_NAMES if random.random() < 0.7]
    options = Options(
        target=random.choice(_TARGETS),
        passes=forced if forced and random.random() < 0.7 else None,
        bind=random.choice(_BINDS),
        exact=random.random() < 0.4,
        invariant_position=random.random() < 0.2,
        allow=[name for name in FEATURES if random.random() < 0.6],
        prefer=random.choice(PREFERENCES),
        preamble=random.choice(("both", "both", "c", "bytecode")),
        explain=random.random() < 0.3,
    )
    # Sharing fetches seldom pays, so it would otherwise seldom be tried.
    if DECLARATIONS in source.text and random.random() < 0.6:
        options["passes"] = sorted({*forced, "fetches"})
        options["allow"] = [name for name in FEATURES if name == "subgroups" or random.random() < 0.5]
    if options["bind"] in ("auto", "1:0") and random.random() < 0.15:
        options["preamble"] = "spirv"
    if random.random() < 0.3:
        options["push"] = f"{PUSH_BYTES + random.choice((0, 4, 16))}:{random.choice((4, 20, 64))}"
    if random.random() < 0.3:
        options["preamble_inputs"] = random.choice(("0:0", "push", "0:0,0:2,push", "0:0,0:13,0:14", "0:*,push"))
    options["fast_math"] = not options["exact"] and not source.is_fragile and random.random() < 0.6
    options["portable"] = random.random() < 0.2
    return options


def run_trial(seed: int, verifier: Verifier) -> Trial:
    source = generate(seed)
    trial = Trial(seed, source, choose_build(seed), choose_options(seed, source))
    try:
        trial = trial._replace(original=compile_shader(trial.source, trial.build))
    except InvalidInput as error:
        return trial._replace(outcome="inconclusive", reason=f"glslang's output is invalid: {error}")
    if seed % 2 and "specialize" in (trial.options["passes"] or PASS_NAMES):
        trial = trial._replace(options=trial.options | choose_known(seed, trial.original))
    try:
        result = _optimize(trial, trial.options)
        trial = trial._replace(optimized=result)
        outcome, reason = _judge(trial, result, verifier)
    except Exception:
        return trial._replace(reason=traceback.format_exc())
    return trial._replace(outcome=outcome, reason=reason)


def _optimize(trial: Trial, options: Options) -> predraw.Optimized:
    """Some graphics shaders are linked with a second stage, which then shares their storage and preamble."""
    if trial.source.stage == "comp" or trial.seed % 3:
        return predraw.optimize(trial.original, name=_NAME, **options)
    partner = generate(-trial.seed - 1, "vert" if trial.source.stage == "frag" else "frag")
    stages = {_NAME: trial.original, "partner.spv": compile_shader(partner, Build(trial.build.environment, (), ()))}
    return predraw.optimize_linked(stages, name="optimized", **options)


def _judge(trial: Trial, result: predraw.Optimized, verifier: Verifier) -> tuple[Outcome, str]:
    if refusals := [warning for warning in result.warnings if "left unchanged" in warning]:
        return "failed", refusals[0]
    if trial.options["explain"] and _optimize(trial, trial.options | {"explain": False}).modules != result.modules:
        return "failed", "--explain changes the output"
    if result.modules[_NAME] == trial.original:
        return "unchanged", ""
    for name, data in (result.modules | result.files).items():
        if name.endswith(".spv") and (complaint := complaint_about(data, trial.build)):
            return "failed", f"{name} is invalid: {complaint}"
    random = Random(f"device {trial.seed}")
    preamble = result.manifest and result.manifest.preamble
    is_compute = trial.source.stage == "comp"
    # Lavapipe crashes on any draw with 16 lanes.
    subgroup_sizes = (4, 8, 16) if is_compute else (4, 8)
    verdict = verifier.verify(
        trial.original,
        poison_idle_lanes(result.modules[_NAME]),
        manifest=result.manifest,
        files=result.files,
        exact=bool(trial.options["exact"]),
        fast_math=bool(trial.options["fast_math"]),
        seed=trial.seed,
        input_sets=_INPUT_SETS,
        subgroup_size=random.choice(subgroup_sizes) if "fetches" in trial.passes else None,
        preamble="c" if preamble and preamble.c and random.random() < 0.5 else None,
        # Invocations tell their words apart by X alone.
        groups=(2, 1, 1) if is_compute else None,
    )
    return "failed" if verdict.outcome == "differs" else verdict.outcome, verdict.reason

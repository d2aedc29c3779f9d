"""One seed's trial of a pair: optimize two shaders with one position under the same options, and compare its bits."""

import traceback
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

import predraw
from predraw.optimizer.options import Options
from predraw.support.worker import Worker
from predraw.targets import target_names
from predraw.verifier.instrument.stages import VERTICES
from tools.fuzzing.drawing import draw_positions
from tools.fuzzing.front_end import Build, InvalidInput, choose_build, compile_shader, complaint_about
from tools.fuzzing.pairs import generate_pair
from tools.fuzzing.shaders import Source
from tools.fuzzing.trial import Outcome

_FIRST_FLOATS, _FLOATS = 112, 112 + 25
"""In the first block, and in both."""


class PairTrial(NamedTuple):
    seed: int
    sources: tuple[Source, Source]
    build: Build
    options: Options
    outcome: Outcome = "failed"
    reason: str = ""
    passes: tuple[str, ...] = ()
    """The passes that changed either shader."""

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        command = f"python tools/fuzz.py --pairs --seed {self.seed} --count 1"
        (folder / "README.txt").write_text("\n".join([command, str(self.build), str(self.options), self.reason, ""]))
        for name, source in zip(("prepass.vert", "colour.vert"), self.sources, strict=True):
            (folder / name).write_text(source.text)


def run_pair_trial(seed: int, worker: Worker) -> PairTrial:
    # After `spirv-opt`, the two might no longer have equal code.
    trial = PairTrial(seed, generate_pair(seed), choose_build(seed)._replace(prior_passes=()), _choose_options(seed))
    uniforms, assumed = _choose_uniforms(seed)
    trial = trial._replace(options=trial.options | assumed)
    try:
        originals = [compile_shader(source, trial.build) for source in trial.sources]
    except InvalidInput as error:
        return trial._replace(outcome="inconclusive", reason=f"glslang's output is invalid: {error}")
    try:
        results = [predraw.optimize(spirv, **trial.options) for spirv in originals]
        passes = {name for result in results for names in result.passes.values() for name in names}
        outcome, reason = _judge(trial, originals, results, uniforms, worker) if passes else ("unchanged", "")
    except Exception:
        return trial._replace(reason=traceback.format_exc())
    return trial._replace(outcome=outcome, reason=reason, passes=tuple(sorted(passes)))


def _choose_options(seed: int) -> Options:
    random = Random(f"pair options {seed}")
    options = Options(
        target=random.choice(target_names()),
        exact=random.random() < 0.15,
        invariant_position=random.random() < 0.05,
        prefer=random.choice(("throughput", "throughput", "latency", "size")),
        passes=random.choice((None, None, None, ["preamble"], ["tables", "preamble", "promote"])),
        preamble=random.choice(("c", "spirv")),
        preamble_inputs=random.choice((None, None, None, "0:0")),
    )
    if random.random() < 0.3:
        return options | {"push": f"0:{random.choice((16, 64, 80, 128))}", "preamble": "c"}
    return options | {"bind": "0:10"}


def _choose_uniforms(seed: int) -> tuple[dict[int, bytes], Options]:
    """Each binding's bytes. For a third of the seeds many floats are 0 or 1, and many words are assumed."""
    random = np.random.default_rng([seed, 1])
    whole, floats = random.integers(0, 12, 32, np.uint32), random.uniform(-1, 1, _FLOATS).astype(np.float32)
    options = Options()
    if seed % 3 == 2:
        floats = np.where(random.random(_FLOATS) < 0.4, random.choice([0, 0, 1, -1], _FLOATS), floats).astype("f4")
        blocks = [*whole.tolist(), *floats[:_FIRST_FLOATS].tolist()], floats[_FIRST_FLOATS:].tolist()
        words = [f"0:{block}+{4 * at}={word}" for block in (0, 1) for at, word in enumerate(blocks[block])]
        options = Options(assume=[word for word in words if random.random() < 0.7], guard=random.random() < 0.25)
    return {0: whole.tobytes() + floats[:_FIRST_FLOATS].tobytes(), 1: floats[_FIRST_FLOATS:].tobytes()}, options


def _judge(
    trial: PairTrial,
    originals: list[bytes],
    results: list[predraw.Optimized],
    uniforms: dict[int, bytes],
    worker: Worker,
) -> tuple[Outcome, str]:
    for result in results:
        if refusals := [warning for warning in result.warnings if "left unchanged" in warning]:
            return "failed", refusals[0]
        if complaint := complaint_about(result.spirv, trial.build):
            return "failed", f"an output is invalid: {complaint}"
    random = np.random.default_rng(trial.seed)
    vertices = random.uniform(-1, 1, (VERTICES, 1, 4)).astype(np.float32)
    prepass, colour = (draw_positions(worker, result, uniforms, vertices, strictly=True) for result in results)
    before = draw_positions(worker, originals[0], uniforms, vertices)
    if np.median(np.abs(prepass - before)) > 1e-4 * np.abs(before).max():
        return "failed", "the positions have moved"
    if np.array_equal(prepass, colour):
        return "equal", ""
    return "failed", f"{np.any(prepass != colour, axis=1).sum()} of {VERTICES} positions differ"

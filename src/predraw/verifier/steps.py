"""The worker's side of a verification. It is several calls, so that the parent knows which shader crashed or hung."""

from dataclasses import dataclass

import numpy as np

from predraw.device.vulkan.requirements import require_capabilities
from predraw.semantics import FloatLevel
from predraw.spirv import decode
from predraw.spirv.reflection import reflect
from predraw.spirv.specialization import specialize
from predraw.verifier.inputs.study import Study, study_original
from predraw.verifier.judge.interface import check_modes, match_entry_points, unfed_input
from predraw.verifier.judge.verdict import Judge
from predraw.verifier.request import Inconclusive, InputSettings, InterfaceMismatch, Package, Timing, Verdict
from predraw.verifier.run.launch import open_runner
from predraw.verifier.timing.turns import time_both


@dataclass
class _State:
    """The last study is kept, since one original is often checked against several optimized shaders."""

    asked: tuple[bytes, int, InputSettings] | None = None
    study: Study | None = None
    judge: Judge | None = None


_state = _State()


def start(device: str) -> str:
    """Open the device, and describe it."""
    # Shaders overflow and make NaN all the time.
    np.seterr(all="ignore")
    adapter = open_runner(device).device.adapter
    return f"{adapter.name}, {adapter.driver}"


def match(original: bytes, package: Package, earlier: tuple[bytes, ...]) -> list[tuple[str, int]]:
    """The name of each of the original's entry points, and its index in the optimized module."""
    olds, news = [], []
    for pair in zip((*earlier, original), (*package.earlier, package.spirv), strict=True):
        before, after = map(decode, pair)
        if package.manifest and (assumed := package.manifest.assumed):
            # The sizes that follow from a fixed constant are plain numbers in the optimized module.
            for module in (before, after):
                specialize(module, {fixed.id: fixed.value for fixed in assumed.specialization})
        olds.append(old := reflect(before))
        news.append(new := reflect(after))
        indices = match_entry_points(old, new, package.manifest, is_linked=bool(earlier))
        check_modes(before, after, indices)
    if earlier and (title := unfed_input(olds[-2].entry_points[0], old.entry_points[0])):
        raise Inconclusive(f"the original stages do not fit: none writes {title}")
    if earlier and (title := unfed_input(news[-2].entry_points[0], new.entry_points[0])):
        raise InterfaceMismatch(f"the optimized stages do not fit: none writes {title}")
    return [(entry.name, index) for entry, index in zip(old.entry_points, indices, strict=True)]


def study(original: bytes, entry_index: int, settings: InputSettings) -> None:
    if _state.asked != (original, entry_index, settings):
        runner = open_runner(settings.device)
        runner.release()
        _state.asked = _state.judge = None
        _state.study = study_original(original, entry_index, settings, runner)
        _state.asked = original, entry_index, settings


def run_optimized(package: Package, entry_index: int, level: FloatLevel) -> None:
    assert _state.asked and _state.study
    runner = open_runner(_state.asked[2].device)
    for spirv in (*package.earlier, package.spirv):
        require_capabilities(runner.device, reflect(decode(spirv)).capabilities)
    _state.judge = Judge(_state.study, package, entry_index, level, runner)
    _state.judge.run_optimized()


def find_misbehaviour(package: Package, entry_index: int, has_crashed: bool) -> Verdict | None:
    assert _state.asked and _state.study
    runner = open_runner(_state.asked[2].device)
    return Judge(_state.study, package, entry_index, FloatLevel.FAST, runner).find_misbehaviour(has_crashed)


def decide() -> Verdict:
    assert _state.judge
    return _state.judge.verdict()


def measure() -> Timing:
    assert _state.judge
    return time_both(_state.judge)

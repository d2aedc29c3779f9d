"""The worker's side of a verification. It is several calls, so that the parent knows which shader crashed or hung."""

from dataclasses import dataclass

import numpy as np

from predraw.device.vulkan.requirements import require_capabilities
from predraw.spirv import decode
from predraw.spirv.reflection import reflect
from predraw.verifier.inputs.study import Study, study_original
from predraw.verifier.judge.interface import match_entry_points
from predraw.verifier.judge.verdict import Judge
from predraw.verifier.request import InputSettings, Package, Timing, Verdict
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


def match(original: bytes, package: Package) -> list[tuple[str, int]]:
    """The name of each of the original's entry points, and its index in the optimized module."""
    old, new = reflect(decode(original)), reflect(decode(package.spirv))
    indices = match_entry_points(old, new, package.manifest)
    return [(entry.name, index) for entry, index in zip(old.entry_points, indices, strict=True)]


def study(original: bytes, entry_index: int, settings: InputSettings) -> None:
    if _state.asked != (original, entry_index, settings):
        runner = open_runner(settings.device)
        runner.release()
        _state.asked = _state.judge = None
        _state.study = study_original(original, entry_index, settings, runner)
        _state.asked = original, entry_index, settings


def run_optimized(package: Package, entry_index: int, exact: bool) -> None:
    assert _state.asked and _state.study
    runner = open_runner(_state.asked[2].device)
    require_capabilities(runner.device, reflect(decode(package.spirv)).capabilities)
    _state.judge = Judge(_state.study, package, entry_index, exact, runner)
    _state.judge.run_optimized()


def find_runaway_loop(package: Package, entry_index: int) -> Verdict | None:
    assert _state.asked and _state.study
    return Judge(_state.study, package, entry_index, False, open_runner(_state.asked[2].device)).find_runaway_loop()


def decide() -> Verdict:
    assert _state.judge
    return _state.judge.verdict()


def measure() -> Timing:
    assert _state.judge
    return time_both(_state.judge)

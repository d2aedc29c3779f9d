"""predraw takes work out of every invocation of a GPU shader.

The names in `__all__` are the public API. Every subpackage is private, and may change in any release.
"""

import importlib
from typing import TYPE_CHECKING

from predraw.support.errors import PredrawError
from predraw.version import __version__

if TYPE_CHECKING:
    from predraw.advice.findings import Finding
    from predraw.api.advise import Advice, advise
    from predraw.api.amdgpu import AssemblyResult, optimize_assembly, optimize_assembly_files
    from predraw.api.capture import CaptureResult, EmptyCapture, capture
    from predraw.api.drivers import DriverStatus, InstalledDrivers, install_drivers, list_drivers
    from predraw.api.opt import BatchResult, optimize_files
    from predraw.api.optimize import Optimized, optimize, optimize_linked
    from predraw.api.preamble import LoadedPreamble, PreambleOutput, load_preamble, run_preamble
    from predraw.api.report import Regression, Report, Total, compare_statistics
    from predraw.api.run import RunResult, run
    from predraw.api.stats import StatsResult, stats
    from predraw.api.targets import list_targets
    from predraw.api.try_program import TryResult, try_program
    from predraw.api.verify import Difference, Timing, Verdict, VerifyResult, verify
    from predraw.build.processing import FileResult
    from predraw.host.manifest import (
        Assumed,
        AssumedValue,
        FixedConstant,
        Manifest,
        ModuleEntry,
        Preamble,
        PreambleInput,
        Resource,
        Rows,
        Specialization,
        read_manifest,
    )
    from predraw.layer.run_report import GuardCount, PipelineReport
    from predraw.optimizer.options import Options
    from predraw.report.loops import Loops
    from predraw.support.paired import Ratio

# Imported on first use, so that a command loads only what it needs.
_EXPORTS = {
    "api.advise": ("Advice", "advise"),
    "advice.findings": ("Finding",),
    "api.amdgpu": ("AssemblyResult", "optimize_assembly", "optimize_assembly_files"),
    "api.capture": ("CaptureResult", "EmptyCapture", "capture"),
    "api.run": ("RunResult", "run"),
    "api.try_program": ("TryResult", "try_program"),
    "layer.run_report": ("GuardCount", "PipelineReport"),
    "report.loops": ("Loops",),
    "support.paired": ("Ratio",),
    "api.drivers": ("DriverStatus", "InstalledDrivers", "install_drivers", "list_drivers"),
    "api.opt": ("BatchResult", "optimize_files"),
    "build.processing": ("FileResult",),
    "api.optimize": ("Optimized", "optimize", "optimize_linked"),
    "optimizer.options": ("Options",),
    "api.preamble": ("LoadedPreamble", "PreambleOutput", "load_preamble", "run_preamble"),
    "api.report": ("Regression", "Report", "Total", "compare_statistics"),
    "api.stats": ("StatsResult", "stats"),
    "api.targets": ("list_targets",),
    "api.verify": ("Difference", "Timing", "Verdict", "VerifyResult", "verify"),
    "host.manifest": (
        "Assumed",
        "AssumedValue",
        "FixedConstant",
        "Manifest",
        "ModuleEntry",
        "Preamble",
        "PreambleInput",
        "Resource",
        "Rows",
        "Specialization",
        "read_manifest",
    ),
}

__all__ = [
    "Advice",
    "AssemblyResult",
    "Assumed",
    "AssumedValue",
    "BatchResult",
    "CaptureResult",
    "Difference",
    "DriverStatus",
    "EmptyCapture",
    "FileResult",
    "Finding",
    "FixedConstant",
    "GuardCount",
    "InstalledDrivers",
    "LoadedPreamble",
    "Loops",
    "Manifest",
    "ModuleEntry",
    "Optimized",
    "Options",
    "PipelineReport",
    "Preamble",
    "PreambleInput",
    "PreambleOutput",
    "PredrawError",
    "Ratio",
    "Regression",
    "Report",
    "Resource",
    "Rows",
    "RunResult",
    "Specialization",
    "StatsResult",
    "Timing",
    "Total",
    "TryResult",
    "Verdict",
    "VerifyResult",
    "__version__",
    "advise",
    "capture",
    "compare_statistics",
    "install_drivers",
    "list_drivers",
    "list_targets",
    "load_preamble",
    "optimize",
    "optimize_assembly",
    "optimize_assembly_files",
    "optimize_files",
    "optimize_linked",
    "read_manifest",
    "run",
    "run_preamble",
    "stats",
    "try_program",
    "verify",
]

# A type checker that saw this function would accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(importlib.import_module(f"predraw.{module}"), name)
        raise AttributeError(f"module 'predraw' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

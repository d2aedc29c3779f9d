"""Starts the program on lavapipe, with synchronization validation below whatever layer is being tested."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from predraw.device.drivers.mesa import Mesa
from tests.layer.program.shaders import write_modules
from tests.support.drivers import require_drivers
from tests.support.tools import ROOT
from tests.support.validation import VULKAN_HEADERS, validation_environment


class Played(NamedTuple):
    verdicts: dict
    """By scenario. One that the program died in, or before, is missing."""
    messages: dict
    """What the validation layer said, by scenario."""
    errors: str
    status: int


class Launcher:
    def __init__(self, folder):
        self.mesa = Mesa(require_drivers(), "installed")
        self.modules = write_modules(folder / "modules")
        variables, _ = validation_environment(folder / "validation")
        self.environment = self.mesa.launch("lvp").environment | variables
        del self.environment["VK_LOADER_LAYERS_DISABLE"], self.environment["MESA_SHADER_CACHE_DISABLE"]
        self.environment |= {
            "VK_DRIVER_FILES": str(self._pretending_driver(folder)),
            "VK_LOADER_LAYERS_DISABLE": "~implicit~",
            # Each instance would start a log file anew.
            "VK_KHRONOS_VALIDATION_LOG_FILENAME": "stdout",
            "MESA_SHADER_CACHE_DIR": str(folder / "shader-cache"),
            "LP_NUM_THREADS": "0",
            "GALLIVM_PERF": "nopt",
            # Python and the driver free little at exit.
            "ASAN_OPTIONS": "detect_leaks=0",
        }

    def play(self, variables=None, names=(), rounds=1, preload=None):
        loader, flag, libraries = self.mesa.private_loader()
        words = [loader, flag, f"{self.environment['LD_LIBRARY_PATH']}:{libraries}"]
        words += ["--preload", preload] if preload else []
        words += [sys.executable, "-m", "tests.layer.program", self.modules, str(rounds), *names]
        environment = self.environment | (variables or {})
        done = subprocess.run(words, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=600)
        verdicts, messages = {}, {}
        *scenarios, rest = re.split(r"^verdicts of (\w+): (.*)\n", done.stdout, flags=re.MULTILINE)
        for said, name, draws in zip(*[iter(scenarios)] * 3, strict=True):
            verdicts[name], messages[name] = json.loads(draws), said
        return Played(verdicts, messages, rest + done.stderr, done.returncode)

    def _pretending_driver(self, folder):
        real, library = self.mesa.library_folders[0] / "libvulkan_lvp.so", folder / "pretending_driver.so"
        source = Path(__file__).with_name("pretending_driver.c")
        subprocess.run(
            ["cc", "-shared", "-fPIC", f"-I{VULKAN_HEADERS}", f'-DDRIVER="{real}"', source, "-o", library], check=True
        )
        manifest = {"file_format_version": "1.0.0", "ICD": {"library_path": str(library), "api_version": "1.4.0"}}
        (path := folder / "pretending_driver.json").write_text(json.dumps(manifest))
        return path

"""Finds a build of Mesa, and says how to start a process under one of its drivers."""

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from predraw.support.cache_folder import cache_folder
from predraw.support.errors import PredrawError
from predraw.support.worker import Launch

RECORD = "predraw.json"
RECORD_FORMAT = 1
INSTALL_HINT = "run `predraw drivers install`"

# A developer's debugging switches would change the statistics without changing their key in the cache.
_DRIVER_SWITCHES = (
    *("VK_", "MESA_", "NIR_", "DRI_", "DRM_SHIM_", "LD_PRELOAD", "RADV_", "ACO_", "AMD_", "AMDGPU_", "NVK_", "NAK_"),
    *("NOUVEAU_", "INTEL_", "ANV_", "AGX_", "ASAHI_", "HK_", "TU_", "IR3_", "FD_", "LP_", "LVP_", "GALLIVM_"),
)


class DriverMissing(PredrawError):
    """A driver is not on this machine. The message says how to get it."""


@dataclass(frozen=True)
class Mesa:
    """A Mesa installation under `prefix`. With a `version`, it is Debian's, and brings its own C library."""

    prefix: Path
    version: str | None = None

    @property
    def library_folders(self) -> list[Path]:
        """Where distributions put this architecture's libraries, Debian's place first."""
        patterns = (f"lib/{os.uname().machine}-linux-gnu*", "lib64", "lib")
        return [folder for pattern in patterns for folder in sorted(self.prefix.glob(pattern))]

    def shim(self, name: str) -> Path | None:
        """The library that stands in for a kernel driver and its GPU."""
        return self._library(f"lib{name}_noop_drm_shim.so")

    def private_loader(self) -> tuple[str, ...]:
        """The words that run a program with Debian's libraries in place of the machine's."""
        folder = self.library_folders[0]
        return (str(min(folder.glob("ld-linux*.so*"))), "--library-path", str(folder))

    def launch(self, icd: str, shim: str = "", environment: Mapping[str, str] | None = None) -> Launch:
        """How to start a process that sees this driver alone."""
        variables = {
            **{name: value for name, value in os.environ.items() if not name.startswith(_DRIVER_SWITCHES)},
            "VK_DRIVER_FILES": str(self._manifest(icd)),
            "VK_LOADER_LAYERS_DISABLE": "*",
            "MESA_SHADER_CACHE_DISABLE": "true",
            **(environment or {}),
        }
        loader = self.private_loader() if self.version else ()
        if not self.version:
            search = [*map(str, self.library_folders), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
            variables["LD_LIBRARY_PATH"] = os.pathsep.join(search)
        if shim:
            # By name, since a list of preloads is split at spaces and the folder is on the search path.
            name = self._required_shim(shim).name
            if self.version:
                loader += ("--preload", name)
            else:
                variables["LD_PRELOAD"] = name
        return Launch(loader, variables)

    def build(self, icd: str) -> str:
        """Text that changes whenever the driver does."""
        if self.version:
            return self.version
        library = self._library(f"libvulkan_{icd}.so") or self._manifest(icd)
        status = library.stat()
        return f"{library} {status.st_size} {status.st_mtime_ns}"

    def _library(self, name: str) -> Path | None:
        return next((folder / name for folder in self.library_folders if (folder / name).exists()), None)

    def _manifest(self, icd: str) -> Path:
        manifests = sorted((self.prefix / "share" / "vulkan" / "icd.d").glob("*.json"))
        # A system with 32-bit drivers too has one manifest per architecture.
        for name in (f"{icd}_icd.json", f"{icd}_icd.{os.uname().machine}.json"):
            if found := [manifest for manifest in manifests if manifest.name == name]:
                return found[0]
        raise DriverMissing(f"{self.prefix}: this Mesa has no Vulkan driver named {icd}")

    def _required_shim(self, name: str) -> Path:
        if shim := self.shim(name):
            return shim
        if self.version and name == "intel":
            needs = "install a C and C++ compiler, then " if missing_compilers() else ""
            raise DriverMissing(f"the Intel shim is not built; {needs}{INSTALL_HINT}")
        raise DriverMissing(f"{self.prefix}: this Mesa has no lib{name}_noop_drm_shim.so; see its option -Dtools")


def drivers_folder() -> Path:
    return cache_folder() / "drivers"


def missing_compilers() -> list[str]:
    """Which of the compilers that build the Intel shim are not on `PATH`."""
    return [compiler for compiler in ("cc", "c++") if shutil.which(compiler) is None]


def installed_mesa() -> Mesa | None:
    """What `predraw drivers install` left, if it ran to its end."""
    return unpacked_mesa((drivers_folder() / "current").resolve())


def unpacked_mesa(root: Path) -> Mesa | None:
    """The Debian packages unpacked at `root`. None if their record is missing, damaged or of another format."""
    try:
        record = json.loads((root / RECORD).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    match record:
        case {"format": number, "mesa": str(version)} if number == RECORD_FORMAT:
            return Mesa(root / "usr", version)
    return None


def find_mesa(prefix: Path | None = None) -> Mesa:
    """The user's own build, from `prefix` or `PREDRAW_MESA`, or else the installed one."""
    if chosen := prefix or os.environ.get("PREDRAW_MESA"):
        if not Path(chosen, "share", "vulkan", "icd.d").is_dir():
            raise PredrawError(f"{chosen}: not the prefix of a Mesa installation, as it has no share/vulkan/icd.d")
        own = Path(chosen).absolute()
        return unpacked_mesa(own.parent) or Mesa(own)
    if mesa := installed_mesa():
        return mesa
    raise DriverMissing(f"the drivers are not installed; {INSTALL_HINT}")


def lavapipe_launch(environment: Mapping[str, str] | None = None) -> Launch:
    """How to start a process under lavapipe, which runs shaders on the CPU: predraw's copy, or else the system's."""
    try:
        return find_mesa().launch("lvp", environment=environment)
    except DriverMissing:
        for prefix in (Path("/usr"), Path("/usr/local")):
            try:
                return Mesa(prefix).launch("lvp", environment=environment)
            except DriverMissing:
                continue
    raise DriverMissing(f"lavapipe is not installed; {INSTALL_HINT}")

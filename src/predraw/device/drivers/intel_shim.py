"""Builds the shim that stands in for an Intel GPU, which Debian does not package, from Mesa's source.

Only the compilers come from the machine. The other build tools and the headers are unpacked beside the source.
"""

import os
import shlex
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from predraw.device.drivers.debian import Archive, run, unpack
from predraw.device.drivers.mesa import Mesa
from predraw.support.files import write_atomically

_SHIM = "src/intel/tools/libintel_noop_drm_shim.so"
_PACKAGES = (
    *("meson", "ninja-build", "pkgconf-bin", "libpkgconf3", "bison", "flex"),
    *("python3-mako", "python3-markupsafe", "python3-packaging", "python3-yaml"),
    *("libdrm-dev", "libdrm2", "libexpat1-dev", "libexpat1", "zlib1g-dev", "zlib1g"),
)
_OPTIONS = (
    *("--buildtype=plain", "--wrap-mode=nodownload", "--auto-features=disabled", "-Dtools=drm-shim,intel"),
    *("-Dgallium-drivers=", "-Dvulkan-drivers=", "-Dplatforms=", "-Dopengl=false", "-Dglx=disabled"),
    *("-Dexpat=enabled", "-Dzlib=enabled", "-Db_ndebug=true"),
)


def build_intel_shim(mesa: Mesa, archive: Archive, scratch: Path, step: Callable[[str], None]) -> None:
    """Add the shim to `mesa`. `step` is called three times, with what is about to happen."""
    tools, source, build = scratch / "tools", scratch / "source", scratch / "build"
    step("Fetching Mesa's source for the Intel shim")
    for package in archive.download(_PACKAGES):
        unpack(package, tools)
    source.mkdir()
    tarball = archive.download_source("mesa")
    run(["tar", "--extract", "--no-same-owner", "--strip-components=1", "--file", tarball], source)

    step("Configuring the Intel shim")
    environment = _build_environment(mesa, tools)
    run([tools / "bin" / "meson", "setup", build, *_OPTIONS], source, environment)

    step("Compiling the Intel shim")
    run([tools / "bin" / "ninja", _SHIM], build, environment)
    write_atomically({mesa.library_folders[0] / Path(_SHIM).name: (build / _SHIM).read_bytes()})


def _build_environment(mesa: Mesa, tools: Path) -> dict[str, str]:
    """An environment that holds nothing of the user's, since pyenv's shims and stray flags break this build."""
    loader, flag, libraries = mesa.private_loader()
    tool_libraries = Mesa(tools / "usr").library_folders[0]
    native = [loader, flag, f"{libraries}:{tool_libraries}"]
    programs = tools / "usr" / "bin"
    commands = {
        "python3": [sys.executable],
        "meson": [sys.executable, "-m", "mesonbuild.mesonmain"],
        "pkg-config": [*native, str(programs / "pkgconf")],
        **{name: [*native, str(programs / name)] for name in ("ninja", "bison", "flex")},
        **{name: [str(shutil.which(name))] for name in ("cc", "c++")},
    }
    scripts = tools / "bin"
    scripts.mkdir(exist_ok=True)
    for name, command in commands.items():
        (scripts / name).write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (scripts / name).chmod(0o755)
    return {
        "PATH": f"{scripts}:{os.defpath}",
        "PYTHONPATH": str(tools / "usr" / "lib" / "python3" / "dist-packages"),
        "PKG_CONFIG_LIBDIR": str(tool_libraries / "pkgconfig"),
        "PKG_CONFIG_SYSROOT_DIR": str(tools),
    }

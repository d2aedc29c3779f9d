"""Fetches and unpacks Debian packages in a private folder, without root and whatever the machine has installed."""

import os
import platform
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from predraw.support.errors import PredrawError

DEFAULT_MIRROR = "http://deb.debian.org/debian"
KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
RELEASE = "trixie"
BACKPORTS = f"{RELEASE}-backports"

# The machine's proxy settings must apply, but not its hooks, extra indexes or leave to skip signatures.
_CONFIGURATION = """
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Default-Release;
#clear APT::Architectures;
#clear Acquire::IndexTargets::deb::DEP-11;
#clear Acquire::IndexTargets::deb::DEP-11-icons;
#clear Acquire::IndexTargets::deb::DEP-11-icons-small;
#clear Acquire::IndexTargets::deb::CNF;
#clear Acquire::IndexTargets::deb::Contents-deb;
Acquire::Languages "none";
Acquire::Retries "2";
Acquire::AllowInsecureRepositories "false";
APT::Get::AllowUnauthenticated "false";
APT::Update::Error-Mode "any";
APT::Install-Recommends "false";
Debug::NoLocking "true";
Dir::Etc::sourceparts "-";
Dir::Etc::preferences "-";
Dir::Etc::preferencesparts "-";
Dir::Cache::pkgcache "pkgcache.bin";
Dir::Cache::srcpkgcache "srcpkgcache.bin";
"""


class Archive:
    """Debian's archive as seen from an empty system. apt checks every file against the archive's signature."""

    def __init__(self, folder: Path, mirror: str | None = None) -> None:
        if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
            raise PredrawError("installing drivers needs apt-get and dpkg-deb; or set PREDRAW_MESA to a Mesa build")
        if not KEYRING.exists():
            raise PredrawError(f"{KEYRING}: missing; install the package debian-archive-keyring to check signatures")
        self.mirror = mirror or machine_mirror()
        if self.mirror.split() != [self.mirror] or ":" not in self.mirror or self.mirror.startswith("["):
            raise PredrawError(f"the mirror {self.mirror!r} is not a URL")
        self._folder = folder
        for part in ("lists/partial", "cache/archives/partial"):
            (folder / part).mkdir(parents=True)
        sources = (("deb", RELEASE), ("deb", BACKPORTS), ("deb-src", BACKPORTS))
        lines = (f"{kind} [signed-by={KEYRING}] {self.mirror} {suite} main\n" for kind, suite in sources)
        (folder / "sources.list").write_text("".join(lines))
        (folder / "apt.conf").write_text(_CONFIGURATION)
        (folder / "status").touch()
        self._apt("update")

    def download_with_dependencies(self, packages: Sequence[str]) -> list[Path]:
        """The packages and all that they need, down to the C library."""
        self._apt("--download-only", "--yes", "-t", BACKPORTS, "install", *packages)
        return sorted((self._folder / "cache" / "archives").glob("*.deb"))

    def download(self, packages: Sequence[str]) -> list[Path]:
        """Just these packages."""
        self._apt("-t", BACKPORTS, "download", *packages)
        return sorted(self._folder.glob("*.deb"))

    def download_source(self, package: str) -> Path:
        """The upstream tarball of a backported package."""
        self._apt("--download-only", "--only-source", "source", f"{package}/{BACKPORTS}")
        return min(self._folder.glob(f"{package}_*.orig.tar.*"))

    def _apt(self, *arguments: str) -> None:
        places = {
            "Dir::Etc::sourcelist": "sources.list",
            "Dir::State::Lists": "lists",
            "Dir::State::status": "status",
            "Dir::State::extended_states": "extended_states",
            "Dir::Cache": "cache",
        }
        options = [f"-o{option}={self._folder / name}" for option, name in places.items()]
        run(["apt-get", "-q", "-c", self._folder / "apt.conf", *options, *arguments], self._folder)


def machine_mirror() -> str:
    """The mirror that the machine takes Debian itself from, or Debian's default one."""
    # Origins are known only once the machine has fetched its lists, which a fresh container has not.
    mirrors = _index_targets("Origin: Debian", "Label: Debian")
    if not mirrors and (system := platform.freedesktop_os_release())["ID"] == "debian":
        mirrors = _index_targets("--no-release-info", f"Release: {system.get('VERSION_CODENAME')}", "Component: main")
    return next((mirror for mirror in mirrors if not mirror.startswith("cdrom:")), DEFAULT_MIRROR)


def unpack(package: Path, root: Path) -> None:
    run(["dpkg-deb", "--extract", package, root], package.parent)


def package_version(package: Path) -> str:
    return run(["dpkg-deb", "--field", package, "Version"], package.parent).strip()


def run(command: Sequence[str | Path], folder: Path, environment: Mapping[str, str] | None = None) -> str:
    """Run a tool and return what it printed. A failure becomes the tool's first line of complaint."""
    variables = {**(os.environ if environment is None else environment), "LC_ALL": "C.UTF-8"}
    done = subprocess.run(
        command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
    )
    if done.returncode != 0:
        lines = (done.stderr + done.stdout).splitlines() or [f"exit status {done.returncode}"]
        complaints = (line for line in lines if line.startswith("E: ") or "error:" in line.lower())
        raise PredrawError(f"{Path(command[0]).name}: {next(complaints, lines[-1]).removeprefix('E: ').strip()}")
    return done.stdout


def _index_targets(*filters: str) -> list[str]:
    return run(["apt-get", "indextargets", "--format", "$(REPO_URI)", *filters], Path("/")).split()

"""The work on one shader or one pipeline, as a value that can be cached or sent to another machine.

A job holds no path. Its modules go by stand-in names, so identical inputs are one job whatever they are called, and
`named` gives each of them its own copy of the product.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from predraw.api.optimize import Optimized, Source, run_request
from predraw.host.manifest import Manifest, ModuleEntry
from predraw.optimizer.options import Request
from predraw.passes.settings import Settings
from predraw.spirv.stages import scan_entry_points
from predraw.support.errors import PredrawError, describe
from predraw.targets import Target

if TYPE_CHECKING:
    from predraw.optimizer.devices import Devices

STEM = "predrawstandin"
_STAND_IN = re.compile(rf"<{STEM} (\d+)>")

_Name = TypeVar("_Name", str, str | None)


class Recipe(NamedTuple):
    """Everything but the modules that decides a product."""

    request: Request
    tuned_for: tuple[Target, ...] = ()
    drivers: tuple[str, ...] = ()
    """The build of the driver of each of `tuned_for`."""
    verify: bool = False
    dump: bool = False
    needs_manifest: bool = False
    """Even without a grant."""


class Job(NamedTuple):
    modules: tuple[bytes, ...]
    recipe: Recipe
    is_linked: bool = False

    @property
    def sources(self) -> list[Source]:
        return [Source(stand_in(at), spirv, stand_in(at)) for at, spirv in enumerate(self.modules)]


class Product(NamedTuple):
    """What came of a job: a result, or else the message of an error."""

    result: Optimized | str
    dumps: tuple[tuple[str, bytes], ...] = ()
    """The name of each pass that paid, and the module after it."""
    is_repeatable: bool = True
    """False when chance had a part in it, such as a driver's time limit."""


class BatchStopped(PredrawError):
    """A fault of the workers and not of one shader, so there is no use in going on."""


Runner = Callable[[Job], Product]


def stand_in(position: int) -> str:
    return f"<{STEM} {position}>"


def run_job(job: Job, devices: "Devices") -> Product:
    product = attempt(job, job.recipe.request.settings)
    try:
        if job.recipe.tuned_for and isinstance(product.result, Optimized):
            from predraw.optimizer.tuning import tune

            product = tune(job, product, devices.compiler(job.recipe))
        if job.recipe.verify and isinstance(product.result, Optimized) and is_changed(job, product.result):
            from predraw.optimizer.verifying import check

            product = check(job, product, devices.verifier())
    except (PredrawError, OSError) as error:
        return Product(f"{stand_in(0)}: {describe(error)}")
    return product


def attempt(job: Job, settings: Settings) -> Product:
    """Run the passes once, under these settings."""
    dumps: list[tuple[str, bytes]] = []
    observe = (lambda step: dumps.append((step.name, step.spirv)) if step.spirv else None) if job.recipe.dump else None
    request = job.recipe.request._replace(settings=settings)
    try:
        result = run_request(job.sources, request, STEM, is_linked=job.is_linked, observe=observe)
    except PredrawError as error:
        return Product(describe(error), tuple(dumps))
    except MemoryError:
        return Product(f"{stand_in(0)}: out of memory")
    if job.recipe.needs_manifest and result.manifest is None:
        result = result._replace(manifest=_bare_manifest(settings.target.name, result.modules))
    return Product(result, tuple(dumps))


def is_changed(job: Job, result: Optimized) -> bool:
    return tuple(result.modules.values()) != job.modules


def reverted(job: Job, result: Optimized) -> Optimized:
    """The result with the job's own modules in it, and so with nothing to bind."""
    modules = dict(zip(result.modules, job.modules, strict=True))
    manifest = result.manifest and _bare_manifest(result.manifest.target, modules)
    return result._replace(modules=modules, manifest=manifest, files={}, passes=dict.fromkeys(modules, ()))


def labelled(message: str, labels: Sequence[str]) -> str:
    return _STAND_IN.sub(lambda match: labels[int(match[1])], message)


def named(result: Optimized, names: Sequence[str], stem: str) -> tuple[Manifest | None, dict[str, bytes]]:
    """The manifest and its files, as they are for modules with these `names` and files that start with `stem`."""
    if (manifest := result.manifest) is None:
        return None, {}

    def file(name: _Name) -> _Name:
        return name if name is None else stem + name.removeprefix(STEM)

    files = {file(name): data for name, data in result.files.items()}
    if preamble := manifest.preamble:
        preamble = preamble._replace(spirv=file(preamble.spirv), c=file(preamble.c))
        if preamble.c and preamble.symbol:
            from predraw.host.c_header import c_symbol

            files[preamble.c] = files[preamble.c].replace(preamble.symbol.encode(), c_symbol(stem).encode())
            preamble = preamble._replace(symbol=c_symbol(stem))
    modules = tuple(entry._replace(path=labelled(entry.path, names)) for entry in manifest.modules)
    resources = tuple(resource._replace(data=file(resource.data)) for resource in manifest.resources)
    return manifest._replace(modules=modules, resources=resources, preamble=preamble), files


def _bare_manifest(target: str, modules: dict[str, bytes]) -> Manifest:
    entries = (
        ModuleEntry(name, hashlib.sha256(spirv).hexdigest(), entry_point, stage)
        for name, spirv in modules.items()
        for entry_point, stage in scan_entry_points(spirv)
    )
    return Manifest(target, tuple(entries))

"""`predraw verify`: run an original and an optimized shader on a real device, and compare what they write."""

import functools
import hashlib
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Unpack

from predraw.build.paths import PIPE, Input, named_path
from predraw.build.source_options import SourceOptions, check_source_options
from predraw.build.sources import find_shaders, read_shader, with_one_entry_point
from predraw.host.manifest import Manifest, read_manifest
from predraw.layer.index_names import CAPTURE_INDEX
from predraw.optimizer.pipeline import MAX_MODULE_BYTES
from predraw.spirv import MalformedModule, UnsupportedModule, decode
from predraw.spirv.interface import Place
from predraw.spirv.reflection import Reflection, reflect
from predraw.support.errors import PredrawError, describe, errors_about
from predraw.support.files import StrPath
from predraw.support.pool import Pool, worker_count
from predraw.verifier.application.packaging import side_files
from predraw.verifier.request import DEFAULT_INPUT_SETS, PUSH, Difference, Timing, VaryingMismatch, Verdict, place_name
from predraw.verifier.run.launch import LAVAPIPE
from predraw.verifier.session import DEFAULT_TIME_LIMIT, Verifier, check_options, float_level, linked_order

__all__ = [
    "DEFAULT_INPUT_SETS",
    "DEFAULT_TIMEOUT",
    "LAVAPIPE",
    "Difference",
    "Timing",
    "Verdict",
    "VerifyResult",
    "verify",
]

DEFAULT_TIMEOUT = DEFAULT_TIME_LIMIT
_MAX_DATA_BYTES = 128 << 20


@dataclass(frozen=True)
class VerifyResult:
    """The verdict on each pair of shaders, named as in an output folder."""

    device: str
    verdicts: Mapping[str, Verdict]
    errors: tuple[str, ...]
    """A message for each shader that has no verdict, because of bad input or a different interface."""
    warnings: tuple[str, ...]

    @property
    def equal(self) -> bool:
        """Whether every pair was compared, and found equal."""
        return not self.errors and all(verdict.outcome == "equal" for verdict in self.verdicts.values())


class _Pair(NamedTuple):
    original: Input
    optimized: Input
    earlier: tuple["_Pair", ...] = ()
    """The linked stages that run before it."""
    captured: Mapping[Place, bytes] | None = None
    """The buffers' real contents, if the original is from a capture."""


class _Shader(NamedTuple):
    spirv: bytes
    """With only the entry point that was asked for."""
    reflection: Reflection | None
    """None if it is newer than predraw's grammar."""
    whole: bytes
    warnings: tuple[str, ...]


class _Checked(NamedTuple):
    verdict: Verdict | None
    message: str | None = None
    """The error if there is no verdict, and otherwise a warning."""
    declared: frozenset[object] = frozenset()
    """The original's buffers, and the ids and names of its specialization constants."""


def verify(
    original: StrPath,
    optimized: StrPath,
    *,
    manifest: StrPath | None = None,
    exact: bool = False,
    fast_math: bool = False,
    link: bool = False,
    time: bool = False,
    device: str = LAVAPIPE,
    seed: int = 0,
    input_sets: int = DEFAULT_INPUT_SETS,
    subgroup_size: int | None = None,
    preamble: Literal["spirv", "c", "bytecode"] | None = None,
    buffers: Mapping[tuple[int, int] | Literal["push"], bytes | StrPath] | None = None,
    groups: tuple[int, int, int] | None = None,
    specialization: Mapping[int | str, bool | int | float] | None = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Callable[[int, int], None] | None = None,
    **source: Unpack[SourceOptions],
) -> VerifyResult:
    """Compare two shaders, or each pair of the same name in two folders.

    If `original` is a capture, the shaders run with its specialization and its uniform and push values.

    `exact` and `fast_math` give the level that floats are judged at. With `link` the folders hold the stages of one
    pipeline, which also run together, for the verdict named `pipeline`.

    `manifest` is needed only if it is not beside the optimized shader. `device` is `lavapipe`, `gpu`, or part of a
    device's name. `buffers` gives real contents, as bytes or a file, by `(set, binding)` or `"push"`. `groups` fixes
    the dispatch size, and `specialization` fixes constants by id or name. `timeout` is the seconds that one shader's
    runs may take. `progress` is called with (done, total). `include`, `define` and `entry` are as in `opt`.
    """
    jobs = worker_count(jobs)
    check_options(seed, input_sets, groups, preamble)
    float_level(exact, fast_math)
    check_source_options(source)
    pairs, errors, warnings = _pair_up(*(named_path(path, "a shader") for path in (original, optimized)))
    data = {PUSH if key == "push" else key: _contents(value) for key, value in (buffers or {}).items()}
    manifests = _Manifests(None if manifest is None else Path(manifest), Path(optimized))

    if link and (Path(original) / CAPTURE_INDEX).is_file():
        raise PredrawError(f"{original}: is a capture, and --link takes one pipeline; name that pipeline's folders")
    if link:
        pairs = _with_pipeline(pairs, original, source)

    from_compilers: dict[str, tuple[str, ...]] = {}

    def compare(verifier: Verifier, pair: _Pair) -> _Checked:
        (before, reflection, _, said), (after, _, whole, more) = (_read(item, source) for item in pair[:2])
        earlier = [(_read(old, source).spirv, _read(new, source).spirv) for old, new, *_ in pair.earlier]
        found, files, warning = manifests.load(pair.optimized, whole, preamble)
        from_compilers[pair.optimized.name] = (*said, *more)
        constants = {} if pair.captured is None else _defaults(reflection, specialization or {})
        # Linked stages may have changed what passes between them, and are then judged only together.
        excused = (VaryingMismatch,) if link else ()
        with errors_about(optimized if earlier else pair.optimized.label), suppress(*excused):
            verdict = verifier.verify(
                before,
                after,
                manifest=found,
                files=files,
                exact=exact,
                fast_math=fast_math,
                earlier=earlier,
                seed=seed,
                input_sets=input_sets,
                subgroup_size=subgroup_size,
                preamble=preamble,
                buffers={**(pair.captured or {}), **data},
                groups=groups,
                specialization={**constants, **(specialization or {})},
                time=time and not earlier,
            )
            return _Checked(verdict, None if earlier else warning, _declared(reflection))
        return _Checked(None)

    def check(verifier: Verifier, pair: _Pair) -> _Checked:
        try:
            return compare(verifier, pair)
        except (PredrawError, OSError) as error:
            return _Checked(None, describe(error))

    # Timings would measure one another.
    count = 1 if time else min(jobs, len(pairs) or 1)
    with Pool(Verifier(device=device, time_limit=timeout) for _ in range(count)) as pool:
        with pool.borrow() as verifier:
            description = verifier.describe_device(subgroup_size, time)
        checked = pool.map(check, pairs.values(), progress and (lambda done: progress(done, len(pairs))))
        results = dict(zip(pairs, checked, strict=True))
    verdicts = {name: result.verdict for name, result in results.items() if result.verdict}
    errors += [result.message for result in results.values() if result.message and not result.verdict]
    warnings += [result.message for result in results.values() if result.message and result.verdict]
    warnings += [warning for _, said in sorted(from_compilers.items()) for warning in said]
    declared = frozenset[object]().union(*(result.declared for result in results.values()))
    if verdicts:
        warnings += [f"no shader has {_buffer_name(place)}" for place in data if place not in declared]
        warnings += [
            f"no shader has the specialization constant {key}" for key in specialization or () if key not in declared
        ]
    return VerifyResult(description, verdicts, tuple(errors), tuple(warnings))


def _pair_up(original: Path, optimized: Path) -> tuple[dict[str, _Pair], list[str], list[str]]:
    """The pairs by name, the errors and the warnings. A file may also stand against a folder with its namesake."""
    if original == optimized == PIPE:
        raise PredrawError("only one of the shaders can come from standard input")
    for path in (original, optimized):
        if path != PIPE:
            path.stat()
    if (original / CAPTURE_INDEX).is_file() and optimized.is_dir():
        pairs = _captured_pairs(original, optimized)
        return pairs, [], [] if pairs else [f"{optimized}: changes none of the capture's shaders"]
    olds = {item.name: item for item in find_shaders([original], output=optimized)}
    news = {item.name: item for item in find_shaders([optimized], output=original)}
    if not original.is_dir() and not optimized.is_dir():
        (old,), (new,) = olds.values(), news.values()
        return {old.name if optimized == PIPE else new.name: _Pair(old, new)}, [], []
    pairs = {name: _Pair(olds[name], news[name]) for name in olds if name in news}
    if not pairs:
        raise PredrawError(f"{original} and {optimized} have no shader of the same name")
    if not (original.is_dir() and optimized.is_dir()):
        return pairs, [], []
    errors = [
        f"{item.label}: {optimized} has no shader of this name" for name, item in olds.items() if name not in news
    ]
    warnings = [
        f"{item.label}: {original} has no shader of this name" for name, item in news.items() if name not in olds
    ]
    return pairs, errors, warnings


def _captured_pairs(capture: Path, optimized: Path) -> dict[str, _Pair]:
    from predraw.layer.comparands import comparands

    return {
        new: _Pair(Input(old, capture / old), Input(new, optimized / new), captured=buffers)
        for old, new, buffers in comparands(capture, optimized)
    }


def _defaults(reflection: Reflection | None, given: Container[int | str]) -> dict[int | str, bool | int | float]:
    """A capture's modules have the program's specialization as their defaults."""
    from predraw.verifier.inputs.knobs import default_of

    constants = reflection.specialization if reflection else ()
    return {constant.id: default_of(constant) for constant in constants if constant.name not in given}


def _with_pipeline(pairs: dict[str, _Pair], folder: StrPath, source: SourceOptions) -> dict[str, _Pair]:
    """The first and the last stage, which can also run alone, and then all the stages together."""
    names = list(pairs)
    order = linked_order([_read(pair.original, source).spirv for pair in pairs.values()])
    if order is None:
        raise PredrawError(
            f"{folder}: --link takes a vertex and a fragment shader, and between them both tessellation shaders or "
            "neither, and at most one geometry shader"
        )
    *earlier, last = (pairs[names[position]] for position in order)
    return {names[order[0]]: earlier[0], names[order[-1]]: last, "pipeline": last._replace(earlier=tuple(earlier))}


def _read(item: Input, source: SourceOptions) -> _Shader:
    whole, _, warnings = read_shader(item, source)
    spirv = with_one_entry_point(whole, source.get("entry"), item.label)
    try:
        return _Shader(spirv, reflect(decode(spirv)), whole, warnings)
    except UnsupportedModule:
        return _Shader(spirv, None, whole, warnings)
    except MalformedModule as error:
        raise PredrawError(f"{item.label}: {error}") from None


def _contents(source: bytes | StrPath) -> bytes:
    return source if isinstance(source, bytes) else Input("", Path(source)).read(_MAX_DATA_BYTES)


def _declared(reflection: Reflection | None) -> frozenset[object]:
    if reflection is None:
        return frozenset()
    buffers = [(buffer.set, buffer.binding) for buffer in reflection.descriptors if buffer.kind.endswith("buffer")]
    buffers += [PUSH for entry in reflection.entry_points if entry.push_constants]
    return frozenset(
        [*buffers, *(key for constant in reflection.specialization for key in (constant.id, constant.name))]
    )


def _buffer_name(place: Place) -> str:
    return "push constants" if place == PUSH else f"a buffer at {place_name(place)}"


class _Manifests:
    """Finds each optimized shader's manifest: the one given, the one beside it, or a pipeline's that lists it."""

    def __init__(self, given: Path | None, optimized: Path) -> None:
        self._given = given and (given, read_manifest(given))
        self._is_folder = optimized.is_dir()
        self._root = optimized if self._is_folder else optimized.parent

    def load(self, item: Input, spirv: bytes, form: str | None) -> tuple[Manifest | None, dict[str, bytes], str | None]:
        """The manifest, its side files, and a warning."""
        if (found := self._find(item.path)) is None:
            return None, {}, None
        path, manifest = found
        with errors_about(path):
            names = side_files(manifest, form)
        files = {name: Input(name, path.parent.absolute() / name).read(MAX_MODULE_BYTES) for name in names}
        is_stale = all(entry.sha256 != hashlib.sha256(spirv).hexdigest() for entry in manifest.modules)
        return manifest, files, f"{item.label}: has changed since {path} was written" if is_stale else None

    def _find(self, module: Path) -> tuple[Path, Manifest] | None:
        if self._given and (not self._is_folder or module.resolve() in _listed(*self._given)):
            return self._given
        if module == PIPE:
            return None
        beside = module.with_name(f"{module.name}.json")
        return (beside, read_manifest(beside)) if beside.exists() else self._by_module.get(module.resolve())

    @functools.cached_property
    def _by_module(self) -> dict[Path, tuple[Path, Manifest]]:
        found: dict[Path, tuple[Path, Manifest]] = {}
        for path in sorted(self._root.glob("**/*.json" if self._is_folder else "*.json")):
            if path.is_file():
                try:
                    manifest = read_manifest(path)
                except (PredrawError, OSError):
                    continue  # Most JSON is something else.
                found |= dict.fromkeys(_listed(path, manifest), (path, manifest))
        return found


def _listed(path: Path, manifest: Manifest) -> list[Path]:
    return [(path.parent / entry.path).resolve() for entry in manifest.modules]

"""Turns a plan's folder into what the native layer reads, leaving out whatever is not as `opt` wrote it."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from predraw.host.manifest import PUSH_CONSTANTS, Preamble, parse_manifest
from predraw.layer.capture_format import STAGE_BITS
from predraw.layer.index_names import CAPTURE_INDEX, PLAN_INDEX
from predraw.layer.native_plan import Input, NativePipeline, NativePreamble, NativeVariant, Word, encode_plan
from predraw.layer.plan_format import Plan, PlannedPipeline, PlannedVariant, read_plan
from predraw.layer.variants import GuardWord
from predraw.optimizer.pipeline import MAX_MODULE_BYTES
from predraw.support.documents import read_bounded
from predraw.support.errors import PredrawError, describe, errors_about


class LoadedPlan(NamedTuple):
    plan: Plan
    active: tuple[PlannedPipeline, ...]
    """Those that the layer is given."""
    encoded: bytes
    warnings: tuple[str, ...]


def load_plan(folder: Path) -> LoadedPlan:
    """A folder that is no plan is an error. Damage to a plan is a warning, since the program can run without it."""
    if not (folder / PLAN_INDEX).is_file():
        folder.stat()
        cure = f"; make one with `predraw opt {folder} -o PLAN/`" if (folder / CAPTURE_INDEX).is_file() else ""
        raise PredrawError(f"{folder}: not a plan, since it has no {PLAN_INDEX}{cure}")
    try:
        plan = read_plan(folder)
    except (PredrawError, OSError) as error:
        return LoadedPlan(Plan(), (), encode_plan(()), (f"{describe(error)}; nothing is swapped",))
    active, native, warnings = [], [], []
    for pipeline in plan.active:
        try:
            native.append(_native_pipeline(folder, pipeline))
            active.append(pipeline)
        except (PredrawError, OSError) as error:
            warnings.append(f"{describe(error)}; the pipeline keeps its original")
    return LoadedPlan(plan, tuple(active), encode_plan(native), tuple(warnings))


def _native_pipeline(folder: Path, pipeline: PlannedPipeline) -> NativePipeline:
    with errors_about(folder / pipeline.name):
        contents = {name: read_bounded(folder / name, MAX_MODULE_BYTES) for name in pipeline.files}
        if pipeline.digest(contents) != pipeline.checksum:
            raise PredrawError("damaged, or changed since `predraw opt` wrote it")
        variants = tuple(_native_variant(variant, contents) for variant in pipeline.variants)
        native = NativePipeline(pipeline.device, pipeline.id, pipeline.stage_keys, variants)
        # One pipeline that cannot be encoded should not take the others with it.
        encode_plan([native])
    return native


def _native_variant(variant: PlannedVariant, contents: Mapping[str, bytes]) -> NativeVariant:
    manifest = parse_manifest(contents[variant.manifest_path])
    buffers = {resource.role: contents[f"{variant.folder}/{resource.data}"] for resource in manifest.resources}
    preamble = manifest.preamble
    return NativeVariant(
        modules={STAGE_BITS[stage]: contents[variant.path_of(stage)] for stage in variant.stages},
        push_guard=tuple(map(_native_word, variant.push_guard)),
        checks=tuple(map(_native_word, variant.checks)),
        min_work=variant.min_work,
        tables=buffers.get("tables", b""),
        uniforms=buffers.get("uniforms", b""),
        preamble=None
        if preamble is None
        else _native_preamble(preamble, contents[f"{variant.folder}/{preamble.spirv}"]),
    )


def _native_word(word: GuardWord) -> Word:
    return Word(word.offset, word.value, word.place, word.mask)


def _native_preamble(preamble: Preamble, module: bytes) -> NativePreamble:
    buffers = (source for source in preamble.inputs if source.descriptor != PUSH_CONSTANTS)
    return NativePreamble(
        module,
        tuple(Input(source.set or 0, source.binding or 0, source.ranges) for source in buffers),
        tuple(span for source in preamble.inputs if source.descriptor == PUSH_CONSTANTS for span in source.ranges),
    )

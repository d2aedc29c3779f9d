"""The passes, in order.

Each pass works on the module that the one before left, normalized or not. A stage's bytes are only taken when a pass
says that it paid, so a stage that nothing helps keeps the bytes that it came with. A pass is imported only when it
may have work, since importing takes longer than optimizing a small shader.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from predraw.passes.cleanup.debug_info import detach_debug_info
from predraw.passes.cleanup.finish import finish
from predraw.passes.context import Context
from predraw.passes.tables.scan import find_suspects
from predraw.spirv import Module, Op

if TYPE_CHECKING:
    from predraw.passes.preamble.filling import Hoisted


@dataclass
class Stage:
    context: Context
    output: bytes
    paid: list[str] = field(default_factory=list)


Observer = Callable[[str, bytes], None]
"""Given the name of each pass that paid, and the module as it left it."""


def run_passes(stages: list[Stage], observe: Observer | None = None) -> "Hoisted | None":
    """Optimize the stages of one pipeline, which share their settings and storage. Gives their preamble, if any."""

    def keep(stage: Stage, *names: str) -> None:
        stage.paid += names
        stage.output = finish(stage.context.module)
        if observe is not None:
            observe("+".join(names), stage.output)

    settings, grants = stages[0].context.settings, stages[0].context.storage.grants
    enabled = settings.enabled
    preamble = None
    for stage in stages:
        detach_debug_info(stage.context.module)
        if "tables" in enabled and (suspects := find_suspects(stage.context.module)):
            from predraw.passes.tables.optimize import optimize_tables

            if optimize_tables(stage.context, suspects):
                keep(stage, "tables")
    may_store, has_storage = "preamble" in enabled or "promote" in enabled, grants.uniforms or grants.push
    if may_store and has_storage:
        changes, preamble = _fill_uniforms(stages)
        for stage, names in zip(stages, changes, strict=True):
            if names:
                keep(stage, *names)
    for stage in stages:
        if "fetches" in enabled and _may_fetch(stage.context.module):
            from predraw.passes.fetches import combine_fetches

            if combine_fetches(stage.context):
                keep(stage, "fetches")
    if may_store and not has_storage and settings.explain:
        # Last, because finding what storage would save normalizes the module, and that must not reach the output.
        _fill_uniforms(stages)
    return preamble


def _fill_uniforms(stages: list[Stage]) -> "tuple[list[tuple[str, ...]], Hoisted | None]":
    from predraw.passes.preamble.filling import fill_uniforms

    return fill_uniforms([stage.context for stage in stages])


def _may_fetch(module: Module) -> bool:
    has_images = any(value.op == Op.TypeImage for value in module.globals)
    return has_images and any(function.find_all(Op.ImageFetch, Op.ImageRead) for function in module.functions)

"""Turns texel fetches that every lane makes alike into one, in which lane `i` fetches texel `i`.

    a = texelFetch(weights, 5);            t = texelFetch(weights, 5 + min(lane, 2));
    b = texelFetch(weights, 6);     ->     a = broadcast(t, 0);  b = broadcast(t, 1);
    c = texelFetch(weights, 7);            c = broadcast(t, 2);

The idea is from Intel's compiler in Mesa. That can ignore which lanes are active and SPIR-V cannot, so
`analysis.convergence` proves that the lanes are together and agree, and `lanes` that they all started.
"""

from predraw.passes.context import PipelineContext
from predraw.spirv import Module, Op


def run(pipeline: PipelineContext) -> None:
    for stage in pipeline.stages:
        if _may_fetch(stage.module):
            from predraw.passes.fetches.combine import combine_fetches

            if combine_fetches(stage):
                pipeline.commit(stage, "fetches")


def _may_fetch(module: Module) -> bool:
    has_images = any(value.op == Op.TypeImage for value in module.globals)
    return has_images and any(function.find_all(Op.ImageFetch, Op.ImageRead) for function in module.functions)

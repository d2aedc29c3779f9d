"""Does at build time what follows from inputs whose values are known: specialization constants and uniforms.

    if (u.mode == 2) color = fog(color);        // before
    color = fog(color);                         // after, with --assume u.mode=2

`steps` runs these in order:

    resolve   `members` finds what a name means, `numbers` reads its value, and `memory` holds the bytes
    decide    `tracing` turns a function into a `circuit`, on which `choice` and `guarding` price sets of likely values
    rewrite   `guard` copies the `region` that gains, `constants` and `substitution` put the values in, and `folding`
              follows them through `rules`, branches and loops, wherever `protection` allows; a `position` gets only
              promised values, and no rules

Guarded fast paths for zeros are the idea of Stephenson and Rangan's AZP. Mesa inlines uniforms that decide branches.
"""

from predraw.passes.context import PipelineContext
from predraw.passes.grants import check_ranges


def run(pipeline: PipelineContext) -> None:
    settings = pipeline.settings
    if settings.assumed or settings.constants or pipeline.values or any(s.specialization for s in pipeline.stages):
        from predraw.passes.specialize.steps import run_steps

        run_steps(pipeline)
        check_ranges(pipeline.storage.grants, [stage.module for stage in pipeline.stages])

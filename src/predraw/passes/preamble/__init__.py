"""Computes once per draw what every invocation would compute alike, and promotes constants to the same storage.

    color = texel * (u.exposure / u.white);      // before
    color = texel * predraw_uniforms.value0;     // after, with the division in the preamble

`steps` runs these in order, for all stages of a pipeline together:

    expose    `exposure` and `regroup` edit a function so that its uniform values stand alone
    settle    `position` decides about a position first, and alike in every shader
    analyse   `inputs` and `mobility` say what may move, `series` what may per loop trip, `prices` what it costs
    decide    `choice` and `promote` pick what to store, `storage.layout` where, and `payoff` whether a stage gains
    rewrite   `codegen` builds the preamble, and `storage.writing` has the shaders read its results

The idea and the first estimate come from the authors of Mesa's `nir_opt_preamble` and its compiler for Apple's GPUs.
"""

from predraw.passes.context import PipelineContext


def run(pipeline: PipelineContext) -> None:
    grants = pipeline.storage.grants
    if grants.uniforms or grants.push:
        from predraw.passes.preamble.steps import run_steps

        run_steps(pipeline)

"""The `preamble` pass: compute once per draw what every invocation would compute alike.

    color = texel * (u.exposure / u.white);      // before
    color = texel * predraw_uniforms.value0;     // after, with the division in the preamble

`mobility` says what may move, and `passes.regroup` and `series` expose more of it. `graph` prices it, `estimate` values
it as Mesa does, and `cut` finds the values whose storing saves the most. `program` builds the preamble.
`passes.uniforms` drives these steps, since the values compete for space with promoted constants. The idea and the first
estimate come from the authors of Mesa's `nir_opt_preamble`, and of its compiler for Apple's GPUs.
"""

from predraw.passes.context import PipelineContext


def run(pipeline: PipelineContext) -> None:
    grants = pipeline.storage.grants
    if grants.uniforms or grants.push or pipeline.settings.explain:
        from predraw.passes.preamble.filling import fill_uniforms

        changes, pipeline.preamble = fill_uniforms(pipeline.stages)
        for stage, names in zip(pipeline.stages, changes, strict=True):
            if names:
                pipeline.commit(stage, *names)

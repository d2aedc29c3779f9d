"""The `tables` pass: constant arrays that are indexed at run time become immediates, or move to a buffer.

- Finding: `scan` dismisses most modules. `contents` and `reaching` trace what variables hold, as `data`, and `finding`
  turns each read into an index and some columns, into which `scalars` splits each type.
- Encoding: `codings` shorten a column's values, which `packing` puts in immediates and `records` in bytes. Both
  describe their reads as a `formula`.
- Choosing: `choice` weighs those against the driver's `baseline`, using `staging` and the indices' `ranges`.
- Rewriting, once every table is chosen for: `rewrite`, `buffer` and `merge`.

`optimize` runs these in turn, and `wording` explains the choices.
"""

from predraw.passes.context import PipelineContext
from predraw.passes.tables.scan import find_candidates


def run(pipeline: PipelineContext) -> None:
    for stage in pipeline.stages:
        if candidates := find_candidates(stage.module):
            from predraw.passes.tables.optimize import optimize_tables

            if optimize_tables(stage, candidates):
                pipeline.commit(stage, "tables")

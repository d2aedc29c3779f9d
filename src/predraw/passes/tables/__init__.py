"""The `tables` pass: constant arrays that are indexed at run time become immediates, or move to a buffer.

- Finding: `scan` dismisses most modules. `contents` and `reaching` trace what variables hold, as `data`, and `finding`
  turns each read into an index and some columns.
- Encoding: `codings` shorten a column's values, which `packing` puts in immediates and `records` in bytes. Both
  describe their reads as a `formula`.
- Choosing: `choice` weighs those against the driver's `baseline`, knowing of `unrolling`, `staging` and index `ranges`.
- Changing: `rewrite`, `buffer` and `merge`. `optimize` runs it all, and `wording` explains it.
"""

from predraw.passes.context import PipelineContext
from predraw.passes.tables.scan import find_suspects


def run(pipeline: PipelineContext) -> None:
    for stage in pipeline.stages:
        if suspects := find_suspects(stage.module):
            from predraw.passes.tables.optimize import optimize_tables

            if optimize_tables(stage, suspects):
                pipeline.commit(stage, "tables")

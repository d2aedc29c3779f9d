"""What each operation means. An opcode that is absent here is opaque: it may read, write and diverge.

- `table` has one row for each operation, and the sets of opcodes derived from it.
- `queries` answers for one instruction, whose types and constant operands can matter.
- `expansion` and the `*_formulas` reduce an operation to the primitives in `scalars`, which evaluators implement.
- `levels` says how far float arithmetic may be changed.
- `folding` is the evaluator for constants. The C and NumPy ones are in `predraw.host`.
"""

from predraw.semantics.folding import fold
from predraw.semantics.levels import FloatLevel
from predraw.semantics.queries import can_evaluate, can_hold, can_jump, can_speculate, is_exact, work
from predraw.semantics.table import (
    ASSEMBLIES,
    COMMUTATIVE,
    COMPONENTWISE,
    COST_CLASSES,
    DERIVATIVES,
    DISCONTINUOUS,
    DIVISIONS,
    HANDLES,
    IMAGE_READS,
    IMPLICIT_SAMPLES,
    LANEWISE,
    MOVES,
    PRODUCTS,
    PURE,
    REMOVABLE,
    SUMS,
    TEXTURE_READS,
    UNSAFE_FOR_HELPERS,
)

__all__ = [
    "ASSEMBLIES", "COMMUTATIVE", "COMPONENTWISE", "COST_CLASSES", "DERIVATIVES", "DISCONTINUOUS", "DIVISIONS",
    "HANDLES", "IMAGE_READS", "IMPLICIT_SAMPLES", "LANEWISE", "MOVES", "PRODUCTS", "PURE", "REMOVABLE", "SUMS",
    "TEXTURE_READS", "UNSAFE_FOR_HELPERS", "FloatLevel", "can_evaluate", "can_hold", "can_jump", "can_speculate",
    "fold", "is_exact", "work",
]  # fmt: skip

"""The preamble as data, for the interpreter in `include/predraw_bytecode.h`.

An interpreter loses its time between operations. So the scalar steps are fused where a formula fits (`selection`), put
into runs that share one dispatch (`scheduling`), and name no destination, since each result follows the last one
(`encoding`). `operations` is the instruction set, from which the interpreter's cases are generated.
"""

from pathlib import Path

INTERPRETER = Path(__file__).parents[2] / "include" / "predraw_bytecode.h"

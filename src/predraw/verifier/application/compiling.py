"""Compiles a CPU form of a preamble into a shared library, with the user's C compiler."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from predraw.host.bytecode import INTERPRETER
from predraw.host.manifest import Preamble
from predraw.support.errors import PredrawError
from predraw.verifier.request import Inconclusive

ENTRY_SYMBOL = "predraw_verify_entry"
_TIME_LIMIT = 300
_WRAPPER = """#include "preamble.h"
void {entry}(const void *const *inputs, const size_t *sizes, const uint64_t *constants, void *uniforms, void *push) {{
    {symbol}(inputs, sizes, constants, uniforms, push);
}}
"""
_INTERPRETER_WRAPPER = """#include "preamble.h"
const size_t verify_program_size = sizeof(predraw_bytecode);
const char *verify_open(predraw_bytecode *program, const void *bytes, size_t size, size_t *scratch_size) {
    const char *error = predraw_bytecode_open(program, bytes, size);
    *scratch_size = program->scratch_size;
    return error;
}
const char *verify_run(const predraw_bytecode *program, const predraw_call *call) {
    return predraw_bytecode_run(program, call);
}
"""


def compile_form(form: str, preamble: Preamble, files: Mapping[str, bytes]) -> bytes:
    """The library for `c` or for `bytecode`."""
    compiler = shlex.split(os.environ.get("CC", "")) or [next(filter(shutil.which, ("cc", "gcc", "clang")), "cc")]
    if form == "c" and not re.fullmatch(r"[A-Za-z_]\w*", preamble.symbol or "", re.ASCII):
        raise PredrawError(f"the preamble's symbol {preamble.symbol!r:.60} is not a C identifier")
    if shutil.which(compiler[0]) is None:
        what = "the C preamble" if form == "c" else "bytecode"
        raise Inconclusive(f"running {what} needs the compiler {compiler[0]}; set CC to name another")
    if form == "bytecode":
        return _interpreter(*compiler)
    name = preamble.c or ""
    return _compile(compiler, name, files[name], _WRAPPER.format(entry=ENTRY_SYMBOL, symbol=preamble.symbol))


@functools.cache
def _interpreter(*compiler: str) -> bytes:
    return _compile([*compiler], INTERPRETER.name, INTERPRETER.read_bytes(), _INTERPRETER_WRAPPER)


def _compile(compiler: list[str], name: str, header: bytes, wrapper: str) -> bytes:
    command = [*compiler, "-O1", "-shared", "-fPIC", "-Werror=implicit-function-declaration"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "preamble.h").write_bytes(header)
        Path(folder, "entry.c").write_text(wrapper)
        try:
            done = subprocess.run(
                [*command, "entry.c", "-o", "preamble.so", "-lm"],
                cwd=folder,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_TIME_LIMIT,
            )
        except subprocess.TimeoutExpired:
            raise Inconclusive(f"compiling {name} timed out") from None
        if done.returncode != 0:
            lines = done.stderr.splitlines() or [f"exit status {done.returncode}"]
            cause = next((line for line in lines if "error" in line), lines[0])
            raise PredrawError(f"{name} does not compile: {cause.strip()}")
        return Path(folder, "preamble.so").read_bytes()

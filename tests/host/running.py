"""Runs a preamble's CPU forms on rows of input bytes."""

import atexit
import base64
import functools
import struct
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from predraw.api.preamble import load_preamble
from predraw.host.bytecode import INTERPRETER
from predraw.host.bytecode.encoding import encode_bytecode
from predraw.host.c_header import c_header_pieces
from predraw.host.manifest import Manifest, Preamble, PreambleInput, Resource
from predraw.optimizer.packaging import c_symbol
from predraw.spirv import decode

WARNINGS = ("-Wall", "-Wextra", "-pedantic", "-Wconversion", "-Wsign-conversion", "-Wshadow", "-Werror")
SANITIZED = ("gcc", "-std=c99", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")
FUSING = ("gcc", "-O2", "-march=native", "-ffp-contract=fast")
ONE_BUFFER = Preamble((PreambleInput("storage-buffer", 0, 0),), symbol="test_preamble")

# Inputs lie at odd addresses and end where their allocations do, for the sanitizers to judge.
_MAIN = """
#include <stdio.h>
#include <stdlib.h>
#include "preamble.h"
int main(void) {
    const size_t sizes[] = {%(sizes)s 0};
    const uint64_t values[] = {%(values)s 0};
    const size_t uniforms_size = test_preamble_uniforms_size, push_size = test_preamble_push_size;
    unsigned char *inputs[8], *out = (unsigned char *)malloc(uniforms_size + push_size + 1) + 1;
    const void *pointers[8] = {0};
    int i, draw;
    for (i = 0; i < test_preamble_inputs; i++) pointers[i] = inputs[i] = (unsigned char *)malloc(sizes[i] + 1) + 1;
    for (draw = 0; draw < %(draws)d; draw++) {
        for (i = 0; i < test_preamble_inputs; i++) if (fread(inputs[i], 1, sizes[i], stdin) != sizes[i]) abort();
        memset(out, 0xA5, uniforms_size + push_size);
        test_preamble(pointers, sizes, %(specialized)d ? values : NULL, out, out + uniforms_size);
        fwrite(out, 1, uniforms_size + push_size, stdout);
    }
    return 0;
}
"""


def c_header(module, preamble, uniforms, push):
    return c_symbol(preamble.symbol or "").join(c_header_pieces(module, preamble, uniforms, push))


def run_tool(command, data=b""):
    done = subprocess.run(command, input=data, capture_output=True)
    assert done.returncode == 0 and not done.stderr, done.stderr.decode()[:3000]
    return done.stdout


def run_c(folder, spirv, inputs, uniforms, push=b"", *, preamble=ONE_BUFFER, values=(), compiler=SANITIZED, floats=()):
    """For each row of the inputs, the uniforms followed by the push constants. The bytecode must give the same."""
    (folder / "preamble.h").write_text(c_header(decode(spirv), preamble, uniforms, push))
    details = {
        "sizes": "".join(f"{rows.shape[1]}," for rows in inputs),
        "values": "".join(f"{value}u," for value in values),
        "specialized": bool(values),
        "draws": len(inputs[0]),
    }
    (folder / "main.c").write_text(_MAIN % details)
    run_tool([*compiler, *WARNINGS, folder / "main.c", "-o", folder / "main", "-lm"])
    output = run_tool(["env", "ASAN_OPTIONS=detect_leaks=0", folder / "main"], np.hstack(inputs).tobytes())
    compiled = np.frombuffer(output, np.uint8).reshape(len(inputs[0]), -1)
    interpreted = interpret(encode_bytecode(decode(spirv), preamble, uniforms, push), inputs, values)
    assert_same(interpreted, compiled, floats)
    return compiled


def assert_same(found, expected, floats=()):
    """Bit for bit, except that of two NaNs an operation may pass on either. `floats` has the offsets and widths."""
    differs = found != expected
    for offset, width in floats:
        place = np.s_[..., offset : offset + width // 8]
        first, second = (np.isnan(rows[place].copy().view(f"f{width // 8}")) for rows in (found, expected))
        differs[place] &= ~(first & second)
    assert not differs.any(), np.argwhere(differs)[:8]


def manifest_for(spirv, uniforms, push=b"", preamble=ONE_BUFFER):
    """A manifest that embeds the preamble, and its files."""
    resources = (
        Resource("uniforms", "uniform-buffer", ("compute",), len(uniforms), "uniforms.bin", set=0, binding=4),
        Resource("uniforms", "push-constants", ("compute",), len(push), "push.bin", offset=64),
    )
    embedded = preamble._replace(program=base64.b64encode(spirv).decode())
    return Manifest("generic", (), (), resources, embedded), {"uniforms.bin": uniforms, "push.bin": push}


def run_numpy(spirv, inputs, uniforms, push=b"", *, preamble=ONE_BUFFER, specialization=None, floats=()):
    """As `run_c`. Each draw of a batch must give the same alone."""
    manifest, files = manifest_for(spirv, uniforms, push, preamble)
    loaded = load_preamble(manifest, files=files)

    def run(inputs):
        return np.hstack(loaded.run(dict(zip(loaded.inputs, inputs, strict=True)), specialization=specialization))

    batch = run(inputs)
    assert_same(np.array(list(map(run, zip(*inputs, strict=True)))), batch, floats)
    return batch


@functools.cache
def interpreter():
    """`interpreter.c`, under the sanitizers. It is in a folder that lasts as long as the process."""
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    source, program = Path(__file__).with_name("interpreter.c"), Path(folder.name, "interpreter")
    run_tool([*SANITIZED, *WARNINGS, f"-I{INTERPRETER.parent}", source, "-o", program, "-lm"])
    return ["env", "ASAN_OPTIONS=detect_leaks=0", program]


def sized(*parts):
    return b"".join(struct.pack("<I", len(part)) + bytes(part) for part in parts)


def interpret(bytecode, inputs, values=()):
    draws = (sized(*rows) for rows in zip(*inputs, strict=True))
    output = run_tool([*interpreter(), "run"], sized(bytecode, np.array(values, np.uint64).tobytes()) + b"".join(draws))
    return np.frombuffer(output, np.uint8).reshape(len(inputs[0]), -1)

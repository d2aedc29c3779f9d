"""The bytecode and its interpreter. `run_c` also holds every result of the generated C against them."""

import ctypes
import json
import struct
import subprocess
import zlib
from base64 import b64decode
from collections import Counter

import numpy as np
import pytest

import predraw
from predraw.host.bytecode import INTERPRETER
from predraw.host.bytecode.encoding import encode_bytecode
from predraw.host.bytecode.formulas import FORMULAS
from predraw.host.bytecode.operations import OPCODES, OPERATIONS, VERSION, Access, Arithmetic
from predraw.semantics.scalars import PRIMITIVES
from predraw.spirv import decode
from predraw.verifier.application.compiling import compile_form
from predraw.verifier.application.interpreter import Interpreter
from predraw.verifier.application.native import resolver
from tests.host.running import ONE_BUFFER, WARNINGS, c_header, interpreter, run_c, run_tool, sized
from tests.host.test_c_header import COMPILERS, shader
from tests.host.test_control_flow import BODIES, START, WORDS
from tests.preamble.running import hoist, kernel
from tests.support.tools import ROOT, glsl, glsl_file, spirv_opt
from tools.generate_interpreter import generate

FORMATS = ROOT / "tests/formats"
SAMPLE = (FORMATS / "bytecode-1.vert.preamble.bin").read_bytes()
FRAME = struct.pack("<II8xf12xf", 2, 14, 1.75, 5)
MATERIALS = [b"", struct.pack("<f", 32)]
SCALES = (np.arange(40, dtype=np.float32) ** 2).tobytes()
PUSH = struct.pack("<QI", 4096, 1)


def encoded(spirv, size=64):
    return encode_bytecode(decode(spirv), ONE_BUFFER, bytes(size), b"")


def program(*code, scratch=64):
    """A file with one block, one input, and a fixed part of 16 bytes that are all uniforms."""
    words = [1, 0, 1, len(code), 16, 0, scratch, 16, 0, 0, 0, *(0, 0, 0, 0), 0, *code]
    body = struct.pack(f"<{len(words)}I", *words) + bytes(16)
    return b"PDBC" + struct.pack("<II", VERSION, zlib.adler32(body)) + body


def head(action, count=1):
    return OPCODES[action] | count << 16


def complaint(bytecode):
    done = subprocess.run([*interpreter(), "run"], input=sized(bytecode, b"", b""), capture_output=True)
    return done.stderr.decode()


def instructions(bytecode):
    """Each one's action and count."""
    words, actions = struct.unpack(f"<{len(bytecode) // 4}I", bytecode), list(OPERATIONS)
    at = start = 14 + 4 * words[3] + 3 * words[4] + words[5]
    while at < start + words[6]:
        action, count = actions[words[at] & 0xFFFF], words[at] >> 16
        yield action, count
        at += 1 + len(OPERATIONS[action].immediates) + count * len(OPERATIONS[action].operands)


def test_the_header_is_current():
    header = INTERPRETER.read_text()
    assert header == generate(header), "run python -m tools.generate_interpreter"
    assert {action.name for action in OPERATIONS if isinstance(action, Arithmetic)} >= PRIMITIVES


def test_the_opcodes_are_those_of_their_version():
    listing = json.dumps(list(OPERATIONS.items())).encode()
    assert (VERSION, zlib.crc32(listing)) == (1, 0xB1FF4186), "released programs would be misread"


@pytest.mark.parametrize("compiler", COMPILERS, ids=lambda compiler: compiler[0])
def test_it_shares_a_file_with_generated_headers_without_warnings(compiler):
    generated = c_header(decode(shader("float a;", "float r;", "to.r = sin(a) / a;")), ONE_BUFFER, bytes(4), b"")
    included = '#include "predraw_bytecode.h"\n'
    for source in (generated + included, included + generated + included):
        flags = (*compiler[1:], *WARNINGS, f"-I{INTERPRETER.parent}", "-fsyntax-only")
        run_tool([compiler[0], "-xc", *flags, "-"], source.encode())


def interpreted(bytecode, preamble, rows, folder):
    """The uniforms with their rows, and the push constants, for the sample's inputs."""
    (folder / "library.so").write_bytes(compile_form("bytecode", preamble, {}))
    frame, push, given = (
        ctypes.create_string_buffer(data, len(data))
        for data in (FRAME, PUSH, struct.pack("<II", rows.start, len(rows)))
    )
    inputs = [frame, resolver(lambda key: (MATERIALS[key], 0)), push, resolver(lambda key: (SCALES, key - 4096)), given]
    outputs = ctypes.create_string_buffer(16 + 16 * len(rows)), ctypes.create_string_buffer(12)
    Interpreter(ctypes.CDLL(folder / "library.so"), preamble, bytecode).bind(inputs, None, *outputs)()
    return [output.raw for output in outputs]


def test_version_1_runs(tmp_path):
    manifest = predraw.read_manifest(path := FORMATS / "manifest-2-bytecode.json")
    assert json.loads(manifest.to_json()) == json.loads(path.read_text())
    uniforms, push = interpreted(SAMPLE, manifest.preamble, range(2, 4), tmp_path)
    assert uniforms == struct.pack("<II8xf12xf12x", 2, 2, 2, 3)
    assert push == struct.pack("<fIf", 3, 6, 5)


@pytest.mark.parametrize("rows", [range(0), range(3, 5), range(1, 45)], ids=len)
def test_resolvers_and_rows_give_the_same_in_python(rows, tmp_path):
    options = {"preamble_inputs": "all", "per": "instance", "bind": "1:0", "push": "32:16", "passes": "preamble"}
    result = predraw.optimize(glsl_file(FORMATS / "bytecode-1.vert"), preamble="bytecode", **options)
    preamble = result.manifest.preamble
    expected = interpreted(result.files[preamble.bytecode], preamble, rows, tmp_path)
    inputs = {(0, 0): FRAME, (0, 1): MATERIALS, "push": PUSH, "addresses": {4096: SCALES}, "rows": rows}
    for given in (inputs, inputs | {"push": np.frombuffer(PUSH, np.uint8)[np.newaxis]}):
        assert [part.tobytes() for part in predraw.run_preamble(result.manifest, given, files=result.files)] == expected


def test_a_program_describes_its_inputs_and_refuses_a_call_that_lacks_anything():
    assert run_tool([*interpreter(), "calls"], sized(SAMPLE)).decode().splitlines() == [
        *("input 0 0:0[0]", "input 2 0:1[0]", "input 1 0:0[0]", "input 3 0:0[0]", "input 4 0:0[0]"),
        f"constant 9 = {0x3F000000}",
        "ran",
        "there are too few inputs",
        "there are too few constants",
        "the uniforms do not fit",
        "the rows do not fit",
        "the push constants do not fit",
        "the scratch memory is too small",
        "ran",
        "the program is not open",
    ]


def test_every_formula_is_found_and_gives_what_its_steps_do(tmp_path):
    body = """
        to.u = uvec4(findMSB(u.x), bitCount(u.y), int(a.x), uint(a.y));
        uint high, low; umulExtended(u.x, u.y, high, low);
        to.v = uvec4(high, mix(u.z, u.w, u.x < u.y), mix(u.x, u.w, u.y == u.z), int(u.w) >> u.x);
        to.w = mix(u.x, u.y, u.z <= u.w);
        to.a = vec4(float(int(u.z)), clamp(a.x, a.y, a.z), min(b.x, b.y), max(b.z, b.w));
        to.b = vec4(dot(a, b), dot(a.xyz, b.yzw), dot(a.xy, b.zw), a.w * b.x + a.x);
        to.c = vec4(a.y + a.w * b.y, a.x * a.y - b.x * b.y, mix(a.x, a.y, a.z < b.z), mix(a.z, a.w, a.y <= b.w));"""
    spirv = shader("uvec4 u; vec4 a, b;", "uvec4 u, v; vec4 a, b, c; uint w;", body)
    used = {action.name for action, _ in instructions(encoded(spirv, 84)) if isinstance(action, Arithmetic)}
    assert used | {"reciprocal"} >= {formula.name for formula in FORMULAS}
    specials = np.array([0, -0.0, np.inf, -np.inf, np.nan, 2**31, -(2**31), 2**32, 1e-40], np.float32)
    random = np.random.default_rng(0)
    values = np.concatenate([specials, random.normal(0, 30, 30).astype(np.float32)])
    floats = [(offset, 32) for offset in range(32, 80, 4)]
    run_c(tmp_path, spirv, [random.choice(values, (300, 12)).view(np.uint8)], bytes(84), floats=floats)


def test_the_reciprocal_that_the_pass_writes_is_one_operation(tmp_path):
    result = hoist(kernel("r /= u.i[0].x;"), preamble="bytecode", target="amd-rdna2")
    preamble = result.manifest.preamble
    assert (Arithmetic("reciprocal", 32, (32,)), 1) in instructions(result.files[preamble.bytecode])
    divisors = np.random.default_rng(0).integers(0, 1 << 32, (64, 1), np.uint32) >> np.arange(32, dtype=np.uint32)
    described = preamble._replace(symbol="test_preamble")
    run_c(
        tmp_path, b64decode(preamble.program), [divisors.reshape(-1, 1).view(np.uint8)], bytes(16), preamble=described
    )


def test_a_matrix_product_is_three_instructions():
    found = list(instructions(encoded(shader("mat4 a, b;", "mat4 r;", "to.r = a * b;"))))
    expected = [(Access("input", 32), 32), (Arithmetic("dot4", 32, (32,) * 8), 16), (Access("move", 32), 16)]
    assert found == [*expected, (Access("end"), 1)]


def test_a_run_longer_than_a_count_can_say_is_cut(monkeypatch, tmp_path):
    monkeypatch.setattr("predraw.host.bytecode.encoding._MAX_COUNT", 3)
    spirv = shader("mat4 a, b;", "mat4 r;", "to.r = a * b;")
    assert max(count for _, count in instructions(encoded(spirv))) == 3
    run_c(tmp_path, spirv, [np.arange(32, dtype=np.float32)[np.newaxis].view(np.uint8)], bytes(64))


END, COPY, MOVE = head(Access("end")), head(Access("copy", 32)), head(Access("move", 32))


@pytest.mark.parametrize(
    ("bytecode", "message"),
    [
        (program(COPY, 12, MOVE, 12, 16, END), ""),
        (b"", "not predraw bytecode"),
        (b"\x03\x02\x23\x07" + SAMPLE[4:], "not predraw bytecode"),
        (SAMPLE[:4] + b"\2" + SAMPLE[5:], "the bytecode is for another version of this header"),
        (SAMPLE + b"\0", "the bytecode has the wrong size"),
        (SAMPLE[:-1] + b"\1", "the bytecode's checksum is wrong"),
        (program(COPY, 13, END), "the bytecode is malformed"),
        (program(COPY, 12, MOVE, 16, 16, END), "the bytecode is malformed"),
        (program(COPY, 12, END, scratch=19), "the bytecode is malformed"),
        (program(COPY, 12), "the bytecode is malformed"),
        (program(len(OPERATIONS) | 1 << 16, END), "the bytecode is malformed"),
        (program(head(Access("jump")), 1, END), "the bytecode is malformed"),
    ],
    ids=range(12),
)
def test_what_is_refused(bytecode, message):
    assert complaint(bytecode) == message


def test_an_endless_loop_ends(tmp_path):
    (tmp_path / "library.so").write_bytes(compile_form("bytecode", ONE_BUFFER, {}))
    bytecode = program(head(Access("copy", 32), 1000), *[0] * 1000, head(Access("jump")), 0, END, scratch=4016)
    loaded = Interpreter(ctypes.CDLL(tmp_path / "library.so"), ONE_BUFFER, bytecode)
    with pytest.raises(predraw.PredrawError, match="ran past its work limit"):
        loaded.bind([ctypes.create_string_buffer(1)], None, None, None)()


def every_operation():
    """Once each, on the first bytes of the input."""
    code = [head(Access("input", 64), 2), 0, 0, 8]
    words = dict.fromkeys("1248", 16) | {"w": 0} | dict.fromkeys("abdhfti", 0)
    for action, signature in OPERATIONS.items():
        if action != Access("end") and set(letters := signature.immediates + signature.operands) <= set(words):
            code += [
                head(action),
                *(words[letter] + 8 * (letter in "1248" and at % 2) for at, letter in enumerate(letters)),
            ]
    return program(*code, END, scratch=4096)


SEEDS = {
    "sample": lambda: SAMPLE,
    "every operation": every_operation,
    **{
        name: lambda name=name: encoded(
            spirv_opt(glsl(f"{START}{WORDS} void main() {{ {BODIES[name]} }}"), "--ssa-rewrite", "--merge-blocks")
        )
        for name in ("swapping phis", "sorting", "tables", "local structures", "out of range")
    },
}


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_programs_do_no_harm(name):
    """The damage gets past the checksum. The sanitizers end the program at a stray access or undefined behaviour."""
    endings = Counter(run_tool([*interpreter(), "fuzz", "2500"], sized(SEEDS[name]())).decode().splitlines())
    assert endings.total() == 2500
    assert endings["ran"] > 100 < endings["the bytecode is malformed"]

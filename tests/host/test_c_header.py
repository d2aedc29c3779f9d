import re
import subprocess
import sys

import numpy as np
import pytest

from predraw.host.manifest import Preamble
from predraw.optimizer.packaging import c_symbol
from predraw.spirv import decode
from predraw.support.errors import PredrawError
from tests.host.running import FUSING, ONE_BUFFER, WARNINGS, c_header, run_c, run_tool
from tests.host.test_control_flow import BODIES, START, WORDS
from tests.semantics.cases import FAMILIES, build
from tests.support.tools import glsl

COMPILERS = [
    ("gcc", "-std=c99"),
    ("g++", "-xc++", "-std=c++11"),
    ("clang", "-std=c99"),
    ("clang++", "-xc++", "-std=c++17"),
]


def shader(inputs, outputs, body):
    return glsl(f"""#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer In {{ {inputs} }};
        layout(binding = 1) buffer Out {{ {outputs} }} predraw_uniforms;
        #define to predraw_uniforms
        void main() {{ {body} }}""")


@pytest.fixture(scope="module")
def headers():
    """A header for each family of operations and each kind of control flow, and one that does nothing."""
    shaders = {name: build(family, per_workgroup=False) for name, family in FAMILIES.items()}
    sized = {name: (built.spirv, built.output_size) for name, built in shaders.items()}
    sized |= {name: (glsl(f"{START}{WORDS} void main() {{ {body} }}"), 64) for name, body in BODIES.items()}
    sized["empty"] = (glsl("#version 450\nvoid main() {}"), 0)
    return {
        name: c_header(decode(spirv), ONE_BUFFER._replace(symbol=c_symbol(name)), bytes(size), b"")
        for name, (spirv, size) in sized.items()
    }


@pytest.mark.parametrize("compiler", COMPILERS, ids=lambda compiler: compiler[0])
def test_headers_share_a_file_and_a_signature_without_warnings(compiler, headers):
    table = f"predraw_preamble_function all[] = {{{', '.join(map(c_symbol, headers))}}};\n"
    source = "".join(headers.values()) + headers["switch"] + table
    run_tool([compiler[0], "-xc", *compiler[1:], *WARNINGS, "-fsyntax-only", "-"], source.encode())


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_optimizer_finds_nothing_to_warn_of(compiler, headers, tmp_path):
    call = "{{ const void *in = &word; size_t size = sizeof word; {}(&in, &size, NULL, out, NULL); out += 64; }}"
    calls = "".join(call.format(c_symbol(name)) for name in BODIES)
    source = "".join(headers[name] for name in BODIES) + f"void run(uint32_t word, char *out) {{ {calls} }}\n"
    run_tool([compiler, "-xc", "-O3", *WARNINGS, "-c", "-", "-o", tmp_path / "out.o"], source.encode())


def test_different_preambles_of_one_name_clash(headers):
    source = headers["switch"] + headers["sorting"].replace("sorting_preamble", "switch_preamble")
    done = subprocess.run(["gcc", "-xc", "-fsyntax-only", "-"], input=source, capture_output=True, text=True)
    assert "redefinition" in done.stderr


@pytest.mark.parametrize(
    "compiler",
    [
        FUSING,
        ("gcc", "-Ofast", "-march=native"),
        ("clang", "-O3", "-ffast-math", "-march=native"),
        ("gcc", "-O2", "-march=native", "-U__SSE2_MATH__", "-U__aarch64__"),
    ],
    ids=["fusing", "gcc-fast", "clang-fast", "portable"],
)
def test_no_flag_changes_the_rounding(compiler, tmp_path):
    body = "to.r = vec4(a * b + c, (a + b) - a, a / 3.0, (a * b) * c); to.is_less = uint(nan < a || nan == nan);"
    spirv = shader("float a, b, c, nan;", "vec4 r; uint is_less;", body)
    rows = np.random.default_rng(3).uniform(-9, 9, (200, 4)).astype(np.float32)
    rows[:, 3] = np.nan
    a, b, c, _ = rows.T
    expected = np.stack([a * b + c, (a + b) - a, a / np.float32(3), (a * b) * c, np.zeros_like(a)], axis=1)
    assert run_c(tmp_path, spirv, [rows.view(np.uint8)], bytes(20), compiler=compiler).tobytes() == expected.tobytes()


def test_every_half_converts_and_every_tie_rounds_to_even(tmp_path):
    body = "to.wide = double(h); to.narrow = f16vec3(near);"
    spirv = shader("dvec3 near; float16_t h;", "double wide; f16vec3 narrow;", body)
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    halves = halves[~np.isnan(halves)]
    rows = np.zeros(len(halves), [("near", "f8", 3), ("h", "f2")])
    with np.errstate(all="ignore"):
        previous = np.nextafter(halves, np.float16(0)).astype(float)
        ties = np.where(np.isinf(halves), np.copysign(65520.0, previous), (halves + previous) / 2)
        rows["h"], rows["near"] = halves, np.stack([np.nextafter(ties, 0), ties, np.nextafter(ties, 2 * ties)], axis=1)
        narrow = rows["near"].astype("f2")
    got = run_c(tmp_path, spirv, [rows.view(np.uint8).reshape(len(rows), -1)], bytes(14))
    assert got[:, :8].tobytes() == halves.astype(float).tobytes()
    assert got[:, 8:].tobytes() == narrow.tobytes()


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("blur.frag.spv", "blur_frag_preamble"),
        ("blur.frag", "blur_frag_preamble"),
        ("blur_frag_preamble", "blur_frag_preamble"),
        ("3d--sky.vert", "shader_3d_sky_vert_preamble"),
        ("__x */ y\n#z", "x_y_z_preamble"),
        ("霧.frag", "u9727_frag_preamble"),
        ("", "shader_preamble"),
    ],
)
def test_symbols(name, symbol):
    assert c_symbol(name) == c_symbol(symbol) == symbol


def test_names_in_the_shader_stay_out_of_the_header():
    module = decode(shader("float a;", "float r;", "float local = a; to.r = local;"))
    for value in [*module.globals, *module.functions[0].instructions()]:
        if value.name != "predraw_uniforms":
            value.set_name("*/ #error")
    assert "error" not in c_header(module, ONE_BUFFER, bytes(4), b"")


def test_unused_parts_of_a_load_are_not_read():
    module = decode(shader("mat4 m;", "float r;", "to.r = transpose(m)[1].z;"))
    assert re.findall(r"= predraw1_load32\(\w+, \w+, (\d+)u\)", c_header(module, ONE_BUFFER, bytes(4), b"")) == ["36"]


@pytest.mark.parametrize(
    ("body", "preamble", "message"),
    [
        ("to.r = a;", Preamble(), "not a buffer among the manifest's inputs"),
        ("to.r = gl_NumWorkGroups.x;", ONE_BUFFER, "cannot evaluate the preamble's OpVariable"),
        ("a = 1;", ONE_BUFFER, "writes to one of its inputs"),
        ("atomicAdd(to.r, 1);", ONE_BUFFER, "cannot evaluate the preamble's OpAtomicIAdd"),
        ("uint big[1 << 20]; big[a] = 1; to.r = big[0];", ONE_BUFFER, "at most 1 MiB"),
    ],
)
def test_what_the_cpu_cannot_do_is_refused(body, preamble, message):
    with pytest.raises(PredrawError, match=message):
        c_header(decode(shader("uint a;", "uint r;", body)), preamble, bytes(4), b"")


def test_numpy_is_not_imported():
    modules = "predraw.host.c_header, predraw.semantics.expansion, predraw.api.preamble"
    run_tool([sys.executable, "-c", f"import sys, {modules}; assert 'numpy' not in sys.modules"])

import pytest

from predraw import PredrawError
from predraw.api.amdgpu import optimize_assembly, optimize_assembly_files
from tests.amdgpu.programs import FOLDED, SIGNS, checked, function, kernel, opencl
from tests.support.tools import SAMPLES, predraw

LINE = f"v_pk_mul_f16 v0, v1, {SIGNS}"
TARGET = '\t.amdgcn_target "amdgcn-amd-amdhsa--gfx1030"\n'


def test_a_pipe_with_explanations():
    text = opencl(SAMPLES / "packed_signs.cl", "gfx90a")
    done = predraw("amdgpu", "-", "-o", "-", "--explain", input=text)
    assert (done.returncode, done.stdout) == (0, optimize_assembly(text))
    line = text.splitlines().index(f"\ts_mov_b32 s2, {SIGNS}") + 1
    assert done.stderr.splitlines()[0] == f"<stdin>:{line}: deleted `s_mov_b32 s2, {SIGNS}`, saving 8 bytes"
    assert done.stderr.splitlines()[-1] == "<stdin>: folded 3 constants, deleted 3 moves; saved 24 bytes"


def test_one_bad_file_in_a_folder_does_not_stop_the_others(tmp_path):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    (tmp_path / "in" / "deep" / "good.amdgcn").write_text(TARGET + function(LINE))
    (tmp_path / "in" / "bad.s").write_bytes(b"\x7fELF\2\1\1\0")
    done = predraw("amdgpu", "in", "-o", "out", cwd=tmp_path)
    assert done.returncode == 2 and "error: in/bad.s: a binary file" in done.stderr
    assert [path.name for path in (tmp_path / "out").rglob("*.*")] == ["good.amdgcn"]
    assert FOLDED in (tmp_path / "out" / "deep" / "good.amdgcn").read_text()


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_every_other_byte_survives(tmp_path, newline):
    def source(*lines):
        return newline.join([b"\xef\xbb\xbf; caf\xe9 \x0c /*", b'.ident "a;b/*"', *lines, b"  s_endpgm  "])

    before = source(
        b"k:\ts_mov_b32 s0, 0xbc003c00 ; why",
        b"\t s_mov_b32\ts1,0xbc003c00 ",
        b"/* v_pk_mul_f16 v0, v1, 0xbc003c00",
        b"*/\tv_pk_mul_f16\tv0,v1 ,  s0 /* a */ neg_lo:[1,0]\tclamp // b, s1",
        b"v_pk_mul_f16 v0, v1, s1",
    )
    after = source(
        b"k:\t ; why",
        b"/* v_pk_mul_f16 v0, v1, 0xbc003c00",
        b"*/\tv_pk_mul_f16\tv0,v1 ,  1.0 op_sel_hi:[1,0] neg_lo:[1,0] neg_hi:[0,1] /* a */ \tclamp // b, s1",
        b"v_pk_mul_f16 v0, v1, " + FOLDED.encode(),
    )
    (tmp_path / "k.s").write_bytes(before)
    [result] = optimize_assembly_files(tmp_path / "k.s", tmp_path / "k.s", mcpu="gfx90a:xnack-")
    assert ((tmp_path / "k.s").read_bytes(), result.bytes_saved) == (after, 16)


def test_added_lines_end_as_the_others_do():
    text = kernel(" / ".join(["v_mul_f32 v0, 0x40490fdb, v0"] * 3), "gfx1030")
    result = checked(text.replace("\n", "\r\n"), "gfx1030")
    assert result.promoted and result.text == optimize_assembly(text, mcpu="gfx1030").replace("\n", "\r\n")
    assert optimize_assembly(text, mcpu="gfx1030", promote=False) == text


@pytest.mark.parametrize(
    ("text", "mcpu", "cause"),
    [
        ("\tmovl $1, %eax\n\tretq\n", None, "no .amdgcn_target"),
        ("\tmovl $1, %eax\n\tretq\n", "gfx90a", "not AMD GPU assembly"),
        ("", None, "no .amdgcn_target"),
        (TARGET.replace("1030", "803"), None, "unknown GPU 'gfx803'"),
        (function(LINE), "sm_80", "unknown GPU 'sm_80'"),
        (TARGET, "gfx90a", "is for gfx1030, not gfx90a"),
        (".amdgcn_target\n", None, "no GPU can be read"),
    ],
)
def test_refusals(text, mcpu, cause):
    with pytest.raises(PredrawError, match=cause):
        optimize_assembly(text, mcpu=mcpu)


def test_code_for_a_newer_gpu_passes_through_with_a_warning():
    text = TARGET.replace("1030", "1250") + function(LINE)
    with pytest.warns(UserWarning, match="left the code alone: unknown GPU 'gfx1250'"):
        assert optimize_assembly(text) == text


@pytest.mark.parametrize(
    "target",
    [
        "amdgcn-amd-amdhsa--gfx10-3-generic",
        "amdgcn-amd-amdhsa--gfx1010:xnack+",
        "amdgcn-amd-amdhsa--gfx1010+xnack",
        "amdgpu12.01-amd-amdhsa-unknown-gfx1201",
    ],
)
def test_spellings_of_the_target(target):
    assert FOLDED in optimize_assembly(f'.amdgcn_target "{target}"\n{LINE}\n')


@pytest.mark.parametrize(
    "block",
    [
        f".macro m / {LINE} / .endm / m",
        f".macro v_mov_b32 a, b / {LINE} / .endm / v_mov_b32 v7, v8",
        f".ifdef A / .if 1 / .endif / {LINE} / .else / {LINE} / .endif",
        f".rept 2 / {LINE} / .endr",
    ],
)
def test_macros_and_conditions_are_left_alone_with_a_warning(block):
    def source(last):
        return TARGET + function(f"s_mov_b32 s0, {SIGNS} / {block} / v_pk_add_f16 v0, v1, s0 / {last}")

    with pytest.warns(UserWarning, match="line 7: macros, includes and conditional assembly"):
        assert optimize_assembly(source(LINE)) == source(LINE.replace(SIGNS, FOLDED))


def test_a_file_that_needs_the_c_preprocessor_is_left_alone():
    text = f"{TARGET}#define v_pk_mul_f16 v_pk_add_u16\n{LINE}\n"
    with pytest.warns(UserWarning, match="C preprocessor"):
        assert optimize_assembly(text) == text


def test_each_part_of_an_offload_bundle_is_optimized_for_its_own_gpu():
    def bundle(change):
        parts = {gpu: change(opencl(SAMPLES / "packed_signs.cl", gpu)) for gpu in ("gfx90a", "gfx1100")}
        return "".join(
            f"\n# __CLANG_OFFLOAD_BUNDLE____START__ {name}\n{text}\n# __CLANG_OFFLOAD_BUNDLE____END__ {name}\n"
            for name, text in {**parts, "host": "\tretq\n"}.items()
        )

    assert optimize_assembly(bundle(str)) == bundle(optimize_assembly)

"""A malformed module is an error that names its cause, and never a crash or a hang."""

import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import predraw
from predraw.spirv import MalformedModule, Op, UnsupportedModule, decode, encode
from tests.support.normalizing import framed, normalized_module
from tests.support.tools import CASES, glsl_file, spirv_opt


def words_of(spirv):
    return list(struct.unpack(f"<{len(spirv) // 4}I", spirv))


def bytes_of(words):
    return struct.pack(f"<{len(words)}I", *words)


def split(spirv):
    """The header, and then the words of each instruction."""
    words = words_of(spirv)
    parts, position = [words[:5]], 5
    while position < len(words):
        parts.append(words[position : position + (words[position] >> 16)])
        position += len(parts[-1])
    return parts


def with_word(index, value):
    words = words_of(framed())
    words[index] = value
    return bytes_of(words)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"#version 450\nvoid main() {}\n", "not SPIR-V"),
        (lambda: framed()[:-1], "truncated"),
        (lambda: framed()[:12], "truncated"),
        (lambda: with_word(1, 0x20000), "not a SPIR-V version"),
        (lambda: with_word(3, 4_194_304), "limit of 4,194,303"),
        (lambda: with_word(3, 5), "not below the id bound"),
        (lambda: with_word(5, Op.Capability), "zero-length instruction at word 5"),
        (lambda: with_word(5, 0xFFFF0000 | Op.Capability), "runs past the end"),
        (lambda: framed("%result = OpIAdd %uint %x %nowhere"), "undefined"),
        (lambda: framed("%result = OpIAdd %uint %x %later\n%later = OpIAdd %uint %x %x"), "before its definition"),
        (lambda: framed(decorations="OpDecorate %nowhere Flat"), "undefined"),
        (lambda: framed("%result = OpIAdd %u1 %x %x"), "as a type"),
        (lambda: framed("%result = OpFunctionCall %uint %u1"), "does not match its function"),
        (lambda: framed("%result = OpCopyObject %uint %x\nOpBranch %x\n%next = OpLabel"), "no label"),
        (lambda: framed("%result = OpCopyObject %uint %x\n%next = OpLabel"), "no terminator"),
        (lambda: framed(functions="%f = OpFunction %void None %action\nOpFunctionEnd"), "no body"),
        (lambda: framed(decorations="%g = OpDecorationGroup\nOpGroupDecorate %g %g"), "does not apply a group"),
    ],
)
def test_the_cause_is_named(make, cause):
    with pytest.raises(MalformedModule, match=cause):
        decode(make())
    with pytest.raises(predraw.PredrawError, match=f"^broken.spv: [^\n]*{cause}[^\n]*$"):
        predraw.optimize(make(), name="broken.spv")


@pytest.mark.parametrize(
    "declaration",
    [
        "OpTypeMatrix %float 2",
        "OpTypeMatrix %uvec3 2",
        "OpTypeVector %uvec3 2",
        "OpTypeVector %float 0",
        "OpTypeInt 0 0",
        "OpTypeArray %uint %u0",
        "OpTypeArray %uint %uint",
        "OpTypeArray %void %u1",
        "OpTypeStruct %action",
        "OpTypeSampledImage %uint",
        "OpConstantTrue %uint",
        "OpConstantComposite %uvec3 %u1 %u2",
        "OpConstantComposite %uvec3 %u1 %u2 %b",
        "OpConstantComposite %uint %u1",
        "OpVariable %uint Private",
        "OpVariable %local Private",
    ],
)
def test_an_ill_typed_declaration_is_refused(declaration):
    with pytest.raises(MalformedModule, match=f"^{declaration.split()[0]} at word"):
        decode(framed(declarations=f"%bad = {declaration}"))


def test_every_truncation_is_refused():
    spirv = framed()
    for length in range(0, len(spirv), 4):
        with pytest.raises(MalformedModule):
            decode(spirv[:length])


def test_the_largest_id_bound_is_accepted_and_new_ids_still_fit():
    module = decode(with_word(3, 4_194_303))
    module.uint(77)
    assert decode(encode(module)).bound < 100


def test_a_newer_opcode_is_no_error():
    spirv = framed()[:-8] + bytes_of([1 << 16 | 0xFFF0]) + framed()[-8:]
    result = predraw.optimize(spirv)
    assert result.spirv == spirv
    assert "65520" in result.warnings[0]


@pytest.mark.parametrize(
    ("members", "count", "cause"), [("%t{0}", 300, "nest deeper"), ("%t{0} %t{0}", 60, "nested members")]
)
def test_types_too_large_to_walk_are_left_alone(members, count, cause):
    lines = [f"%t{level + 1} = OpTypeStruct {members.format(level)}" for level in range(count)]
    with pytest.raises(UnsupportedModule, match=cause):
        decode(framed(declarations="\n".join(["%t0 = OpTypeStruct %uint", *lines])))


def test_recursion_is_refused():
    function = """%f = OpFunction %uint None %unary
        %p = OpFunctionParameter %uint
        %start = OpLabel
        %again = OpFunctionCall %uint %f %p
        OpReturnValue %again
        OpFunctionEnd"""
    with pytest.raises(MalformedModule, match="calls itself"):
        normalized_module(framed("%result = OpFunctionCall %uint %f %x", functions=function))


def test_a_cycle_that_is_no_loop_is_refused():
    body = "%result = OpCopyObject %uint %x\nOpBranch %spin\n%spin = OpLabel\nOpBranch %spin\n%after = OpLabel"
    with pytest.raises(MalformedModule, match="no loop's header"):
        normalized_module(framed(body))


MUTATIONS = st.tuples(
    st.sampled_from(["borrow", "borrow", "borrow", "nudge", "replace", "delete", "repeat", "swap"]),
    st.randoms(use_true_random=True),
)


@pytest.mark.parametrize("name", ["inline_control_flow", "table_through_calls", "table_shapes", "uniform_guards"])
@settings(max_examples=120)
@given(with_phis=st.booleans(), mutations=st.lists(MUTATIONS, min_size=1, max_size=3))
def test_a_mutated_module_gives_a_result_or_an_error(originals, name, with_phis, mutations):
    parts = [part.copy() for part in originals(name, with_phis)]
    for kind, random in mutations:
        at = random.randrange(1, len(parts) - 1)
        part, word = parts[at], random.randrange(len(parts[at]))
        if kind == "borrow":
            # The same operand of a like instruction is the likeliest to get past the decoder.
            part[word] = random.choice([other for other in parts if other[0] == part[0]])[word]
        elif kind == "nudge":
            part[word] = (part[word] + random.choice((-1, 1))) % 2**32
        elif kind == "replace":
            part[word] = random.choice((0, 1, 2**31, 2**32 - 1, random.randrange(parts[0][3])))
        else:
            parts[at : at + 2] = {"delete": [], "repeat": [part, part], "swap": [parts[at + 1], part]}[kind] + (
                [] if kind == "swap" else [parts[at + 1]]
            )
    spirv = bytes_of([word for part in parts for word in part])
    try:
        result = predraw.optimize(spirv, name="mutant.spv", bind="auto", passes="tables,preamble,promote,fetches")
    except predraw.PredrawError as error:
        assert "mutant.spv" in str(error)
        assert "\n" not in str(error)
    else:
        assert result.spirv[:8] == spirv[:8]


@pytest.fixture(scope="module")
def originals():
    made = {}

    def original(name, with_phis):
        if (name, with_phis) not in made:
            spirv = glsl_file(CASES / f"{name}.comp")
            made[name, with_phis] = split(spirv_opt(spirv, "--ssa-rewrite") if with_phis else spirv)
        return made[name, with_phis]

    return original

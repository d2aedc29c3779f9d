"""Faults that random inputs, a fixed order of invocations, or Vulkan's own leniency would hide."""

import pytest

from predraw import PredrawError
from tests.support.tools import ROOT, glsl, glsl_file

FAULTS = ROOT / "tests/shaders/faults"
RTE = "(v[i].high.xyz - camHigh.xyz) + (v[i].low.xyz - camLow.xyz)"
REGROUPED = "(v[i].high.xyz + v[i].low.xyz) - (camHigh.xyz + camLow.xyz)"
COMPUTE = """layout(local_size_x = 16, local_size_y = 2) in;
layout(binding = 0) uniform U { float a, b, c; uint n; };
layout(binding = 1) readonly buffer I { float x[]; };
layout(binding = 2) buffer O { float o[]; };
shared float s[32];
void main() {
    uint l = gl_LocalInvocationID.x + 16 * gl_LocalInvocationID.y;
    uint i = l + 32 * (gl_WorkGroupID.x + gl_NumWorkGroups.x * (gl_WorkGroupID.y + 4 * gl_WorkGroupID.z));
    %s
}
"""


def _pair(name):
    return (glsl_file(FAULTS / "verify" / side / name) for side in ("original", "changed"))


def _rewritten(name, *changes):
    text = original = (FAULTS / "precision" / name).read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    return [glsl(source, name.partition(".")[2]) for source in (original, text)]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("barrier.comp", "the order of its invocations"),
        ("cut.frag", "not written when optimized"),
        ("inst.vert", "of instance"),
        ("mask.frag", "(SampleMask), at pixel"),
        ("mid.comp", "is 7 in the original and 8 when optimized"),
        ("nanguard.frag", "inputs with NaN and infinity"),
    ],
)
def test_a_pair_differs(verifier, name, words):
    verdict = verifier.verify(*_pair(name), input_sets=8)
    assert verdict.outcome == "differs"
    assert words in verdict.reason


@pytest.mark.parametrize(
    ("name", "words"),
    [("earlyz.frag", "drops the execution mode EarlyFragmentTests"), ("invariant.vert", "drops Invariant from gl_Pos")],
)
def test_a_dropped_promise_is_an_interface_error(verifier, name, words):
    with pytest.raises(PredrawError, match=words):
        verifier.verify(*_pair(name))


def test_early_tests_may_not_be_added_either(verifier):
    with pytest.raises(PredrawError, match="adds the execution mode"):
        verifier.verify(*reversed(list(_pair("earlyz.frag"))))


def test_a_cancellation_that_the_original_does_not_have_differs(verifier):
    pair = _rewritten("rte.comp", (RTE, REGROUPED))
    buffers = {(0, at): (FAULTS / f"precision/rte.{name}.bin").read_bytes() for at, name in enumerate("uv")}
    given = {"buffers": buffers, "groups": (1, 1, 1), "input_sets": 2}
    assert verifier.verify(*pair, **given).outcome == "differs"
    # Fast math allows it, but then nothing was really compared.
    assert verifier.verify(*pair, **given, fast_math=True).outcome == "inconclusive"
    assert verifier.verify(*pair, input_sets=8).outcome == "differs"
    assert verifier.verify(*pair, input_sets=8, fast_math=True).outcome == "equal"


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("atlas_cell.comp", ("floor(frame/u.columns)", "floor(frame*(1.0/u.columns))")),
        ("atlas_cell.comp", ("mod(frame,u.columns)", "frame-u.columns*floor(frame*(1.0/u.columns))")),
        ("sprite.frag", ("floor(frame / columns)", "floor(frame * (1.0 / columns))")),
    ],
)
def test_a_reciprocal_before_a_jump_is_found_unaided(verifier, name, change):
    pair = _rewritten(name, change)
    assert "whole multiples" in verifier.verify(*pair, input_sets=8).reason
    assert verifier.verify(*pair, input_sets=8, fast_math=True).outcome == "equal"


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        ("o[i] = a - x[i] - b;", "a - x[i] - b", "(a - b) - x[i]"),
        ("o[i] = (x[i] + a) + b;", "(x[i] + a) + b", "x[i] + (a + b)"),
        ("o[i] = int(x[i] / float(n + 0u));", "x[i] / float(n + 0u)", "x[i] * (1.0 / float(n))"),
        ("o[i] = x[i] / a >= 1.0 ? b : c;", "x[i] / a", "x[i] * (1.0 / a)"),
        ("o[i] = x[i] > 0.3 ? b : c;", "> 0.3", ">= 0.3"),
        ("o[i] = x[i] * a < 0.75 ? 0.0 : b;", "< 0.75", "<= 0.75"),
        ("o[i] = x[i] < a ? b : c;", "< a", "<= a"),
        ("float y = log(x[i] * x[i]); o[i] = isnan(y) ? 0.0 : y;", "isnan(y) ? 0.0 : y", "y"),
        ("s[l] = x[i]; barrier(); float y = s[l ^ 2]; barrier(); s[l] = 1.0; o[i] = y;", "barrier(); s[l]", "s[l]"),
        ("s[l] = 0.0; if (l < 9) s[l] = x[i]; barrier(); o[i] = s[31 - l];", "s[l] = 0.0;", ""),
        (f"const uint t[] = {{{', '.join(map(str, range(300)))}}}; o[i] = t[n % 300];", " 211,", " 0,"),
    ],
    ids=lambda text: text[:20],
)
def test_other_faults_of_these_kinds_differ(check, body, old, new):
    assert check(COMPUTE % body, old, new).outcome == "differs"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x[i] * a * b - c", "x[i] * (a * b) - c"),
        ("x[i] / a - x[i + 1] / a - b", "x[i] * (1.0 / a) - x[i + 1] / a - b"),
        ("floor(x[i] / 41.0)", "floor(x[i] * (1.0 / 41.0))"),
        ("x[i] * a + b", "fma(x[i], a, b)"),
    ],
)
def test_a_rewrite_that_is_about_as_accurate_is_equal(check, old, new):
    verdict = check(COMPUTE % f"o[i] = {old};", old, new)
    assert verdict.outcome == "equal"
    assert verdict.special_sets >= 12


def test_a_product_that_overflows_in_one_order_on_large_offsets_is_equal(check):
    body = "float y = x[i] * x[i], big = y * y, fade = max(9.0 - y, 0.0); o[i] = clamp(a + fade * big * big, 0.1, 2.0);"
    assert check(COMPUTE % body, "fade * big * big", "big * big * fade").outcome == "equal"

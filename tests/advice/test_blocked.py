"""What `opt` leaves, the flags that lift that, and `--explain`."""

import re

import pytest

from tests.advice.shaders import VERTEX, findings_in, findings_of, fragment, path_of
from tests.support.tools import ROOT

BLOCKED = [
    ("bda.vert", "inverse", "buffer address", "--bind auto --preamble-inputs all"),
    ("ssbo.vert", "inverse", "may change", "--bind auto --preamble-inputs all"),
    ("bindless.vert", "inverse", "picks a descriptor", "--bind auto --preamble-inputs all"),
    ("bindless.slang", "sun", "buffer address", "--bind auto --preamble-inputs all"),
    ("drawid.vert", "inverse", "draw's index", "--bind auto --per draw --preamble-inputs all"),
    ("multiview.vert", "inverse", "view's index", "--bind auto --per view:N"),
    ("instances.vert", "inverse", "instance's index", "--bind auto --per instance"),
    ("fetches.comp", "texelFetch", "image", "--bind auto --preamble-inputs all --preamble spirv"),
    ("transform.vert", "projection", "precision", "--bind auto --fast-math"),
    ("div.frag", "tile", "divide in hardware", "--bind auto --target GPU"),
    ("bayer.frag", "B[", "so small a table", "--passes tables"),
    ("blur.frag", "p.mode", "not known", "--assume p.mode=VALUE"),
    ("light_count.frag", "normalize", "specialization constant", "--bind auto --spec 3=VALUE"),
]


@pytest.fixture
def explain(command):
    def run(path, *flags):
        done = command("opt", path, "-o", "out/", "--explain", "--no-cache", "-j1", *flags)
        assert done.status == 0, done.messages
        return [line for line in done.messages if not line.startswith("warning")]

    return run


@pytest.mark.parametrize(("name", "word", "reason", "flags"), BLOCKED, ids=[row[0] for row in BLOCKED])
def test_a_blocked_gain_names_its_reason_and_flags_that_lift_it(explain, name, word, reason, flags):
    blocked = next(finding.blocked for finding in findings_of(name) if word in finding.expression)
    assert reason in blocked and blocked.endswith(f"; add `{flags}`")
    filled = re.sub(r"\b(N|VALUE)$", "2", flags).replace("GPU", "amd-rdna2")
    *lines, summary = explain(path_of(name), *filled.split())
    assert "optimized" in summary
    assert not any(word in line and "since" in line for line in lines), lines


def test_a_gain_that_needs_only_storage_is_not_blocked():
    first, *_ = findings_of("ubo.vert")
    assert first.blocked is None and first.cure.endswith("or let `opt --bind auto` do that")
    assert findings_in(path_of("ubo.vert"), bind="1:0")[0].cure.endswith("or let `opt` do that")


@pytest.mark.parametrize(
    ("name", "reason"), [("invariant.vert", "invariant output"), ("histogram.comp", "table of constants")]
)
def test_where_no_flag_helps_none_is_named(name, reason):
    blocked = findings_of(name)[0].blocked
    assert reason in blocked and blocked.endswith("only an edit can cure it")


def test_an_edit_that_could_lose_precision_comes_with_a_warning():
    (finding,) = findings_in(ROOT / "tests/shaders/faults/precision/rte.vert")
    assert finding.cure.endswith("unless this order is there for precision") and "--fast-math" in finding.blocked


def test_the_users_own_flags_are_named_where_they_block(write):
    path = write("a.frag", fragment("colour = v * pow(u.a, u.b);"))
    assert findings_in(path, exact=True)[0].blocked.endswith("add `--bind auto --no-exact`")
    assert findings_in(path, passes=["tables"])[0].blocked.endswith("add `--bind auto --passes tables,preamble`")


def test_a_buffer_behind_a_varying_branch_needs_a_promise(write):
    path = write("a.frag", fragment("colour = v;\nif (v.x > 0) colour *= pow(u.a, u.b);"))
    assert findings_in(path)[0].blocked.endswith("add `--bind auto --fully-bound`")
    assert findings_in(path, fully_bound=True)[0].blocked is None


def test_explain_gives_each_finding_with_what_became_of_it(explain, write):
    finding = "a.vert:5: preamble: `proj * view * model` is the same for the whole draw: "
    line, summary = explain(write("a.vert", VERTEX))
    assert re.fullmatch(re.escape(finding) + r"--bind or --push would let it save about \d+ \(\d+%\)", line)
    assert summary == "a.vert: unchanged"
    assert explain("a.vert", "--bind", "1:0")[0].startswith(f"{finding}moves to offset 0 of the uniforms; saves about")


def test_explain_quotes_slang_whose_compiler_makes_paths_absolute(explain, write):
    lines = explain(write("a.slang", path_of("mvp.slang").read_text()), "--bind", "1:0")
    assert lines[0].startswith("a.slang:10: preamble: `(float3x3)mul(F.view, P.M)` is the same")
    assert sum(line.startswith("a.slang:10:") for line in lines) == 1


def test_explain_never_says_only_unchanged(explain):
    path = path_of("polynomial.comp")
    assert "promote: --bind or --push would let it" in explain(path, "--target", "intel-arc")[0]
    assert "found no work that could move" in explain(path, "--target", "apple-m1")[0]
    assert "buffer address; add `--preamble-inputs all`" in explain(path_of("bda.vert"), "--bind", "1:0")[0]


def test_explain_does_not_call_blocked_what_moved_on_a_target_where_it_is_free(explain):
    lines = explain(path_of("transform.vert"), "--bind", "1:0", "--target", "apple-m1", "--fast-math")
    assert not any("since" in line for line in lines)

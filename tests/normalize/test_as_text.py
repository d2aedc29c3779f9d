"""Each clean-up step alone, on code that is short enough to read whole."""

from predraw.passes.cleanup.dead_code import remove_dead_code
from predraw.passes.cleanup.inline import inline_calls
from predraw.passes.cleanup.localize import localize_private_variables
from predraw.passes.cleanup.normalize import normalize
from predraw.passes.cleanup.ssa import promote_variables
from tests.support.rewriting import assert_rewrites, fragment


def on_main(step):
    return lambda context: step(context.module, context.module.functions[0])


def test_ssa_joins_the_stores_of_two_paths_with_a_phi():
    assert_rewrites(
        fragment("float y = 1.0; if (x > 0.5) y = x; color = y;"),
        on_main(promote_variables),
        before="""
            function @main(): void
            block0:
              %y: ptr<Function, f32> = Variable Function
              Store %y, 1.0
              %0: f32 = Load @x
              %1: bool = FOrdGreaterThan %0, 0.5
              SelectionMerge block2, 0
              BranchConditional %1, block1, block2
            block1:
              %2: f32 = Load @x
              Store %y, %2
              Branch block2
            block2:
              %3: f32 = Load %y
              Store @color, %3
              Return""",
        after="""
            function @main(): void
            block0:
              %0: f32 = Load @x
              %1: bool = FOrdGreaterThan %0, 0.5
              SelectionMerge block2, 0
              BranchConditional %1, block1, block2
            block1:
              %y: f32 = Load @x
              Branch block2
            block2:
              %y#1: f32 = Phi block0: 1.0, block1: %y
              Store @color, %y#1
              Return""",
    )


def test_inlining_passes_the_callers_variable():
    assert_rewrites(
        fragment("color = negate(x);", "float negate(float v) { return -v; }"),
        lambda context: inline_calls(context, lambda _: True),
        before="""
            function @main(): void
            block0:
              %param: ptr<Function, f32> = Variable Function
              %0: f32 = Load @x
              Store %param, %0
              %1: f32 = FunctionCall @negate, %param
              Store @color, %1
              Return
            function @negate(%v: ptr<Function, f32>): f32
            block0:
              %0: f32 = Load %v
              %1: f32 = FNegate %0
              ReturnValue %1""",
        after="""
            function @main(): void
            block0:
              %param: ptr<Function, f32> = Variable Function
              %0: f32 = Load @x
              Store %param, %0
              %1: f32 = Load %param
              %2: f32 = FNegate %1
              Store @color, %2
              Return""",
    )


def test_a_private_variable_becomes_a_local_one():
    assert_rewrites(
        fragment("kept = 2.0; color = kept;", "float kept;"),
        lambda context: localize_private_variables(context.module),
        before="""
            function @main(): void
            block0:
              Store @kept, 2.0
              %0: f32 = Load @kept
              Store @color, %0
              Return""",
        after="""
            function @main(): void
            block0:
              %kept: ptr<Function, f32> = Variable Function
              Store %kept, 2.0
              %0: f32 = Load %kept
              Store @color, %0
              Return""",
    )


def test_a_branch_that_only_writes_an_unread_variable_is_jumped_over():
    assert_rewrites(
        fragment("float unread; if (x > 0.5) unread = 1.0; color = 0.0;"),
        on_main(remove_dead_code),
        before="""
            function @main(): void
            block0:
              %unread: ptr<Function, f32> = Variable Function
              %0: f32 = Load @x
              %1: bool = FOrdGreaterThan %0, 0.5
              SelectionMerge block2, 0
              BranchConditional %1, block1, block2
            block1:
              Store %unread, 1.0
              Branch block2
            block2:
              Store @color, 0.0
              Return""",
        after="""
            function @main(): void
            block0:
              Branch block1
            block1:
              Store @color, 0.0
              Return""",
    )


def test_normalizing_folds_through_a_variable():
    assert_rewrites(
        fragment("float y = 0.1; color = y * 3.0;"),
        normalize,
        before="""
            function @main(): void
            block0:
              %y: ptr<Function, f32> = Variable Function
              Store %y, 0.1
              %0: f32 = Load %y
              %1: f32 = FMul %0, 3.0
              Store @color, %1
              Return""",
        after="""
            function @main(): void
            block0:
              Store @color, 0.3
              Return""",
    )

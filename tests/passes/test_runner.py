"""What the runner promises, whatever the passes do."""

import pytest

from predraw.passes import fetches, tables
from predraw.passes.cleanup import normalize as normalizing
from predraw.passes.cleanup.normalize import clean_up, normalize
from predraw.passes.context import PipelineContext
from predraw.passes.runner import run_passes
from predraw.passes.settings import Binding, Grants
from predraw.spirv import Op
from tests.support.rewriting import context_for, fragment
from tests.support.tools import CASES, glsl_file, validate

GRANTS = Grants(Binding(0, 10), Binding(0, 11, is_uniform=True), Binding(0, 12))
SIMPLE = "float y = x; color = y * 2.0;"


def run(spirv, observe=None, **settings):
    stage = context_for(spirv, **settings)
    run_passes(PipelineContext(stage.settings, stage.storage, [stage]), observe)
    return stage


def outcome(stage):
    return stage.output, stage.paid, vars(stage.storage), stage.requires, stage.roles


@pytest.mark.parametrize("grants", [None, GRANTS])
@pytest.mark.parametrize("case", ["table_shapes", "divide_by_uniform"])
def test_observing_leaves_the_output_alone(case, grants):
    spirv, options = glsl_file(CASES / f"{case}.comp"), {"grants": grants, "forced": ("tables", "preamble")}
    assert outcome(run(spirv, lambda _: None, **options)) == outcome(run(spirv, **options))


def test_the_observer_sees_every_step_once_and_bytes_only_where_a_pass_paid():
    steps = []
    stage = run(glsl_file(CASES / "table_through_calls.comp"), steps.append, forced=("tables",))
    names = [step.name for step in steps]
    assert names[:5] == ["input", "specialize", "tables.unreachable", "tables.inline", "tables.localize"]
    assert {"tables.simplify", "tables.dead-code", "tables.rewrite"} < set(names)
    assert names[-3:] == ["tables", "preamble", "fetches"]
    assert names.count("tables.inline") == 1
    assert steps[2].text.count("FunctionCall") > steps[3].text.count("FunctionCall")
    assert [(step.name, step.spirv) for step in steps if step.spirv] == [("tables", validate(stage.output))]


def damage(module, *_):
    module.functions[0].find_all(Op.FMul)[0].remove()


@pytest.mark.parametrize(
    ("then", "step"),
    [
        (lambda pipeline: None, "fetches"),
        (lambda pipeline: clean_up(pipeline.stages[0]), "fetches.rewrite"),
        (lambda pipeline: pipeline.commit(pipeline.stages[0], "fetches"), "fetches.rewrite"),
    ],
)
def test_the_pass_that_broke_the_ir_is_named(monkeypatch, then, step):
    monkeypatch.setattr(fetches, "run", lambda pipeline: (damage(pipeline.stages[0].module), then(pipeline)))
    with pytest.raises(AssertionError, match=f"the step {step} broke the IR: `Store @color, <removed>`"):
        run(fragment(SIMPLE))


def test_the_clean_up_step_that_broke_the_ir_is_named(monkeypatch):
    monkeypatch.setattr(tables, "run", lambda pipeline: normalize(pipeline.stages[0]))
    monkeypatch.setattr(normalizing, "remove_dead_code", damage)
    with pytest.raises(AssertionError, match=r"the step tables\.dead-code broke the IR"):
        run(fragment(SIMPLE))

"""What `import predraw` gives."""

import ast
import inspect
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import predraw
from tests.support.tools import EXAMPLES

RECORDS_AND_FUNCTIONS = {name: getattr(predraw, name) for name in predraw.__all__ if name != "__version__"}


def test_type_checkers_see_the_names_that_python_does():
    imports = (node for node in ast.walk(ast.parse(inspect.getsource(predraw))) if isinstance(node, ast.ImportFrom))
    seen = [each.name for node in imports if node.module.startswith("predraw") for each in node.names]
    assert sorted(seen) == sorted(predraw.__all__) == dir(predraw)


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="optimise"):
        _ = predraw.optimise


def test_everything_is_documented():
    assert [name for name, each in RECORDS_AND_FUNCTIONS.items() if not each.__doc__] == []


def test_every_type_that_a_result_holds_is_public():
    def classes(hint):
        yield from [hint] if inspect.isclass(hint) and hint.__module__.startswith("predraw") else []
        for argument in typing.get_args(hint):
            yield from classes(argument)

    for name, each in RECORDS_AND_FUNCTIONS.items():
        hints = inspect.get_annotations(each)
        for hint in hints.values() if inspect.isclass(each) else [hints["return"]]:
            assert set(classes(hint)) <= set(RECORDS_AND_FUNCTIONS.values()), name


def test_importing_loads_only_the_error_and_the_version():
    script = "import sys; known = set(sys.modules); import predraw; print(*set(sys.modules) - known)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    outside = {name for name in loaded if name.partition(".")[0] not in sys.stdlib_module_names}
    assert outside == {"predraw", "predraw.support", "predraw.support.errors", "predraw.version"}


@pytest.mark.usefixtures("drivers")
def test_a_script_can_do_what_the_commands_do(tmp_path):
    source, output = EXAMPLES / "crc32.comp.spv", tmp_path / "crc32.comp.spv"
    assert "apple-m1" in predraw.list_targets()
    options = predraw.Options(target="apple-m1", bind="1:0")
    (file,) = predraw.optimize_files(source, output, **options).files
    in_memory = predraw.optimize(source.read_bytes(), name=output.name, **options)
    assert "tables" in file.passes
    assert (in_memory.spirv, in_memory.manifest) == (output.read_bytes(), predraw.read_manifest(file.manifest))
    assert (in_memory.manifest.resources[0].set, in_memory.manifest.resources[0].size) == (1, 1024)

    (before,), (after,) = (predraw.stats(each, target="apple-m1") for each in (source, output))
    report = predraw.compare_statistics(before, after, gate=True)
    assert report.regressions == ()
    # The loop that filled the table is gone.
    assert report.loops_changed == (output.name,)
    assert after.shaders[output.name]["Scratch"] == 0 < before.shaders[output.name]["Scratch"]
    assert predraw.verify(source, output).equal


@pytest.mark.parametrize("module", sorted(EXAMPLES.glob("*.spv")), ids=lambda path: path.name)
def test_a_compiled_example_computes_what_its_source_does(module: Path):
    assert predraw.verify(module.with_suffix(""), module, exact=True, input_sets=6).equal


def test_opt_starts_without_the_slow_imports(tmp_path):
    """Each adds a tenth or more to the time for one file."""
    command = [sys.executable, "-X", "importtime", "-m", "predraw", "opt", EXAMPLES / "tonemap.frag.spv"]
    done = subprocess.run([*command, "-o", tmp_path, "--bind", "0:2", "--no-cache"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "predraw.passes.preamble.steps" in imported
    assert not imported & {"dataclasses", "numpy", "typer"}

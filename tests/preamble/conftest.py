import pytest

from predraw.verifier.session import Verifier


@pytest.fixture(scope="session")
def assert_equal():
    """Checks a result with `verify`, for floats that may round differently and for graphics stages."""
    with Verifier() as verifier:

        def check(original, result, name=None, **options):
            optimized = result.modules[name] if name else result.spirv
            verdict = verifier.verify(
                original, optimized, manifest=result.manifest, files=result.files, **{"input_sets": 6, **options}
            )
            assert verdict.outcome == "equal", verdict.reason

        yield check


@pytest.fixture(scope="session")
def assert_forms_equal(assert_equal):
    """Checks a result with each form of the preamble that it has."""

    def check(original, result, name=None, **options):
        first, *_ = result.manifest.all_preambles
        for form in ("spirv", "c", "bytecode"):
            if getattr(first, form):
                assert_equal(original, result, name, **{"preamble": form, "input_sets": 4, **options})

    return check

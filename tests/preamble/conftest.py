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

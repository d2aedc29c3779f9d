"""In a batch, `--spec` and `--assume` apply to the shaders that have the name. One that none has is a mistake."""

from predraw.build.plan import Unit
from predraw.passes.known import Assignment, Unknown
from predraw.support.errors import PredrawError
from predraw.support.text import printable


class NameCheck:
    def __init__(self) -> None:
        self._found: set[Assignment] = set()
        self._errors: dict[Assignment, str] = {}

    def note(self, unit: Unit, unknown: Unknown) -> None:
        settings, causes = unit.recipe.options.settings, dict(unknown)
        self._found.update(given for given in (*settings.constants, *settings.assumed) if given not in causes)
        for given, cause in unknown:
            # The shader with a near name is the likeliest to have been meant.
            if given not in self._errors or cause.endswith("?"):
                self._errors[given] = f"{given}: no shader has that name; in {unit.inputs[0].label}, {cause}"

    def finish(self) -> None:
        for given, error in self._errors.items():
            if given not in self._found:
                raise PredrawError(printable(error))

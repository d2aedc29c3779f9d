"""The forms in which an application can receive a preamble, and what each can do.

Passes ask a form for an ability and never for its name, so a new form is a row here and a writer in `host`.
"""

from typing import NamedTuple


class Form(NamedTuple):
    """A choice of `--preamble`. One that runs in two places can only do what both can."""

    name: str
    runs_on_cpu: bool = False
    runs_on_gpu: bool = False
    """It is a compute shader, which needs the `preamble-output` binding."""
    has_c_header: bool = False
    has_bytecode: bool = False

    @property
    def fills_push_constants(self) -> bool:
        return not self.runs_on_gpu

    @property
    def reads_images(self) -> bool:
        return not self.runs_on_cpu


FORMS = {
    form.name: form
    for form in (
        Form("c", runs_on_cpu=True, has_c_header=True),
        Form("spirv", runs_on_gpu=True),
        Form("both", runs_on_cpu=True, runs_on_gpu=True, has_c_header=True),
        Form("bytecode", runs_on_cpu=True, has_bytecode=True),
    )
}

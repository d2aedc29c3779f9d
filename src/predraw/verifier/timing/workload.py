"""What is timed: one of the verified dispatches or draws, repeated, with the original, optimized and empty shader."""

import functools
import math
import struct
from typing import NamedTuple

import numpy as np

from predraw.analysis.memory import root_of
from predraw.spirv import StorageClass, decode, op_name
from predraw.support.text import counted
from predraw.verifier.inputs.study import Trial
from predraw.verifier.instrument.editing import Copy
from predraw.verifier.job import Dispatch, Draw, Job
from predraw.verifier.judge.compare import written_count
from predraw.verifier.judge.verdict import Judge
from predraw.verifier.timing.copies import fold_pixels, fold_vertices, fold_workgroups, hollow_out

_MOST_LAYERS = 65535
"""The number of workgroups along z that every device allows."""
_MOST_DOUBLINGS = 20
_MOST_DISPATCH_DOUBLINGS = 6
_VERTICES = 3072
"""In one instance. Small instances would time the work between them."""
_EIGHT_BITS = {"SFLOAT": "R8G8B8A8_UNORM", "SINT": "R8G8B8A8_SINT", "UINT": "R8G8B8A8_UINT"}


class Jobs(NamedTuple):
    """They have the same resources, so that where those lie in memory favours none."""

    original: Job
    optimized: Job
    empty: Job


class Workload:
    """`zoom` enlarges a fragment shader's attachments along each side, so that the draw can fill the device."""

    def __init__(self, judge: Judge, zoom: int) -> None:
        trial = max(judge.study.trials, key=_worth)
        subject = self._subject = trial.subject
        repeats = not _draws_tickets(subject.spirv)
        self._groups, self._zoom = trial.input_set.groups, zoom if repeats else 1
        self._record, self._controls = subject.free_places(judge.application.places)
        original, optimized = judge.modules[False], judge.modules[True]
        hollow = functools.partial(hollow_out, record=self._record)
        self._shaders = [
            subject.copy(*module, self._record, edit, timed=True).finish()
            for module, edit in ((original, self._fold), (optimized, self._fold), (original, hollow))
        ]
        self._plain = subject.job(trial.input_set, self._shaders[1], self._record)
        self._application = judge.application
        self._job = self._application.prepare(self._plain)
        self._layer_doublings = (
            (_MOST_LAYERS // self._groups[2]).bit_length() - 1 if subject.entry.workgroup_size else 0
        )
        most = self._layer_doublings + _MOST_DISPATCH_DOUBLINGS if subject.entry.stage == "compute" else _MOST_DOUBLINGS
        self.most_doublings = most if repeats else 0

    def jobs(self, doublings: int) -> Jobs:
        """With the command repeated 2**doublings times."""
        job, command = self._job.with_buffer(self._record, bytes(4)), self._job.command
        if isinstance(command, Dispatch):
            (x, y, z), shift = command.groups, min(doublings, self._layer_doublings)
            job = job._replace(command=Dispatch((x, y, z << shift), 1 << doublings - shift))
            job = job.with_buffer(self._controls, struct.pack("<I", shift))
        elif command.extent:
            job = job._replace(command=self._fragment_draw(command, doublings))
        else:
            copies = self._vertex_copies(command)
            draw = command._replace(
                vertex_data=command.vertex_data[: command.vertices * command.stride] * copies,
                vertices=command.vertices * copies,
                instances=command.instances << doublings,
            )
            job = job._replace(command=draw)
        original, optimized, empty = (job._replace(shaders=(*job.shaders[:-1], last)) for last in self._shaders)
        return Jobs(original._replace(preamble=None), optimized, empty._replace(preamble=None))

    def native_seconds(self) -> float:
        """The time of one call of the C preamble. 0 if there is none."""
        if (native := self._application.native) is None:
            return 0.0
        self._application.prepare(self._plain)
        return native.seconds

    def invocations(self, doublings: int) -> int:
        command = self._job.command
        if isinstance(command, Dispatch):
            return math.prod(command.groups + (self._subject.entry.workgroup_size or ())) << doublings
        if command.extent:
            return round(_covered_share(command) * math.prod(command.extent) * self._zoom**2) << doublings
        return command.vertices * command.instances * self._vertex_copies(command) << doublings

    def describe(self, doublings: int) -> str:
        command = self._job.command
        if isinstance(command, Dispatch):
            once = "x".join(map(str, command.groups)) + " workgroups"
        elif command.extent:
            once = "x".join(str(side * self._zoom) for side in command.extent) + " pixels"
        else:
            once = f"{self.invocations(0)} vertices"
        return f"{once}, {counted(1 << doublings, 'time')}"

    def _fold(self, copy: Copy) -> None:
        entry = self._subject.entry
        if entry.stage == "vertex":
            fold_vertices(copy, *self._groups)
        elif entry.stage == "fragment":
            fold_pixels(copy, self._zoom)
        elif entry.workgroup_size:
            fold_workgroups(copy, self._controls, entry.workgroup_size[2])

    def _vertex_copies(self, draw: Draw) -> int:
        return _VERTICES // draw.vertices if self.most_doublings else 1

    def _fragment_draw(self, draw: Draw, doublings: int) -> Draw:
        """The outputs are small, and blended, since a tiling GPU would shade only the last of opaque layers."""
        width, height = draw.extent or (1, 1)
        return draw._replace(
            instances=1 << doublings,
            extent=(width * self._zoom, height * self._zoom),
            colors=tuple(format and _EIGHT_BITS[format.rpartition("_")[2]] for format in draw.colors),
            has_depth=self._subject.writes_depth or not draw.colors,
            is_blended=True,
        )


def _worth(trial: Trial) -> tuple[int, bool, float]:
    """Guards that hold, then default specialization, then the most that an invocation writes, reaches and loops."""
    subject, input_set = trial.subject, trial.input_set
    constants = zip(subject.constant_knobs, input_set.knobs, strict=False)
    is_default = not subject.is_resized and all(value == knob.default for knob, value in constants)
    size = math.prod(input_set.groups[: 3 if subject.entry.stage == "compute" else 2])
    written = written_count(subject.outputs, trial.before, trial.after) / size
    return (
        len(subject.settings.assumed),
        is_default,
        written * trial.features.bit_count() * math.log2(2 + trial.most_loops),
    )


def _draws_tickets(spirv: bytes) -> bool:
    """Whether it uses what an atomic read from a buffer or an image.

    Repeated, it would take places past the end of its list, and might then wait for ever for a neighbour.
    """
    return any(
        instruction.users and root_of(instruction.args[0]).type.storage_class != StorageClass.Workgroup
        for function in decode(spirv).functions
        for instruction in function.instructions()
        if op_name(instruction.op).startswith("OpAtomic")
    )


def _covered_share(draw: Draw) -> float:
    """Of the attachments, by the triangles whose clip positions start each vertex."""
    clip = np.frombuffer(draw.vertex_data, "f4").reshape(-1, 3, draw.stride // 4)[:, :, :4]
    corners = clip[:, :, :2] / clip[:, :, 3:]
    return float(np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum()) / 8

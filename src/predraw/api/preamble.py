"""Runs a shader's preamble on the CPU without a compiler, for one draw or for a batch."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from predraw.host.arguments import InputKey, InputValue, gather_inputs, key_of
from predraw.host.manifest import (
    IMAGE_DESCRIPTORS,
    Manifest,
    Preamble,
    Specialization,
    read_manifest,
)
from predraw.support.errors import PredrawError, errors_about

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from predraw.host.runner import Runner


class PreambleOutput(NamedTuple):
    """The bytes to upload. For a batch, each has a row for each draw. One that the manifest lacks has no bytes."""

    uniforms: NDArray[np.uint8]
    """The `uniforms` resource, followed by the rows if there are any."""
    push: NDArray[np.uint8]
    """The added push constants, which belong at their resource's `offset`."""


class LoadedPreamble:
    """A preamble that has been read and translated once, to be run every frame. `load_preamble` makes one."""

    def __init__(self, name: str, preamble: Preamble, runner: Runner) -> None:
        self._name = name
        self._preamble = preamble
        self._runner = runner

    @property
    def inputs(self) -> tuple[InputKey, ...]:
        """The keys that `run` needs."""
        return tuple(map(key_of, self._preamble.inputs))

    def run(
        self, inputs: Mapping[Any, InputValue], *, specialization: Mapping[int, bool | int | float] | None = None
    ) -> PreambleOutput:
        """Compute the outputs. The arguments are those of `run_preamble`."""
        try:
            gathered, draws = gather_inputs(self._preamble, inputs)
            constants = enumerate(self._preamble.specialization)
            given = specialization or {}
            bits = {position: _bits(entry, given[entry.id]) for position, entry in constants if entry.id in given}
        except PredrawError:
            # Entering this for every draw would take as long as a small preamble does.
            with errors_about(self._name):
                raise
        return PreambleOutput(*self._runner.run(gathered, bits, draws))


def load_preamble(
    manifest: str | os.PathLike[str] | Manifest,
    *,
    files: Mapping[str, bytes] | None = None,
    entry_points: Sequence[str] = (),
) -> LoadedPreamble:
    """Read a manifest's preamble. Without one, the result gives the resources' initial data.

    `files` holds the files that the manifest names. By default they are read from beside the manifest's path.
    `entry_points` names those of a pipeline, which chooses among a manifest's several preambles.
    """
    if isinstance(manifest, Manifest):
        name, folder, files = manifest.modules[0].path if manifest.modules else "manifest", Path(), files or {}
    else:
        name, folder, manifest = os.fspath(manifest), Path(manifest).parent, read_manifest(manifest)

    def read(path: str) -> bytes:
        if files is None:
            return (folder / path).read_bytes()
        if path not in files:
            raise PredrawError(f"{path!r} is not among the given files")
        return bytes(files[path])

    with errors_about(name):
        manifest = manifest.for_entry_points(*entry_points)
        return LoadedPreamble(name, manifest.preamble or Preamble(), _runner(manifest, read))


def run_preamble(
    manifest: str | os.PathLike[str] | Manifest,
    inputs: Mapping[Any, InputValue],
    *,
    specialization: Mapping[int, bool | int | float] | None = None,
    files: Mapping[str, bytes] | None = None,
    entry_points: Sequence[str] = (),
) -> PreambleOutput:
    """Compute what to upload for a draw, or for a batch of draws. To do so repeatedly, use `load_preamble`.

    `inputs` maps `(set, binding)` or `"push"` to the bytes that the shader will find there. An array with two or more
    axes is a batch, whose first axis is the draws, and any other input serves all draws. `specialization` maps
    constant ids to values. Entries of either that the preamble does not read are allowed.

    An array of descriptors is a list, a mapping or a function that gives each element's bytes. `"addresses"` maps each
    buffer's address to its bytes, and `"rows"` is the `range` of instances or draws to fill.
    """
    return load_preamble(manifest, files=files, entry_points=entry_points).run(inputs, specialization=specialization)


def _runner(manifest: Manifest, read: Callable[[str], bytes]) -> Runner:
    from predraw.host.runner import prepare

    initial = {False: b"", True: b""}
    for resource in manifest.resources:
        if resource.role == "uniforms":
            data = initial[resource.is_push] = read(resource.data)
            if len(data) != resource.size:
                raise PredrawError(f"{resource.data!r} has {len(data)} bytes, and should have {resource.size}")
    if (preamble := manifest.preamble) is None:
        return prepare(None, Preamble(), initial[False], initial[True])
    for entry in preamble.inputs:
        if entry.descriptor in IMAGE_DESCRIPTORS:
            raise PredrawError(f"only the SPIR-V preamble can read the {entry.descriptor} at {key_of(entry)}")
    spirv, source = (read(preamble.spirv), preamble.spirv) if preamble.spirv else (_embedded(preamble), "program")
    try:
        return prepare(spirv, preamble, initial[False], initial[True])
    except PredrawError as error:
        raise PredrawError(f"{source}: {error}") from None
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        # The decoder checks a module's structure, but not that its operands have the right types.
        raise PredrawError(f"{source}: not valid SPIR-V") from error


def _embedded(preamble: Preamble) -> bytes:
    import base64

    if preamble.program is None:
        raise PredrawError('the preamble has neither "spirv" nor "program"')
    try:
        return base64.b64decode(preamble.program, validate=True)
    except ValueError:
        raise PredrawError("preamble.program is not base64") from None


def _bits(constant: Specialization, value: bool | int | float) -> int:
    import numbers

    from predraw.spirv import float_to_bits

    if constant.type == "bool":
        if value in (0, 1):
            return int(value)
    elif constant.type[0] == "f":
        if isinstance(value, numbers.Real):
            return float_to_bits(float(value), int(constant.type[1:]))
    elif isinstance(value, numbers.Integral):
        count = 1 << int(constant.type[1:])
        lowest = -count // 2 if constant.type[0] == "i" else 0
        if lowest <= int(value) < lowest + count:
            return int(value) % count
    raise PredrawError(f"specialization constant {constant.id} has type {constant.type}, and cannot be {value!r}")

"""Adds a manifest's resources to a job, with the preamble that fills them."""

import functools
from collections.abc import Mapping

import numpy as np

from predraw.host.manifest import Resource
from predraw.spirv import Capability, decode
from predraw.spirv.interface import Place
from predraw.spirv.reflection import reflect
from predraw.verifier.application.native import NativePreamble
from predraw.verifier.application.rows import row_bytes, row_range
from predraw.verifier.inputs.pointers import Pointers
from predraw.verifier.inputs.resources import address_table, plan_resources
from predraw.verifier.inputs.values import STYLES
from predraw.verifier.instrument.editing import Copy
from predraw.verifier.job import ADDRESS_TABLE, Alias, BoundResource, Buffer, Job, ShaderStage
from predraw.verifier.request import Package

_UNFILLED = b"\xcd"


class Application:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._resources = package.manifest.resources if package.manifest else ()
        buffers = (listed for listed in self._resources if listed.role == "uniforms" and not listed.is_push)
        self._written = next(buffers, None)
        self._preamble = package.manifest.preamble if package.manifest else None
        self._rows = self._preamble.rows if self._preamble else None
        self.native = NativePreamble(package, self._preamble) if package.library and self._preamble else None

    @property
    def places(self) -> list[Place]:
        """Every binding that the manifest names."""
        inputs, output = (self._preamble.inputs, self._preamble.output) if self._preamble else ((), None)
        named = [(listed.set, listed.binding) for group in (self._resources, inputs) for listed in group]
        named.append(output or (None, None))
        if self._rows:
            named.append((self._rows.set, self._rows.binding))
        return [(number, binding) for number, binding in named if number is not None and binding is not None]

    def prepare(self, job: Job) -> Job:
        """`job` with the manifest's resources, and with its preamble either run or attached."""
        data = {resource: self._package.files[resource.data] for resource in self._resources}
        if self.native:
            data |= self.native.run(job, data)
        elif self._rows and self._written:
            head = row_range(job, self._rows)
            data[self._written] = head + data[self._written][len(head) :] + _UNFILLED * row_bytes(job, self._rows)
        bindings, push = dict(job.bindings), job.push
        for resource in self._resources:
            if resource.is_push:
                push = _overlaid(push, resource, data[resource])
                continue
            own = bindings.get(_place(resource)) if resource.offset is not None else None
            contents = _overlaid(own.contents[0] if own else b"", resource, data[resource])
            bindings[_place(resource)] = BoundResource(resource.descriptor, (Buffer(contents),))
        as_storage = self._written and BoundResource("storage-buffer", (Alias(_place(self._written)),))
        if self._rows and as_storage:
            bindings[self._rows.set, self._rows.binding] = as_storage
        if self._package.preamble != "spirv" or not (self._preamble and self._preamble.output and as_storage):
            return job._replace(bindings=bindings, push=push)
        shader, others, push_size = self._compute_form
        bindings[self._preamble.output] = as_storage
        return job._replace(bindings={**others, **bindings}, push=push.ljust(push_size, b"\0"), preamble=shader)

    @functools.cached_property
    def _compute_form(self) -> tuple[ShaderStage, Mapping[Place, BoundResource], int]:
        """The preamble, with something for all that it reads: with `--link`, that includes other stages' inputs."""
        assert self._preamble is not None and self._preamble.spirv is not None
        spirv = self._package.files[self._preamble.spirv]
        module = decode(spirv)
        entry = reflect(module).entry_points[0]
        rng = np.random.default_rng(0)
        resources = plan_resources(entry.descriptors, (), (), {}, {}, Pointers([module]))
        bindings = {
            place: resource.generate(rng, STYLES[0])._replace(read_back=False) for place, resource in resources.items()
        }
        if Capability.PhysicalStorageBufferAddresses in module.capabilities:
            bindings[ADDRESS_TABLE] = address_table()
        return Copy(spirv, 0).finish(), bindings, entry.push_constant_bytes


def _overlaid(own: bytes, resource: Resource, data: bytes) -> bytes:
    """The application's bytes, with a resource's at its offset."""
    start = resource.offset or 0
    return own[:start].ljust(start, b"\0") + data + own[start + len(data) :]


def _place(resource: Resource) -> Place:
    return resource.set or 0, resource.binding or 0

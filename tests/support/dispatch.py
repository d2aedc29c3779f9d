"""Runs a compute shader on lavapipe."""

import atexit
import functools

from predraw.spirv import Op, decode
from predraw.spirv.reflection import reflect
from predraw.spirv.specialization import specialize
from predraw.support.worker import Worker
from predraw.verifier.job import BoundResource, Buffer, Dispatch, Job, ShaderStage
from predraw.verifier.run.launch import device_launch, run_job


@functools.cache
def _worker(subgroup_size):
    worker = Worker(device_launch(subgroup_size=subgroup_size))
    atexit.register(worker.close)
    return worker


@functools.lru_cache(8)
def _reflected(spirv):
    return reflect(decode(spirv))


def run_compute(spirv, buffers, *, groups=(1, 1, 1), push=b"", specialization=None, subgroup_size=None):
    """Dispatch the first entry point, and return the bytes of the storage buffers, under their keys in `buffers`.

    A key is a binding of set 0, or a set and a binding. A buffer that the module does not declare is ignored.
    Texel buffers are RGBA32 of the declared type. `specialization` maps ids or names to numbers, booleans or bytes.
    `subgroup_size` is 4, 8 (the default) or 16. Accesses out of a buffer's range read zero and write nothing.
    """
    reflection = _reflected(spirv)
    entry = reflection.entry_points[0]
    keys = {(0, key) if isinstance(key, int) else tuple(key): key for key in buffers}
    missing = sorted({(each.set, each.binding) for each in entry.descriptors} - keys.keys())
    assert not missing, f"the shader uses these sets and bindings, which were not given: {missing}"
    bindings = {
        place: BoundResource(
            each.kind, (Buffer(bytes(buffers[keys[place]]), _format(each)),), read_back=each.kind.startswith("storage")
        )
        for each in (*reflection.descriptors, *entry.descriptors)
        if (place := (each.set, each.binding)) in keys
    }
    values = dict(specialization or {})
    raw = {key: values.pop(key) for key in list(values) if isinstance(values[key], bytes)}
    constants = (specialize(decode(spirv), values)[0] if values else {}) | raw
    command = Dispatch((*groups, 1, 1)[:3])
    job = Job((ShaderStage(spirv, entry.name, "compute"),), command, bindings, bytes(push), constants)
    results = _worker(subgroup_size or 8).call(run_job, job, time_limit=120)
    return {keys[place]: data for place, (data,) in results.bindings.items()}


def _format(descriptor):
    if not descriptor.kind.endswith("texel-buffer"):
        return ""
    image = descriptor.type.element if descriptor.type.op == Op.TypeSampledImage else descriptor.type
    texel = image.element
    return f"R32G32B32A32_{'SFLOAT' if texel.is_float else 'SINT' if texel.is_signed else 'UINT'}"

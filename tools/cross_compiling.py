"""Takes a module to other shading languages with SPIRV-Cross and naga, and compiles the result."""

import functools
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from predraw.spirv.stages import scan_entry_points

_FLAGS = {
    "es300": ["--es", "--version", "300"],
    "gl330": ["--no-es", "--version", "330", "--no-420pack-extension"],
    "hlsl50": ["--hlsl", "--shader-model", "50", "--hlsl-enable-compat"],
    "msl": ["--msl", "--msl-version", "20100"],
}
LANGUAGES = (*_FLAGS, "wgsl")
COMPUTE_LANGUAGES = ("hlsl50", "msl", "wgsl")
_SUFFIXES = {"vertex": "vert", "fragment": "frag", "compute": "comp", "geometry": "geom"}


class Refused(Exception):
    """What a tool had to say."""


def complaint(spirv: bytes, language: str) -> str:
    """Why a module does not reach a language, or an empty string. Only Apple's machines have a compiler for MSL."""
    try:
        if language == "wgsl":
            read_with_naga(spirv)
        elif language == "msl":
            translate(spirv, language)
        else:
            compile_translations([spirv], language)
    except Refused as refusal:
        return str(refusal)
    return ""


def translate(spirv: bytes, language: str) -> str:
    return _run(["spirv-cross", "-", *_FLAGS[language]], spirv)


def compile_translations(stages: list[bytes], language: str) -> str:
    """Compile and link the GLSL or HLSL of a pipeline's stages. Gives glslang's reflection, which has the offsets."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"shader.{_SUFFIXES[scan_entry_points(spirv)[0][1]]}") for spirv in stages]
        for path, spirv in zip(paths, stages, strict=True):
            path.write_text(translate(spirv, language))
        flags = ["-D", "-V", "-e", "main", "-Od", "-o", f"{folder}/out.spv"] if language == "hlsl50" else ["-l"]
        return _run(["glslang", *flags, "-q", "--reflect-all-block-variables", *map(str, paths)])


def read_with_naga(spirv: bytes) -> None:
    """wgpu has naga translate a module to the form that it writes WGSL from, and validate that by WebGPU's rules."""
    import wgpu

    try:
        _device().create_shader_module(code=spirv)
    except wgpu.GPUError as error:
        raise Refused(" ".join(str(error).split())) from None


def run_with_naga(spirv: bytes, storage: Mapping[int, bytes], uniform: Mapping[int, bytes]) -> dict[int, bytes]:
    """Run one workgroup of what naga makes of a kernel, with these buffers of set 0. Empty ones are left out."""
    device = _device()
    stage = {"module": device.create_shader_module(code=spirv), "entry_point": "main"}
    pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
    buffers = {
        binding: device.create_buffer_with_data(data=data, usage="STORAGE|UNIFORM|COPY_SRC")
        for binding, data in {**storage, **uniform}.items()
        if data
    }
    entries = [{"binding": binding, "resource": buffer} for binding, buffer in buffers.items()]
    encoder = device.create_command_encoder()
    commands = encoder.begin_compute_pass()
    commands.set_pipeline(pipeline)
    commands.set_bind_group(0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries))
    commands.dispatch_workgroups(1)
    commands.end()
    device.queue.submit([encoder.finish()])
    return {binding: bytes(device.queue.read_buffer(buffers[binding])) for binding in storage}


@functools.cache
def _device() -> Any:
    import wgpu

    adapter = wgpu.gpu.request_adapter_sync(force_fallback_adapter=True)
    features = sorted({"shader-f16", "shader-f64", "shader-int64", "immediates"} & set(adapter.features))
    return adapter.request_device_sync(required_features=features)


def _run(command: list[str], data: bytes = b"") -> str:
    done = subprocess.run(command, input=data, capture_output=True)
    if done.returncode:
        lines = (done.stderr + done.stdout).decode(errors="replace").splitlines()
        raise Refused(next((line for line in lines if "ERROR" in line or "exception" in line), "".join(lines[-1:])))
    return done.stdout.decode()

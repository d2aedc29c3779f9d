"""The eight programs that `install.sh` installs: how to start each, and how to read what it made."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
_FFMPEG = "ffmpeg/bin/ffmpeg -nostdin -y -loglevel error -init_hw_device vulkan -f lavfi -i"
_HDR = "setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
_SDR = "color_primaries=bt709:color_trc=bt709:colorspace=bt709:format=yuv420p"
_LLAMA = {"GGML_VK_VISIBLE_DEVICES": "0", "GGML_VK_DISABLE_COOPMAT": "1", "GGML_VK_DISABLE_COOPMAT2": "1"}
_ZINK = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}
_GLMARK_SCENES = (
    "shading:shading=phong",
    "bump:bump-render=normals",
    "effect2d:kernel=0,1,0;1,-4,1;0,1,0;",
    "function:fragment-complexity=medium:fragment-steps=5",
)
OUTPUT = "output.bin"


class Program(NamedTuple):
    """Commands run in the folder of the installation. Those that make numbers write them to `OUTPUT` there."""

    title: str
    command: Callable[[int], list[str]]
    """For a number of frames."""
    frames: int
    """Enough for a comparison."""
    output_type: str | None = None
    """The NumPy type of the numbers in `OUTPUT`. With None, the output is what `check` prints."""
    environment: Mapping[str, str] = {}
    check: list[str] | None = None
    """Another command for checking the output, if `command` makes none."""
    checks: int = 1
    """How often to try for equal outputs. vkcube may exit before its last frames are shown, with or without a layer."""


def script(name: str, *arguments: str) -> Callable[[int], list[str]]:
    return lambda frames: ["python/bin/python", str(HERE / name), *arguments, str(frames), OUTPUT]


def _ffmpeg(source: str, filters: str) -> Callable[[int], list[str]]:
    inputs = [*_FFMPEG.split(), f"testsrc2=s=320x180,{source}", "-vf", filters]
    return lambda frames: [*inputs, "-frames:v", str(frames), "-f", "rawvideo", OUTPUT]


def _glmark(scenes: Sequence[str], frames: int, *flags: str) -> list[str]:
    return ["glmark2", "--size", "640x480", *flags, *(f"--benchmark={scene}:nframes={frames}" for scene in scenes)]


def _last_frames(*commands: str) -> list[str]:
    return ["python/bin/python", str(HERE / "last_frame.py"), OUTPUT, *commands]


# The scenes turn by the clock, so that is stopped. Zink may fail at exit, by presenting to a window that is gone.
_GLMARK_CHECK = _last_frames(
    *(f"faketime -f '2020-01-01 00:00:00' {shlex.join(_glmark([scene], 6))} || true" for scene in _GLMARK_SCENES)
)
_PERPLEXITY = f"llama/bin/llama-perplexity -m tiny.gguf -ngl 99 -c 32 -b 32 -ub 1 -p {'abcdefg' * 10}"

PROGRAMS = {
    "vkcube": Program(
        "vkcube",
        lambda frames: ["vkcube", "--c", str(frames)],
        600,
        "u1",
        check=_last_frames("vkcube --c 6"),
        checks=10,
    ),
    "quick3d": Program(
        "Qt Quick3D",
        script("quick3d.py", str(HERE / "scene.qml")),
        80,
        "u1",
        {"QSG_RHI_BACKEND": "vulkan", "QSG_RENDER_LOOP": "basic"},
    ),
    "pygfx": Program("pygfx", script("pygfx_scene.py"), 60, "u1", {"WGPU_BACKEND_TYPE": "Vulkan"}),
    "llama": Program(
        "llama.cpp",
        lambda tokens: f"llama/bin/llama-bench -m tiny.gguf -ngl 99 -p 0 -r 1 -n {tokens}".split(),
        250,
        environment=_LLAMA,
        check=_PERPLEXITY.split(),
    ),
    "ncnn": Program("ncnn", script("ncnn_net.py"), 120, "f4"),
    "libplacebo": Program(
        "libplacebo",
        _ffmpeg(f"format=yuv420p10,{_HDR}", f"libplacebo=w=640:h=360:upscaler=ewa_lanczos:deband=1:{_SDR}"),
        60,
        "u1",
    ),
    "ffmpeg": Program(
        "FFmpeg's filters",
        _ffmpeg("format=yuv420p", "hwupload,gblur_vulkan,scale_vulkan=w=640:h=360,hwdownload,format=yuv420p"),
        200,
        "u1",
    ),
    "glmark2": Program(
        "glmark2 on Zink",
        lambda frames: _glmark(_GLMARK_SCENES, frames, "--off-screen"),
        100,
        "u1",
        _ZINK | {"LD_LIBRARY_PATH": "lavapipe/lib"},
        _GLMARK_CHECK,
    ),
}


def environment(program: Program, folder: Path) -> dict[str, str]:
    """With only the installed lavapipe in sight. Given VK_DRIVER_FILES, ncnn would go around the loader."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("VK_")}
    return variables | {"XDG_DATA_DIRS": str(folder / "lavapipe/share")} | dict(program.environment)

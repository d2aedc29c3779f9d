"""glslang's C interface. Its command takes 0.3 s to start, which was a quarter of all that the tests took."""

import ctypes
import functools
import shutil
from contextlib import ExitStack
from pathlib import Path

KHRONOS = Path(shutil.which("glslang")).resolve().parents[1]
# The numbers are those of glslang_c_shader_types.h.
STAGES = {"vert": 0, "frag": 4, "comp": 5}
_GLSL = _VULKAN = _SPIRV = _NO_PROFILE = 1
_RULES_OF_SPIRV_AND_VULKAN = 0b11000
ENVIRONMENTS = {
    f"vulkan1.{vulkan}": (_VULKAN, 1 << 22 | vulkan << 12, _SPIRV, 1 << 16 | spirv << 8)
    for vulkan, spirv in enumerate((0, 3, 5, 6))
}


class _Input(ctypes.Structure):
    _fields_ = (
        ("language", ctypes.c_int),
        ("stage", ctypes.c_int),
        ("environment", ctypes.c_int * 4),
        ("code", ctypes.c_char_p),
        ("default_version", ctypes.c_int),
        ("default_profile", ctypes.c_int),
        ("is_forced_and_is_forward_compatible", ctypes.c_int * 2),
        ("messages", ctypes.c_int),
        ("limits", ctypes.c_void_p),
        ("include_callbacks", ctypes.c_void_p * 4),
    )


@functools.cache
def _library():
    """With the default limits on resources."""
    library, limits = (ctypes.CDLL(KHRONOS / f"lib/libglslang{part}.so") for part in ("", "-default-resource-limits"))
    for function in (library.glslang_shader_create, library.glslang_program_create, limits.glslang_default_resource):
        function.restype = ctypes.c_void_p
    library.glslang_shader_get_info_log.restype = library.glslang_program_get_info_log.restype = ctypes.c_char_p
    library.glslang_program_SPIRV_get_size.restype = ctypes.c_size_t
    library.glslang_initialize_process()
    return library, limits.glslang_default_resource()


def compile_glsl(source, stage, environment):
    """The bytes that `glslang -V --target-env ENVIRONMENT` gives."""
    (library, limits), rules, code = _library(), _RULES_OF_SPIRV_AND_VULKAN, source.encode()
    given = ctypes.byref(
        _Input(_GLSL, STAGES[stage], ENVIRONMENTS[environment], code, 100, _NO_PROFILE, (0, 0), rules, limits)
    )
    with ExitStack() as stack:
        stack.callback(library.glslang_shader_delete, shader := ctypes.c_void_p(library.glslang_shader_create(given)))
        stack.callback(library.glslang_program_delete, program := ctypes.c_void_p(library.glslang_program_create()))
        library.glslang_shader_set_preprocessed_code(shader, code)
        assert library.glslang_shader_parse(shader, given), library.glslang_shader_get_info_log(shader).decode()
        library.glslang_program_add_shader(program, shader)
        is_linked = library.glslang_program_link(program, rules) and library.glslang_program_map_io(program)
        assert is_linked, library.glslang_program_get_info_log(program).decode()
        library.glslang_program_SPIRV_generate(program, STAGES[stage])
        words = (ctypes.c_uint32 * library.glslang_program_SPIRV_get_size(program))()
        library.glslang_program_SPIRV_get(program, words)
        return bytes(words)

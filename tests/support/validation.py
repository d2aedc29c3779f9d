"""The Khronos validation layer and the newest Vulkan headers, which `tools/test.sh` installs beside `glslang`."""

import json

from tests.support.glslang_library import KHRONOS

VULKAN_HEADERS = KHRONOS / "include"
LAYER = "VK_LAYER_KHRONOS_validation"


def validation_environment(folder):
    """Variables that turn on validation, of synchronization too, and the file in `folder` that gets its messages.

    The file exists only if the layer was loaded, so read it without a fallback.
    """
    folder.mkdir(parents=True, exist_ok=True)
    manifest = json.loads((KHRONOS / "share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json").read_text())
    # With the whole path, the program does not need that prefix's other libraries on its search path.
    manifest["layer"]["library_path"] = str(KHRONOS / "lib" / manifest["layer"]["library_path"])
    (folder / "validation.json").write_text(json.dumps(manifest))
    # The driver is loaded first, and would bring in the system's C++ library, which is too old for the layer.
    (folder / "libstdc++.so.6").unlink(missing_ok=True)
    (folder / "libstdc++.so.6").symlink_to(KHRONOS / "lib/libstdc++.so.6")
    log = folder / "validation.log"
    variables = {
        "LD_LIBRARY_PATH": str(folder),
        "VK_ADD_LAYER_PATH": str(folder),
        "VK_INSTANCE_LAYERS": LAYER,
        "VK_KHRONOS_VALIDATION_VALIDATE_SYNC": "true",
        "VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "true",
        "VK_KHRONOS_VALIDATION_DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG",
        "VK_KHRONOS_VALIDATION_LOG_FILENAME": str(log),
    }
    return variables, log

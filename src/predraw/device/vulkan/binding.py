"""Builds Vulkan's structures and checks its results, on the C declarations of the `vulkan` package.

That package's own constructors free what a list of structures points to while it is still in use; `make` does not.
"""

from collections.abc import Callable
from typing import Any

from predraw.support.errors import PredrawError

try:
    import vulkan
except OSError:
    raise PredrawError("the Vulkan loader is not installed; Debian's package libvulkan1 has it") from None

vk: Any = vulkan
"""The constants, as in `vk.VK_SHADER_STAGE_ALL`."""
ffi: Any = vulkan.ffi
NULL: Any = ffi.NULL


class VulkanError(PredrawError):
    """A Vulkan call failed, or would, since the device lacks something."""


def make(structure: str, **fields: Any) -> Any:
    """A pointer to a new structure, with its `sType` set. It keeps alive all that it points to.

    A pointer field takes a structure, a string, bytes, or a list of numbers, handles, strings or structures.
    """
    pointer = ffi.new(f"{structure}*")
    kinds = {name: field.type for name, field in ffi.typeof(structure).fields}
    if "sType" in kinds:
        pointer.sType = getattr(vk, structure).__defaults__[0]
    kept: list[Any] = []
    for name, value in fields.items():
        if value is not None:
            setattr(pointer, name, _convert(value, kinds[name], kept))
    # The destructor does nothing but hold `kept` for as long as the pointer lives.
    return ffi.gc(pointer, lambda _: kept)


def check(result: int | None, function: str, reason: str = "") -> None:
    """Raise `VulkanError` for an error code. Positive codes, such as `VK_TIMEOUT`, are not errors."""
    if result is not None and result < 0:
        failure = f"{function} failed with {ffi.string(ffi.cast('VkResult', result))}"
        raise VulkanError(f"{failure}: {reason}" if reason else failure)


def enumerate_all(element: str, query: Callable[[Any, Any], object]) -> Any:
    """Call `query(count, array)` twice, as Vulkan's enumerations want, and return the array, which owns its items."""
    count = ffi.new("uint32_t*")
    query(count, NULL)
    items = ffi.new(f"{element}[]", count[0])
    if ffi.typeof(element).kind == "struct":
        blank = make(element)
        items[0 : len(items)] = [blank[0]] * len(items)
    query(count, items)
    return items


def text(characters: Any) -> str:
    return str(ffi.string(characters).decode(errors="replace"))


def _convert(value: Any, kind: Any, kept: list[Any]) -> Any:
    if kind.kind == "pointer":
        if isinstance(value, str):
            value = ffi.new("char[]", value.encode(errors="surrogateescape"))
        elif isinstance(value, bytes):
            kept.append(copy := ffi.new("char[]", value))
            value = ffi.cast(kind, copy)
        elif isinstance(value, list | tuple):
            value = ffi.new(ffi.getctype(kind.item, "[]"), [_convert(item, kind.item, kept) for item in value])
    kept.append(value)
    by_value = kind.kind in ("struct", "union") and isinstance(value, ffi.CData) and ffi.typeof(value).kind == "pointer"
    return value[0] if by_value else value

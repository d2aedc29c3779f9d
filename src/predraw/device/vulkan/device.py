"""Opens a Vulkan device with every feature that a shader can use, and owns the objects made on it."""

import functools
import re
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from predraw.device.adapter import Adapter
from predraw.device.vulkan import complaints
from predraw.device.vulkan.binding import NULL, VulkanError, check, enumerate_all, ffi, make, text, vk

_VULKAN_1_3 = 1 << 22 | 3 << 12
_CORE_FEATURES = tuple(f"VkPhysicalDeviceVulkan1{minor}Features" for minor in (1, 2, 3))
_ROBUSTNESS = {"robustBufferAccess", "robustImageAccess", "robustBufferAccess2", "robustImageAccess2"}
_WANTED_EXTENSIONS = re.compile(
    r"shader_(?!object|info|module_identifier|enqueue)|mesh_shader|cooperative_matrix|workgroup_memory|post_depth_coverage"
    r"|ray_query|acceleration_structure|deferred_host_operations|KHR_fragment_shading_rate|EXT_transform_feedback"
    r"|pipeline_library$|pipeline_executable_properties|EXT_robustness2|portability_subset"
)
_NEEDED_EXTENSIONS = re.compile(r"EXT_robustness2|portability_subset")
_KINDS = {"discrete": 2, "integrated": 1, "virtual": 3, "other": 0, "cpu": 4}  # VkPhysicalDeviceType, best first


class Device:
    """A logical device and one queue. `features` and `extensions` name what is enabled."""

    def __init__(self, physical: Any, *, robust: bool, plain: bool = False) -> None:
        self.physical = physical
        self.adapter = _describe(physical)
        self.subgroups = make("VkPhysicalDeviceSubgroupProperties")
        self._properties = make("VkPhysicalDeviceProperties2", pNext=self.subgroups)
        call("vkGetPhysicalDeviceProperties2", physical, self._properties)
        if self._properties.properties.apiVersion < _VULKAN_1_3:
            raise VulkanError(f"{self.adapter.name} does not have Vulkan 1.3")
        self.limits = self._properties.properties.limits

        offered = enumerate_all(
            "VkExtensionProperties", functools.partial(call, "vkEnumerateDeviceExtensionProperties", physical, NULL)
        )
        wanted = _NEEDED_EXTENSIONS if plain else _WANTED_EXTENSIONS
        extensions = sorted(filter(wanted.search, (text(item.extensionName) for item in offered)))
        self.extensions = frozenset(extensions)
        features, self.features = _features(physical, extensions, robust)

        self.queue_family = _best_queue_family(physical)
        queue = make("VkDeviceQueueCreateInfo", queueFamilyIndex=self.queue_family, queueCount=1, pQueuePriorities=[1])
        info = make(
            "VkDeviceCreateInfo",
            pNext=features,
            queueCreateInfoCount=1,
            pQueueCreateInfos=queue,
            enabledExtensionCount=len(extensions),
            ppEnabledExtensionNames=extensions,
        )
        self.handle = _output("VkDevice", lambda out: call("vkCreateDevice", physical, info, NULL, out))
        self.queue = _output(
            "VkQueue", lambda out: self.call("vkGetDeviceQueue", self.handle, self.queue_family, 0, out)
        )

    def call(self, function: str, *arguments: Any) -> Any:
        """Call a device-level function, of the core or of an extension, with C's arguments. Errors raise."""
        address = vk.lib.vkGetDeviceProcAddr(self.handle, function.encode())
        if address == NULL:
            raise VulkanError(f"{self.adapter.name} does not have {function}")
        result = ffi.cast(f"PFN_{function}", address)(*arguments)
        check(result, function, complaints.take_complaint())
        return result


class Scope(ExitStack):
    """Objects that are destroyed together, last first, when the `with` block ends."""

    def __init__(self, device: Device) -> None:
        super().__init__()
        self.device = device

    def create(self, kind: str, **fields: Any) -> Any:
        """`create("Buffer", size=...)` calls `vkCreateBuffer` with those fields of its create info."""
        info, device = make(f"Vk{kind}CreateInfo", **fields), self.device
        if kind.endswith("Pipeline"):
            function, arguments, kind = f"vkCreate{kind}s", [NULL, 1, info], "Pipeline"
        else:
            function, arguments = f"vkCreate{kind}", [info]
        handle = _output(f"Vk{kind}", lambda out: device.call(function, device.handle, *arguments, NULL, out))
        self.callback(device.call, f"vkDestroy{kind}", device.handle, handle, NULL)
        return handle


def call(function: str, *arguments: Any) -> Any:
    """Call a core function that takes an instance or a physical device. Errors raise."""
    result = getattr(vk.lib, function)(*arguments)
    check(result, function, complaints.take_complaint())
    return result


def adapters() -> list[Adapter]:
    """Every device that this process can see, the most capable first."""
    return [_describe(physical) for physical in _physical_devices()]


@functools.cache
def open_device(*, robust: bool = False, hardware: bool = False, name: str = "", plain: bool = False) -> Device:
    """This process's most capable device. `robust` bounds buffer and image accesses. `hardware` rules out a CPU.

    `name` rules out the devices whose names do not contain it, in any case. `plain` adds no shader extensions.
    """
    for physical in _physical_devices():
        adapter = _describe(physical)
        if not (hardware and adapter.kind == "cpu") and name.casefold() in adapter.name.casefold():
            return Device(physical, robust=robust, plain=plain)
    if name:
        names = ", ".join(adapter.name for adapter in adapters()) or "none"
        raise VulkanError(f"no Vulkan device has {name} in its name; this machine has {names}")
    raise VulkanError("this machine has no GPU with a Vulkan driver" if hardware else "the driver found no device")


@functools.cache
def _physical_devices() -> list[Any]:
    info = make(
        "VkInstanceCreateInfo",
        pApplicationInfo=make("VkApplicationInfo", apiVersion=_VULKAN_1_3),
        enabledExtensionCount=1,
        ppEnabledExtensionNames=[complaints.EXTENSION],
    )
    try:
        instance = _output("VkInstance", lambda out: call("vkCreateInstance", info, NULL, out))
        devices = enumerate_all("VkPhysicalDevice", functools.partial(call, "vkEnumeratePhysicalDevices", instance))
    except VulkanError:
        # This is how the loader says that it has no driver, or that none of them found a device.
        return []
    complaints.listen(instance)
    return sorted(devices, key=lambda physical: list(_KINDS).index(_describe(physical).kind))


def _describe(physical: Any) -> Adapter:
    driver = make("VkPhysicalDeviceDriverProperties")
    chain = make("VkPhysicalDeviceProperties2", pNext=driver)
    call("vkGetPhysicalDeviceProperties2", physical, chain)
    properties = chain.properties
    # A distribution's revision, as in "Mesa 26.1.6-1~bpo13+1", is not the compiler's.
    version = re.sub(r"^(Mesa [\d.]+)-\d\S*", r"\1", text(driver.driverInfo))
    return Adapter(
        name=text(properties.deviceName).strip(),
        driver=f"{text(driver.driverName).removesuffix(' Mesa driver')} {version}".strip(),
        kind=next(kind for kind, number in _KINDS.items() if number == properties.deviceType),
        build=f"{properties.driverVersion} {bytes(properties.pipelineCacheUUID).hex()}",
    )


def _features(physical: Any, extensions: list[str], robust: bool) -> tuple[Any, frozenset[str]]:
    """A chain of all that the device supports, ready to enable, and the names of the features in it."""
    links: list[Any] = []
    for structure in (*_CORE_FEATURES, *filter(None, map(_feature_structure, extensions)), "VkPhysicalDeviceFeatures2"):
        links.append(make(structure, pNext=links[-1] if links else None))
    call("vkGetPhysicalDeviceFeatures2", physical, links[-1])
    enabled = set()
    for group in (*(link[0] for link in links[:-1]), links[-1].features):
        for name, _ in ffi.typeof(group).fields:
            if not robust and name in _ROBUSTNESS:
                setattr(group, name, 0)
            if name not in ("sType", "pNext") and getattr(group, name):
                enabled.add(name)
    return links[-1], frozenset(enabled)


def _feature_structure(extension: str) -> str | None:
    """`VK_EXT_mesh_shader` has `VkPhysicalDeviceMeshShaderFeaturesEXT`."""
    _, vendor, *words = extension.split("_")
    name = f"VkPhysicalDevice{''.join(word.capitalize() for word in words)}Features{vendor}"
    try:
        # An alias stands for a structure that the core ones or another extension's cover, and must not be repeated.
        return name if ffi.typeof(name).cname.endswith(name) else None
    except ffi.error:
        return None


def _best_queue_family(physical: Any) -> int:
    query = functools.partial(call, "vkGetPhysicalDeviceQueueFamilyProperties", physical)
    wanted = vk.VK_QUEUE_GRAPHICS_BIT | vk.VK_QUEUE_COMPUTE_BIT
    abilities = [family.queueFlags & wanted for family in enumerate_all("VkQueueFamilyProperties", query)]
    return abilities.index(max(abilities))


def _output(kind: str, produce: Callable[[Any], object]) -> Any:
    out = ffi.new(f"{kind}*")
    produce(out)
    return out[0]

"""A Vulkan device with the few objects that the scenarios share."""

import functools
import struct
import threading

from predraw.device.vulkan.binding import NULL, check, enumerate_all, ffi, make, vk
from predraw.device.vulkan.device import Scope, call
from tests.layer.program.shaders import hashed

SLOTS = 64
RESULT_FORMAT = vk.VK_FORMAT_R32G32_UINT
UNIFORM, STORAGE = vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
BY_ADDRESS = 0x20000
# As in Zink, a uniform buffer's usage says nothing of who writes it.
_USAGE = sum(
    getattr(vk, f"VK_BUFFER_USAGE_{name}_BIT")
    for name in ("TRANSFER_SRC", "TRANSFER_DST", "UNIFORM_BUFFER", "STORAGE_BUFFER", "STORAGE_TEXEL_BUFFER")
)
_FEATURES = {
    "Vulkan11Features": "multiview",
    "Vulkan12Features": "timelineSemaphore bufferDeviceAddress descriptorBindingUniformBufferUpdateAfterBind",
    "Vulkan13Features": "dynamicRendering synchronization2 maintenance4",
    "Maintenance5FeaturesKHR": "maintenance5",
    "GraphicsPipelineLibraryFeaturesEXT": "graphicsPipelineLibrary",
    "ShaderObjectFeaturesEXT": "shaderObject",
    "DescriptorBufferFeaturesEXT": "descriptorBuffer",
    "TransformFeedbackFeaturesEXT": "transformFeedback",
    "MultiDrawFeaturesEXT": "multiDraw",
    "ConditionalRenderingFeaturesEXT": "conditionalRendering",
}
_EXTENSIONS = (
    *("VK_KHR_maintenance5", "VK_KHR_pipeline_library", "VK_KHR_push_descriptor", "VK_EXT_graphics_pipeline_library"),
    *("VK_EXT_shader_object", "VK_EXT_descriptor_buffer", "VK_EXT_transform_feedback", "VK_EXT_multi_draw"),
    "VK_EXT_conditional_rendering",
)


def output(kind, produce):
    out = ffi.new(f"{kind}*")
    produce(out)
    return out[0]


class Buffer:
    """Mapped for as long as it lives. With `memory`, it is another name for that buffer's bytes."""

    def __init__(self, gpu, size=1024, usage=0, memory=None, flags=0):
        self.gpu = gpu
        self.handle = gpu.create("Buffer", size=size, usage=_USAGE | BY_ADDRESS | usage, flags=flags)
        needs = make("VkMemoryRequirements")
        gpu.call("vkGetBufferMemoryRequirements", gpu.handle, self.handle, needs)
        self.size = needs.size
        self.memory = memory or gpu.allocate(needs)
        if not flags:
            gpu.call("vkBindBufferMemory", gpu.handle, self.handle, self.memory, 0)
        if not memory:
            address = output("void*", lambda out: gpu.call("vkMapMemory", gpu.handle, self.memory, 0, size, 0, out))
            self.bytes = ffi.buffer(address, size)
            self.bytes[:] = bytes(size)

    def put(self, *words, offset=0):
        struct.pack_into(f"{len(words)}I", self.bytes, offset, *words)
        return self

    def range(self, offset=0, size=16):
        return make("VkDescriptorBufferInfo", buffer=self.handle, offset=offset, range=size)

    @property
    def address(self):
        info = make("VkBufferDeviceAddressInfo", buffer=self.handle)
        return self.gpu.call("vkGetBufferDeviceAddress", self.gpu.handle, info)


class Gpu(Scope):
    """Each draw gets the next slot of `results`, and `expect` judges those since its last call."""

    def __init__(self, modules, extensions=(), queues=1):
        super().__init__(self)
        self.modules, self.verdicts, self.next_slot, self.lock = modules, [], 0, threading.Lock()
        info = make("VkInstanceCreateInfo", pApplicationInfo=make("VkApplicationInfo", apiVersion=1 << 22 | 3 << 12))
        instance = output("VkInstance", lambda out: call("vkCreateInstance", info, NULL, out))
        self.callback(call, "vkDestroyInstance", instance, NULL)
        (self.physical,) = enumerate_all(
            "VkPhysicalDevice", functools.partial(call, "vkEnumeratePhysicalDevices", instance)
        )
        enumerate_all(
            "VkQueueFamilyProperties",
            functools.partial(call, "vkGetPhysicalDeviceQueueFamilyProperties", self.physical),
        )
        self._properties = make("VkPhysicalDeviceProperties")
        call("vkGetPhysicalDeviceProperties", self.physical, self._properties)
        self.limits = self._properties.limits
        self.handle = self._create_device((*_EXTENSIONS, *extensions), queues)
        self.callback(lambda: self.call("vkDestroyDevice", self.handle, NULL))
        self.queue = output("VkQueue", functools.partial(self.call, "vkGetDeviceQueue", self.handle, 0, 0))
        self.uniforms, self.results = Buffer(self), Buffer(self, 8 * SLOTS)

    def _create_device(self, extensions, queues):
        chain = None
        for structure, names in _FEATURES.items():
            chain = make(f"VkPhysicalDevice{structure}", pNext=chain, **dict.fromkeys(names.split(), 1))
        info = make(
            "VkDeviceCreateInfo",
            pNext=chain,
            queueCreateInfoCount=1,
            pQueueCreateInfos=make("VkDeviceQueueCreateInfo", queueCount=queues, pQueuePriorities=[1] * queues),
            enabledExtensionCount=len(extensions),
            ppEnabledExtensionNames=extensions,
            pEnabledFeatures=make("VkPhysicalDeviceFeatures", sparseBinding=1, pipelineStatisticsQuery=1),
        )
        return output("VkDevice", lambda out: call("vkCreateDevice", self.physical, info, NULL, out))

    def call(self, function, *arguments):
        result = ffi.cast(f"PFN_{function}", vk.lib.vkGetDeviceProcAddr(self.handle, function.encode()))(*arguments)
        if not function.endswith("Address"):
            check(result, function)
        return result

    def properties(self, kind):
        wanted = make(f"VkPhysicalDevice{kind}")
        call("vkGetPhysicalDeviceProperties2", self.physical, make("VkPhysicalDeviceProperties2", pNext=wanted))
        return wanted

    def allocate(self, needs):
        """Lavapipe has one type of memory."""
        info = make("VkMemoryAllocateInfo", pNext=make("VkMemoryAllocateFlagsInfo", flags=2), allocationSize=needs.size)
        memory = output("VkDeviceMemory", lambda out: self.call("vkAllocateMemory", self.handle, info, NULL, out))
        self.callback(self.call, "vkFreeMemory", self.handle, memory, NULL)
        return memory

    def image(self, layers=1):
        """One row of results, and a view of it."""
        usage = vk.VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT
        shape = {"extent": (SLOTS, 1, 1), "mipLevels": 1, "arrayLayers": layers, "samples": 1}
        image = self.create("Image", imageType=vk.VK_IMAGE_TYPE_2D, format=RESULT_FORMAT, usage=usage, **shape)
        needs = make("VkMemoryRequirements")
        self.call("vkGetImageMemoryRequirements", self.handle, image, needs)
        self.call("vkBindImageMemory", self.handle, image, self.allocate(needs), 0)
        whole = (vk.VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, layers)
        kind = vk.VK_IMAGE_VIEW_TYPE_2D_ARRAY
        return image, self.create("ImageView", image=image, viewType=kind, format=RESULT_FORMAT, subresourceRange=whole)

    def take_slot(self):
        with self.lock:
            self.next_slot += 1
            return self.next_slot - 1

    def submit(self, *recorded, wait=True, **fields):
        handles = [commands.end() for commands in recorded]
        info = make("VkSubmitInfo", commandBufferCount=len(handles), pCommandBuffers=handles, **fields)
        with self.lock:
            self.call("vkQueueSubmit", self.queue, 1, info, NULL)
        if wait:
            self.wait()

    def wait(self):
        with self.lock:
            self.call("vkDeviceWaitIdle", self.handle)

    def expect(self, *draws):
        """Each is the uniform plus the salt that a draw should have seen, with a reason if it must not be swapped."""
        results = list(struct.iter_unpack("2I", self.results.bytes))
        for draw, (key, mark) in zip(draws, results, strict=False):
            value, reason = draw if isinstance(draw, tuple) else (draw, None)
            self.verdicts.append({"is_right": key == hashed(value), "is_marked": bool(mark), "reason": reason})
        self.results.bytes[:] = bytes(8 * SLOTS)
        self.next_slot = 0

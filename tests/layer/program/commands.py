"""Records command buffers. `commands.Dispatch(1, 1, 1)` is `vkCmdDispatch`."""

import contextlib
import functools

from predraw.device.vulkan.binding import NULL, ffi, make, vk
from tests.layer.program.gpu import RESULT_FORMAT, SLOTS, output
from tests.layer.program.pipelines import ALL_STAGES

EVERY_STAGE = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL
AREA = ((0, 0), (SLOTS, 1))
_ANY_ACCESS = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT
_FIXED_STATE = {
    "RasterizerDiscardEnable": (0,),
    "PrimitiveTopology": (vk.VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST,),
    "PrimitiveRestartEnable": (0,),
    "VertexInputEXT": (0, NULL, 0, NULL),
    "RasterizationSamplesEXT": (1,),
    "SampleMaskEXT": (1, [1]),
    "AlphaToCoverageEnableEXT": (0,),
    "PolygonModeEXT": (0,),
    "CullMode": (0,),
    "FrontFace": (0,),
    "DepthTestEnable": (0,),
    "DepthWriteEnable": (0,),
    "DepthBiasEnable": (0,),
    "StencilTestEnable": (0,),
    "ColorBlendEnableEXT": (0, 1, [0]),
    "ColorWriteMaskEXT": (0, 1, [3]),
}


class Commands:
    def __init__(self, gpu, flags=0, inheritance=None):
        self.gpu, self.pipeline, self.is_open = gpu, None, False
        self.pool = gpu.create("CommandPool", flags=vk.VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT)
        info = make("VkCommandBufferAllocateInfo", commandPool=self.pool, level=bool(inheritance), commandBufferCount=1)
        self.handle = output("VkCommandBuffer", lambda out: gpu.call("vkAllocateCommandBuffers", gpu.handle, info, out))
        self.begin(flags, inheritance)

    def __getattr__(self, name):
        return functools.partial(self.gpu.call, f"vkCmd{name}", self.handle)

    def begin(self, flags=0, inheritance=None):
        info = make("VkCommandBufferBeginInfo", flags=flags, pInheritanceInfo=inheritance)
        self.gpu.call("vkBeginCommandBuffer", self.handle, info)
        self.is_open = True
        return self

    def end(self):
        if self.is_open:
            self.gpu.call("vkEndCommandBuffer", self.handle)
        self.is_open = False
        return self.handle

    def barrier(self):
        barrier = make("VkMemoryBarrier", srcAccessMask=vk.VK_ACCESS_MEMORY_WRITE_BIT, dstAccessMask=_ANY_ACCESS)
        self.PipelineBarrier(EVERY_STAGE, EVERY_STAGE, 0, 1, barrier, 0, NULL, 0, NULL)
        return self

    def bind(self, pipeline, *sets, offsets=()):
        self.pipeline = pipeline
        if pipeline.shaders:
            self.BindShadersEXT(len(pipeline.shaders), list(pipeline.shaders), list(pipeline.shaders.values()))
        else:
            self.BindPipeline(pipeline.bind_point, pipeline.handle)
        return self.bind_sets(*sets, offsets=offsets) if sets else self

    def bind_sets(self, *sets, first=0, offsets=()):
        layout, bind_point = self.pipeline.layout.handle, self.pipeline.bind_point
        self.BindDescriptorSets(bind_point, layout, first, len(sets), sets, len(offsets), offsets or NULL)
        return self

    def push(self, *words):
        self.PushConstants(self.pipeline.layout.handle, ALL_STAGES, 0, 4 * len(words), ffi.new("uint32_t[]", words))
        return self

    def aim(self, salt=0):
        """The next dispatch writes the next slot."""
        return self.push(self.gpu.take_slot(), salt, 0, 0)

    def dispatch(self, salt=0, groups=1):
        self.aim(salt).Dispatch(groups, 1, 1)
        return self.barrier()

    def aim_draw(self, salt=0):
        """The next draw covers the next slot's pixel."""
        slot = self.gpu.take_slot()
        viewport = make("VkViewport", width=SLOTS, height=1, maxDepth=1)
        scissor = make("VkRect2D", offset=(slot, 0), extent=(1, 1))
        if self.pipeline.shaders:
            self.SetViewportWithCount(1, viewport)
            self.SetScissorWithCount(1, scissor)
            for name, arguments in _FIXED_STATE.items():
                getattr(self, f"Set{name}")(*arguments)
        else:
            self.SetViewport(0, 1, viewport)
            self.SetScissor(0, 1, scissor)
        return self.push(slot, salt, 0, 0)

    def draw(self, salt=0):
        self.aim_draw(salt).Draw(3, 1, 0, 0)
        return self

    def new_target(self, layers=1):
        image, view = self.gpu.image(layers)
        self.enter_general_layout(image, layers)
        return image, view

    def enter_general_layout(self, image, layers=1):
        whole = (vk.VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, layers)
        barrier = make(
            "VkImageMemoryBarrier", dstAccessMask=_ANY_ACCESS, newLayout=GENERAL, image=image, subresourceRange=whole
        )
        self.PipelineBarrier(EVERY_STAGE, EVERY_STAGE, 0, 0, NULL, 0, NULL, 1, barrier)
        return self

    def begin_rendering(self, view, flags=0, view_mask=0):
        clear = vk.VK_ATTACHMENT_LOAD_OP_CLEAR
        attachment = make("VkRenderingAttachmentInfo", imageView=view, imageLayout=GENERAL, loadOp=clear)
        fields = {"renderArea": AREA, "layerCount": 1, "colorAttachmentCount": 1, "pColorAttachments": attachment}
        self.BeginRendering(make("VkRenderingInfo", flags=flags, viewMask=view_mask, **fields))
        return self

    def read_back(self, image, buffer=None):
        color = (vk.VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1)
        region = make("VkBufferImageCopy", imageSubresource=color, imageExtent=(SLOTS, 1, 1))
        self.barrier().CopyImageToBuffer(image, GENERAL, (buffer or self.gpu.results).handle, 1, region)
        return self.barrier()

    @contextlib.contextmanager
    def rendering(self, flags=0, view_mask=0):
        """A pass whose pixels become the results."""
        image, view = self.new_target(view_mask.bit_length() or 1)
        yield self.begin_rendering(view, flags, view_mask)
        self.EndRendering()
        self.read_back(image)


def secondary(gpu, *, in_pass=False):
    formats = {"colorAttachmentCount": 1, "pColorAttachmentFormats": [RESULT_FORMAT], "rasterizationSamples": 1}
    chain = make("VkCommandBufferInheritanceRenderingInfo", **formats) if in_pass else None
    flags = vk.VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT * in_pass
    return Commands(gpu, flags, make("VkCommandBufferInheritanceInfo", pNext=chain))


def execute(primary, inner):
    primary.ExecuteCommands(1, [inner.end()])
    return primary

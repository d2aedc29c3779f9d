"""Every reason for a draw to keep its original. Where a write is the reason, swapping would give a wrong result."""

import functools
import mmap
import os

from predraw.device.vulkan.binding import NULL, ffi, make, vk
from tests.layer.program.commands import EVERY_STAGE, GENERAL, Commands, execute, secondary
from tests.layer.program.gpu import UNIFORM, Buffer, output
from tests.layer.program.moments import store
from tests.layer.program.pipelines import (
    COMPUTE,
    GUARDED_SALT,
    LARGE_ONLY,
    SALTED_ONLY,
    UNPLANNED,
    Layout,
    compute,
    set_layout,
)
from tests.layer.program.scenario import computing, drawing, scenario

_EXTERNAL_FAMILY = 2**32 - 2


def around_a_write(gpu, write, value=2, reason="input-written"):
    """`write` changes the uniforms from 1 to `value`, between two dispatches."""
    gpu.uniforms.put(1)
    commands = computing(gpu).dispatch()
    write(commands)
    gpu.submit(computing(gpu, commands.barrier()).dispatch())
    gpu.expect(1, (value, reason))


@scenario
def updated(gpu):
    around_a_write(gpu, lambda commands: commands.UpdateBuffer(gpu.uniforms.handle, 0, 4, ffi.new("uint32_t*", 2)))


@scenario
def filled(gpu):
    around_a_write(gpu, lambda commands: commands.FillBuffer(gpu.uniforms.handle, 0, 2**64 - 1, 2))


@scenario
def copied_to(gpu):
    source, regions = Buffer(gpu).put(2), [(0, 512, 4), (0, 0, 4)]
    around_a_write(gpu, lambda commands: commands.CopyBuffer(source.handle, gpu.uniforms.handle, 2, regions))


@scenario
def copied_to_by_copy_2(gpu):
    buffers = {"srcBuffer": Buffer(gpu).put(2).handle, "dstBuffer": gpu.uniforms.handle}
    info = make("VkCopyBufferInfo2", regionCount=1, pRegions=make("VkBufferCopy2", size=4), **buffers)
    around_a_write(gpu, lambda commands: commands.CopyBuffer2(info))


@scenario
def copied_to_from_an_image(gpu):
    def write(commands):
        image, view = commands.new_target()
        commands.begin_rendering(view).EndRendering()
        commands.read_back(image, gpu.uniforms)

    around_a_write(gpu, write, 0)


@scenario
def copied_to_from_an_image_by_copy_2(gpu):
    def write(commands):
        image, view = commands.new_target()
        commands.begin_rendering(view).EndRendering()
        region = make("VkBufferImageCopy2", imageSubresource=(1, 0, 0, 1), imageExtent=(1, 1, 1))
        ends = {"srcImage": image, "srcImageLayout": GENERAL, "dstBuffer": gpu.uniforms.handle}
        commands.barrier().CopyImageToBuffer2(make("VkCopyImageToBufferInfo2", regionCount=1, pRegions=region, **ends))

    around_a_write(gpu, write, 0)


@scenario
def given_the_result_of_a_query(gpu):
    def write(commands):
        pool = gpu.create("QueryPool", queryType=vk.VK_QUERY_TYPE_OCCLUSION, queryCount=1)
        commands.ResetQueryPool(pool, 0, 1)
        commands.BeginQuery(pool, 0, 0)
        commands.EndQuery(pool, 0)
        commands.CopyQueryPoolResults(pool, 0, 1, gpu.uniforms.handle, 0, 4, vk.VK_QUERY_RESULT_WAIT_BIT)

    around_a_write(gpu, write, 0)


@scenario
def stored_to(gpu):
    around_a_write(gpu, lambda commands: store(gpu, commands, 2, gpu.uniforms.range()))


@scenario
def stored_to_as_texels(gpu):
    def write(commands):
        layout = Layout(gpu, (UNIFORM, vk.VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER))
        view = gpu.create("BufferView", buffer=gpu.uniforms.handle, format=vk.VK_FORMAT_R32_UINT, range=4)
        commands.bind(compute(layout, "texel-writer"), layout.new_set(None, view)).push(0, 2, 0, 0).Dispatch(1, 1, 1)

    around_a_write(gpu, write)


@scenario
def stored_to_by_address(gpu):
    def write(commands):
        high, low = divmod(gpu.uniforms.address, 2**32)
        commands.bind(compute(Layout(gpu), "address-writer")).push(low, high, 2, 0).Dispatch(1, 1, 1)

    around_a_write(gpu, write)


@scenario
def written_under_another_name(gpu):
    alias = Buffer(gpu, memory=gpu.uniforms.memory)
    around_a_write(gpu, lambda commands: commands.FillBuffer(alias.handle, 0, 4, 2))


@scenario
def written_through_a_sparse_name(gpu):
    gpu.uniforms = Buffer(gpu, 1 << 16)
    alias = sparse_buffer(gpu, gpu.uniforms.memory)
    around_a_write(gpu, lambda commands: commands.FillBuffer(alias.handle, 0, 4, 2))


@scenario(extensions=["VK_EXT_external_memory_host"])
def written_through_another_import(gpu):
    page, kind = mmap.mmap(-1, 1 << 16), vk.VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT
    source = make("VkImportMemoryHostPointerInfoEXT", handleType=kind, pHostPointer=ffi.from_buffer(page))
    info = make("VkMemoryAllocateInfo", pNext=source, allocationSize=len(page))
    usage = vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT
    external = make("VkExternalMemoryBufferCreateInfo", handleTypes=kind)
    read, written = (gpu.create("Buffer", pNext=external, size=16, usage=usage) for _ in range(2))
    for buffer in (read, written):
        memory = output("VkDeviceMemory", functools.partial(gpu.call, "vkAllocateMemory", gpu.handle, info, NULL))
        gpu.callback(gpu.call, "vkFreeMemory", gpu.handle, memory, NULL)
        gpu.call("vkBindBufferMemory", gpu.handle, buffer, memory, 0)
    commands = computing(gpu, uniform=make("VkDescriptorBufferInfo", buffer=read, range=16))
    commands.FillBuffer(written, 0, 4, 2)
    gpu.submit(commands.barrier().dispatch())
    gpu.expect((2, "input-written"))


@scenario
def in_memory_that_an_image_shares(gpu):
    shape = {"imageType": 1, "extent": (1, 1, 1), "mipLevels": 1, "arrayLayers": 1, "samples": 1}
    usage, tiling = vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT, vk.VK_IMAGE_TILING_LINEAR
    image = gpu.create("Image", format=vk.VK_FORMAT_R32_UINT, usage=usage, tiling=tiling, **shape)
    gpu.call("vkBindImageMemory", gpu.handle, image, gpu.uniforms.put(1).memory, 0)
    commands = computing(gpu).enter_general_layout(image)
    commands.ClearColorImage(image, GENERAL, ffi.new("VkClearColorValue*", {"uint32": [2]}), 1, [(1, 0, 1, 0, 1)])
    gpu.submit(commands.barrier().dispatch())
    gpu.expect((2, "input-aliased"))


@scenario
def during_and_after_transform_feedback(gpu):
    gpu.uniforms = Buffer(gpu, usage=vk.VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT).put(1)
    with drawing(gpu, vertex="feedback-vertex").rendering() as commands:
        commands.BindTransformFeedbackBuffersEXT(0, 1, [gpu.uniforms.handle], [256], [256])
        commands.BeginTransformFeedbackEXT(0, 0, NULL, NULL)
        commands.draw().EndTransformFeedbackEXT(0, 0, NULL, NULL)
    gpu.submit(computing(gpu, commands, gpu.uniforms.range(256)).dispatch())
    gpu.expect((1, "transform-feedback"), (2, "input-written"))


@scenario
def given_the_count_of_transform_feedback(gpu):
    gpu.uniforms = Buffer(gpu, usage=vk.VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT).put(1)
    vertices = Buffer(gpu, usage=vk.VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT)
    with drawing(gpu, vertex="feedback-vertex").rendering() as commands:
        commands.BindTransformFeedbackBuffersEXT(0, 1, [vertices.handle], [0], [256])
        commands.BeginTransformFeedbackEXT(0, 0, NULL, NULL)
        commands.EndTransformFeedbackEXT(0, 1, [gpu.uniforms.handle], [0])
    gpu.submit(computing(gpu, commands).dispatch())
    gpu.expect((0, "input-written"))


@scenario
def with_less_bound_than_the_preamble_reads(gpu):
    gpu.submit(computing(gpu, uniform=gpu.uniforms.put(1).range(size=4), name="wide").dispatch())
    gpu.expect((1, "input-short"))


@scenario
def with_constants_that_were_never_pushed(gpu):
    commands = computing(gpu, name="wide").push(gpu.take_slot(), 1)
    commands.Dispatch(1, 1, 1)
    gpu.submit(commands)
    gpu.expect((1, "input-unknown"))


@scenario
def acquired_from_another_queue(gpu):
    access = vk.VK_ACCESS_UNIFORM_READ_BIT
    fields = {"srcQueueFamilyIndex": _EXTERNAL_FAMILY, "buffer": gpu.uniforms.handle, "size": 16}
    barrier = make("VkBufferMemoryBarrier", dstAccessMask=access, **fields)
    stages = EVERY_STAGE, EVERY_STAGE
    around_a_write(gpu, lambda commands: commands.PipelineBarrier(*stages, 0, 0, NULL, 1, barrier, 0, NULL), 1)


@scenario
def acquired_by_barrier_2(gpu):
    fields = {"srcQueueFamilyIndex": _EXTERNAL_FAMILY, "buffer": gpu.uniforms.handle, "size": 16}
    barrier = make("VkBufferMemoryBarrier2", dstStageMask=EVERY_STAGE, **fields)
    info = make("VkDependencyInfo", bufferMemoryBarrierCount=1, pBufferMemoryBarriers=barrier)
    around_a_write(gpu, lambda commands: commands.PipelineBarrier2(info), 1)


@scenario
def after_waiting_for_an_event(gpu):
    gpu.call("vkSetEvent", gpu.handle, event := gpu.create("Event"))
    stages = vk.VK_PIPELINE_STAGE_HOST_BIT, EVERY_STAGE
    around_a_write(gpu, lambda commands: commands.WaitEvents(1, [event], *stages, 0, NULL, 0, NULL, 0, NULL), 1)


@scenario
def after_waiting_for_an_event_by_wait_2(gpu):
    def write(commands):
        barrier = make("VkMemoryBarrier2", srcStageMask=EVERY_STAGE, dstStageMask=EVERY_STAGE)
        event, info = gpu.create("Event"), make("VkDependencyInfo", memoryBarrierCount=1, pMemoryBarriers=barrier)
        commands.SetEvent2(event, info)
        commands.WaitEvents2(1, [event], info)

    around_a_write(gpu, write, 1)


@scenario
def written_by_a_secondary(gpu):
    (inner := secondary(gpu)).FillBuffer(gpu.uniforms.handle, 0, 4, 2)
    around_a_write(gpu, lambda commands: execute(commands, inner), reason="after-secondary")


@scenario
def in_a_secondary(gpu):
    inner = computing(gpu, secondary(gpu)).dispatch()
    (primary := Commands(gpu)).FillBuffer(gpu.uniforms.handle, 0, 4, 2)
    gpu.submit(execute(primary.barrier(), inner))
    gpu.expect((2, "secondary"))


@scenario
def in_a_secondary_inside_a_pass(gpu):
    gpu.uniforms.put(1)
    inner = drawing(gpu, secondary(gpu, in_pass=True)).draw()
    with Commands(gpu).rendering(vk.VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT) as primary:
        execute(primary, inner)
    gpu.submit(primary)
    gpu.expect((1, "secondary"))


@scenario
def in_a_resumed_pass(gpu):
    gpu.uniforms.put(1)
    first, second = drawing(gpu), drawing(gpu)
    image, view = first.new_target()
    first.begin_rendering(view, vk.VK_RENDERING_SUSPENDING_BIT).draw().EndRendering()
    second.begin_rendering(view, vk.VK_RENDERING_RESUMING_BIT).draw(1).EndRendering()
    gpu.submit(first, second.read_back(image))
    gpu.expect(1, (2, "resumed-pass"))


@scenario(pretence="two-queues", queues=2)
def where_it_may_run_on_two_queues_at_once(gpu):
    gpu.uniforms.put(1)
    gpu.submit(computing(gpu, Commands(gpu, vk.VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT)).dispatch())
    gpu.submit(computing(gpu).dispatch())
    gpu.expect((1, "simultaneous-use"), 1)


@scenario(pretence="no-compute")
def on_a_queue_without_compute(gpu):
    gpu.uniforms.put(1)
    with drawing(gpu).rendering() as commands:
        commands.draw()
    gpu.submit(commands)
    gpu.expect((1, "no-compute-queue"))


@scenario
def updated_after_binding(gpu):
    flags = make("VkDescriptorSetLayoutBindingFlagsCreateInfo", bindingCount=2, pBindingFlags=[1, 0])
    layout = Layout(gpu, pNext=flags, flags=2)
    descriptors = layout.new_set(Buffer(gpu).put(1).range(), pool_flags=2)
    (commands := Commands(gpu).bind(compute(layout), descriptors).dispatch()).end()
    writes = layout.writes(Buffer(gpu).put(2).range(), to=descriptors)
    gpu.call("vkUpdateDescriptorSets", gpu.handle, 1, writes, 0, NULL)
    gpu.submit(commands)
    gpu.expect((2, "input-late"))


def sparse_buffer(gpu, memory):
    buffer = Buffer(gpu, 1 << 16, memory=memory, flags=vk.VK_BUFFER_CREATE_SPARSE_BINDING_BIT)
    whole = make("VkSparseMemoryBind", size=buffer.size, memory=memory)
    binding = make("VkSparseBufferMemoryBindInfo", buffer=buffer.handle, bindCount=1, pBinds=whole)
    info = make("VkBindSparseInfo", bufferBindCount=1, pBufferBinds=binding)
    gpu.call("vkQueueBindSparse", gpu.queue, 1, info, NULL)
    gpu.wait()
    return buffer


@scenario
def in_a_sparse_buffer(gpu):
    uniforms = sparse_buffer(gpu, Buffer(gpu, 1 << 16).put(1).memory)
    gpu.submit(computing(gpu, uniform=uniforms.range()).dispatch())
    gpu.expect((1, "input-sparse"))


@scenario
def in_a_descriptor_buffer(gpu):
    layout = Layout(gpu, flags=vk.VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT)
    usage = vk.VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT
    descriptors = Buffer(gpu, 4096, usage)
    sizes = gpu.properties("DescriptorBufferPropertiesEXT")
    for binding, (buffer, name) in enumerate([(gpu.uniforms.put(1), "Uniform"), (gpu.results, "Storage")]):
        offset = ffi.new("VkDeviceSize*")
        gpu.call("vkGetDescriptorSetLayoutBindingOffsetEXT", gpu.handle, layout.sets[0], binding, offset)
        source = make("VkDescriptorAddressInfoEXT", address=buffer.address, range=512)
        info = make("VkDescriptorGetInfoEXT", type=layout.kinds[binding], data={f"p{name}Buffer": source})
        size = getattr(sizes, f"{name.lower()}BufferDescriptorSize")
        gpu.call("vkGetDescriptorEXT", gpu.handle, info, size, ffi.from_buffer(descriptors.bytes) + offset[0])
    commands = Commands(gpu).bind(compute(layout, flags=vk.VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT))
    commands.BindDescriptorBuffersEXT(
        1, make("VkDescriptorBufferBindingInfoEXT", address=descriptors.address, usage=usage)
    )
    commands.SetDescriptorBufferOffsetsEXT(COMPUTE, layout.handle, 0, 1, [0], [0])
    gpu.submit(commands.dispatch())
    gpu.expect((1, "set-limit"))


@scenario
def after_descriptor_buffers(gpu):
    usage = vk.VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT
    layout = Layout(gpu, flags=vk.VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT)
    commands = Commands(gpu)
    info = make("VkDescriptorBufferBindingInfoEXT", address=Buffer(gpu, 4096, usage).address, usage=usage)
    commands.BindDescriptorBuffersEXT(1, info)
    commands.SetDescriptorBufferOffsetsEXT(COMPUTE, layout.handle, 0, 1, [0], [0])
    gpu.submit(computing(gpu, commands).dispatch(1))
    gpu.expect((1, "disturbs-sets"))


def with_other_sets(gpu, others, reason):
    gpu.uniforms.put(1)
    layout = Layout(gpu, others=others)
    gpu.submit(Commands(gpu).bind(compute(layout), layout.new_set()).dispatch())
    gpu.expect((1, reason))


@scenario
def at_the_limit_of_sets(gpu):
    with_other_sets(gpu, [set_layout(gpu, ())] * (gpu.limits.maxBoundDescriptorSets - 1), "set-limit")


@scenario(pretence="few-descriptors")
def at_the_limit_of_descriptors(gpu):
    count = gpu.limits.maxPerStageDescriptorUniformBuffers - 1
    with_other_sets(gpu, [set_layout(gpu, (UNIFORM,), count)], "set-limit")


@scenario
def at_the_limit_of_slots(gpu):
    gpu.uniforms.put(1)
    first = computing(gpu).dispatch()
    descriptors = first.pipeline.layout.new_set()
    # Each command buffer holds on to slots of its own, whether or not it is ever submitted.
    for _ in range(300):
        Commands(gpu).bind(first.pipeline, descriptors).push(0, 0, 0, 0).Dispatch(1, 1, 1)
    gpu.submit(first, Commands(gpu).bind(first.pipeline, descriptors).dispatch())
    gpu.expect(1, (1, "slot-limit"))


@scenario
def when_the_driver_refuses_the_variant(gpu):
    gpu.uniforms.put(1)
    os.environ["PRETENCE"] = "no-more-modules"
    gpu.submit(computing(gpu, inline=True).dispatch())
    gpu.expect((1, "creation-failed"))


@scenario
def below_its_break_even(gpu):
    gpu.uniforms.put(1)
    gpu.submit(computing(gpu, treatment=LARGE_ONLY).dispatch(groups=1).dispatch(groups=2).dispatch(groups=1))
    gpu.expect((1, "below-break-even"), 1, (1, "below-break-even"))


@scenario
def with_other_push_constants_than_the_guard(gpu):
    gpu.submit(computing(gpu, treatment=SALTED_ONLY).dispatch(1).dispatch(GUARDED_SALT).dispatch(2))
    gpu.expect((1, "no-push-match"), GUARDED_SALT, (2, "no-push-match"))


@scenario
def outside_the_plan(gpu):
    gpu.submit(computing(gpu, treatment=UNPLANNED).dispatch(1))
    gpu.expect((1, "not-in-plan"))


@scenario(extensions=["VK_EXT_device_generated_commands"])
def with_an_extension_that_the_layer_does_not_know(gpu):
    gpu.submit(computing(gpu).dispatch(1))
    gpu.expect((1, "unreviewed-extension"))

"""Every legal moment and way to change what a draw reads. The prologue must see the same, so all are swapped."""

import time

from predraw.device.vulkan.binding import NULL, ffi, make, vk
from tests.layer.program.commands import EVERY_STAGE, Commands
from tests.layer.program.gpu import STORAGE, Buffer
from tests.layer.program.pipelines import COMPUTE, PUSHED, Layout, compute
from tests.layer.program.scenario import computing, drawing, scenario


def upload(gpu, value):
    """A command buffer that copies to the uniforms, and leaves the barrier to the next."""
    commands = Commands(gpu).barrier()
    commands.CopyBuffer(Buffer(gpu).put(value).handle, gpu.uniforms.handle, 1, make("VkBufferCopy", size=4))
    return commands


def store(gpu, commands, value, target):
    layout = Layout(gpu)
    commands.bind(compute(layout, "writer"), layout.new_set(Buffer(gpu).range(), target)).push(0, value, 0, 0)
    commands.Dispatch(1, 1, 1)
    return commands


@scenario
def before_recording(gpu):
    gpu.uniforms.put(1)
    gpu.submit(computing(gpu).dispatch())
    gpu.expect(1)


@scenario
def after_recording(gpu):
    gpu.uniforms.put(1)
    (commands := computing(gpu).dispatch()).end()
    gpu.uniforms.put(2)
    gpu.submit(commands)
    gpu.expect(2)


@scenario
def between_submissions_of_one_buffer(gpu):
    with drawing(gpu).rendering() as commands:
        commands.draw()
    for value in range(1, 7):
        gpu.uniforms.put(value)
        gpu.submit(commands)
        gpu.expect(value)


@scenario
def after_submission_behind_a_semaphore(gpu):
    timeline = make("VkSemaphoreTypeCreateInfo", semaphoreType=1)
    semaphore = gpu.create("Semaphore", pNext=timeline)
    values = make("VkTimelineSemaphoreSubmitInfo", waitSemaphoreValueCount=1, pWaitSemaphoreValues=[1])
    # The wait holds back only the stage that reads the uniforms, which is not the prologue's.
    stage = vk.VK_PIPELINE_STAGE_VERTEX_SHADER_BIT
    gpu.uniforms.put(1)
    with drawing(gpu).rendering() as commands:
        commands.draw()
    waits = {"waitSemaphoreCount": 1, "pWaitSemaphores": [semaphore], "pWaitDstStageMask": [stage]}
    gpu.submit(commands, wait=False, pNext=values, **waits)
    time.sleep(0.02)
    gpu.uniforms.put(2)
    gpu.call("vkSignalSemaphore", gpu.handle, make("VkSemaphoreSignalInfo", semaphore=semaphore, value=1))
    gpu.wait()
    gpu.expect(2)


@scenario
def by_copies_between_the_buffers_of_a_submission(gpu):
    first, second = (computing(gpu).barrier().dispatch() for _ in range(2))
    gpu.submit(upload(gpu, 1), first, upload(gpu, 2), second)
    gpu.expect(1, 2)


@scenario
def by_a_copy_in_an_earlier_submission(gpu):
    gpu.submit(upload(gpu, 1), wait=False)
    gpu.submit(computing(gpu).barrier().dispatch())
    gpu.expect(1)


@scenario
def by_a_shader_in_an_earlier_buffer(gpu):
    gpu.submit(store(gpu, Commands(gpu), 1, gpu.uniforms.range()), computing(gpu).barrier().dispatch())
    gpu.expect(1)


@scenario
def by_a_copy_in_an_earlier_batch_of_submit_2(gpu):
    recorded = upload(gpu, 1), computing(gpu).barrier().dispatch()
    infos = [make("VkCommandBufferSubmitInfo", commandBuffer=commands.end()) for commands in recorded]
    batches = [make("VkSubmitInfo2", commandBufferInfoCount=1, pCommandBufferInfos=info) for info in infos]
    fence = gpu.create("Fence")
    gpu.call("vkQueueSubmit2", gpu.queue, 2, [batch[0] for batch in batches], fence)
    gpu.call("vkWaitForFences", gpu.handle, 1, [fence], 1, 2**64 - 1)
    gpu.expect(1)


@scenario
def after_the_draw_in_its_own_buffer(gpu):
    gpu.uniforms.put(1)
    commands = computing(gpu).barrier().dispatch()
    commands.FillBuffer(gpu.uniforms.handle, 0, 4, 2)
    for value in (1, 2):
        gpu.submit(commands)
        gpu.expect(value)


@scenario
def beside_the_uniforms_in_their_own_buffer(gpu):
    gpu.uniforms.put(1, offset=256)
    commands = Commands(gpu)
    commands.FillBuffer(gpu.uniforms.handle, 0, 256, 2)
    store(gpu, commands, 3, gpu.uniforms.range(512)).barrier()
    gpu.submit(computing(gpu, commands, gpu.uniforms.range(256)).dispatch().dispatch())
    gpu.expect(1, 1)


@scenario
def by_pushing_constants(gpu):
    gpu.uniforms.put(1)
    with drawing(gpu).rendering() as commands:
        commands.draw(10).draw(20).draw(10)
    gpu.submit(computing(gpu, commands).dispatch(30).dispatch(40))
    gpu.expect(11, 21, 11, 31, 41)


@scenario
def by_dynamic_offsets(gpu):
    gpu.uniforms.put(1, offset=256).put(2, offset=512)
    layout = Layout(gpu, (vk.VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, STORAGE))
    descriptors = layout.new_set(gpu.uniforms.range(256))
    commands = Commands(gpu).bind(compute(layout), descriptors, offsets=[0]).dispatch()
    gpu.submit(commands.bind_sets(descriptors, offsets=[256]).dispatch())
    gpu.expect(1, 2)


@scenario
def by_rewriting_a_set_and_recording_again(gpu):
    layout, commands = Layout(gpu), Commands(gpu)
    pipeline, descriptors = compute(layout), layout.new_set(Buffer(gpu).put(1).range())
    template, data_for = layout.template()
    source = layout.new_set(Buffer(gpu).put(4).range())
    copy = make("VkCopyDescriptorSet", srcSet=source, dstSet=descriptors, descriptorCount=1)
    changes = (
        lambda: layout.update(descriptors, Buffer(gpu).put(2).range()),
        lambda: gpu.call(
            "vkUpdateDescriptorSetWithTemplate", gpu.handle, descriptors, template, data_for(Buffer(gpu).put(3).range())
        ),
        lambda: gpu.call("vkUpdateDescriptorSets", gpu.handle, 0, NULL, 1, copy),
        lambda: gpu.call("vkResetCommandPool", gpu.handle, commands.pool, 0),
    )
    for value, change in enumerate(changes, 1):
        gpu.submit(commands.bind(pipeline, descriptors).dispatch())
        gpu.expect(value)
        change()
        commands.begin()


@scenario
def by_pushing_descriptors(gpu):
    layout = Layout(gpu, **PUSHED)
    commands = Commands(gpu).bind(compute(layout))
    commands.PushDescriptorSetKHR(COMPUTE, layout.handle, 0, 2, layout.writes(Buffer(gpu).put(1).range()))
    # Only the first binding changes.
    commands.dispatch().PushDescriptorSetKHR(COMPUTE, layout.handle, 0, 1, layout.writes(Buffer(gpu).put(2).range()))
    template, data_for = layout.template(templateType=1, pipelineBindPoint=COMPUTE)
    data = data_for(Buffer(gpu).put(3).range())
    commands.dispatch().PushDescriptorSetWithTemplateKHR(template, layout.handle, 0, ffi.cast("void*", data))
    gpu.submit(commands.dispatch())
    gpu.expect(1, 2, 3)


@scenario
def while_the_same_buffer_is_pending_on_the_only_queue(gpu):
    commands = computing(gpu, Commands(gpu, vk.VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT)).barrier().dispatch()
    kept = Commands(gpu)
    kept.CopyBuffer(gpu.results.handle, gpu.results.handle, 1, make("VkBufferCopy", dstOffset=8, size=8))
    gpu.submit(upload(gpu, 1), commands, kept, wait=False)
    gpu.submit(upload(gpu, 2), commands)
    gpu.expect(2, 1)


@scenario
def before_a_barrier_on_the_uniforms(gpu):
    """A barrier that moves nothing between queues writes nothing."""
    commands = computing(gpu)
    barrier = make(
        "VkBufferMemoryBarrier",
        srcAccessMask=vk.VK_ACCESS_TRANSFER_WRITE_BIT,
        dstAccessMask=vk.VK_ACCESS_UNIFORM_READ_BIT,
        buffer=gpu.uniforms.handle,
        size=16,
    )
    commands.PipelineBarrier(EVERY_STAGE, EVERY_STAGE, 0, 0, NULL, 1, barrier, 0, NULL)
    gpu.submit(upload(gpu, 1), commands.dispatch())
    gpu.expect(1)

"""The ways to make a pipeline and to draw with it, and the program's state that swapping must not disturb."""

from concurrent.futures import ThreadPoolExecutor

from predraw.device.vulkan.binding import NULL, ffi, make, vk
from predraw.device.vulkan.device import Scope
from tests.layer.program.commands import AREA, GENERAL, Commands
from tests.layer.program.gpu import RESULT_FORMAT, Buffer, Gpu
from tests.layer.program.pipelines import (
    COMPUTE,
    LARGE_ONLY,
    PUSHED,
    Layout,
    compute,
    from_libraries,
    set_layout,
    shader_objects,
)
from tests.layer.program.scenario import computing, drawing, scenario


def draw_twice(gpu, **options):
    gpu.uniforms.put(1)
    with drawing(gpu, **options).rendering(view_mask=options.get("view_mask", 0)) as commands:
        commands.draw().draw(1)
    gpu.submit(commands)
    gpu.expect(1, 2)


@scenario
def inline_code(gpu):
    gpu.submit(computing(gpu, inline=True).dispatch(1))
    gpu.expect(1)


@scenario
def layouts_that_are_destroyed_once_the_pipeline_exists(gpu):
    with Scope(gpu) as brief:
        pipeline = compute(Layout(brief))
    twin = Layout(gpu)
    gpu.submit(Commands(gpu).bind(pipeline._replace(layout=twin), twin.new_set()).dispatch(1))
    gpu.expect(1)


@scenario
def a_table(gpu):
    gpu.submit(computing(gpu, name="tables").dispatch(1).dispatch(2))
    gpu.expect(1, 2)


@scenario
def libraries(gpu):
    draw_twice(gpu, create=from_libraries, optimized=False)


@scenario
def libraries_that_are_optimized_together(gpu):
    draw_twice(gpu, create=from_libraries, optimized=True)


@scenario
def a_compute_shader_object(gpu):
    layout = Layout(gpu)
    commands = Commands(gpu).bind(shader_objects(layout, "compute"), layout.new_set()).dispatch(1)
    # A pipeline takes its place, and it takes the pipeline's.
    shader = commands.pipeline
    gpu.submit(commands.bind(compute(layout, "tables")).dispatch(2).bind(shader).dispatch(3))
    gpu.expect(1, 2, 3)


@scenario
def shader_objects_on_their_own(gpu):
    draw_twice(gpu, create=lambda layout: shader_objects(layout, "vertex", "fragment"))


@scenario
def linked_shader_objects(gpu):
    draw_twice(gpu, create=lambda layout: shader_objects(layout, "vertex", "fragment", linked=True))


@scenario
def multiview(gpu):
    draw_twice(gpu, view_mask=0b11)


@scenario
def a_render_pass_object(gpu):
    color = make("VkAttachmentDescription", format=RESULT_FORMAT, samples=1, initialLayout=GENERAL, finalLayout=GENERAL)
    reference = make("VkAttachmentReference", layout=GENERAL)
    subpass = make("VkSubpassDescription", colorAttachmentCount=1, pColorAttachments=reference)
    render_pass = gpu.create("RenderPass", attachmentCount=1, pAttachments=color, subpassCount=1, pSubpasses=subpass)
    commands = drawing(gpu, render_pass=render_pass)
    image, view = commands.new_target()
    size = {"width": AREA[1][0], "height": 1, "layers": 1}
    target = gpu.create("Framebuffer", renderPass=render_pass, attachmentCount=1, pAttachments=[view], **size)
    commands.BeginRenderPass(
        make("VkRenderPassBeginInfo", renderPass=render_pass, framebuffer=target, renderArea=AREA), 0
    )
    commands.draw(1).EndRenderPass()
    gpu.submit(commands.read_back(image))
    gpu.expect(1)


@scenario
def every_kind_of_draw(gpu):
    usage = vk.VK_BUFFER_USAGE_INDEX_BUFFER_BIT | vk.VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT
    arguments = Buffer(gpu, usage=usage).put(0, 1, 2).put(3, 1, 0, 0, 0, offset=16).put(1, 1, 1, offset=64).handle
    with drawing(gpu).rendering() as commands:
        commands.BindIndexBuffer(arguments, 0, vk.VK_INDEX_TYPE_UINT32)
        commands.aim_draw(1).DrawIndexed(3, 1, 0, 0, 0)
        commands.aim_draw(2).DrawIndirect(arguments, 16, 1, 0)
        commands.aim_draw(3).DrawIndexedIndirect(arguments, 16, 1, 0)
        commands.aim_draw(4).DrawMultiEXT(1, [(0, 3)], 1, 0, 8)
    computing(gpu, commands).aim(5).DispatchIndirect(arguments, 64)
    commands.barrier().aim(6).DispatchBase(0, 0, 0, 1, 1, 1)
    gpu.submit(commands)
    gpu.expect(1, 2, 3, 4, 5, 6)


@scenario
def a_set_that_is_bound_where_the_layer_binds_its_own(gpu):
    """Only the original reads that set itself, so only it shows whether the set was put back."""
    narrow = Layout(gpu)
    wide = Layout(gpu, others=narrow.sets)
    second = compute(wide, "second-set", treatment=LARGE_ONLY)
    commands = Commands(gpu).bind(second, wide.new_set(), narrow.new_set(Buffer(gpu).put(2).range()))
    gpu.uniforms.put(1)
    gpu.submit(commands.bind(compute(narrow)).dispatch().bind(second).dispatch().dispatch(groups=2))
    gpu.expect(1, (2, "below-break-even"), 2)


@scenario
def a_set_that_is_pushed_where_the_layer_binds_its_own(gpu):
    narrow = Layout(gpu)
    wide = Layout(gpu, others=[set_layout(gpu, **PUSHED)])
    second = compute(wide, "second-set", treatment=LARGE_ONLY)
    commands = Commands(gpu).bind(second, wide.new_set())
    commands.PushDescriptorSetKHR(COMPUTE, wide.handle, 1, 2, wide.writes(Buffer(gpu).put(2).range()))
    gpu.uniforms.put(1)
    gpu.submit(commands.bind(compute(narrow)).dispatch().bind(second).dispatch().dispatch(groups=2))
    gpu.expect(1, (2, "below-break-even"), 2)


@scenario
def inside_a_query_of_the_programs_own(gpu):
    counted = vk.VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT
    pool = gpu.create(
        "QueryPool", queryType=vk.VK_QUERY_TYPE_PIPELINE_STATISTICS, queryCount=1, pipelineStatistics=counted
    )
    commands = computing(gpu)
    commands.ResetQueryPool(pool, 0, 1)
    commands.BeginQuery(pool, 0, 0)
    commands.dispatch(1, groups=5).EndQuery(pool, 0)
    gpu.submit(commands)
    invocations = ffi.new("uint32_t*")
    gpu.call("vkGetQueryPoolResults", gpu.handle, pool, 0, 1, 4, invocations, 4, vk.VK_QUERY_RESULT_WAIT_BIT)
    assert invocations[0] == 5
    gpu.expect(1)


@scenario
def under_a_condition(gpu):
    usage = vk.VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT
    commands = computing(gpu)
    commands.BeginConditionalRenderingEXT(
        make("VkConditionalRenderingBeginInfoEXT", buffer=Buffer(gpu, usage=usage).put(1).handle)
    )
    commands.dispatch(1).EndConditionalRenderingEXT()
    gpu.submit(commands)
    gpu.expect(1)


@scenario
def a_command_buffer_that_is_freed_without_a_submission(gpu):
    unused = computing(gpu).push(0, 0, 0, 0)
    unused.Dispatch(1, 1, 1)
    gpu.call("vkFreeCommandBuffers", gpu.handle, unused.pool, 2, [unused.handle, NULL])
    gpu.submit(computing(gpu).dispatch(1))
    gpu.expect(1)


@scenario(pretence="padded-sources")
def memory_that_is_allocated_before_its_buffer_exists(gpu):
    """Validation tells if it is too small for the buffer as a capture makes it."""
    fields = {"size": 64, "usage": vk.VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT}
    question = make("VkDeviceBufferMemoryRequirements", pCreateInfo=make("VkBufferCreateInfo", **fields))
    gpu.call("vkGetDeviceBufferMemoryRequirements", gpu.handle, question, needs := make("VkMemoryRequirements2"))
    memory = gpu.allocate(needs.memoryRequirements)
    gpu.call("vkBindBufferMemory", gpu.handle, gpu.create("Buffer", **fields), memory, 0)
    gpu.submit(computing(gpu).dispatch(1))
    gpu.expect(1)


@scenario
def several_threads(gpu):
    def work(thread):
        commands = computing(gpu, uniform=Buffer(gpu).put(100 * thread).range()).barrier()
        for salt in range(4):
            commands.push(4 * thread + salt, salt, 0, 0).Dispatch(1, 1, 1)
            commands.barrier()
        gpu.submit(commands)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(4)))
    gpu.expect(*(100 * thread + salt for thread in range(4) for salt in range(4)))


@scenario
def several_devices(gpu):
    commands = computing(gpu).dispatch(1)
    with Gpu(gpu.modules) as other:
        other.submit(computing(other).dispatch(2))
        other.expect(2)
    gpu.submit(commands)
    gpu.expect(1)
    gpu.verdicts += other.verdicts

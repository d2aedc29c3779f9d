/* Renders one frame, with the original shaders or with predraw's, and writes it as a PPM picture.
 *
 *     render original|cpu|gpu FOLDER PICTURE.ppm
 *
 * `cpu` and `gpu` say who runs the preamble. What an engine must add for predraw is marked "predraw".
 */
#include <stdio.h>
#include <string.h>

#include "pipeline.preamble.h"
#include "plumbing.h"

/* predraw: `--bind 0:1` reserves these three, for every shader alike. */
enum { FRAME = 0, TABLES = 1, UNIFORMS = 2, PREAMBLE_OUTPUT = 3 };

static const struct {
    float projection[16], view[16], model[16];
    float sun_azimuth, sun_elevation, stops, gamma;
} frame = {
    {2.1f, 0, 0, 0, 0, -2.1f, 0, 0, 0, 0, -1.01f, -1, 0, 0, -0.101f, 0},
    {1, 0, 0, 0, 0, 0.8f, -0.6f, 0, 0, 0.6f, 0.8f, 0, 0, 0.1f, -3.3f, 1},
    {0.96f, 0.28f, 0, 0, -0.28f, 0.96f, 0, 0, 0, 0, 1.5f, 0, 0, 0, 0, 1},
    2.3f, 0.8f, -0.1f, 2.2f,
};

/* predraw: on the CPU, run the preamble on the bytes that are about to be uploaded. */
static void run_preamble_on_cpu(Buffer uniforms) {
    const void *inputs[] = {&frame};
    const size_t sizes[] = {sizeof frame};
    pipeline_preamble(inputs, sizes, NULL, uniforms.bytes, NULL);
}

/* predraw: on the GPU, start from the initial data and dispatch one invocation, outside the render pass. */
static void run_preamble_on_gpu(Gpu *gpu, const char *folder, Buffer uniforms) {
    read_file(folder, "pipeline.uniforms.bin", uniforms.bytes, pipeline_preamble_uniforms_size);
    VkPipeline preamble = compute_pipeline(gpu, folder, "pipeline.preamble.spv");
    vkCmdBindPipeline(gpu->commands, VK_PIPELINE_BIND_POINT_COMPUTE, preamble);
    vkCmdBindDescriptorSets(gpu->commands, VK_PIPELINE_BIND_POINT_COMPUTE, gpu->layout, 0, 1, &gpu->set, 0, NULL);
    vkCmdDispatch(gpu->commands, 1, 1, 1);

    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_UNIFORM_READ_BIT,
    };
    vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_VERTEX_SHADER_BIT | VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT, 0, 1, &barrier, 0,
                         NULL, 0, NULL);
}

int main(int count, char **arguments) {
    const char *mode = count == 4 ? arguments[1] : "";
    if (strcmp(mode, "original") && strcmp(mode, "cpu") && strcmp(mode, "gpu")) {
        fputs("usage: render original|cpu|gpu FOLDER PICTURE.ppm\n", stderr);
        return 2;
    }
    const char *folder = arguments[2];

    const VkDescriptorType types[] = {
        [FRAME] = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
        [TABLES] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, /* These shaders have no large table, so it stays unbound. */
        [UNIFORMS] = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
        [PREAMBLE_OUTPUT] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    };
    Gpu gpu = open_gpu(types, sizeof types / sizeof *types);
    Buffer parameters = new_buffer(&gpu, sizeof frame);
    memcpy(parameters.bytes, &frame, sizeof frame);
    bind_buffer(&gpu, FRAME, types[FRAME], parameters);

    if (strcmp(mode, "original")) {
        /* predraw: one more buffer, which the GPU's preamble sees a second time as storage. */
        Buffer uniforms = new_buffer(&gpu, pipeline_preamble_uniforms_size);
        bind_buffer(&gpu, UNIFORMS, types[UNIFORMS], uniforms);
        bind_buffer(&gpu, PREAMBLE_OUTPUT, types[PREAMBLE_OUTPUT], uniforms);
        if (strcmp(mode, "cpu"))
            run_preamble_on_gpu(&gpu, folder, uniforms);
        else
            run_preamble_on_cpu(uniforms);
    }

    draw_picture(&gpu, folder, "scene.vert.spv", "scene.frag.spv", 48 * 48 * 6, arguments[3]);
    return 0;
}

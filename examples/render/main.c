/* Renders one frame, with the original shaders or with predraw's, and writes it as a PPM picture.
 *
 *     render original|cpu|gpu FOLDER PICTURE.ppm
 *
 * `cpu` and `gpu` say who runs the preamble. What an engine must add for predraw is marked "predraw".
 */
#include <stdio.h>
#include <string.h>

#include "frame.h"
#include "pipeline.preamble.h"
#include "plumbing.h"

/* predraw: `--bind 0:1` reserves these three, for every shader alike. */
enum { FRAME = 0, TABLES = 1, UNIFORMS = 2, PREAMBLE_OUTPUT = 3 };

/* predraw: on the CPU, run the preamble on the bytes that are about to be uploaded. */
static void run_preamble_on_cpu(Buffer uniforms) {
    const void *inputs[] = {&frame};
    const size_t sizes[] = {sizeof frame};
    pipeline_preamble(inputs, sizes, NULL, uniforms.bytes, NULL);
}

/* predraw: on the GPU, start from the initial data and dispatch one invocation, outside the render pass. */
static void run_preamble_on_gpu(Gpu *gpu, const char *folder, Buffer uniforms) {
    read_file(folder, "pipeline.uniforms.bin", uniforms.bytes, pipeline_preamble_uniforms_size);
    bind_compute(gpu, folder, "pipeline.preamble.spv");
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

    const Binding bindings[] = {
        [FRAME] = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1},
        [TABLES] = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}, /* These shaders have no large table, so it stays unbound. */
        [UNIFORMS] = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1},
        [PREAMBLE_OUTPUT] = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1},
    };
    Gpu gpu = open_gpu(bindings, sizeof bindings / sizeof *bindings, 0);
    bind_buffer(&gpu, FRAME, 0, bindings[FRAME].type, new_buffer(&gpu, &frame, sizeof frame));

    if (strcmp(mode, "original")) {
        /* predraw: one more buffer, which the GPU's preamble sees a second time as storage. */
        Buffer uniforms = new_buffer(&gpu, NULL, pipeline_preamble_uniforms_size);
        bind_buffer(&gpu, UNIFORMS, 0, bindings[UNIFORMS].type, uniforms);
        bind_buffer(&gpu, PREAMBLE_OUTPUT, 0, bindings[PREAMBLE_OUTPUT].type, uniforms);
        if (strcmp(mode, "cpu"))
            run_preamble_on_gpu(&gpu, folder, uniforms);
        else
            run_preamble_on_cpu(uniforms);
    }

    draw_picture(&gpu, (Draw){folder, "scene.vert.spv", "scene.frag.spv", VERTICES, 1, 0}, arguments[3]);
    return 0;
}

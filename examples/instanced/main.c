/* Renders one instanced, bindless draw, with the original shaders or with predraw's, and writes it as a PPM picture.
 *
 *     instanced original|cpu|gpu FOLDER PICTURE.ppm
 *
 * The shaders reach their data through a chain of buffer addresses and an array of descriptors. With predraw, each
 * instance's matrices are computed once, into a row. What an engine must add is marked "predraw".
 */
#include <stdio.h>
#include <string.h>

#include "pipeline.preamble.h"
#include "plumbing.h"

/* predraw: `--bind 0:1` reserves the last three. */
enum { MATERIALS = 0, TABLES = 1, UNIFORMS = 2, ROWS = 3 };
enum { MATERIAL_COUNT = 3, COLUMNS = 9, PLACEMENTS = COLUMNS * COLUMNS, VERTICES = 12 * 12 * 6 };
/* The draw leaves out the first line of the grid, so its rows start at another index than 0. */
static const uint32_t instance_range[] = {COLUMNS, PLACEMENTS - COLUMNS};

/* These mirror data.glsl. */
typedef struct { float position[3], turn, scale[3], tilt; } Placement;
typedef struct { float projection[16], view[16]; VkDeviceAddress placements; float sun_azimuth, sun_elevation; } Scene;
typedef struct { VkDeviceAddress scene; uint32_t material; } Push;
static const float material_data[MATERIAL_COUNT][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0.95f, 0.7f, 0.5f, 0.2f}};

typedef struct {
    Buffer addressed[2], materials[MATERIAL_COUNT];
    Push push;
} World;

static World make_world(Gpu *gpu) {
    Placement placements[PLACEMENTS];
    for (int at = 0; at < PLACEMENTS; at++)
        placements[at] = (Placement){{0.27f * (at % COLUMNS - 4), 0.27f * (at / COLUMNS - 4), 0}, 0.37f * at,
                                     {0.1f, 0.05f + 0.01f * (at % 5), 0.04f}, 0.1f * (at % 7 - 3)};
    World world;
    world.addressed[0] = new_buffer(gpu, placements, sizeof placements);
    const Scene scene = {
        {2.3f, 0, 0, 0, 0, -2.3f, 0, 0, 0, 0, -1.01f, -1, 0, 0, -0.101f, 0},
        {1, 0, 0, 0, 0, 0.96f, -0.28f, 0, 0, 0.28f, 0.96f, 0, 0, -0.1f, -3.2f, 1},
        world.addressed[0].address, 0.7f, 0.9f,
    };
    world.addressed[1] = new_buffer(gpu, &scene, sizeof scene);
    for (uint32_t at = 0; at < MATERIAL_COUNT; at++) {
        world.materials[at] = new_buffer(gpu, material_data[at], sizeof material_data[at]);
        bind_buffer(gpu, MATERIALS, at, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, world.materials[at]);
    }
    world.push = (Push){world.addressed[1].address, 2};
    return world;
}

/* predraw: the CPU's preamble asks for bytes by address, and by the index of a descriptor. An engine would answer from
 * its own copy of the data, since mapped memory can be slow to read. */
static const void *find_address(void *context, uint64_t address, size_t *size) {
    const World *world = context;
    for (size_t at = 0; at < sizeof world->addressed / sizeof *world->addressed; at++) {
        const Buffer buffer = world->addressed[at];
        if (address - buffer.address >= buffer.size) continue;
        *size = buffer.size - (address - buffer.address);
        return (const char *)buffer.bytes + (address - buffer.address);
    }
    return NULL;
}

static const void *find_material(void *context, uint64_t index, size_t *size) {
    const World *world = context;
    if (index >= MATERIAL_COUNT) return NULL;
    *size = world->materials[index].size;
    return world->materials[index].bytes;
}

/* predraw: the header's first comment lists the inputs in this order. */
static void run_preamble_on_cpu(World *world, Buffer uniforms) {
    const predraw_resolver materials = {find_material, world}, addresses = {find_address, world};
    const void *inputs[] = {&materials, &world->push, &addresses, instance_range};
    const size_t sizes[] = {0, sizeof world->push, 0, sizeof instance_range};
    pipeline_preamble(inputs, sizes, NULL, uniforms.bytes, NULL);
}

/* predraw: on the GPU, the buffer opens with the range of rows, and one dispatch fills them all. */
static void run_preamble_on_gpu(Gpu *gpu, const char *folder, Buffer uniforms) {
    enum { GROUP_SIZE = 64 }; /* The manifest's `rows.group_size`. Any number of workgroups is right. */
    read_file(folder, "pipeline.uniforms.bin", uniforms.bytes, pipeline_preamble_uniforms_size);
    memcpy(uniforms.bytes, instance_range, sizeof instance_range);
    bind_compute(gpu, folder, "pipeline.preamble.spv");
    vkCmdDispatch(gpu->commands, (instance_range[1] + GROUP_SIZE - 1) / GROUP_SIZE, 1, 1);

    /* The shaders read the rows as storage, and the rest as uniforms. */
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_SHADER_READ_BIT,
    };
    vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_VERTEX_SHADER_BIT | VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT, 0, 1, &barrier, 0,
                         NULL, 0, NULL);
}

int main(int count, char **arguments) {
    const char *mode = count == 4 ? arguments[1] : "";
    if (strcmp(mode, "original") && strcmp(mode, "cpu") && strcmp(mode, "gpu")) {
        fputs("usage: instanced original|cpu|gpu FOLDER PICTURE.ppm\n", stderr);
        return 2;
    }
    const Draw draw = {arguments[2], "shell.vert.spv", "shell.frag.spv", VERTICES,
                       .instances = instance_range[1], .first_instance = instance_range[0]};

    const Binding bindings[] = {
        [MATERIALS] = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, MATERIAL_COUNT},
        [TABLES] = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}, /* These shaders have no table, so it stays unbound. */
        [UNIFORMS] = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1},
        [ROWS] = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1},
    };
    Gpu gpu = open_gpu(bindings, sizeof bindings / sizeof *bindings, 1);
    World world = make_world(&gpu);
    vkCmdPushConstants(gpu.commands, gpu.layout, VK_SHADER_STAGE_ALL, 0, sizeof world.push, &world.push);

    if (strcmp(mode, "original")) {
        /* predraw: one buffer holds the draw's results and then a row for each instance, and is bound both ways. */
        const size_t size = pipeline_preamble_uniforms_size + draw.instances * pipeline_preamble_row_size;
        Buffer uniforms = new_buffer(&gpu, NULL, size);
        /* As uniforms it ends before the rows, which may be more than a uniform buffer can hold. */
        const Buffer head = {.handle = uniforms.handle, .size = pipeline_preamble_uniforms_size};
        bind_buffer(&gpu, UNIFORMS, 0, bindings[UNIFORMS].type, head);
        bind_buffer(&gpu, ROWS, 0, bindings[ROWS].type, uniforms);
        if (strcmp(mode, "cpu"))
            run_preamble_on_gpu(&gpu, draw.folder, uniforms);
        else
            run_preamble_on_cpu(&world, uniforms);
    }

    draw_picture(&gpu, draw, arguments[3]);
    return 0;
}

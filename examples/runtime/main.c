/* Renders one frame with the shaders in a folder, of which it knew nothing when it was compiled.
 *
 *     runtime FOLDER PICTURE.ppm
 *
 * It has one uniform buffer, and no descriptor for predraw. What an engine must add is marked "predraw".
 */
#include <stdio.h>
#include <string.h>

#include <predraw_bytecode.h>

#include "frame.h"
#include "plumbing.h"

/* predraw: `--extend 0:0:256` grants the buffer from this offset on. */
enum { TAIL = 256, BUFFER_SIZE = 16384, MAX_INPUTS = 8 };

/* predraw: when the shaders are loaded. The program refers to its bytes, so they must stay. */
static predraw_bytecode load_preamble(const char *folder, const char *name) {
    static unsigned char bytes[1 << 20];
    predraw_bytecode program;
    const char *error = predraw_bytecode_open(&program, bytes, read_file(folder, name, bytes, sizeof bytes));
    if (error) fail(name, error);
    if (program.input_count > MAX_INPUTS) fail(name, "has too many inputs");
    return program;
}

/* predraw: whenever the frame's data changes. The program says what it reads. */
static void run_preamble(const predraw_bytecode *program, void *tail, size_t room) {
    static unsigned char scratch[1 << 16];
    predraw_input inputs[MAX_INPUTS];
    for (size_t at = 0; at < program->input_count; at++) {
        const predraw_input_place place = predraw_bytecode_input(program, at);
        if (place.kind != PREDRAW_INPUT_BUFFER || place.set || place.binding || place.element)
            fail("the preamble", "reads something that this engine does not bind");
        inputs[at] = (predraw_input){.data = &frame, .size = sizeof frame};
    }
    const predraw_call call = {.inputs = inputs, .input_count = program->input_count,
                               .uniforms = tail, .uniforms_size = room,
                               .scratch = scratch, .scratch_size = sizeof scratch};
    const char *error = predraw_bytecode_run(program, &call);
    if (error) fail("the preamble", error);
}

int main(int count, char **arguments) {
    if (count != 3) {
        fputs("usage: runtime FOLDER PICTURE.ppm\n", stderr);
        return 2;
    }
    const char *folder = arguments[1];

    const Binding binding = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1};
    Gpu gpu = open_gpu(&binding, 1, 0);
    Buffer buffer = new_buffer(&gpu, NULL, BUFFER_SIZE);
    memcpy(buffer.bytes, &frame, sizeof frame);
    bind_buffer(&gpu, 0, 0, binding.type, buffer);

    /* predraw: shaders come with a preamble, with constants alone, or with nothing. */
    void *tail = (char *)buffer.bytes + TAIL;
    if (has_file(folder, "pipeline.preamble.bin")) {
        const predraw_bytecode program = load_preamble(folder, "pipeline.preamble.bin");
        run_preamble(&program, tail, BUFFER_SIZE - TAIL);
    } else if (has_file(folder, "pipeline.uniforms.bin")) {
        read_file(folder, "pipeline.uniforms.bin", tail, BUFFER_SIZE - TAIL);
    }

    draw_picture(&gpu, (Draw){folder, "scene.vert.spv", "scene.frag.spv", VERTICES, 1, 0}, arguments[2]);
    return 0;
}

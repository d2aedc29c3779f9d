/* Drives predraw_bytecode.h. Its input is parts that each follow their size, and starts with a program.
 *
 *     run          then the specialization, and the inputs of each draw. It writes each draw's two outputs.
 *     fuzz COUNT   damages the program that many times, runs what is accepted, and prints how each ended.
 *     calls        runs it with one thing missing at a time, and prints the answers.
 *
 * All memory lies at an odd address and ends where its allocation does, for the sanitizers to judge.
 */
#include <stdio.h>
#include <stdlib.h>

#include "predraw_bytecode.h"

enum { MOST = 16, ROOM = 1024 };

static unsigned char *odd(size_t size) { return (unsigned char *)memset(malloc(size + 1), 0xA5, size + 1) + 1; }
static void release(const void *bytes) { free((unsigned char *)bytes - 1); }

static unsigned char *part(size_t *size) {
    uint32_t length;
    unsigned char *bytes;
    if (!fread(&length, sizeof length, 1, stdin)) exit(0);
    bytes = odd(*size = length);
    if (fread(bytes, 1, length, stdin) != length) abort();
    return bytes;
}

static void require(const char *error) {
    if (error) fputs(error, stderr), exit(1);
}

static void run(const predraw_bytecode *program) {
    predraw_input inputs[MOST] = {{0}};
    uint64_t values[MOST];
    size_t size, at;
    const unsigned char *given = part(&size);
    predraw_call call = {inputs, program->input_count, size ? values : NULL, size / 8,
                         odd(program->uniforms_size), program->uniforms_size,
                         odd(program->push_size), program->push_size,
                         odd(program->scratch_size), program->scratch_size};
    memcpy(values, given, size);
    for (;;) {
        for (at = 0; at < program->input_count; at++) inputs[at].data = part(&inputs[at].size);
        require(predraw_bytecode_run(program, &call));
        fwrite(call.uniforms, 1, call.uniforms_size, stdout);
        fwrite(call.push, 1, call.push_size, stdout);
        for (at = 0; at < program->input_count; at++) release(inputs[at].data);
    }
}

static uint32_t below(size_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)((state >> 32) % limit);
}

static uint32_t nasty_word(void) {
    static const uint32_t words[] = {0xffffffff, 0xfffffffc, 0x80000000, 0x7fffffff, 0x7f800000, 0x7fc00000,
                                     0x4f800000, 0xbf800000, 0x7ff07c00, 0x10000};
    return below(2) ? words[below(sizeof words / sizeof *words)] : below((size_t)1 << below(32));
}

static const void *find(void *context, uint64_t key, size_t *size) {
    *size = 99 - key % 100;
    return key % 7 ? (unsigned char *)context + key % 100 : NULL;
}

static void damage(unsigned char *bytes, size_t words) {
    const size_t at = 3 + below(below(8) ? words - 3 : 11);
    uint32_t word = predraw_bc_word(bytes, at);
    switch (below(6)) {
    case 0: word ^= 1u << below(32); break;
    case 1: word += below(17) - 8; break;
    case 2: word = predraw_bc_word(bytes, below(words)); break;
    case 3: word = (word & 0xffff0000u) | below(300); break;
    case 4: word = below(8); break;
    default: word = nasty_word();
    }
    memcpy(bytes + 4 * at, &word, sizeof word);
}

static const char *run_damaged(predraw_bytecode *program) {
    const size_t count = program->input_count;
    predraw_input *inputs = calloc(count + 1, sizeof *inputs);
    uint64_t *values = calloc(program->constant_count + 1, sizeof *values);
    const predraw_resolver resolver = {find, odd(99)};
    const size_t scratch_size = program->scratch_size < 1 << 16 ? program->scratch_size : 1 << 16;
    const size_t room = program->uniforms_size % ROOM + below(3) * (program->row_size % ROOM);
    const size_t push_size = program->push_size % ROOM;
    const predraw_call call = {inputs + 1, count, below(2) ? values + 1 : NULL, program->constant_count,
                               odd(room), room, odd(push_size), push_size, odd(scratch_size), scratch_size};
    const char *error;
    size_t at, word;
    for (at = 0; at < program->constant_count; at++) values[at + 1] = predraw_bytecode_constant(program, at).id;
    for (at = 0; at < count; at++) {
        const int is_range = predraw_bytecode_input(program, at).kind >= PREDRAW_INPUT_INSTANCES;
        const size_t size = below(130);
        unsigned char *data = odd(size);
        for (word = 0; word < size / 4; word++) {
            const uint32_t value = is_range || below(2) ? below(3) : nasty_word();
            memcpy(data + 4 * word, &value, sizeof value);
        }
        inputs[at + 1] = (predraw_input){data, size, below(4) ? &resolver : NULL};
    }
    program->work_limit = 5000;
    program->row_work_limit = 0;
    error = predraw_bytecode_run(program, &call);
    for (at = 0; at < count; at++) release(inputs[at + 1].data);
    release(resolver.context), release(call.uniforms), release(call.push), release(call.scratch);
    free(inputs), free(values);
    return error;
}

static void fuzz(const unsigned char *whole, size_t whole_size, long count) {
    while (count--) {
        const size_t size = below(50) ? whole_size : below(whole_size);
        unsigned char *bytes = memcpy(odd(size), whole, size);
        predraw_bytecode program;
        const char *error;
        if (size >= 56) {
            uint32_t times = 1 + below(3), checksum;
            while (times--) damage(bytes, size / 4);
            checksum = predraw_bc_adler32(bytes + 12, size - 12);
            memcpy(bytes + 8, &checksum, sizeof checksum);
        }
        error = predraw_bytecode_open(&program, bytes, size);
        error = error ? error : run_damaged(&program);
        puts(error ? error : "ran");
        release(bytes);
    }
}

static void calls(const predraw_bytecode *program) {
    static const uint32_t range[] = {5, 2};
    const size_t room = program->uniforms_size + 2 * program->row_size;
    predraw_input inputs[MOST] = {{0}};
    uint64_t values[MOST] = {0};
    const predraw_call whole = {inputs, program->input_count, values, program->constant_count, odd(room), room,
                                odd(program->push_size), program->push_size,
                                odd(program->scratch_size), program->scratch_size};
    size_t at;
    for (at = 0; at < program->input_count; at++) {
        const predraw_input_place place = predraw_bytecode_input(program, at);
        printf("input %d %u:%u[%u]\n", (int)place.kind, place.set, place.binding, place.element);
        inputs[at] = (predraw_input){place.kind >= PREDRAW_INPUT_INSTANCES ? range : NULL, sizeof range, NULL};
    }
    for (at = 0; at < program->constant_count; at++) {
        const predraw_constant constant = predraw_bytecode_constant(program, at);
        printf("constant %u = %lu\n", constant.id, (unsigned long)constant.default_bits);
    }
    for (at = 0; at < 9; at++) {
        predraw_call call = whole;
        predraw_bytecode used = *program;
        const char *error;
        call.input_count -= at == 1;
        call.constant_count -= at == 2;
        call.uniforms_size = at == 3 ? program->uniforms_size - 1 : room - (at == 4);
        call.push_size -= at == 5;
        call.scratch_size -= at == 6;
        if (at == 7) call.uniforms = call.push = NULL;
        if (at == 8) predraw_bytecode_open(&used, NULL, 0);
        error = predraw_bytecode_run(&used, &call);
        puts(error ? error : "ran");
    }
}

int main(int count, char **arguments) {
    predraw_bytecode program;
    size_t size;
    const unsigned char *bytes = part(&size);
    require(predraw_bytecode_open(&program, bytes, size));
    if (count == 3) fuzz(bytes, size, atol(arguments[2]));
    else if (strcmp(arguments[1], "run")) calls(&program);
    else run(&program);
    return 0;
}

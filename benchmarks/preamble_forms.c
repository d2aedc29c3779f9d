/* Compares and times each preamble of `preambles.h` as generated C and as bytecode. See preamble_forms.py. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "predraw_bytecode.h"
#include "preambles.h"

enum { INPUTS = 64, WORDS = 1 << 14, ROOM = 1 << 17, TURNS = 15, TRIALS = 30 };
static uint32_t words[WORDS + 64 * INPUTS];
static unsigned char bytes[1 << 22], scratch[1 << 22], expected[ROOM], found[ROOM];
static const void *pointers[INPUTS];
static size_t sizes[INPUTS];
static predraw_input inputs[INPUTS];

/* Through a pointer, as an engine calls either form, so that neither is inlined into the timing loop. */
static const char *(*volatile interpret)(const predraw_bytecode *, const predraw_call *) = predraw_bytecode_run;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

/* Ordinary floats, small integers, or a mix with floats of any size. */
static void fill(int style) {
    for (size_t at = 0; at < sizeof words / sizeof *words; at++) {
        const float number = (float)rand() / (float)RAND_MAX * 4 - 2;
        memcpy(&words[at], &number, sizeof number);
        if (style == 1 || (style == 2 && rand() % 3 == 0)) words[at] = rand() % 9;
        else if (style == 2 && rand() % 2) words[at] = (uint32_t)rand() % 0x7f800001u | (uint32_t)rand() << 31;
    }
}

static int is_nan(const unsigned char *word) { return (predraw_bc_word(word, 0) & 0x7fffffffu) > 0x7f800000u; }

int main(int count, char **paths) {
    for (int at = 0; at < INPUTS; at++) {
        inputs[at].data = pointers[at] = words + 64 * at;
        inputs[at].size = sizes[at] = 4 * WORDS;
    }
    for (int shader = 0; shader < count - 1; shader++) {
        FILE *file = fopen(paths[shader + 1], "rb");
        predraw_bytecode program;
        if (predraw_bytecode_open(&program, bytes, fread(bytes, 1, sizeof bytes, file))) return 1;
        fclose(file);
        const predraw_call call = {inputs, INPUTS, NULL, 0, found, ROOM, NULL, 0, scratch, sizeof scratch};
        predraw_preamble_function volatile generated = functions[shader];
        int differences = 0, other_nans = 0;
        for (int trial = TRIALS; trial-- > 0;) {
            fill(trial % 3);
            if (interpret(&program, &call)) return 1;
            generated(pointers, sizes, NULL, expected, NULL);
            for (size_t at = 0; at < program.uniforms_size; at += 4)
                if (memcmp(expected + at, found + at, 4))
                    ++*(is_nan(expected + at) && is_nan(found + at) ? &other_nans : &differences);
        }
        const size_t runs = 1 + 100000 / program.code_words;
        double compiled = INFINITY, interpreted = INFINITY;
        for (int turn = 0; turn < TURNS; turn++) {
            const double start = now();
            for (size_t run = 0; run < runs; run++) generated(pointers, sizes, NULL, expected, NULL);
            const double middle = now();
            for (size_t run = 0; run < runs; run++) interpret(&program, &call);
            interpreted = fmin(interpreted, (now() - middle) / runs);
            compiled = fmin(compiled, (middle - start) / runs);
        }
        printf("%f %f %d %d %zu\n", compiled, interpreted, differences, other_nans, program.scratch_size);
    }
    return 0;
}

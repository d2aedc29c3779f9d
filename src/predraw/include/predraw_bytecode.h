/* Runs the preambles that `predraw opt --preamble bytecode` writes. It is C99 and C++, and needs only libm.
 *
 *     predraw_bytecode program;
 *     const char *error = predraw_bytecode_open(&program, bytes, size);    once
 *     error = predraw_bytecode_run(&program, &call);                       whenever an input changes
 *
 * Nothing is allocated, and no state is kept. Whatever a program's bytes are, it stays inside them and inside what the
 * call gives it, and it ends. This file is part of predraw, under its MIT licence.
 */
#ifndef PREDRAW_BYTECODE_H
#define PREDRAW_BYTECODE_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Generated: declarations */
#define PREDRAW_BYTECODE_VERSION 1

#ifndef PREDRAW_RESOLVER
#define PREDRAW_RESOLVER
/* find gives the bytes at a buffer address, or those of a descriptor in an array, and sets how many may be read from
 * there. With NULL they read as zero. */
typedef struct predraw_resolver {
    const void *(*find)(void *context, uint64_t key, size_t *size);
    void *context;
} predraw_resolver;
#endif
/* End of generated part */

typedef struct predraw_bytecode {
    size_t input_count, constant_count;
    /* The bytes of the two outputs. With rows, row_size more follow the uniforms for each. */
    size_t uniforms_size, push_size, row_size;
    size_t scratch_size;
    /* The words of code after which a run gives up, in all and for each row. They may be changed once it is open. */
    uint64_t work_limit, row_work_limit;

    /* The rest is private. */
    const unsigned char *inputs, *constants, *blocks, *code, *image, *tables;
    size_t block_count, code_words, image_size, tables_size, rows_input;
} predraw_bytecode;

typedef enum predraw_input_kind {
    PREDRAW_INPUT_BUFFER,          /* The bytes bound at a set, a binding and an element. */
    PREDRAW_INPUT_PUSH_CONSTANTS,  /* The bytes from offset 0. */
    PREDRAW_INPUT_DESCRIPTORS,     /* A resolver for the elements at a set and a binding. */
    PREDRAW_INPUT_ADDRESSES,       /* A resolver for buffer addresses. */
    /* Two uint32_t: the index of the first row, and the number of rows. The index is... */
    PREDRAW_INPUT_INSTANCES,         /* InstanceIndex, which starts at the draw's firstInstance. */
    PREDRAW_INPUT_INSTANCES_IN_DRAW, /* InstanceIndex less BaseInstance, which starts at 0. */
    PREDRAW_INPUT_DRAWS,             /* DrawIndex. */
    PREDRAW_INPUT_BASE_INSTANCES     /* BaseInstance, which is the draw's firstInstance. */
} predraw_input_kind;

/* What a program wants as one of its inputs. */
typedef struct predraw_input_place {
    predraw_input_kind kind;
    uint32_t set, binding, element;
} predraw_input_place;

/* A specialization constant that a program reads. */
typedef struct predraw_constant {
    uint32_t id;
    uint64_t default_bits;
} predraw_constant;

/* Bytes at any alignment, or a resolver. What is NULL, or past the size, reads as zero. */
typedef struct predraw_input {
    const void *data;
    size_t size;
    const predraw_resolver *resolver;
} predraw_input;

typedef struct predraw_call {
    const predraw_input *inputs;
    size_t input_count;
    /* The bits of each constant, in the low end. NULL gives all the defaults. */
    const uint64_t *specialization;
    size_t constant_count;
    /* The outputs, with the room in each. Either may be NULL. They are written and never read. */
    void *uniforms;
    size_t uniforms_size;
    void *push;
    size_t push_size;
    /* Working memory, whose contents do not matter. One serves all the programs that a thread runs. */
    void *scratch;
    size_t scratch_size;
} predraw_call;

/* Checks a program. Its bytes may have any alignment, and must stay as they are while it is in use.
 * Gives NULL, or the reason for refusing it. A program that was refused does not run. */
static inline const char *predraw_bytecode_open(predraw_bytecode *program, const void *bytes, size_t size);
/* Describes an input, for an index below input_count. They are in the manifest's order. */
static inline predraw_input_place predraw_bytecode_input(const predraw_bytecode *program, size_t index);
/* Describes a specialization constant, for an index below constant_count. */
static inline predraw_constant predraw_bytecode_constant(const predraw_bytecode *program, size_t index);
/* Fills the outputs. Gives NULL, or the reason why they are not filled. */
static inline const char *predraw_bytecode_run(const predraw_bytecode *program, const predraw_call *call);

/* The implementation follows. */

#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

/* Generated: primitives */
#ifndef PREDRAW1_BITS64
#define PREDRAW1_BITS64
static inline uint64_t predraw1_bits64(double x) { uint64_t bits; memcpy(&bits, &x, sizeof bits); return bits; }
#endif
#ifndef PREDRAW1_BITS16
#define PREDRAW1_BITS16
static inline uint16_t predraw1_bits16(double x) {
    const uint64_t one = 1u, bits = predraw1_bits64(x), sign = bits >> 63 << 15;
    const uint64_t exponent = bits >> 52 & 2047u, fraction = bits & ((one << 52) - 1u);
    uint64_t dropped, digits;
    if (exponent == 2047u && fraction != 0u) return (uint16_t)(sign | 0x7e00u | fraction >> 42);
    if (exponent > 1038u) return (uint16_t)(sign | 0x7c00u);
    if (exponent < 998u) return (uint16_t)sign;
    /* Round to nearest even. A carry out of the fraction raises the exponent, as it should. */
    dropped = exponent < 1009u ? 1051u - exponent : 42u;
    digits = one << 52 | fraction;
    digits = (digits + (one << (dropped - 1u)) - 1u + (digits >> dropped & 1u)) >> dropped;
    return (uint16_t)(sign | (digits + (exponent < 1009u ? 0u : (exponent - 1009u) << 10)));
}
#endif
#ifndef PREDRAW1_FLOAT64
#define PREDRAW1_FLOAT64
static inline double predraw1_float64(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    /* Hide where x came from, so that no flag lets the compiler fuse or regroup operations. */
#if defined(__GNUC__) && defined(__SSE2_MATH__)
    __asm__("" : "+x"(x));
#elif defined(__GNUC__) && defined(__aarch64__)
    __asm__("" : "+w"(x));
#else
    { volatile double hidden = x; x = hidden; }
#endif
    return x;
}
#endif
#ifndef PREDRAW1_FLOAT16
#define PREDRAW1_FLOAT16
static inline double predraw1_float16(uint16_t half) {
    const uint64_t bits = half, exponent = bits >> 10 & 31u, fraction = bits & 1023u;
    uint64_t size = (exponent == 31u ? 2047u : exponent + 1008u) << 52 | fraction << 42;
    if (exponent == 0u) size = predraw1_bits64((double)fraction / 16777216.0);
    return predraw1_float64(bits >> 15 << 63 | size);
}
#endif
#ifndef PREDRAW1_ACOS_16
#define PREDRAW1_ACOS_16
static inline uint16_t predraw1_acos_16(uint16_t a) { return predraw1_bits16((double)(acos((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_BITS32
#define PREDRAW1_BITS32
static inline uint32_t predraw1_bits32(float x) { uint32_t bits; memcpy(&bits, &x, sizeof bits); return bits; }
#endif
#ifndef PREDRAW1_FLOAT32
#define PREDRAW1_FLOAT32
static inline float predraw1_float32(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    /* Hide where x came from, so that no flag lets the compiler fuse or regroup operations. */
#if defined(__GNUC__) && defined(__SSE2_MATH__)
    __asm__("" : "+x"(x));
#elif defined(__GNUC__) && defined(__aarch64__)
    __asm__("" : "+w"(x));
#else
    { volatile float hidden = x; x = hidden; }
#endif
    return x;
}
#endif
#ifndef PREDRAW1_ACOS_32
#define PREDRAW1_ACOS_32
static inline uint32_t predraw1_acos_32(uint32_t a) { return predraw1_bits32((float)(acos((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_ACOS_64
#define PREDRAW1_ACOS_64
static inline uint64_t predraw1_acos_64(uint64_t a) { return predraw1_bits64((double)(acos((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_ACOSH_16
#define PREDRAW1_ACOSH_16
static inline uint16_t predraw1_acosh_16(uint16_t a) { return predraw1_bits16((double)(acosh((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_ACOSH_32
#define PREDRAW1_ACOSH_32
static inline uint32_t predraw1_acosh_32(uint32_t a) { return predraw1_bits32((float)(acosh((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_ACOSH_64
#define PREDRAW1_ACOSH_64
static inline uint64_t predraw1_acosh_64(uint64_t a) { return predraw1_bits64((double)(acosh((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_ADD_16
#define PREDRAW1_ADD_16
static inline uint16_t predraw1_add_16(uint16_t a, uint16_t b) { return (uint16_t)((uint32_t)a + (uint32_t)b); }
#endif
#ifndef PREDRAW1_ADD_32
#define PREDRAW1_ADD_32
static inline uint32_t predraw1_add_32(uint32_t a, uint32_t b) { return (uint32_t)(a + b); }
#endif
#ifndef PREDRAW1_ADD_64
#define PREDRAW1_ADD_64
static inline uint64_t predraw1_add_64(uint64_t a, uint64_t b) { return (uint64_t)(a + b); }
#endif
#ifndef PREDRAW1_ADD_8
#define PREDRAW1_ADD_8
static inline uint8_t predraw1_add_8(uint8_t a, uint8_t b) { return (uint8_t)((uint32_t)a + (uint32_t)b); }
#endif
#ifndef PREDRAW1_WINDOW
#define PREDRAW1_WINDOW
typedef struct predraw1_window {
    const predraw_resolver *resolver;
    const void *data;
    size_t size;
    uint64_t key;
} predraw1_window;
static inline void predraw1_window_open(predraw1_window *window, uint64_t key) {
    const predraw_resolver *const resolver = window->resolver;
    size_t size = 0;
    window->data = resolver ? resolver->find(resolver->context, key, &size) : NULL;
    window->size = window->data ? size : 0;
    window->key = key;
}
#endif
#ifndef PREDRAW1_LOAD16
#define PREDRAW1_LOAD16
static inline uint16_t predraw1_load16(const void *data, size_t size, uint64_t at) {
    uint16_t x = 0;
    if (size >= sizeof x && at <= size - sizeof x) memcpy(&x, (const unsigned char *)data + at, sizeof x);
    return x;
}
#endif
#ifndef PREDRAW1_ADDRESS16
#define PREDRAW1_ADDRESS16
static inline uint16_t predraw1_address16(predraw1_window *window, uint64_t address) {
    if (window->size < sizeof(uint16_t) || address - window->key > window->size - sizeof(uint16_t))
        predraw1_window_open(window, address);
    return predraw1_load16(window->data, window->size, address - window->key);
}
#endif
#ifndef PREDRAW1_LOAD32
#define PREDRAW1_LOAD32
static inline uint32_t predraw1_load32(const void *data, size_t size, uint64_t at) {
    uint32_t x = 0;
    if (size >= sizeof x && at <= size - sizeof x) memcpy(&x, (const unsigned char *)data + at, sizeof x);
    return x;
}
#endif
#ifndef PREDRAW1_ADDRESS32
#define PREDRAW1_ADDRESS32
static inline uint32_t predraw1_address32(predraw1_window *window, uint64_t address) {
    if (window->size < sizeof(uint32_t) || address - window->key > window->size - sizeof(uint32_t))
        predraw1_window_open(window, address);
    return predraw1_load32(window->data, window->size, address - window->key);
}
#endif
#ifndef PREDRAW1_LOAD64
#define PREDRAW1_LOAD64
static inline uint64_t predraw1_load64(const void *data, size_t size, uint64_t at) {
    uint64_t x = 0;
    if (size >= sizeof x && at <= size - sizeof x) memcpy(&x, (const unsigned char *)data + at, sizeof x);
    return x;
}
#endif
#ifndef PREDRAW1_ADDRESS64
#define PREDRAW1_ADDRESS64
static inline uint64_t predraw1_address64(predraw1_window *window, uint64_t address) {
    if (window->size < sizeof(uint64_t) || address - window->key > window->size - sizeof(uint64_t))
        predraw1_window_open(window, address);
    return predraw1_load64(window->data, window->size, address - window->key);
}
#endif
#ifndef PREDRAW1_LOAD8
#define PREDRAW1_LOAD8
static inline uint8_t predraw1_load8(const void *data, size_t size, uint64_t at) {
    uint8_t x = 0;
    if (size >= sizeof x && at <= size - sizeof x) memcpy(&x, (const unsigned char *)data + at, sizeof x);
    return x;
}
#endif
#ifndef PREDRAW1_ADDRESS8
#define PREDRAW1_ADDRESS8
static inline uint8_t predraw1_address8(predraw1_window *window, uint64_t address) {
    if (window->size < sizeof(uint8_t) || address - window->key > window->size - sizeof(uint8_t))
        predraw1_window_open(window, address);
    return predraw1_load8(window->data, window->size, address - window->key);
}
#endif
#ifndef PREDRAW1_AND_1
#define PREDRAW1_AND_1
static inline uint8_t predraw1_and_1(uint8_t a, uint8_t b) { return (uint8_t)(a & b); }
#endif
#ifndef PREDRAW1_AND_16
#define PREDRAW1_AND_16
static inline uint16_t predraw1_and_16(uint16_t a, uint16_t b) { return (uint16_t)(a & b); }
#endif
#ifndef PREDRAW1_AND_32
#define PREDRAW1_AND_32
static inline uint32_t predraw1_and_32(uint32_t a, uint32_t b) { return (uint32_t)(a & b); }
#endif
#ifndef PREDRAW1_AND_64
#define PREDRAW1_AND_64
static inline uint64_t predraw1_and_64(uint64_t a, uint64_t b) { return (uint64_t)(a & b); }
#endif
#ifndef PREDRAW1_AND_8
#define PREDRAW1_AND_8
static inline uint8_t predraw1_and_8(uint8_t a, uint8_t b) { return (uint8_t)(a & b); }
#endif
#ifndef PREDRAW1_ASIN_16
#define PREDRAW1_ASIN_16
static inline uint16_t predraw1_asin_16(uint16_t a) { return predraw1_bits16((double)(asin((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_ASIN_32
#define PREDRAW1_ASIN_32
static inline uint32_t predraw1_asin_32(uint32_t a) { return predraw1_bits32((float)(asin((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_ASIN_64
#define PREDRAW1_ASIN_64
static inline uint64_t predraw1_asin_64(uint64_t a) { return predraw1_bits64((double)(asin((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_ASINH_16
#define PREDRAW1_ASINH_16
static inline uint16_t predraw1_asinh_16(uint16_t a) { return predraw1_bits16((double)(asinh((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_ASINH_32
#define PREDRAW1_ASINH_32
static inline uint32_t predraw1_asinh_32(uint32_t a) { return predraw1_bits32((float)(asinh((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_ASINH_64
#define PREDRAW1_ASINH_64
static inline uint64_t predraw1_asinh_64(uint64_t a) { return predraw1_bits64((double)(asinh((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_ATAN2_16
#define PREDRAW1_ATAN2_16
static inline uint16_t predraw1_atan2_16(uint16_t a, uint16_t b) { return predraw1_bits16((double)(atan2((double)predraw1_float16(a), (double)predraw1_float16(b)))); }
#endif
#ifndef PREDRAW1_ATAN2_32
#define PREDRAW1_ATAN2_32
static inline uint32_t predraw1_atan2_32(uint32_t a, uint32_t b) { return predraw1_bits32((float)(atan2((double)predraw1_float32(a), (double)predraw1_float32(b)))); }
#endif
#ifndef PREDRAW1_ATAN2_64
#define PREDRAW1_ATAN2_64
static inline uint64_t predraw1_atan2_64(uint64_t a, uint64_t b) { return predraw1_bits64((double)(atan2((double)predraw1_float64(a), (double)predraw1_float64(b)))); }
#endif
#ifndef PREDRAW1_ATAN_16
#define PREDRAW1_ATAN_16
static inline uint16_t predraw1_atan_16(uint16_t a) { return predraw1_bits16((double)(atan((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_ATAN_32
#define PREDRAW1_ATAN_32
static inline uint32_t predraw1_atan_32(uint32_t a) { return predraw1_bits32((float)(atan((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_ATAN_64
#define PREDRAW1_ATAN_64
static inline uint64_t predraw1_atan_64(uint64_t a) { return predraw1_bits64((double)(atan((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_ATANH_16
#define PREDRAW1_ATANH_16
static inline uint16_t predraw1_atanh_16(uint16_t a) { return predraw1_bits16((double)(atanh((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_ATANH_32
#define PREDRAW1_ATANH_32
static inline uint32_t predraw1_atanh_32(uint32_t a) { return predraw1_bits32((float)(atanh((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_ATANH_64
#define PREDRAW1_ATANH_64
static inline uint64_t predraw1_atanh_64(uint64_t a) { return predraw1_bits64((double)(atanh((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_CEIL_16
#define PREDRAW1_CEIL_16
static inline uint16_t predraw1_ceil_16(uint16_t a) { return predraw1_bits16((double)(ceil((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_CEIL_32
#define PREDRAW1_CEIL_32
static inline uint32_t predraw1_ceil_32(uint32_t a) { return predraw1_bits32((float)(ceil((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_CEIL_64
#define PREDRAW1_CEIL_64
static inline uint64_t predraw1_ceil_64(uint64_t a) { return predraw1_bits64((double)(ceil((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_COS_16
#define PREDRAW1_COS_16
static inline uint16_t predraw1_cos_16(uint16_t a) { return predraw1_bits16((double)(cos((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_COS_32
#define PREDRAW1_COS_32
static inline uint32_t predraw1_cos_32(uint32_t a) { return predraw1_bits32((float)(cos((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_COS_64
#define PREDRAW1_COS_64
static inline uint64_t predraw1_cos_64(uint64_t a) { return predraw1_bits64((double)(cos((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_COSH_16
#define PREDRAW1_COSH_16
static inline uint16_t predraw1_cosh_16(uint16_t a) { return predraw1_bits16((double)(cosh((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_COSH_32
#define PREDRAW1_COSH_32
static inline uint32_t predraw1_cosh_32(uint32_t a) { return predraw1_bits32((float)(cosh((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_COSH_64
#define PREDRAW1_COSH_64
static inline uint64_t predraw1_cosh_64(uint64_t a) { return predraw1_bits64((double)(cosh((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_ELEMENT16
#define PREDRAW1_ELEMENT16
static inline uint16_t predraw1_element16(predraw1_window *window, uint64_t at, uint64_t element) {
    if (!window->data || window->key != element) predraw1_window_open(window, element);
    return predraw1_load16(window->data, window->size, at);
}
#endif
#ifndef PREDRAW1_ELEMENT32
#define PREDRAW1_ELEMENT32
static inline uint32_t predraw1_element32(predraw1_window *window, uint64_t at, uint64_t element) {
    if (!window->data || window->key != element) predraw1_window_open(window, element);
    return predraw1_load32(window->data, window->size, at);
}
#endif
#ifndef PREDRAW1_ELEMENT64
#define PREDRAW1_ELEMENT64
static inline uint64_t predraw1_element64(predraw1_window *window, uint64_t at, uint64_t element) {
    if (!window->data || window->key != element) predraw1_window_open(window, element);
    return predraw1_load64(window->data, window->size, at);
}
#endif
#ifndef PREDRAW1_ELEMENT8
#define PREDRAW1_ELEMENT8
static inline uint8_t predraw1_element8(predraw1_window *window, uint64_t at, uint64_t element) {
    if (!window->data || window->key != element) predraw1_window_open(window, element);
    return predraw1_load8(window->data, window->size, at);
}
#endif
#ifndef PREDRAW1_EQ_1
#define PREDRAW1_EQ_1
static inline uint8_t predraw1_eq_1(uint8_t a, uint8_t b) { return (uint8_t)(a == b); }
#endif
#ifndef PREDRAW1_EQ_1_16
#define PREDRAW1_EQ_1_16
static inline uint8_t predraw1_eq_1_16(uint16_t a, uint16_t b) { return (uint8_t)(a == b); }
#endif
#ifndef PREDRAW1_EQ_1_32
#define PREDRAW1_EQ_1_32
static inline uint8_t predraw1_eq_1_32(uint32_t a, uint32_t b) { return (uint8_t)(a == b); }
#endif
#ifndef PREDRAW1_EQ_1_64
#define PREDRAW1_EQ_1_64
static inline uint8_t predraw1_eq_1_64(uint64_t a, uint64_t b) { return (uint8_t)(a == b); }
#endif
#ifndef PREDRAW1_EQ_1_8
#define PREDRAW1_EQ_1_8
static inline uint8_t predraw1_eq_1_8(uint8_t a, uint8_t b) { return (uint8_t)(a == b); }
#endif
#ifndef PREDRAW1_EXP2_16
#define PREDRAW1_EXP2_16
static inline uint16_t predraw1_exp2_16(uint16_t a) { return predraw1_bits16((double)(exp2((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_EXP2_32
#define PREDRAW1_EXP2_32
static inline uint32_t predraw1_exp2_32(uint32_t a) { return predraw1_bits32((float)(exp2((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_EXP2_64
#define PREDRAW1_EXP2_64
static inline uint64_t predraw1_exp2_64(uint64_t a) { return predraw1_bits64((double)(exp2((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_EXP_16
#define PREDRAW1_EXP_16
static inline uint16_t predraw1_exp_16(uint16_t a) { return predraw1_bits16((double)(exp((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_EXP_32
#define PREDRAW1_EXP_32
static inline uint32_t predraw1_exp_32(uint32_t a) { return predraw1_bits32((float)(exp((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_EXP_64
#define PREDRAW1_EXP_64
static inline uint64_t predraw1_exp_64(uint64_t a) { return predraw1_bits64((double)(exp((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_FADD_16
#define PREDRAW1_FADD_16
static inline uint16_t predraw1_fadd_16(uint16_t a, uint16_t b) { return predraw1_bits16((double)(predraw1_float16(a) + predraw1_float16(b))); }
#endif
#ifndef PREDRAW1_FADD_32
#define PREDRAW1_FADD_32
static inline uint32_t predraw1_fadd_32(uint32_t a, uint32_t b) { return predraw1_bits32((float)(predraw1_float32(a) + predraw1_float32(b))); }
#endif
#ifndef PREDRAW1_FADD_64
#define PREDRAW1_FADD_64
static inline uint64_t predraw1_fadd_64(uint64_t a, uint64_t b) { return predraw1_bits64((double)(predraw1_float64(a) + predraw1_float64(b))); }
#endif
#ifndef PREDRAW1_FDIV_16
#define PREDRAW1_FDIV_16
static inline uint16_t predraw1_fdiv_16(uint16_t a, uint16_t b) { return predraw1_bits16((double)(predraw1_float16(a) / predraw1_float16(b))); }
#endif
#ifndef PREDRAW1_FDIV_32
#define PREDRAW1_FDIV_32
static inline uint32_t predraw1_fdiv_32(uint32_t a, uint32_t b) { return predraw1_bits32((float)(predraw1_float32(a) / predraw1_float32(b))); }
#endif
#ifndef PREDRAW1_FDIV_64
#define PREDRAW1_FDIV_64
static inline uint64_t predraw1_fdiv_64(uint64_t a, uint64_t b) { return predraw1_bits64((double)(predraw1_float64(a) / predraw1_float64(b))); }
#endif
#ifndef PREDRAW1_FEQ_1_16
#define PREDRAW1_FEQ_1_16
static inline uint8_t predraw1_feq_1_16(uint16_t a, uint16_t b) { return (uint8_t)((a & 0x7fffu) <= 0x7c00u && (b & 0x7fffu) <= 0x7c00u && predraw1_float16(a) <= predraw1_float16(b) && predraw1_float16(b) <= predraw1_float16(a)); }
#endif
#ifndef PREDRAW1_FEQ_1_32
#define PREDRAW1_FEQ_1_32
static inline uint8_t predraw1_feq_1_32(uint32_t a, uint32_t b) { return (uint8_t)((a & 0x7fffffffu) <= 0x7f800000u && (b & 0x7fffffffu) <= 0x7f800000u && predraw1_float32(a) <= predraw1_float32(b) && predraw1_float32(b) <= predraw1_float32(a)); }
#endif
#ifndef PREDRAW1_FEQ_1_64
#define PREDRAW1_FEQ_1_64
static inline uint8_t predraw1_feq_1_64(uint64_t a, uint64_t b) { return (uint8_t)((a & 0x7fffffffffffffffu) <= 0x7ff0000000000000u && (b & 0x7fffffffffffffffu) <= 0x7ff0000000000000u && predraw1_float64(a) <= predraw1_float64(b) && predraw1_float64(b) <= predraw1_float64(a)); }
#endif
#ifndef PREDRAW1_FIX_16
#define PREDRAW1_FIX_16
static inline uint16_t predraw1_fix_16(uint16_t a) { return (uint16_t)(predraw1_float16(a)); }
#endif
#ifndef PREDRAW1_FIX_16_32
#define PREDRAW1_FIX_16_32
static inline uint16_t predraw1_fix_16_32(uint32_t a) { return (uint16_t)(predraw1_float32(a)); }
#endif
#ifndef PREDRAW1_FIX_16_64
#define PREDRAW1_FIX_16_64
static inline uint16_t predraw1_fix_16_64(uint64_t a) { return (uint16_t)(predraw1_float64(a)); }
#endif
#ifndef PREDRAW1_FIX_32
#define PREDRAW1_FIX_32
static inline uint32_t predraw1_fix_32(uint32_t a) { return (uint32_t)(predraw1_float32(a)); }
#endif
#ifndef PREDRAW1_FIX_32_16
#define PREDRAW1_FIX_32_16
static inline uint32_t predraw1_fix_32_16(uint16_t a) { return (uint32_t)(predraw1_float16(a)); }
#endif
#ifndef PREDRAW1_FIX_32_64
#define PREDRAW1_FIX_32_64
static inline uint32_t predraw1_fix_32_64(uint64_t a) { return (uint32_t)(predraw1_float64(a)); }
#endif
#ifndef PREDRAW1_FIX_64
#define PREDRAW1_FIX_64
static inline uint64_t predraw1_fix_64(uint64_t a) { return (uint64_t)(predraw1_float64(a)); }
#endif
#ifndef PREDRAW1_FIX_64_16
#define PREDRAW1_FIX_64_16
static inline uint64_t predraw1_fix_64_16(uint16_t a) { return (uint64_t)(predraw1_float16(a)); }
#endif
#ifndef PREDRAW1_FIX_64_32
#define PREDRAW1_FIX_64_32
static inline uint64_t predraw1_fix_64_32(uint32_t a) { return (uint64_t)(predraw1_float32(a)); }
#endif
#ifndef PREDRAW1_FIX_8_16
#define PREDRAW1_FIX_8_16
static inline uint8_t predraw1_fix_8_16(uint16_t a) { return (uint8_t)(predraw1_float16(a)); }
#endif
#ifndef PREDRAW1_FIX_8_32
#define PREDRAW1_FIX_8_32
static inline uint8_t predraw1_fix_8_32(uint32_t a) { return (uint8_t)(predraw1_float32(a)); }
#endif
#ifndef PREDRAW1_FIX_8_64
#define PREDRAW1_FIX_8_64
static inline uint8_t predraw1_fix_8_64(uint64_t a) { return (uint8_t)(predraw1_float64(a)); }
#endif
#ifndef PREDRAW1_FLE_1_16
#define PREDRAW1_FLE_1_16
static inline uint8_t predraw1_fle_1_16(uint16_t a, uint16_t b) { return (uint8_t)((a & 0x7fffu) <= 0x7c00u && (b & 0x7fffu) <= 0x7c00u && predraw1_float16(a) <= predraw1_float16(b)); }
#endif
#ifndef PREDRAW1_FLE_1_32
#define PREDRAW1_FLE_1_32
static inline uint8_t predraw1_fle_1_32(uint32_t a, uint32_t b) { return (uint8_t)((a & 0x7fffffffu) <= 0x7f800000u && (b & 0x7fffffffu) <= 0x7f800000u && predraw1_float32(a) <= predraw1_float32(b)); }
#endif
#ifndef PREDRAW1_FLE_1_64
#define PREDRAW1_FLE_1_64
static inline uint8_t predraw1_fle_1_64(uint64_t a, uint64_t b) { return (uint8_t)((a & 0x7fffffffffffffffu) <= 0x7ff0000000000000u && (b & 0x7fffffffffffffffu) <= 0x7ff0000000000000u && predraw1_float64(a) <= predraw1_float64(b)); }
#endif
#ifndef PREDRAW1_FLOOR_16
#define PREDRAW1_FLOOR_16
static inline uint16_t predraw1_floor_16(uint16_t a) { return predraw1_bits16((double)(floor((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_FLOOR_32
#define PREDRAW1_FLOOR_32
static inline uint32_t predraw1_floor_32(uint32_t a) { return predraw1_bits32((float)(floor((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_FLOOR_64
#define PREDRAW1_FLOOR_64
static inline uint64_t predraw1_floor_64(uint64_t a) { return predraw1_bits64((double)(floor((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_FLT_1_16
#define PREDRAW1_FLT_1_16
static inline uint8_t predraw1_flt_1_16(uint16_t a, uint16_t b) { return (uint8_t)((a & 0x7fffu) <= 0x7c00u && (b & 0x7fffu) <= 0x7c00u && predraw1_float16(a) < predraw1_float16(b)); }
#endif
#ifndef PREDRAW1_FLT_1_32
#define PREDRAW1_FLT_1_32
static inline uint8_t predraw1_flt_1_32(uint32_t a, uint32_t b) { return (uint8_t)((a & 0x7fffffffu) <= 0x7f800000u && (b & 0x7fffffffu) <= 0x7f800000u && predraw1_float32(a) < predraw1_float32(b)); }
#endif
#ifndef PREDRAW1_FLT_1_64
#define PREDRAW1_FLT_1_64
static inline uint8_t predraw1_flt_1_64(uint64_t a, uint64_t b) { return (uint8_t)((a & 0x7fffffffffffffffu) <= 0x7ff0000000000000u && (b & 0x7fffffffffffffffu) <= 0x7ff0000000000000u && predraw1_float64(a) < predraw1_float64(b)); }
#endif
#ifndef PREDRAW1_FMUL_16
#define PREDRAW1_FMUL_16
static inline uint16_t predraw1_fmul_16(uint16_t a, uint16_t b) { return predraw1_bits16((double)(predraw1_float16(a) * predraw1_float16(b))); }
#endif
#ifndef PREDRAW1_FMUL_32
#define PREDRAW1_FMUL_32
static inline uint32_t predraw1_fmul_32(uint32_t a, uint32_t b) { return predraw1_bits32((float)(predraw1_float32(a) * predraw1_float32(b))); }
#endif
#ifndef PREDRAW1_FMUL_64
#define PREDRAW1_FMUL_64
static inline uint64_t predraw1_fmul_64(uint64_t a, uint64_t b) { return predraw1_bits64((double)(predraw1_float64(a) * predraw1_float64(b))); }
#endif
#ifndef PREDRAW1_FRESIZE_16_32
#define PREDRAW1_FRESIZE_16_32
static inline uint16_t predraw1_fresize_16_32(uint32_t a) { return predraw1_bits16((double)(predraw1_float32(a))); }
#endif
#ifndef PREDRAW1_FRESIZE_16_64
#define PREDRAW1_FRESIZE_16_64
static inline uint16_t predraw1_fresize_16_64(uint64_t a) { return predraw1_bits16((double)(predraw1_float64(a))); }
#endif
#ifndef PREDRAW1_FRESIZE_32_16
#define PREDRAW1_FRESIZE_32_16
static inline uint32_t predraw1_fresize_32_16(uint16_t a) { return predraw1_bits32((float)(predraw1_float16(a))); }
#endif
#ifndef PREDRAW1_FRESIZE_32_64
#define PREDRAW1_FRESIZE_32_64
static inline uint32_t predraw1_fresize_32_64(uint64_t a) { return predraw1_bits32((float)(predraw1_float64(a))); }
#endif
#ifndef PREDRAW1_FRESIZE_64_16
#define PREDRAW1_FRESIZE_64_16
static inline uint64_t predraw1_fresize_64_16(uint16_t a) { return predraw1_bits64((double)(predraw1_float16(a))); }
#endif
#ifndef PREDRAW1_FRESIZE_64_32
#define PREDRAW1_FRESIZE_64_32
static inline uint64_t predraw1_fresize_64_32(uint32_t a) { return predraw1_bits64((double)(predraw1_float32(a))); }
#endif
#ifndef PREDRAW1_FROM_UNSIGNED_16
#define PREDRAW1_FROM_UNSIGNED_16
static inline uint16_t predraw1_from_unsigned_16(uint16_t a) { return predraw1_bits16((double)(a)); }
#endif
#ifndef PREDRAW1_FROM_UNSIGNED_16_32
#define PREDRAW1_FROM_UNSIGNED_16_32
static inline uint16_t predraw1_from_unsigned_16_32(uint32_t a) { return predraw1_bits16((double)(a)); }
#endif
#ifndef PREDRAW1_FROM_UNSIGNED_16_64
#define PREDRAW1_FROM_UNSIGNED_16_64
static inline uint16_t predraw1_from_unsigned_16_64(uint64_t a) { return predraw1_bits16((double)(a)); }
#endif
#ifndef PREDRAW1_FROM_UNSIGNED_16_8
#define PREDRAW1_FROM_UNSIGNED_16_8
static inline uint16_t predraw1_from_unsigned_16_8(uint8_t a) { return predraw1_bits16((double)(a)); }
#endif
#ifndef PREDRAW1_FROM_UNSIGNED_32
#define PREDRAW1_FROM_UNSIGNED_32
static inline uint32_t predraw1_from_unsigned_32(uint32_t a) { return predraw1_bits32((float)(a)); }
#endif
#ifndef PREDRAW1_FROM_UNSIGNED_32_16
#define PREDRAW1_FROM_UNSIGNED_32_16
static inline uint32_t predraw1_from_unsigned_32_16(uint16_t a) { return predraw1_bits32((float)(a)); }
#endif
#ifndef PREDRAW1_FROM_UNSIGNED_32_64
#define PREDRAW1_FROM_UNSIGNED_32_64
static inline uint32_t predraw1_from_unsigned_32_64(uint64_t a) { return predraw1_bits32((float)(a)); }
#endif
#ifndef PREDRAW1_FROM_UNSIGNED_32_8
#define PREDRAW1_FROM_UNSIGNED_32_8
static inline uint32_t predraw1_from_unsigned_32_8(uint8_t a) { return predraw1_bits32((float)(a)); }
#endif
#ifndef PREDRAW1_FROM_UNSIGNED_64
#define PREDRAW1_FROM_UNSIGNED_64
static inline uint64_t predraw1_from_unsigned_64(uint64_t a) { return predraw1_bits64((double)(a)); }
#endif
#ifndef PREDRAW1_FROM_UNSIGNED_64_16
#define PREDRAW1_FROM_UNSIGNED_64_16
static inline uint64_t predraw1_from_unsigned_64_16(uint16_t a) { return predraw1_bits64((double)(a)); }
#endif
#ifndef PREDRAW1_FROM_UNSIGNED_64_32
#define PREDRAW1_FROM_UNSIGNED_64_32
static inline uint64_t predraw1_from_unsigned_64_32(uint32_t a) { return predraw1_bits64((double)(a)); }
#endif
#ifndef PREDRAW1_FROM_UNSIGNED_64_8
#define PREDRAW1_FROM_UNSIGNED_64_8
static inline uint64_t predraw1_from_unsigned_64_8(uint8_t a) { return predraw1_bits64((double)(a)); }
#endif
#ifndef PREDRAW1_FSUB_16
#define PREDRAW1_FSUB_16
static inline uint16_t predraw1_fsub_16(uint16_t a, uint16_t b) { return predraw1_bits16((double)(predraw1_float16(a) - predraw1_float16(b))); }
#endif
#ifndef PREDRAW1_FSUB_32
#define PREDRAW1_FSUB_32
static inline uint32_t predraw1_fsub_32(uint32_t a, uint32_t b) { return predraw1_bits32((float)(predraw1_float32(a) - predraw1_float32(b))); }
#endif
#ifndef PREDRAW1_FSUB_64
#define PREDRAW1_FSUB_64
static inline uint64_t predraw1_fsub_64(uint64_t a, uint64_t b) { return predraw1_bits64((double)(predraw1_float64(a) - predraw1_float64(b))); }
#endif
#ifndef PREDRAW1_LDEXP_16
#define PREDRAW1_LDEXP_16
static inline uint16_t predraw1_ldexp_16(uint16_t a, uint16_t b) { return predraw1_bits16((double)(ldexp((double)predraw1_float16(a), (int)predraw1_float16(b)))); }
#endif
#ifndef PREDRAW1_LDEXP_32
#define PREDRAW1_LDEXP_32
static inline uint32_t predraw1_ldexp_32(uint32_t a, uint32_t b) { return predraw1_bits32((float)(ldexp((double)predraw1_float32(a), (int)predraw1_float32(b)))); }
#endif
#ifndef PREDRAW1_LDEXP_64
#define PREDRAW1_LDEXP_64
static inline uint64_t predraw1_ldexp_64(uint64_t a, uint64_t b) { return predraw1_bits64((double)(ldexp((double)predraw1_float64(a), (int)predraw1_float64(b)))); }
#endif
#ifndef PREDRAW1_LOG2_16
#define PREDRAW1_LOG2_16
static inline uint16_t predraw1_log2_16(uint16_t a) { return predraw1_bits16((double)(log2((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_LOG2_32
#define PREDRAW1_LOG2_32
static inline uint32_t predraw1_log2_32(uint32_t a) { return predraw1_bits32((float)(log2((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_LOG2_64
#define PREDRAW1_LOG2_64
static inline uint64_t predraw1_log2_64(uint64_t a) { return predraw1_bits64((double)(log2((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_LOG_16
#define PREDRAW1_LOG_16
static inline uint16_t predraw1_log_16(uint16_t a) { return predraw1_bits16((double)(log((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_LOG_32
#define PREDRAW1_LOG_32
static inline uint32_t predraw1_log_32(uint32_t a) { return predraw1_bits32((float)(log((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_LOG_64
#define PREDRAW1_LOG_64
static inline uint64_t predraw1_log_64(uint64_t a) { return predraw1_bits64((double)(log((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_MUL_16
#define PREDRAW1_MUL_16
static inline uint16_t predraw1_mul_16(uint16_t a, uint16_t b) { return (uint16_t)((uint32_t)a * (uint32_t)b); }
#endif
#ifndef PREDRAW1_MUL_32
#define PREDRAW1_MUL_32
static inline uint32_t predraw1_mul_32(uint32_t a, uint32_t b) { return (uint32_t)(a * b); }
#endif
#ifndef PREDRAW1_MUL_64
#define PREDRAW1_MUL_64
static inline uint64_t predraw1_mul_64(uint64_t a, uint64_t b) { return (uint64_t)(a * b); }
#endif
#ifndef PREDRAW1_MUL_8
#define PREDRAW1_MUL_8
static inline uint8_t predraw1_mul_8(uint8_t a, uint8_t b) { return (uint8_t)((uint32_t)a * (uint32_t)b); }
#endif
#ifndef PREDRAW1_OR_1
#define PREDRAW1_OR_1
static inline uint8_t predraw1_or_1(uint8_t a, uint8_t b) { return (uint8_t)(a | b); }
#endif
#ifndef PREDRAW1_OR_16
#define PREDRAW1_OR_16
static inline uint16_t predraw1_or_16(uint16_t a, uint16_t b) { return (uint16_t)(a | b); }
#endif
#ifndef PREDRAW1_OR_32
#define PREDRAW1_OR_32
static inline uint32_t predraw1_or_32(uint32_t a, uint32_t b) { return (uint32_t)(a | b); }
#endif
#ifndef PREDRAW1_OR_64
#define PREDRAW1_OR_64
static inline uint64_t predraw1_or_64(uint64_t a, uint64_t b) { return (uint64_t)(a | b); }
#endif
#ifndef PREDRAW1_OR_8
#define PREDRAW1_OR_8
static inline uint8_t predraw1_or_8(uint8_t a, uint8_t b) { return (uint8_t)(a | b); }
#endif
#ifndef PREDRAW1_POW_16
#define PREDRAW1_POW_16
static inline uint16_t predraw1_pow_16(uint16_t a, uint16_t b) { return predraw1_bits16((double)(pow((double)predraw1_float16(a), (double)predraw1_float16(b)))); }
#endif
#ifndef PREDRAW1_POW_32
#define PREDRAW1_POW_32
static inline uint32_t predraw1_pow_32(uint32_t a, uint32_t b) { return predraw1_bits32((float)(pow((double)predraw1_float32(a), (double)predraw1_float32(b)))); }
#endif
#ifndef PREDRAW1_POW_64
#define PREDRAW1_POW_64
static inline uint64_t predraw1_pow_64(uint64_t a, uint64_t b) { return predraw1_bits64((double)(pow((double)predraw1_float64(a), (double)predraw1_float64(b)))); }
#endif
#ifndef PREDRAW1_RINT_16
#define PREDRAW1_RINT_16
static inline uint16_t predraw1_rint_16(uint16_t a) { return predraw1_bits16((double)(rint((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_RINT_32
#define PREDRAW1_RINT_32
static inline uint32_t predraw1_rint_32(uint32_t a) { return predraw1_bits32((float)(rint((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_RINT_64
#define PREDRAW1_RINT_64
static inline uint64_t predraw1_rint_64(uint64_t a) { return predraw1_bits64((double)(rint((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_SELECT_1
#define PREDRAW1_SELECT_1
static inline uint8_t predraw1_select_1(uint8_t a, uint8_t b, uint8_t c) { return (uint8_t)(a ? b : c); }
#endif
#ifndef PREDRAW1_SELECT_16_1
#define PREDRAW1_SELECT_16_1
static inline uint16_t predraw1_select_16_1(uint8_t a, uint16_t b, uint16_t c) { return (uint16_t)(a ? b : c); }
#endif
#ifndef PREDRAW1_SELECT_32_1
#define PREDRAW1_SELECT_32_1
static inline uint32_t predraw1_select_32_1(uint8_t a, uint32_t b, uint32_t c) { return (uint32_t)(a ? b : c); }
#endif
#ifndef PREDRAW1_SELECT_64_1
#define PREDRAW1_SELECT_64_1
static inline uint64_t predraw1_select_64_1(uint8_t a, uint64_t b, uint64_t c) { return (uint64_t)(a ? b : c); }
#endif
#ifndef PREDRAW1_SELECT_8_1
#define PREDRAW1_SELECT_8_1
static inline uint8_t predraw1_select_8_1(uint8_t a, uint8_t b, uint8_t c) { return (uint8_t)(a ? b : c); }
#endif
#ifndef PREDRAW1_SHL_16_8
#define PREDRAW1_SHL_16_8
static inline uint16_t predraw1_shl_16_8(uint16_t a, uint8_t b) { return (uint16_t)((uint32_t)a << ((uint32_t)b & 15u)); }
#endif
#ifndef PREDRAW1_SHL_32
#define PREDRAW1_SHL_32
static inline uint32_t predraw1_shl_32(uint32_t a, uint32_t b) { return (uint32_t)(a << (b & 31u)); }
#endif
#ifndef PREDRAW1_SHL_32_8
#define PREDRAW1_SHL_32_8
static inline uint32_t predraw1_shl_32_8(uint32_t a, uint8_t b) { return (uint32_t)(a << ((uint32_t)b & 31u)); }
#endif
#ifndef PREDRAW1_SHL_64_8
#define PREDRAW1_SHL_64_8
static inline uint64_t predraw1_shl_64_8(uint64_t a, uint8_t b) { return (uint64_t)(a << ((uint32_t)b & 63u)); }
#endif
#ifndef PREDRAW1_SHL_8
#define PREDRAW1_SHL_8
static inline uint8_t predraw1_shl_8(uint8_t a, uint8_t b) { return (uint8_t)((uint32_t)a << ((uint32_t)b & 7u)); }
#endif
#ifndef PREDRAW1_SHR_16_8
#define PREDRAW1_SHR_16_8
static inline uint16_t predraw1_shr_16_8(uint16_t a, uint8_t b) { return (uint16_t)((uint32_t)a >> ((uint32_t)b & 15u)); }
#endif
#ifndef PREDRAW1_SHR_32
#define PREDRAW1_SHR_32
static inline uint32_t predraw1_shr_32(uint32_t a, uint32_t b) { return (uint32_t)(a >> (b & 31u)); }
#endif
#ifndef PREDRAW1_SHR_32_8
#define PREDRAW1_SHR_32_8
static inline uint32_t predraw1_shr_32_8(uint32_t a, uint8_t b) { return (uint32_t)(a >> ((uint32_t)b & 31u)); }
#endif
#ifndef PREDRAW1_SHR_64
#define PREDRAW1_SHR_64
static inline uint64_t predraw1_shr_64(uint64_t a, uint64_t b) { return (uint64_t)(a >> (b & 63u)); }
#endif
#ifndef PREDRAW1_SHR_64_8
#define PREDRAW1_SHR_64_8
static inline uint64_t predraw1_shr_64_8(uint64_t a, uint8_t b) { return (uint64_t)(a >> ((uint32_t)b & 63u)); }
#endif
#ifndef PREDRAW1_SHR_8
#define PREDRAW1_SHR_8
static inline uint8_t predraw1_shr_8(uint8_t a, uint8_t b) { return (uint8_t)((uint32_t)a >> ((uint32_t)b & 7u)); }
#endif
#ifndef PREDRAW1_SIN_16
#define PREDRAW1_SIN_16
static inline uint16_t predraw1_sin_16(uint16_t a) { return predraw1_bits16((double)(sin((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_SIN_32
#define PREDRAW1_SIN_32
static inline uint32_t predraw1_sin_32(uint32_t a) { return predraw1_bits32((float)(sin((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_SIN_64
#define PREDRAW1_SIN_64
static inline uint64_t predraw1_sin_64(uint64_t a) { return predraw1_bits64((double)(sin((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_SINH_16
#define PREDRAW1_SINH_16
static inline uint16_t predraw1_sinh_16(uint16_t a) { return predraw1_bits16((double)(sinh((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_SINH_32
#define PREDRAW1_SINH_32
static inline uint32_t predraw1_sinh_32(uint32_t a) { return predraw1_bits32((float)(sinh((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_SINH_64
#define PREDRAW1_SINH_64
static inline uint64_t predraw1_sinh_64(uint64_t a) { return predraw1_bits64((double)(sinh((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_SQRT_16
#define PREDRAW1_SQRT_16
static inline uint16_t predraw1_sqrt_16(uint16_t a) { return predraw1_bits16((double)(sqrt((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_SQRT_32
#define PREDRAW1_SQRT_32
static inline uint32_t predraw1_sqrt_32(uint32_t a) { return predraw1_bits32((float)(sqrt((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_SQRT_64
#define PREDRAW1_SQRT_64
static inline uint64_t predraw1_sqrt_64(uint64_t a) { return predraw1_bits64((double)(sqrt((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_STORE16
#define PREDRAW1_STORE16
static inline void predraw1_store16(unsigned char *data, size_t size, uint64_t at, uint16_t x) {
    if (size >= sizeof x && at <= size - sizeof x) memcpy(data + at, &x, sizeof x);
}
#endif
#ifndef PREDRAW1_STORE32
#define PREDRAW1_STORE32
static inline void predraw1_store32(unsigned char *data, size_t size, uint64_t at, uint32_t x) {
    if (size >= sizeof x && at <= size - sizeof x) memcpy(data + at, &x, sizeof x);
}
#endif
#ifndef PREDRAW1_STORE64
#define PREDRAW1_STORE64
static inline void predraw1_store64(unsigned char *data, size_t size, uint64_t at, uint64_t x) {
    if (size >= sizeof x && at <= size - sizeof x) memcpy(data + at, &x, sizeof x);
}
#endif
#ifndef PREDRAW1_STORE8
#define PREDRAW1_STORE8
static inline void predraw1_store8(unsigned char *data, size_t size, uint64_t at, uint8_t x) {
    if (size >= sizeof x && at <= size - sizeof x) memcpy(data + at, &x, sizeof x);
}
#endif
#ifndef PREDRAW1_SUB_16
#define PREDRAW1_SUB_16
static inline uint16_t predraw1_sub_16(uint16_t a, uint16_t b) { return (uint16_t)((uint32_t)a - (uint32_t)b); }
#endif
#ifndef PREDRAW1_SUB_32
#define PREDRAW1_SUB_32
static inline uint32_t predraw1_sub_32(uint32_t a, uint32_t b) { return (uint32_t)(a - b); }
#endif
#ifndef PREDRAW1_SUB_64
#define PREDRAW1_SUB_64
static inline uint64_t predraw1_sub_64(uint64_t a, uint64_t b) { return (uint64_t)(a - b); }
#endif
#ifndef PREDRAW1_SUB_8
#define PREDRAW1_SUB_8
static inline uint8_t predraw1_sub_8(uint8_t a, uint8_t b) { return (uint8_t)((uint32_t)a - (uint32_t)b); }
#endif
#ifndef PREDRAW1_TAN_16
#define PREDRAW1_TAN_16
static inline uint16_t predraw1_tan_16(uint16_t a) { return predraw1_bits16((double)(tan((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_TAN_32
#define PREDRAW1_TAN_32
static inline uint32_t predraw1_tan_32(uint32_t a) { return predraw1_bits32((float)(tan((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_TAN_64
#define PREDRAW1_TAN_64
static inline uint64_t predraw1_tan_64(uint64_t a) { return predraw1_bits64((double)(tan((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_TANH_16
#define PREDRAW1_TANH_16
static inline uint16_t predraw1_tanh_16(uint16_t a) { return predraw1_bits16((double)(tanh((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_TANH_32
#define PREDRAW1_TANH_32
static inline uint32_t predraw1_tanh_32(uint32_t a) { return predraw1_bits32((float)(tanh((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_TANH_64
#define PREDRAW1_TANH_64
static inline uint64_t predraw1_tanh_64(uint64_t a) { return predraw1_bits64((double)(tanh((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_TRUNC_16
#define PREDRAW1_TRUNC_16
static inline uint16_t predraw1_trunc_16(uint16_t a) { return predraw1_bits16((double)(trunc((double)predraw1_float16(a)))); }
#endif
#ifndef PREDRAW1_TRUNC_32
#define PREDRAW1_TRUNC_32
static inline uint32_t predraw1_trunc_32(uint32_t a) { return predraw1_bits32((float)(trunc((double)predraw1_float32(a)))); }
#endif
#ifndef PREDRAW1_TRUNC_64
#define PREDRAW1_TRUNC_64
static inline uint64_t predraw1_trunc_64(uint64_t a) { return predraw1_bits64((double)(trunc((double)predraw1_float64(a)))); }
#endif
#ifndef PREDRAW1_UDIV_16
#define PREDRAW1_UDIV_16
static inline uint16_t predraw1_udiv_16(uint16_t a, uint16_t b) { return (uint16_t)(b ? (uint32_t)a / (uint32_t)b : ~(uint32_t)b); }
#endif
#ifndef PREDRAW1_UDIV_32
#define PREDRAW1_UDIV_32
static inline uint32_t predraw1_udiv_32(uint32_t a, uint32_t b) { return (uint32_t)(b ? a / b : ~b); }
#endif
#ifndef PREDRAW1_UDIV_64
#define PREDRAW1_UDIV_64
static inline uint64_t predraw1_udiv_64(uint64_t a, uint64_t b) { return (uint64_t)(b ? a / b : ~b); }
#endif
#ifndef PREDRAW1_UDIV_8
#define PREDRAW1_UDIV_8
static inline uint8_t predraw1_udiv_8(uint8_t a, uint8_t b) { return (uint8_t)(b ? (uint32_t)a / (uint32_t)b : ~(uint32_t)b); }
#endif
#ifndef PREDRAW1_ULT_1_16
#define PREDRAW1_ULT_1_16
static inline uint8_t predraw1_ult_1_16(uint16_t a, uint16_t b) { return (uint8_t)(a < b); }
#endif
#ifndef PREDRAW1_ULT_1_32
#define PREDRAW1_ULT_1_32
static inline uint8_t predraw1_ult_1_32(uint32_t a, uint32_t b) { return (uint8_t)(a < b); }
#endif
#ifndef PREDRAW1_ULT_1_64
#define PREDRAW1_ULT_1_64
static inline uint8_t predraw1_ult_1_64(uint64_t a, uint64_t b) { return (uint8_t)(a < b); }
#endif
#ifndef PREDRAW1_ULT_1_8
#define PREDRAW1_ULT_1_8
static inline uint8_t predraw1_ult_1_8(uint8_t a, uint8_t b) { return (uint8_t)(a < b); }
#endif
#ifndef PREDRAW1_UREM_16
#define PREDRAW1_UREM_16
static inline uint16_t predraw1_urem_16(uint16_t a, uint16_t b) { return (uint16_t)(b ? (uint32_t)a % (uint32_t)b : ~(uint32_t)b); }
#endif
#ifndef PREDRAW1_UREM_32
#define PREDRAW1_UREM_32
static inline uint32_t predraw1_urem_32(uint32_t a, uint32_t b) { return (uint32_t)(b ? a % b : ~b); }
#endif
#ifndef PREDRAW1_UREM_64
#define PREDRAW1_UREM_64
static inline uint64_t predraw1_urem_64(uint64_t a, uint64_t b) { return (uint64_t)(b ? a % b : ~b); }
#endif
#ifndef PREDRAW1_UREM_8
#define PREDRAW1_UREM_8
static inline uint8_t predraw1_urem_8(uint8_t a, uint8_t b) { return (uint8_t)(b ? (uint32_t)a % (uint32_t)b : ~(uint32_t)b); }
#endif
#ifndef PREDRAW1_URESIZE_16_1
#define PREDRAW1_URESIZE_16_1
static inline uint16_t predraw1_uresize_16_1(uint8_t a) { return (uint16_t)(a); }
#endif
#ifndef PREDRAW1_URESIZE_16_8
#define PREDRAW1_URESIZE_16_8
static inline uint16_t predraw1_uresize_16_8(uint8_t a) { return (uint16_t)(a); }
#endif
#ifndef PREDRAW1_URESIZE_32_1
#define PREDRAW1_URESIZE_32_1
static inline uint32_t predraw1_uresize_32_1(uint8_t a) { return (uint32_t)(a); }
#endif
#ifndef PREDRAW1_URESIZE_32_16
#define PREDRAW1_URESIZE_32_16
static inline uint32_t predraw1_uresize_32_16(uint16_t a) { return (uint32_t)(a); }
#endif
#ifndef PREDRAW1_URESIZE_32_64
#define PREDRAW1_URESIZE_32_64
static inline uint32_t predraw1_uresize_32_64(uint64_t a) { return (uint32_t)(a); }
#endif
#ifndef PREDRAW1_URESIZE_32_8
#define PREDRAW1_URESIZE_32_8
static inline uint32_t predraw1_uresize_32_8(uint8_t a) { return (uint32_t)(a); }
#endif
#ifndef PREDRAW1_URESIZE_64_1
#define PREDRAW1_URESIZE_64_1
static inline uint64_t predraw1_uresize_64_1(uint8_t a) { return (uint64_t)(a); }
#endif
#ifndef PREDRAW1_URESIZE_64_16
#define PREDRAW1_URESIZE_64_16
static inline uint64_t predraw1_uresize_64_16(uint16_t a) { return (uint64_t)(a); }
#endif
#ifndef PREDRAW1_URESIZE_64_32
#define PREDRAW1_URESIZE_64_32
static inline uint64_t predraw1_uresize_64_32(uint32_t a) { return (uint64_t)(a); }
#endif
#ifndef PREDRAW1_URESIZE_64_8
#define PREDRAW1_URESIZE_64_8
static inline uint64_t predraw1_uresize_64_8(uint8_t a) { return (uint64_t)(a); }
#endif
#ifndef PREDRAW1_URESIZE_8_1
#define PREDRAW1_URESIZE_8_1
static inline uint8_t predraw1_uresize_8_1(uint8_t a) { return (uint8_t)(a); }
#endif
#ifndef PREDRAW1_XOR_1
#define PREDRAW1_XOR_1
static inline uint8_t predraw1_xor_1(uint8_t a, uint8_t b) { return (uint8_t)(a ^ b); }
#endif
#ifndef PREDRAW1_XOR_16
#define PREDRAW1_XOR_16
static inline uint16_t predraw1_xor_16(uint16_t a, uint16_t b) { return (uint16_t)(a ^ b); }
#endif
#ifndef PREDRAW1_XOR_32
#define PREDRAW1_XOR_32
static inline uint32_t predraw1_xor_32(uint32_t a, uint32_t b) { return (uint32_t)(a ^ b); }
#endif
#ifndef PREDRAW1_XOR_64
#define PREDRAW1_XOR_64
static inline uint64_t predraw1_xor_64(uint64_t a, uint64_t b) { return (uint64_t)(a ^ b); }
#endif
#ifndef PREDRAW1_XOR_8
#define PREDRAW1_XOR_8
static inline uint8_t predraw1_xor_8(uint8_t a, uint8_t b) { return (uint8_t)(a ^ b); }
#endif
static inline uint32_t predraw_bc_reciprocal(uint32_t v0) {
    const uint32_t v2 = predraw1_and_32(v0, 0x1u);
    const uint32_t v4 = predraw1_shr_32(v0, 0x16u);
    const uint8_t v7 = predraw1_eq_1_32(v4, 0x0u);
    const uint32_t v8 = predraw1_select_32_1(v7, 0x1u, v4);
    const uint32_t v9 = predraw1_udiv_32(0xffc200u, v8);
    const uint32_t v11 = predraw1_shl_32(v9, 0x4u);
    const uint32_t v12 = predraw1_mul_32(v9, v9);
    const uint32_t v14 = predraw1_shr_32(v0, 0xbu);
    const uint32_t v15 = predraw1_add_32(v14, 0x1u);
    const uint64_t v16 = predraw1_uresize_64_32(v12);
    const uint64_t v17 = predraw1_uresize_64_32(v15);
    const uint64_t v18 = predraw1_mul_64(v16, v17);
    const uint64_t v20 = predraw1_shr_64(v18, 0x20u);
    const uint32_t v21 = predraw1_uresize_32_64(v20);
    const uint32_t v22 = predraw1_sub_32(v11, v21);
    const uint32_t v23 = predraw1_sub_32(v22, 0x1u);
    const uint32_t v24 = predraw1_shr_32(v23, 0x1u);
    const uint32_t v25 = predraw1_mul_32(v24, v2);
    const uint32_t v26 = predraw1_shr_32(v0, 0x1u);
    const uint32_t v27 = predraw1_add_32(v26, v2);
    const uint32_t v28 = predraw1_mul_32(v23, v27);
    const uint32_t v29 = predraw1_sub_32(v25, v28);
    const uint32_t v31 = predraw1_shl_32(v23, 0xfu);
    const uint64_t v32 = predraw1_uresize_64_32(v23);
    const uint64_t v33 = predraw1_uresize_64_32(v29);
    const uint64_t v34 = predraw1_mul_64(v32, v33);
    const uint64_t v35 = predraw1_shr_64(v34, 0x20u);
    const uint32_t v36 = predraw1_uresize_32_64(v35);
    const uint32_t v37 = predraw1_shr_32(v36, 0x1u);
    const uint32_t v38 = predraw1_add_32(v31, v37);
    const uint64_t v39 = predraw1_uresize_64_32(v38);
    const uint64_t v40 = predraw1_uresize_64_32(v0);
    const uint64_t v41 = predraw1_mul_64(v39, v40);
    const uint64_t v42 = predraw1_shr_64(v41, 0x20u);
    const uint32_t v43 = predraw1_uresize_32_64(v42);
    const uint32_t v44 = predraw1_mul_32(v38, v0);
    const uint32_t v45 = predraw1_add_32(v44, v0);
    const uint8_t v46 = predraw1_ult_1_32(v45, v0);
    const uint32_t v47 = predraw1_select_32_1(v46, 0x1u, 0x0u);
    const uint32_t v48 = predraw1_add_32(v43, v47);
    const uint32_t v49 = predraw1_sub_32(v38, v48);
    return predraw1_sub_32(v49, v0);
}
static inline uint32_t predraw_bc_highest_bit(uint32_t v0) {
    const uint32_t v2 = predraw1_shr_32(v0, 0x1u);
    const uint32_t v3 = predraw1_or_32(v0, v2);
    const uint32_t v5 = predraw1_shr_32(v3, 0x2u);
    const uint32_t v6 = predraw1_or_32(v3, v5);
    const uint32_t v8 = predraw1_shr_32(v6, 0x4u);
    const uint32_t v9 = predraw1_or_32(v6, v8);
    const uint32_t v11 = predraw1_shr_32(v9, 0x8u);
    const uint32_t v12 = predraw1_or_32(v9, v11);
    const uint32_t v14 = predraw1_shr_32(v12, 0x10u);
    const uint32_t v15 = predraw1_or_32(v12, v14);
    const uint32_t v17 = predraw1_and_32(v15, 0x55555555u);
    const uint32_t v18 = predraw1_shr_32(v15, 0x1u);
    const uint32_t v19 = predraw1_and_32(v18, 0x55555555u);
    const uint32_t v20 = predraw1_add_32(v17, v19);
    const uint32_t v22 = predraw1_and_32(v20, 0x33333333u);
    const uint32_t v23 = predraw1_shr_32(v20, 0x2u);
    const uint32_t v24 = predraw1_and_32(v23, 0x33333333u);
    const uint32_t v25 = predraw1_add_32(v22, v24);
    const uint32_t v27 = predraw1_and_32(v25, 0xf0f0f0fu);
    const uint32_t v28 = predraw1_shr_32(v25, 0x4u);
    const uint32_t v29 = predraw1_and_32(v28, 0xf0f0f0fu);
    const uint32_t v30 = predraw1_add_32(v27, v29);
    const uint32_t v32 = predraw1_and_32(v30, 0xff00ffu);
    const uint32_t v33 = predraw1_shr_32(v30, 0x8u);
    const uint32_t v34 = predraw1_and_32(v33, 0xff00ffu);
    const uint32_t v35 = predraw1_add_32(v32, v34);
    const uint32_t v37 = predraw1_and_32(v35, 0xffffu);
    const uint32_t v38 = predraw1_shr_32(v35, 0x10u);
    const uint32_t v39 = predraw1_and_32(v38, 0xffffu);
    const uint32_t v40 = predraw1_add_32(v37, v39);
    return predraw1_sub_32(v40, 0x1u);
}
static inline uint32_t predraw_bc_count_ones(uint32_t v0) {
    const uint32_t v2 = predraw1_and_32(v0, 0x55555555u);
    const uint32_t v4 = predraw1_shr_32(v0, 0x1u);
    const uint32_t v5 = predraw1_and_32(v4, 0x55555555u);
    const uint32_t v6 = predraw1_add_32(v2, v5);
    const uint32_t v8 = predraw1_and_32(v6, 0x33333333u);
    const uint32_t v10 = predraw1_shr_32(v6, 0x2u);
    const uint32_t v11 = predraw1_and_32(v10, 0x33333333u);
    const uint32_t v12 = predraw1_add_32(v8, v11);
    const uint32_t v14 = predraw1_and_32(v12, 0xf0f0f0fu);
    const uint32_t v16 = predraw1_shr_32(v12, 0x4u);
    const uint32_t v17 = predraw1_and_32(v16, 0xf0f0f0fu);
    const uint32_t v18 = predraw1_add_32(v14, v17);
    const uint32_t v20 = predraw1_and_32(v18, 0xff00ffu);
    const uint32_t v22 = predraw1_shr_32(v18, 0x8u);
    const uint32_t v23 = predraw1_and_32(v22, 0xff00ffu);
    const uint32_t v24 = predraw1_add_32(v20, v23);
    const uint32_t v26 = predraw1_and_32(v24, 0xffffu);
    const uint32_t v28 = predraw1_shr_32(v24, 0x10u);
    const uint32_t v29 = predraw1_and_32(v28, 0xffffu);
    return predraw1_add_32(v26, v29);
}
static inline uint32_t predraw_bc_to_signed(uint32_t v0) {
    const uint32_t v2 = predraw1_and_32(v0, 0x7fffffffu);
    const uint8_t v4 = predraw1_flt_1_32(v2, 0x4f000000u);
    const uint32_t v6 = predraw1_select_32_1(v4, v2, 0x0u);
    const uint32_t v7 = predraw1_fix_32(v6);
    const uint8_t v8 = predraw1_ult_1_32(0x7fffffffu, v0);
    const uint32_t v10 = predraw1_select_32_1(v8, 0x80000000u, 0x7fffffffu);
    const uint8_t v12 = predraw1_ult_1_32(0x7f800000u, v2);
    const uint8_t v13 = predraw1_or_1(v4, v12);
    const uint32_t v14 = predraw1_sub_32(0x0u, v7);
    const uint32_t v15 = predraw1_select_32_1(v8, v14, v7);
    return predraw1_select_32_1(v13, v15, v10);
}
static inline uint32_t predraw_bc_to_unsigned(uint32_t v0) {
    const uint8_t v2 = predraw1_flt_1_32(0xbf800000u, v0);
    const uint8_t v4 = predraw1_flt_1_32(v0, 0x4f800000u);
    const uint8_t v5 = predraw1_and_1(v2, v4);
    const uint32_t v7 = predraw1_and_32(v0, 0x7fffffffu);
    const uint32_t v9 = predraw1_select_32_1(v5, v7, 0x0u);
    const uint32_t v10 = predraw1_fix_32(v9);
    const uint8_t v12 = predraw1_xor_1(v5, 0x1u);
    const uint8_t v13 = predraw1_flt_1_32(0x0u, v0);
    const uint8_t v14 = predraw1_and_1(v12, v13);
    return predraw1_select_32_1(v14, 0xffffffffu, v10);
}
static inline uint32_t predraw_bc_from_signed(uint32_t v0) {
    const uint8_t v2 = predraw1_ult_1_32(0x7fffffffu, v0);
    const uint32_t v4 = predraw1_sub_32(0x0u, v0);
    const uint32_t v5 = predraw1_select_32_1(v2, v4, v0);
    const uint32_t v6 = predraw1_from_unsigned_32(v5);
    const uint32_t v8 = predraw1_xor_32(v6, 0x80000000u);
    return predraw1_select_32_1(v2, v8, v6);
}
static inline uint32_t predraw_bc_clamp(uint32_t v0, uint32_t v1, uint32_t v2) {
    const uint8_t v3 = predraw1_flt_1_32(v0, v1);
    const uint32_t v5 = predraw1_and_32(v0, 0x7fffffffu);
    const uint8_t v7 = predraw1_ult_1_32(0x7f800000u, v5);
    const uint8_t v8 = predraw1_or_1(v3, v7);
    const uint32_t v9 = predraw1_select_32_1(v8, v1, v0);
    const uint8_t v10 = predraw1_flt_1_32(v2, v9);
    const uint32_t v11 = predraw1_and_32(v9, 0x7fffffffu);
    const uint8_t v12 = predraw1_ult_1_32(0x7f800000u, v11);
    const uint8_t v13 = predraw1_or_1(v10, v12);
    return predraw1_select_32_1(v13, v2, v9);
}
static inline uint32_t predraw_bc_minimum(uint32_t v0, uint32_t v1) {
    const uint8_t v2 = predraw1_flt_1_32(v1, v0);
    const uint32_t v4 = predraw1_and_32(v0, 0x7fffffffu);
    const uint8_t v6 = predraw1_ult_1_32(0x7f800000u, v4);
    const uint8_t v7 = predraw1_or_1(v2, v6);
    return predraw1_select_32_1(v7, v1, v0);
}
static inline uint32_t predraw_bc_maximum(uint32_t v0, uint32_t v1) {
    const uint8_t v2 = predraw1_flt_1_32(v0, v1);
    const uint32_t v4 = predraw1_and_32(v0, 0x7fffffffu);
    const uint8_t v6 = predraw1_ult_1_32(0x7f800000u, v4);
    const uint8_t v7 = predraw1_or_1(v2, v6);
    return predraw1_select_32_1(v7, v1, v0);
}
static inline uint64_t predraw_bc_high_product(uint32_t v0, uint32_t v1) {
    const uint64_t v2 = predraw1_uresize_64_32(v0);
    const uint64_t v3 = predraw1_uresize_64_32(v1);
    const uint64_t v4 = predraw1_mul_64(v2, v3);
    return predraw1_shr_64(v4, 0x20u);
}
static inline uint32_t predraw_bc_shift_arithmetic(uint32_t v0, uint32_t v1) {
    const uint32_t v3 = predraw1_shr_32(v0, 0x1fu);
    const uint32_t v5 = predraw1_sub_32(0x0u, v3);
    const uint32_t v6 = predraw1_xor_32(v0, v5);
    const uint32_t v7 = predraw1_shr_32(v6, v1);
    return predraw1_xor_32(v7, v5);
}
static inline uint32_t predraw_bc_dot4(uint32_t v0, uint32_t v1, uint32_t v2, uint32_t v3, uint32_t v4, uint32_t v5, uint32_t v6, uint32_t v7) {
    const uint32_t v8 = predraw1_fmul_32(v0, v1);
    const uint32_t v9 = predraw1_fmul_32(v2, v3);
    const uint32_t v10 = predraw1_fadd_32(v8, v9);
    const uint32_t v11 = predraw1_fmul_32(v4, v5);
    const uint32_t v12 = predraw1_fadd_32(v10, v11);
    const uint32_t v13 = predraw1_fmul_32(v6, v7);
    return predraw1_fadd_32(v12, v13);
}
static inline uint32_t predraw_bc_dot3(uint32_t v0, uint32_t v1, uint32_t v2, uint32_t v3, uint32_t v4, uint32_t v5) {
    const uint32_t v6 = predraw1_fmul_32(v0, v1);
    const uint32_t v7 = predraw1_fmul_32(v2, v3);
    const uint32_t v8 = predraw1_fadd_32(v6, v7);
    const uint32_t v9 = predraw1_fmul_32(v4, v5);
    return predraw1_fadd_32(v8, v9);
}
static inline uint32_t predraw_bc_dot2(uint32_t v0, uint32_t v1, uint32_t v2, uint32_t v3) {
    const uint32_t v4 = predraw1_fmul_32(v0, v1);
    const uint32_t v5 = predraw1_fmul_32(v2, v3);
    return predraw1_fadd_32(v4, v5);
}
static inline uint32_t predraw_bc_product_plus(uint32_t v0, uint32_t v1, uint32_t v2) {
    const uint32_t v3 = predraw1_fmul_32(v0, v1);
    return predraw1_fadd_32(v3, v2);
}
static inline uint32_t predraw_bc_plus_product(uint32_t v0, uint32_t v1, uint32_t v2) {
    const uint32_t v3 = predraw1_fmul_32(v1, v2);
    return predraw1_fadd_32(v0, v3);
}
static inline uint32_t predraw_bc_product_minus_product(uint32_t v0, uint32_t v1, uint32_t v2, uint32_t v3) {
    const uint32_t v4 = predraw1_fmul_32(v0, v1);
    const uint32_t v5 = predraw1_fmul_32(v2, v3);
    return predraw1_fsub_32(v4, v5);
}
static inline uint32_t predraw_bc_select_flt(uint32_t v0, uint32_t v1, uint32_t v2, uint32_t v3) {
    const uint8_t v4 = predraw1_flt_1_32(v0, v1);
    return predraw1_select_32_1(v4, v2, v3);
}
static inline uint32_t predraw_bc_select_fle(uint32_t v0, uint32_t v1, uint32_t v2, uint32_t v3) {
    const uint8_t v4 = predraw1_fle_1_32(v0, v1);
    return predraw1_select_32_1(v4, v2, v3);
}
static inline uint32_t predraw_bc_select_ult(uint32_t v0, uint32_t v1, uint32_t v2, uint32_t v3) {
    const uint8_t v4 = predraw1_ult_1_32(v0, v1);
    return predraw1_select_32_1(v4, v2, v3);
}
static inline uint32_t predraw_bc_select_ule(uint32_t v0, uint32_t v1, uint32_t v2, uint32_t v3) {
    const uint8_t v4 = predraw1_ult_1_32(v1, v0);
    const uint8_t v6 = predraw1_xor_1(v4, 0x1u);
    return predraw1_select_32_1(v6, v2, v3);
}
static inline uint32_t predraw_bc_select_eq(uint32_t v0, uint32_t v1, uint32_t v2, uint32_t v3) {
    const uint8_t v4 = predraw1_eq_1_32(v0, v1);
    return predraw1_select_32_1(v4, v2, v3);
}
/* End of generated part */

static inline uint32_t predraw_bc_word(const unsigned char *words, size_t index) {
    uint32_t word;
    memcpy(&word, words + 4 * index, sizeof word);
    return word;
}

static inline uint32_t predraw_bc_adler32(const unsigned char *bytes, size_t size) {
    uint32_t low = 1, high = 0;
    size_t at;
    for (at = 0; at < size; at++) {
        low += bytes[at];
        high += low;
        if (at % 4096 == 4095) low %= 65521, high %= 65521;
    }
    return high % 65521 << 16 | low % 65521;
}

/* Whether each word is what its letter in a signature asks for. The frame is defined up to `defined`. */
static inline int predraw_bc_words_fit(const predraw_bytecode *program, const char *letters, const unsigned char *words,
                                       uint64_t defined) {
    size_t at;
    for (at = 0; letters[at]; at++) {
        uint64_t size = 1, limit = program->image_size;
        switch (letters[at]) {
        case 'w': continue;
        case 'i': limit = program->input_count; break;
        case 's': limit = program->constant_count; break;
        case 'j': limit = program->block_count; break;
        case 't': limit = program->tables_size; size = predraw_bc_word(words, at + 1); break;
        case 'f': size = predraw_bc_word(words, at + 1); break;
        case 'a': case 'b': case 'd': case 'h': size = (uint64_t)(letters[at] - 'a' + 1); break;
        default: limit = defined; size = (uint64_t)(letters[at] - '0'); break;
        }
        if (predraw_bc_word(words, at) + size > limit) return 0;
    }
    return 1;
}

/* Whether the code is a series of blocks that each close with `end`, and read only what a run has defined by then. */
static inline int predraw_bc_code_fits(const predraw_bytecode *program) {
    static const struct { const char *immediates, *operands; unsigned result_bytes; } signatures[] = {
        /* Generated: signatures */
        {"","",0}, {"j","",0}, {"1j","",0}, {"i","",8}, {"","s8",8}, {"1","d4",0}, {"1","h8",0}, {"","1",4},
        {"","a1",0}, {"i","w",4}, {"i","8w",4}, {"fw","8w",4}, {"tw","8w",4}, {"i","8w",4}, {"i","8w8",4},
        {"fw","8w1",0}, {"","8w1",0}, {"","2",4}, {"","b2",0}, {"i","w",4}, {"i","8w",4}, {"fw","8w",4}, {"tw","8w",4},
        {"i","8w",4}, {"i","8w8",4}, {"fw","8w2",0}, {"","8w2",0}, {"","4",4}, {"","d4",0}, {"i","w",4}, {"i","8w",4},
        {"fw","8w",4}, {"tw","8w",4}, {"i","8w",4}, {"i","8w8",4}, {"fw","8w4",0}, {"","8w4",0}, {"","8",8},
        {"","h8",0}, {"i","w",8}, {"i","8w",8}, {"fw","8w",8}, {"tw","8w",8}, {"i","8w",8}, {"i","8w8",8},
        {"fw","8w8",0}, {"","8w8",0}, {"","11",4}, {"","11",4}, {"","11",4}, {"","111",4}, {"","11",4}, {"","11",4},
        {"","11",4}, {"","11",4}, {"","111",4}, {"","11",4}, {"","22",4}, {"","22",4}, {"","22",4}, {"","122",4},
        {"","22",4}, {"","44",4}, {"","44",4}, {"","44",4}, {"","144",4}, {"","44",4}, {"","88",8}, {"","88",8},
        {"","88",8}, {"","188",8}, {"","88",4}, {"","11",4}, {"","11",4}, {"","11",4}, {"","11",4}, {"","11",4},
        {"","11",4}, {"","11",4}, {"","11",4}, {"","1",4}, {"","22",4}, {"","22",4}, {"","22",4}, {"","22",4},
        {"","22",4}, {"","21",4}, {"","21",4}, {"","22",4}, {"","1",4}, {"","1",4}, {"","44",4}, {"","44",4},
        {"","44",4}, {"","44",4}, {"","44",4}, {"","41",4}, {"","41",4}, {"","44",4}, {"","1",4}, {"","1",4},
        {"","2",4}, {"","88",8}, {"","88",8}, {"","88",8}, {"","88",8}, {"","88",8}, {"","81",8}, {"","81",8},
        {"","88",4}, {"","1",8}, {"","1",8}, {"","2",8}, {"","4",8}, {"","22",4}, {"","22",4}, {"","22",4}, {"","22",4},
        {"","22",4}, {"","22",4}, {"","22",4}, {"","22",4}, {"","2",4}, {"","2",4}, {"","2",4}, {"","2",4}, {"","2",4},
        {"","2",4}, {"","2",4}, {"","2",4}, {"","2",4}, {"","2",4}, {"","2",4}, {"","22",4}, {"","2",4}, {"","2",4},
        {"","2",4}, {"","2",4}, {"","2",4}, {"","2",4}, {"","22",4}, {"","2",4}, {"","2",4}, {"","2",4}, {"","2",4},
        {"","4",4}, {"","8",4}, {"","1",4}, {"","2",4}, {"","4",4}, {"","8",4}, {"","2",4}, {"","2",4}, {"","2",4},
        {"","2",8}, {"","44",4}, {"","44",4}, {"","44",4}, {"","44",4}, {"","44",4}, {"","44",4}, {"","44",4},
        {"","44",4}, {"","4",4}, {"","4",4}, {"","4",4}, {"","4",4}, {"","4",4}, {"","4",4}, {"","4",4}, {"","4",4},
        {"","4",4}, {"","4",4}, {"","4",4}, {"","44",4}, {"","4",4}, {"","4",4}, {"","4",4}, {"","4",4}, {"","4",4},
        {"","4",4}, {"","44",4}, {"","4",4}, {"","4",4}, {"","4",4}, {"","4",4}, {"","2",4}, {"","8",4}, {"","1",4},
        {"","2",4}, {"","4",4}, {"","8",4}, {"","4",4}, {"","4",4}, {"","4",4}, {"","4",8}, {"","88",4}, {"","88",4},
        {"","88",4}, {"","88",8}, {"","88",8}, {"","88",8}, {"","88",8}, {"","88",8}, {"","8",8}, {"","8",8},
        {"","8",8}, {"","8",8}, {"","8",8}, {"","8",8}, {"","8",8}, {"","8",8}, {"","8",8}, {"","8",8}, {"","8",8},
        {"","88",8}, {"","8",8}, {"","8",8}, {"","8",8}, {"","8",8}, {"","8",8}, {"","8",8}, {"","88",8}, {"","8",8},
        {"","8",8}, {"","8",8}, {"","8",8}, {"","2",8}, {"","4",8}, {"","1",8}, {"","2",8}, {"","4",8}, {"","8",8},
        {"","8",4}, {"","8",4}, {"","8",4}, {"","8",8}, {"","4",4}, {"","4",4}, {"","4",4}, {"","4",4}, {"","4",4},
        {"","4",4}, {"","444",4}, {"","44",4}, {"","44",4}, {"","44",8}, {"","44",4}, {"","44444444",4},
        {"","444444",4}, {"","4444",4}, {"","444",4}, {"","444",4}, {"","4444",4}, {"","4444",4}, {"","4444",4},
        {"","4444",4}, {"","4444",4}, {"","4444",4},
        /* End of generated part */
    };
    size_t block, at = 0;
    for (block = 0; block < program->block_count; block++) {
        uint64_t defined = program->image_size;
        uint32_t opcode, count;
        if (predraw_bc_word(program->blocks, block) != at) return 0;
        do {
            const char *immediates, *operands;
            if (at == program->code_words) return 0;
            opcode = predraw_bc_word(program->code, at) & 0xffffu;
            count = predraw_bc_word(program->code, at++) >> 16;
            if (opcode >= sizeof signatures / sizeof *signatures || count == 0) return 0;
            immediates = signatures[opcode].immediates;
            operands = signatures[opcode].operands;
            /* Work is counted in words, so none may be free. */
            if (!*operands && count > 1) return 0;
            if (strlen(immediates) + count * strlen(operands) > program->code_words - at) return 0;
            if (!predraw_bc_words_fit(program, immediates, program->code + 4 * at, defined)) return 0;
            for (at += strlen(immediates); count > 0; count--, at += strlen(operands)) {
                if (!predraw_bc_words_fit(program, operands, program->code + 4 * at, defined)) return 0;
                defined += signatures[opcode].result_bytes;
            }
        } while (opcode != 0);
        if (defined > program->scratch_size) return 0;
    }
    return block > 0 && at == program->code_words;
}

/* Finds the sections. Gives 0 unless they fill the file exactly. */
static inline int predraw_bc_lay_out(predraw_bytecode *program, const unsigned char *file, size_t size) {
    const uint64_t inputs = 56, constants = inputs + 16 * (uint64_t)predraw_bc_word(file, 3);
    const uint64_t blocks = constants + 12 * (uint64_t)predraw_bc_word(file, 4);
    const uint64_t code = blocks + 4 * (uint64_t)predraw_bc_word(file, 5);
    const uint64_t image = code + 4 * (uint64_t)predraw_bc_word(file, 6), tables = image + predraw_bc_word(file, 7);
    if (tables + predraw_bc_word(file, 8) != size) return 0;
    program->inputs = file + inputs, program->input_count = predraw_bc_word(file, 3);
    program->constants = file + constants, program->constant_count = predraw_bc_word(file, 4);
    program->blocks = file + blocks, program->block_count = predraw_bc_word(file, 5);
    program->code = file + code, program->code_words = predraw_bc_word(file, 6);
    program->image = file + image, program->image_size = predraw_bc_word(file, 7);
    program->tables = file + tables, program->tables_size = predraw_bc_word(file, 8);
    program->scratch_size = predraw_bc_word(file, 9);
    program->uniforms_size = predraw_bc_word(file, 10);
    program->push_size = predraw_bc_word(file, 11);
    program->row_size = predraw_bc_word(file, 12);
    program->rows_input = predraw_bc_word(file, 13);
    return 1;
}

static inline const char *predraw_bytecode_open(predraw_bytecode *program, const void *bytes, size_t size) {
    const unsigned char *const file = (const unsigned char *)bytes;
    predraw_bytecode found;
    size_t at;
    memset(program, 0, sizeof *program);
    /* Read as a word, the magic also turns away a big-endian host. */
    if (!file || size < 8 || predraw_bc_word(file, 0) != 0x43424450u) return "not predraw bytecode";
    if (predraw_bc_word(file, 1) != PREDRAW_BYTECODE_VERSION)
        return "the bytecode is for another version of this header";
    if (size < 56 || !predraw_bc_lay_out(&found, file, size)) return "the bytecode has the wrong size";
    if (predraw_bc_word(file, 2) != predraw_bc_adler32(file + 12, size - 12)) return "the bytecode's checksum is wrong";
    for (at = 0; at < found.input_count; at++)
        if (predraw_bc_word(found.inputs, 4 * at) > PREDRAW_INPUT_BASE_INSTANCES)
            return "the bytecode has an unknown input";
    if (found.image_size % 16 || (uint64_t)found.uniforms_size + found.push_size > found.image_size ||
        (found.row_size && found.rows_input >= found.input_count) || !predraw_bc_code_fits(&found))
        return "the bytecode is malformed";
    found.work_limit = 1u << 28;
    found.row_work_limit = 1u << 16;
    *program = found;
    return NULL;
}

static inline predraw_input_place predraw_bytecode_input(const predraw_bytecode *program, size_t index) {
    predraw_input_place place;
    place.kind = (predraw_input_kind)predraw_bc_word(program->inputs, 4 * index);
    place.set = predraw_bc_word(program->inputs, 4 * index + 1);
    place.binding = predraw_bc_word(program->inputs, 4 * index + 2);
    place.element = predraw_bc_word(program->inputs, 4 * index + 3);
    return place;
}

static inline predraw_constant predraw_bytecode_constant(const predraw_bytecode *program, size_t index) {
    predraw_constant constant;
    constant.id = predraw_bc_word(program->constants, 3 * index);
    memcpy(&constant.default_bits, program->constants + 12 * index + 4, sizeof constant.default_bits);
    return constant;
}

/* Most of what is copied is a few times 16 bytes, for which a call of memcpy would take longer than the copy. */
static inline void predraw_bc_copy(unsigned char *to, const unsigned char *from, size_t size) {
    if (size - 16 > 48) {
        memcpy(to, from, size);
        return;
    }
    if (size > 32) {
        memcpy(to + 16, from + 16, 16);
        memcpy(to + size - 32, from + size - 32, 16);
    }
    memcpy(to, from, 16);
    memcpy(to + size - 16, from + size - 16, 16);
}

/* What only programs with rows, resolvers or loops need. */
typedef struct predraw_bc_state {
    unsigned char *rows;
    size_t rows_size;
    uint64_t work_left;
    const predraw_input *resolved;
    predraw1_window window;
} predraw_bc_state;

static inline void predraw_bc_resolve_with(predraw_bc_state *state, const predraw_input *input) {
    if (state->resolved == input) return;
    memset(&state->window, 0, sizeof state->window);
    state->window.resolver = input->resolver;
    state->resolved = input;
}

/* Clears the rows, and allows for their work. Gives 0 if they do not fit. */
static inline int predraw_bc_start_rows(const predraw_bytecode *program, const predraw_call *call,
                                        predraw_bc_state *state) {
    const predraw_input *const range = call->inputs + program->rows_input;
    const uint64_t count = predraw1_load32(range->data, range->data ? range->size : 0, 4);
    const int overflows = count && program->row_work_limit > (UINT64_MAX - state->work_left) / count;
    state->work_left = overflows ? UINT64_MAX : state->work_left + count * program->row_work_limit;
    if (!call->uniforms) return 1;
    if (count * program->row_size > call->uniforms_size - program->uniforms_size) return 0;
    state->rows = (unsigned char *)call->uniforms + program->uniforms_size;
    state->rows_size = (size_t)(count * program->row_size);
    memset(state->rows, 0, state->rows_size);
    return 1;
}

#define PREDRAW_BC_WORD(n) predraw_bc_word(code, n)
#define PREDRAW_BC_READ(width, n) predraw1_load##width(frame + PREDRAW_BC_WORD(n), 8, 0)
#define PREDRAW_BC_MOVE(width) predraw1_store##width(frame + PREDRAW_BC_WORD(0), 8, 0, PREDRAW_BC_READ(width, 1))
#define PREDRAW_BC_OFFSET (PREDRAW_BC_READ(64, 0) + PREDRAW_BC_WORD(1))
#define PREDRAW_BC_INPUT (input = call->inputs + PREDRAW_BC_WORD(0), data = input->data, size = data ? input->size : 0)
#define PREDRAW_BC_PUT(width, value) (predraw1_store##width(next, 8, 0, value), next += (width) / 8)
#define PREDRAW_BC_EACH(words, effect) do { effect; code += 4 * (words); } while (--count); continue

static inline const char *predraw_bytecode_run(const predraw_bytecode *program, const predraw_call *call) {
    unsigned char *const frame = (unsigned char *)call->scratch, *next;
    const unsigned char *code = program->code, *block = code;
    predraw_bc_state state;
    if (!code) return "the program is not open";
    if (!frame || call->scratch_size < program->scratch_size) return "the scratch memory is too small";
    if (call->input_count < program->input_count) return "there are too few inputs";
    if (call->specialization && call->constant_count < program->constant_count) return "there are too few constants";
    if (call->uniforms && call->uniforms_size < program->uniforms_size) return "the uniforms do not fit";
    if (call->push && call->push_size < program->push_size) return "the push constants do not fit";
    memset(&state, 0, sizeof state);
    state.work_left = program->work_limit;
    if (program->row_size && !predraw_bc_start_rows(program, call, &state)) return "the rows do not fit";
    predraw_bc_copy(frame, program->image, program->image_size);
    next = frame + program->image_size;

    for (;;) {
        const uint32_t opcode = predraw1_load16(code, 2, 0);
        uint32_t count = predraw1_load16(code + 2, 2, 0);
        const predraw_input *input;
        const void *data;
        unsigned char *variable;
        size_t size;
        code += 4;
        switch (opcode) {
        /* Generated: cases */
        case 0: /* end */
            goto end;
        case 1: /* jump */
            break;
        case 2: /* branch */
            if (PREDRAW_BC_READ(8, 0)) { code += 4; break; } code += 8; continue;
        case 3: /* size64 */
            PREDRAW_BC_INPUT; code += 4; PREDRAW_BC_EACH(0, PREDRAW_BC_PUT(64, size));
        case 4: /* specialize64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, call->specialization ? call->specialization[PREDRAW_BC_WORD(0)] :
                PREDRAW_BC_READ(64, 1)));
        case 5: /* move_if32 */
            size = PREDRAW_BC_READ(8, 0); code += 4; PREDRAW_BC_EACH(2, if (size) PREDRAW_BC_MOVE(32));
        case 6: /* move_if64 */
            size = PREDRAW_BC_READ(8, 0); code += 4; PREDRAW_BC_EACH(2, if (size) PREDRAW_BC_MOVE(64));
        case 7: /* copy8 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, PREDRAW_BC_READ(8, 0)));
        case 8: /* move8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_MOVE(8));
        case 9: /* input8 */
            PREDRAW_BC_INPUT; code += 4; PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_load8(data, size,
                PREDRAW_BC_WORD(0))));
        case 10: /* load_input8 */
            PREDRAW_BC_INPUT; code += 4; PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_load8(data, size,
                PREDRAW_BC_OFFSET)));
        case 11: /* load_frame8 */
            data = frame + PREDRAW_BC_WORD(0); size = PREDRAW_BC_WORD(1); code += 8; PREDRAW_BC_EACH(2,
                PREDRAW_BC_PUT(32, predraw1_load8(data, size, PREDRAW_BC_OFFSET)));
        case 12: /* load_table8 */
            data = program->tables + PREDRAW_BC_WORD(0); size = PREDRAW_BC_WORD(1); code += 8; PREDRAW_BC_EACH(2,
                PREDRAW_BC_PUT(32, predraw1_load8(data, size, PREDRAW_BC_OFFSET)));
        case 13: /* load_address8 */
            predraw_bc_resolve_with(&state, call->inputs + PREDRAW_BC_WORD(0)); code += 4; PREDRAW_BC_EACH(2,
                PREDRAW_BC_PUT(32, predraw1_address8(&state.window, PREDRAW_BC_OFFSET)));
        case 14: /* load_element8 */
            predraw_bc_resolve_with(&state, call->inputs + PREDRAW_BC_WORD(0)); code += 4; PREDRAW_BC_EACH(3,
                PREDRAW_BC_PUT(32, predraw1_element8(&state.window, PREDRAW_BC_OFFSET, PREDRAW_BC_READ(64, 2))));
        case 15: /* store_frame8 */
            variable = frame + PREDRAW_BC_WORD(0); size = PREDRAW_BC_WORD(1); code += 8; PREDRAW_BC_EACH(3,
                predraw1_store8(variable, size, PREDRAW_BC_OFFSET, PREDRAW_BC_READ(8, 2)));
        case 16: /* store_row8 */
            variable = state.rows; size = state.rows_size;PREDRAW_BC_EACH(3, predraw1_store8(variable, size,
                PREDRAW_BC_OFFSET, PREDRAW_BC_READ(8, 2)));
        case 17: /* copy16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, PREDRAW_BC_READ(16, 0)));
        case 18: /* move16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_MOVE(16));
        case 19: /* input16 */
            PREDRAW_BC_INPUT; code += 4; PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_load16(data, size,
                PREDRAW_BC_WORD(0))));
        case 20: /* load_input16 */
            PREDRAW_BC_INPUT; code += 4; PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_load16(data, size,
                PREDRAW_BC_OFFSET)));
        case 21: /* load_frame16 */
            data = frame + PREDRAW_BC_WORD(0); size = PREDRAW_BC_WORD(1); code += 8; PREDRAW_BC_EACH(2,
                PREDRAW_BC_PUT(32, predraw1_load16(data, size, PREDRAW_BC_OFFSET)));
        case 22: /* load_table16 */
            data = program->tables + PREDRAW_BC_WORD(0); size = PREDRAW_BC_WORD(1); code += 8; PREDRAW_BC_EACH(2,
                PREDRAW_BC_PUT(32, predraw1_load16(data, size, PREDRAW_BC_OFFSET)));
        case 23: /* load_address16 */
            predraw_bc_resolve_with(&state, call->inputs + PREDRAW_BC_WORD(0)); code += 4; PREDRAW_BC_EACH(2,
                PREDRAW_BC_PUT(32, predraw1_address16(&state.window, PREDRAW_BC_OFFSET)));
        case 24: /* load_element16 */
            predraw_bc_resolve_with(&state, call->inputs + PREDRAW_BC_WORD(0)); code += 4; PREDRAW_BC_EACH(3,
                PREDRAW_BC_PUT(32, predraw1_element16(&state.window, PREDRAW_BC_OFFSET, PREDRAW_BC_READ(64, 2))));
        case 25: /* store_frame16 */
            variable = frame + PREDRAW_BC_WORD(0); size = PREDRAW_BC_WORD(1); code += 8; PREDRAW_BC_EACH(3,
                predraw1_store16(variable, size, PREDRAW_BC_OFFSET, PREDRAW_BC_READ(16, 2)));
        case 26: /* store_row16 */
            variable = state.rows; size = state.rows_size;PREDRAW_BC_EACH(3, predraw1_store16(variable, size,
                PREDRAW_BC_OFFSET, PREDRAW_BC_READ(16, 2)));
        case 27: /* copy32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, PREDRAW_BC_READ(32, 0)));
        case 28: /* move32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_MOVE(32));
        case 29: /* input32 */
            PREDRAW_BC_INPUT; code += 4; PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_load32(data, size,
                PREDRAW_BC_WORD(0))));
        case 30: /* load_input32 */
            PREDRAW_BC_INPUT; code += 4; PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_load32(data, size,
                PREDRAW_BC_OFFSET)));
        case 31: /* load_frame32 */
            data = frame + PREDRAW_BC_WORD(0); size = PREDRAW_BC_WORD(1); code += 8; PREDRAW_BC_EACH(2,
                PREDRAW_BC_PUT(32, predraw1_load32(data, size, PREDRAW_BC_OFFSET)));
        case 32: /* load_table32 */
            data = program->tables + PREDRAW_BC_WORD(0); size = PREDRAW_BC_WORD(1); code += 8; PREDRAW_BC_EACH(2,
                PREDRAW_BC_PUT(32, predraw1_load32(data, size, PREDRAW_BC_OFFSET)));
        case 33: /* load_address32 */
            predraw_bc_resolve_with(&state, call->inputs + PREDRAW_BC_WORD(0)); code += 4; PREDRAW_BC_EACH(2,
                PREDRAW_BC_PUT(32, predraw1_address32(&state.window, PREDRAW_BC_OFFSET)));
        case 34: /* load_element32 */
            predraw_bc_resolve_with(&state, call->inputs + PREDRAW_BC_WORD(0)); code += 4; PREDRAW_BC_EACH(3,
                PREDRAW_BC_PUT(32, predraw1_element32(&state.window, PREDRAW_BC_OFFSET, PREDRAW_BC_READ(64, 2))));
        case 35: /* store_frame32 */
            variable = frame + PREDRAW_BC_WORD(0); size = PREDRAW_BC_WORD(1); code += 8; PREDRAW_BC_EACH(3,
                predraw1_store32(variable, size, PREDRAW_BC_OFFSET, PREDRAW_BC_READ(32, 2)));
        case 36: /* store_row32 */
            variable = state.rows; size = state.rows_size;PREDRAW_BC_EACH(3, predraw1_store32(variable, size,
                PREDRAW_BC_OFFSET, PREDRAW_BC_READ(32, 2)));
        case 37: /* copy64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, PREDRAW_BC_READ(64, 0)));
        case 38: /* move64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_MOVE(64));
        case 39: /* input64 */
            PREDRAW_BC_INPUT; code += 4; PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_load64(data, size,
                PREDRAW_BC_WORD(0))));
        case 40: /* load_input64 */
            PREDRAW_BC_INPUT; code += 4; PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_load64(data, size,
                PREDRAW_BC_OFFSET)));
        case 41: /* load_frame64 */
            data = frame + PREDRAW_BC_WORD(0); size = PREDRAW_BC_WORD(1); code += 8; PREDRAW_BC_EACH(2,
                PREDRAW_BC_PUT(64, predraw1_load64(data, size, PREDRAW_BC_OFFSET)));
        case 42: /* load_table64 */
            data = program->tables + PREDRAW_BC_WORD(0); size = PREDRAW_BC_WORD(1); code += 8; PREDRAW_BC_EACH(2,
                PREDRAW_BC_PUT(64, predraw1_load64(data, size, PREDRAW_BC_OFFSET)));
        case 43: /* load_address64 */
            predraw_bc_resolve_with(&state, call->inputs + PREDRAW_BC_WORD(0)); code += 4; PREDRAW_BC_EACH(2,
                PREDRAW_BC_PUT(64, predraw1_address64(&state.window, PREDRAW_BC_OFFSET)));
        case 44: /* load_element64 */
            predraw_bc_resolve_with(&state, call->inputs + PREDRAW_BC_WORD(0)); code += 4; PREDRAW_BC_EACH(3,
                PREDRAW_BC_PUT(64, predraw1_element64(&state.window, PREDRAW_BC_OFFSET, PREDRAW_BC_READ(64, 2))));
        case 45: /* store_frame64 */
            variable = frame + PREDRAW_BC_WORD(0); size = PREDRAW_BC_WORD(1); code += 8; PREDRAW_BC_EACH(3,
                predraw1_store64(variable, size, PREDRAW_BC_OFFSET, PREDRAW_BC_READ(64, 2)));
        case 46: /* store_row64 */
            variable = state.rows; size = state.rows_size;PREDRAW_BC_EACH(3, predraw1_store64(variable, size,
                PREDRAW_BC_OFFSET, PREDRAW_BC_READ(64, 2)));
        case 47: /* and, 1 bits from 1 1 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_and_1(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 48: /* or, 1 bits from 1 1 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_or_1(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 49: /* xor, 1 bits from 1 1 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_xor_1(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 50: /* select, 1 bits from 1 1 1 */
            PREDRAW_BC_EACH(3, PREDRAW_BC_PUT(32, predraw1_select_1(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1),
                PREDRAW_BC_READ(8, 2))));
        case 51: /* eq, 1 bits from 1 1 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_eq_1(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 52: /* and, 8 bits from 8 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_and_8(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 53: /* or, 8 bits from 8 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_or_8(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 54: /* xor, 8 bits from 8 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_xor_8(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 55: /* select, 8 bits from 1 8 8 */
            PREDRAW_BC_EACH(3, PREDRAW_BC_PUT(32, predraw1_select_8_1(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1),
                PREDRAW_BC_READ(8, 2))));
        case 56: /* eq, 1 bits from 8 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_eq_1_8(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 57: /* and, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_and_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 58: /* or, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_or_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 59: /* xor, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_xor_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 60: /* select, 16 bits from 1 16 16 */
            PREDRAW_BC_EACH(3, PREDRAW_BC_PUT(32, predraw1_select_16_1(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(16, 1),
                PREDRAW_BC_READ(16, 2))));
        case 61: /* eq, 1 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_eq_1_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 62: /* and, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_and_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 63: /* or, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_or_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 64: /* xor, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_xor_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 65: /* select, 32 bits from 1 32 32 */
            PREDRAW_BC_EACH(3, PREDRAW_BC_PUT(32, predraw1_select_32_1(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(32, 1),
                PREDRAW_BC_READ(32, 2))));
        case 66: /* eq, 1 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_eq_1_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 67: /* and, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_and_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 68: /* or, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_or_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 69: /* xor, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_xor_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 70: /* select, 64 bits from 1 64 64 */
            PREDRAW_BC_EACH(3, PREDRAW_BC_PUT(64, predraw1_select_64_1(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(64, 1),
                PREDRAW_BC_READ(64, 2))));
        case 71: /* eq, 1 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_eq_1_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 72: /* add, 8 bits from 8 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_add_8(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 73: /* sub, 8 bits from 8 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_sub_8(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 74: /* mul, 8 bits from 8 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_mul_8(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 75: /* udiv, 8 bits from 8 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_udiv_8(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 76: /* urem, 8 bits from 8 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_urem_8(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 77: /* shl, 8 bits from 8 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_shl_8(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 78: /* shr, 8 bits from 8 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_shr_8(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 79: /* ult, 1 bits from 8 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_ult_1_8(PREDRAW_BC_READ(8, 0), PREDRAW_BC_READ(8, 1))));
        case 80: /* uresize, 8 bits from 1 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_uresize_8_1(PREDRAW_BC_READ(8, 0))));
        case 81: /* add, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_add_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 82: /* sub, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_sub_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 83: /* mul, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_mul_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 84: /* udiv, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_udiv_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 85: /* urem, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_urem_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 86: /* shl, 16 bits from 16 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_shl_16_8(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(8, 1))));
        case 87: /* shr, 16 bits from 16 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_shr_16_8(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(8, 1))));
        case 88: /* ult, 1 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_ult_1_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 89: /* uresize, 16 bits from 1 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_uresize_16_1(PREDRAW_BC_READ(8, 0))));
        case 90: /* uresize, 16 bits from 8 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_uresize_16_8(PREDRAW_BC_READ(8, 0))));
        case 91: /* add, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_add_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 92: /* sub, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_sub_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 93: /* mul, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_mul_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 94: /* udiv, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_udiv_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 95: /* urem, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_urem_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 96: /* shl, 32 bits from 32 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_shl_32_8(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(8, 1))));
        case 97: /* shr, 32 bits from 32 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_shr_32_8(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(8, 1))));
        case 98: /* ult, 1 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_ult_1_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 99: /* uresize, 32 bits from 1 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_uresize_32_1(PREDRAW_BC_READ(8, 0))));
        case 100: /* uresize, 32 bits from 8 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_uresize_32_8(PREDRAW_BC_READ(8, 0))));
        case 101: /* uresize, 32 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_uresize_32_16(PREDRAW_BC_READ(16, 0))));
        case 102: /* add, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_add_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 103: /* sub, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_sub_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 104: /* mul, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_mul_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 105: /* udiv, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_udiv_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 106: /* urem, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_urem_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 107: /* shl, 64 bits from 64 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_shl_64_8(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(8, 1))));
        case 108: /* shr, 64 bits from 64 8 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_shr_64_8(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(8, 1))));
        case 109: /* ult, 1 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_ult_1_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 110: /* uresize, 64 bits from 1 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_uresize_64_1(PREDRAW_BC_READ(8, 0))));
        case 111: /* uresize, 64 bits from 8 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_uresize_64_8(PREDRAW_BC_READ(8, 0))));
        case 112: /* uresize, 64 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_uresize_64_16(PREDRAW_BC_READ(16, 0))));
        case 113: /* uresize, 64 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_uresize_64_32(PREDRAW_BC_READ(32, 0))));
        case 114: /* feq, 1 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_feq_1_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 115: /* flt, 1 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_flt_1_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 116: /* fle, 1 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_fle_1_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 117: /* fadd, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_fadd_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 118: /* fsub, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_fsub_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 119: /* fmul, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_fmul_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 120: /* fdiv, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_fdiv_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 121: /* ldexp, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_ldexp_16(PREDRAW_BC_READ(16, 0), (PREDRAW_BC_READ(16, 1) &
                0x7fffu) <= 0x6c00u ? PREDRAW_BC_READ(16, 1) : 0)));
        case 122: /* sqrt, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_sqrt_16(PREDRAW_BC_READ(16, 0))));
        case 123: /* trunc, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_trunc_16(PREDRAW_BC_READ(16, 0))));
        case 124: /* floor, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_floor_16(PREDRAW_BC_READ(16, 0))));
        case 125: /* ceil, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_ceil_16(PREDRAW_BC_READ(16, 0))));
        case 126: /* rint, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_rint_16(PREDRAW_BC_READ(16, 0))));
        case 127: /* sin, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_sin_16(PREDRAW_BC_READ(16, 0))));
        case 128: /* cos, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_cos_16(PREDRAW_BC_READ(16, 0))));
        case 129: /* tan, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_tan_16(PREDRAW_BC_READ(16, 0))));
        case 130: /* asin, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_asin_16(PREDRAW_BC_READ(16, 0))));
        case 131: /* acos, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_acos_16(PREDRAW_BC_READ(16, 0))));
        case 132: /* atan, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_atan_16(PREDRAW_BC_READ(16, 0))));
        case 133: /* atan2, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_atan2_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 134: /* sinh, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_sinh_16(PREDRAW_BC_READ(16, 0))));
        case 135: /* cosh, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_cosh_16(PREDRAW_BC_READ(16, 0))));
        case 136: /* tanh, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_tanh_16(PREDRAW_BC_READ(16, 0))));
        case 137: /* asinh, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_asinh_16(PREDRAW_BC_READ(16, 0))));
        case 138: /* acosh, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_acosh_16(PREDRAW_BC_READ(16, 0))));
        case 139: /* atanh, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_atanh_16(PREDRAW_BC_READ(16, 0))));
        case 140: /* pow, 16 bits from 16 16 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_pow_16(PREDRAW_BC_READ(16, 0), PREDRAW_BC_READ(16, 1))));
        case 141: /* exp, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_exp_16(PREDRAW_BC_READ(16, 0))));
        case 142: /* log, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_log_16(PREDRAW_BC_READ(16, 0))));
        case 143: /* exp2, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_exp2_16(PREDRAW_BC_READ(16, 0))));
        case 144: /* log2, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_log2_16(PREDRAW_BC_READ(16, 0))));
        case 145: /* fresize, 16 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fresize_16_32(PREDRAW_BC_READ(32, 0))));
        case 146: /* fresize, 16 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fresize_16_64(PREDRAW_BC_READ(64, 0))));
        case 147: /* from_unsigned, 16 bits from 8 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_from_unsigned_16_8(PREDRAW_BC_READ(8, 0))));
        case 148: /* from_unsigned, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_from_unsigned_16(PREDRAW_BC_READ(16, 0))));
        case 149: /* from_unsigned, 16 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_from_unsigned_16_32(PREDRAW_BC_READ(32, 0))));
        case 150: /* from_unsigned, 16 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_from_unsigned_16_64(PREDRAW_BC_READ(64, 0))));
        case 151: /* fix, 8 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fix_8_16(PREDRAW_BC_READ(16, 0) < 0x5c00u ?
                PREDRAW_BC_READ(16, 0) : 0)));
        case 152: /* fix, 16 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fix_16(PREDRAW_BC_READ(16, 0) < 0x7c00u ? PREDRAW_BC_READ(16,
                0) : 0)));
        case 153: /* fix, 32 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fix_32_16(PREDRAW_BC_READ(16, 0) < 0x7c00u ?
                PREDRAW_BC_READ(16, 0) : 0)));
        case 154: /* fix, 64 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_fix_64_16(PREDRAW_BC_READ(16, 0) < 0x7c00u ?
                PREDRAW_BC_READ(16, 0) : 0)));
        case 155: /* feq, 1 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_feq_1_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 156: /* flt, 1 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_flt_1_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 157: /* fle, 1 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_fle_1_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 158: /* fadd, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_fadd_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 159: /* fsub, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_fsub_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 160: /* fmul, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_fmul_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 161: /* fdiv, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_fdiv_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 162: /* ldexp, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_ldexp_32(PREDRAW_BC_READ(32, 0), (PREDRAW_BC_READ(32, 1) &
                0x7fffffffu) <= 0x45800000u ? PREDRAW_BC_READ(32, 1) : 0)));
        case 163: /* sqrt, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_sqrt_32(PREDRAW_BC_READ(32, 0))));
        case 164: /* trunc, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_trunc_32(PREDRAW_BC_READ(32, 0))));
        case 165: /* floor, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_floor_32(PREDRAW_BC_READ(32, 0))));
        case 166: /* ceil, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_ceil_32(PREDRAW_BC_READ(32, 0))));
        case 167: /* rint, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_rint_32(PREDRAW_BC_READ(32, 0))));
        case 168: /* sin, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_sin_32(PREDRAW_BC_READ(32, 0))));
        case 169: /* cos, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_cos_32(PREDRAW_BC_READ(32, 0))));
        case 170: /* tan, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_tan_32(PREDRAW_BC_READ(32, 0))));
        case 171: /* asin, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_asin_32(PREDRAW_BC_READ(32, 0))));
        case 172: /* acos, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_acos_32(PREDRAW_BC_READ(32, 0))));
        case 173: /* atan, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_atan_32(PREDRAW_BC_READ(32, 0))));
        case 174: /* atan2, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_atan2_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 175: /* sinh, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_sinh_32(PREDRAW_BC_READ(32, 0))));
        case 176: /* cosh, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_cosh_32(PREDRAW_BC_READ(32, 0))));
        case 177: /* tanh, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_tanh_32(PREDRAW_BC_READ(32, 0))));
        case 178: /* asinh, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_asinh_32(PREDRAW_BC_READ(32, 0))));
        case 179: /* acosh, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_acosh_32(PREDRAW_BC_READ(32, 0))));
        case 180: /* atanh, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_atanh_32(PREDRAW_BC_READ(32, 0))));
        case 181: /* pow, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_pow_32(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 182: /* exp, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_exp_32(PREDRAW_BC_READ(32, 0))));
        case 183: /* log, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_log_32(PREDRAW_BC_READ(32, 0))));
        case 184: /* exp2, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_exp2_32(PREDRAW_BC_READ(32, 0))));
        case 185: /* log2, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_log2_32(PREDRAW_BC_READ(32, 0))));
        case 186: /* fresize, 32 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fresize_32_16(PREDRAW_BC_READ(16, 0))));
        case 187: /* fresize, 32 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fresize_32_64(PREDRAW_BC_READ(64, 0))));
        case 188: /* from_unsigned, 32 bits from 8 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_from_unsigned_32_8(PREDRAW_BC_READ(8, 0))));
        case 189: /* from_unsigned, 32 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_from_unsigned_32_16(PREDRAW_BC_READ(16, 0))));
        case 190: /* from_unsigned, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_from_unsigned_32(PREDRAW_BC_READ(32, 0))));
        case 191: /* from_unsigned, 32 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_from_unsigned_32_64(PREDRAW_BC_READ(64, 0))));
        case 192: /* fix, 8 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fix_8_32(PREDRAW_BC_READ(32, 0) < 0x43800000u ?
                PREDRAW_BC_READ(32, 0) : 0)));
        case 193: /* fix, 16 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fix_16_32(PREDRAW_BC_READ(32, 0) < 0x47800000u ?
                PREDRAW_BC_READ(32, 0) : 0)));
        case 194: /* fix, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fix_32(PREDRAW_BC_READ(32, 0) < 0x4f800000u ?
                PREDRAW_BC_READ(32, 0) : 0)));
        case 195: /* fix, 64 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_fix_64_32(PREDRAW_BC_READ(32, 0) < 0x5f800000u ?
                PREDRAW_BC_READ(32, 0) : 0)));
        case 196: /* feq, 1 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_feq_1_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 197: /* flt, 1 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_flt_1_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 198: /* fle, 1 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw1_fle_1_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 199: /* fadd, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_fadd_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 200: /* fsub, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_fsub_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 201: /* fmul, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_fmul_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 202: /* fdiv, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_fdiv_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 203: /* ldexp, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_ldexp_64(PREDRAW_BC_READ(64, 0), (PREDRAW_BC_READ(64, 1) &
                0x7fffffffffffffffu) <= 0x40b0000000000000u ? PREDRAW_BC_READ(64, 1) : 0)));
        case 204: /* sqrt, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_sqrt_64(PREDRAW_BC_READ(64, 0))));
        case 205: /* trunc, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_trunc_64(PREDRAW_BC_READ(64, 0))));
        case 206: /* floor, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_floor_64(PREDRAW_BC_READ(64, 0))));
        case 207: /* ceil, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_ceil_64(PREDRAW_BC_READ(64, 0))));
        case 208: /* rint, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_rint_64(PREDRAW_BC_READ(64, 0))));
        case 209: /* sin, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_sin_64(PREDRAW_BC_READ(64, 0))));
        case 210: /* cos, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_cos_64(PREDRAW_BC_READ(64, 0))));
        case 211: /* tan, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_tan_64(PREDRAW_BC_READ(64, 0))));
        case 212: /* asin, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_asin_64(PREDRAW_BC_READ(64, 0))));
        case 213: /* acos, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_acos_64(PREDRAW_BC_READ(64, 0))));
        case 214: /* atan, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_atan_64(PREDRAW_BC_READ(64, 0))));
        case 215: /* atan2, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_atan2_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 216: /* sinh, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_sinh_64(PREDRAW_BC_READ(64, 0))));
        case 217: /* cosh, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_cosh_64(PREDRAW_BC_READ(64, 0))));
        case 218: /* tanh, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_tanh_64(PREDRAW_BC_READ(64, 0))));
        case 219: /* asinh, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_asinh_64(PREDRAW_BC_READ(64, 0))));
        case 220: /* acosh, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_acosh_64(PREDRAW_BC_READ(64, 0))));
        case 221: /* atanh, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_atanh_64(PREDRAW_BC_READ(64, 0))));
        case 222: /* pow, 64 bits from 64 64 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw1_pow_64(PREDRAW_BC_READ(64, 0), PREDRAW_BC_READ(64, 1))));
        case 223: /* exp, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_exp_64(PREDRAW_BC_READ(64, 0))));
        case 224: /* log, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_log_64(PREDRAW_BC_READ(64, 0))));
        case 225: /* exp2, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_exp2_64(PREDRAW_BC_READ(64, 0))));
        case 226: /* log2, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_log2_64(PREDRAW_BC_READ(64, 0))));
        case 227: /* fresize, 64 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_fresize_64_16(PREDRAW_BC_READ(16, 0))));
        case 228: /* fresize, 64 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_fresize_64_32(PREDRAW_BC_READ(32, 0))));
        case 229: /* from_unsigned, 64 bits from 8 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_from_unsigned_64_8(PREDRAW_BC_READ(8, 0))));
        case 230: /* from_unsigned, 64 bits from 16 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_from_unsigned_64_16(PREDRAW_BC_READ(16, 0))));
        case 231: /* from_unsigned, 64 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_from_unsigned_64_32(PREDRAW_BC_READ(32, 0))));
        case 232: /* from_unsigned, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_from_unsigned_64(PREDRAW_BC_READ(64, 0))));
        case 233: /* fix, 8 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fix_8_64(PREDRAW_BC_READ(64, 0) < 0x4070000000000000u ?
                PREDRAW_BC_READ(64, 0) : 0)));
        case 234: /* fix, 16 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fix_16_64(PREDRAW_BC_READ(64, 0) < 0x40f0000000000000u ?
                PREDRAW_BC_READ(64, 0) : 0)));
        case 235: /* fix, 32 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw1_fix_32_64(PREDRAW_BC_READ(64, 0) < 0x41f0000000000000u ?
                PREDRAW_BC_READ(64, 0) : 0)));
        case 236: /* fix, 64 bits from 64 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(64, predraw1_fix_64(PREDRAW_BC_READ(64, 0) < 0x43f0000000000000u ?
                PREDRAW_BC_READ(64, 0) : 0)));
        case 237: /* reciprocal, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw_bc_reciprocal(PREDRAW_BC_READ(32, 0))));
        case 238: /* highest_bit, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw_bc_highest_bit(PREDRAW_BC_READ(32, 0))));
        case 239: /* count_ones, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw_bc_count_ones(PREDRAW_BC_READ(32, 0))));
        case 240: /* to_signed, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw_bc_to_signed(PREDRAW_BC_READ(32, 0))));
        case 241: /* to_unsigned, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw_bc_to_unsigned(PREDRAW_BC_READ(32, 0))));
        case 242: /* from_signed, 32 bits from 32 */
            PREDRAW_BC_EACH(1, PREDRAW_BC_PUT(32, predraw_bc_from_signed(PREDRAW_BC_READ(32, 0))));
        case 243: /* clamp, 32 bits from 32 32 32 */
            PREDRAW_BC_EACH(3, PREDRAW_BC_PUT(32, predraw_bc_clamp(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1),
                PREDRAW_BC_READ(32, 2))));
        case 244: /* minimum, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw_bc_minimum(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 245: /* maximum, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw_bc_maximum(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1))));
        case 246: /* high_product, 64 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(64, predraw_bc_high_product(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32,
                1))));
        case 247: /* shift_arithmetic, 32 bits from 32 32 */
            PREDRAW_BC_EACH(2, PREDRAW_BC_PUT(32, predraw_bc_shift_arithmetic(PREDRAW_BC_READ(32, 0),
                PREDRAW_BC_READ(32, 1))));
        case 248: /* dot4, 32 bits from 32 32 32 32 32 32 32 32 */
            PREDRAW_BC_EACH(8, PREDRAW_BC_PUT(32, predraw_bc_dot4(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1),
                PREDRAW_BC_READ(32, 2), PREDRAW_BC_READ(32, 3), PREDRAW_BC_READ(32, 4), PREDRAW_BC_READ(32, 5),
                PREDRAW_BC_READ(32, 6), PREDRAW_BC_READ(32, 7))));
        case 249: /* dot3, 32 bits from 32 32 32 32 32 32 */
            PREDRAW_BC_EACH(6, PREDRAW_BC_PUT(32, predraw_bc_dot3(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1),
                PREDRAW_BC_READ(32, 2), PREDRAW_BC_READ(32, 3), PREDRAW_BC_READ(32, 4), PREDRAW_BC_READ(32, 5))));
        case 250: /* dot2, 32 bits from 32 32 32 32 */
            PREDRAW_BC_EACH(4, PREDRAW_BC_PUT(32, predraw_bc_dot2(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1),
                PREDRAW_BC_READ(32, 2), PREDRAW_BC_READ(32, 3))));
        case 251: /* product_plus, 32 bits from 32 32 32 */
            PREDRAW_BC_EACH(3, PREDRAW_BC_PUT(32, predraw_bc_product_plus(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32,
                1), PREDRAW_BC_READ(32, 2))));
        case 252: /* plus_product, 32 bits from 32 32 32 */
            PREDRAW_BC_EACH(3, PREDRAW_BC_PUT(32, predraw_bc_plus_product(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32,
                1), PREDRAW_BC_READ(32, 2))));
        case 253: /* product_minus_product, 32 bits from 32 32 32 32 */
            PREDRAW_BC_EACH(4, PREDRAW_BC_PUT(32, predraw_bc_product_minus_product(PREDRAW_BC_READ(32, 0),
                PREDRAW_BC_READ(32, 1), PREDRAW_BC_READ(32, 2), PREDRAW_BC_READ(32, 3))));
        case 254: /* select_flt, 32 bits from 32 32 32 32 */
            PREDRAW_BC_EACH(4, PREDRAW_BC_PUT(32, predraw_bc_select_flt(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1),
                PREDRAW_BC_READ(32, 2), PREDRAW_BC_READ(32, 3))));
        case 255: /* select_fle, 32 bits from 32 32 32 32 */
            PREDRAW_BC_EACH(4, PREDRAW_BC_PUT(32, predraw_bc_select_fle(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1),
                PREDRAW_BC_READ(32, 2), PREDRAW_BC_READ(32, 3))));
        case 256: /* select_ult, 32 bits from 32 32 32 32 */
            PREDRAW_BC_EACH(4, PREDRAW_BC_PUT(32, predraw_bc_select_ult(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1),
                PREDRAW_BC_READ(32, 2), PREDRAW_BC_READ(32, 3))));
        case 257: /* select_ule, 32 bits from 32 32 32 32 */
            PREDRAW_BC_EACH(4, PREDRAW_BC_PUT(32, predraw_bc_select_ule(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1),
                PREDRAW_BC_READ(32, 2), PREDRAW_BC_READ(32, 3))));
        case 258: /* select_eq, 32 bits from 32 32 32 32 */
            PREDRAW_BC_EACH(4, PREDRAW_BC_PUT(32, predraw_bc_select_eq(PREDRAW_BC_READ(32, 0), PREDRAW_BC_READ(32, 1),
                PREDRAW_BC_READ(32, 2), PREDRAW_BC_READ(32, 3))));
        /* End of generated part */
        }
        /* Only a jump gets here, with the number of its block as the next word. */
        size = (size_t)(code - block) / 4;
        if (state.work_left < size) return "the program ran past its work limit";
        state.work_left -= size;
        code = block = program->code + 4 * (size_t)predraw_bc_word(program->blocks, PREDRAW_BC_WORD(0));
        next = frame + program->image_size;
    }
end:
    if (call->uniforms) predraw_bc_copy((unsigned char *)call->uniforms, frame, program->uniforms_size);
    if (call->push) predraw_bc_copy((unsigned char *)call->push, frame + program->uniforms_size, program->push_size);
    return NULL;
}

#undef PREDRAW_BC_WORD
#undef PREDRAW_BC_READ
#undef PREDRAW_BC_MOVE
#undef PREDRAW_BC_OFFSET
#undef PREDRAW_BC_INPUT
#undef PREDRAW_BC_PUT
#undef PREDRAW_BC_EACH

#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

#endif

"""The primitives as C functions on unsigned integers. A header defines only those that it calls.

Even `a + b` is a function, since written out it draws warnings when an operand is constant or both are the same.
"""

import functools
import re
from collections.abc import Iterable

from predraw.semantics.scalars import LIBRARY_PRIMITIVES, MANTISSA_BITS

PREFIX = "predraw1_"
"""Headers from different releases can meet in one file, so the number must rise when a definition here changes."""

RESOLVER = """\
#ifndef PREDRAW_RESOLVER
#define PREDRAW_RESOLVER
/* find gives the bytes at a buffer address, or those of a descriptor in an array, and sets how many may be read from
 * there. With NULL they read as zero. */
typedef struct predraw_resolver {
    const void *(*find)(void *context, uint64_t key, size_t *size);
    void *context;
} predraw_resolver;
#endif"""

C_TYPES = {1: "uint8_t", 8: "uint8_t", 16: "uint16_t", 32: "uint32_t", 64: "uint64_t"}

# `@` is the prefix. A and B are the operands a and b as numbers: floats, or integers too wide to be promoted to int.
_INTEGER_RESULTS = {
    "add": "A + B",
    "sub": "A - B",
    "mul": "A * B",
    "udiv": "b ? A / B : ~B",
    "urem": "b ? A % B : ~B",
    "and": "a & b",
    "or": "a | b",
    "xor": "a ^ b",
    "shl": "A << (B & {last_bit}u)",
    "shr": "A >> (B & {last_bit}u)",
    "uresize": "a",
    "select": "a ? b : c",
    "eq": "a == b",
    "ult": "a < b",
}
# NaN is told by its bits, which -ffinite-math-only cannot assume away.
_FROM_FLOATS = {
    "feq": "{ordered} && A <= B && B <= A",
    "flt": "{ordered} && A < B",
    "fle": "{ordered} && A <= B",
    "fix": "A",
}
_FLOAT_RESULTS = {
    "fadd": "A + B",
    "fsub": "A - B",
    "fmul": "A * B",
    "fdiv": "A / B",
    "sqrt": "sqrt((double)A)",
    "fresize": "A",
    "from_unsigned": "a",
    "ldexp": "ldexp((double)A, (int)B)",
    **{name: f"{name}((double)A)" for name in LIBRARY_PRIMITIVES},
    "atan2": "atan2((double)A, (double)B)",
    "pow": "pow((double)A, (double)B)",
}

_TO_FLOAT = """\
static inline {float} @float{width}({bits} bits) {{
    {float} x;
    memcpy(&x, &bits, sizeof x);
    /* Hide where x came from, so that no flag lets the compiler fuse or regroup operations. */
#if defined(__GNUC__) && defined(__SSE2_MATH__)
    __asm__("" : "+x"(x));
#elif defined(__GNUC__) && defined(__aarch64__)
    __asm__("" : "+w"(x));
#else
    {{ volatile {float} hidden = x; x = hidden; }}
#endif
    return x;
}}"""
_TO_BITS = (
    "static inline {bits} @bits{width}({float} x) {{ {bits} bits; memcpy(&bits, &x, sizeof bits); return bits; }}"
)
_SUPPORT = {
    "float32": _TO_FLOAT.format(float="float", width=32, bits="uint32_t"),
    "float64": _TO_FLOAT.format(float="double", width=64, bits="uint64_t"),
    "bits32": _TO_BITS.format(float="float", width=32, bits="uint32_t"),
    "bits64": _TO_BITS.format(float="double", width=64, bits="uint64_t"),
    "float16": """\
static inline double @float16(uint16_t half) {
    const uint64_t bits = half, exponent = bits >> 10 & 31u, fraction = bits & 1023u;
    uint64_t size = (exponent == 31u ? 2047u : exponent + 1008u) << 52 | fraction << 42;
    if (exponent == 0u) size = @bits64((double)fraction / 16777216.0);
    return @float64(bits >> 15 << 63 | size);
}""",
    "bits16": """\
static inline uint16_t @bits16(double x) {
    const uint64_t one = 1u, bits = @bits64(x), sign = bits >> 63 << 15;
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
}""",
}
_LOAD = """\
static inline {bits} @load{width}(const void *data, size_t size, uint64_t at) {{
    {bits} x = 0;
    if (size >= sizeof x && at <= size - sizeof x) memcpy(&x, (const unsigned char *)data + at, sizeof x);
    return x;
}}"""
_STORE = """\
static inline void @store{width}(unsigned char *data, size_t size, uint64_t at, {bits} x) {{
    if (size >= sizeof x && at <= size - sizeof x) memcpy(data + at, &x, sizeof x);
}}"""
# A window is the resolver's last answer. Reads mostly go on where the one before stopped, so few need a new one.
_SUPPORT["window"] = """\
typedef struct @window {
    const predraw_resolver *resolver;
    const void *data;
    size_t size;
    uint64_t key;
} @window;
static inline void @window_open(@window *window, uint64_t key) {
    const predraw_resolver *const resolver = window->resolver;
    size_t size = 0;
    window->data = resolver ? resolver->find(resolver->context, key, &size) : NULL;
    window->size = window->data ? size : 0;
    window->key = key;
}"""
_ELEMENT = """\
static inline {bits} @element{width}(@window *window, uint64_t at, uint64_t element) {{
    if (!window->data || window->key != element) @window_open(window, element);
    return @load{width}(window->data, window->size, at);
}}"""
_ADDRESS = """\
static inline {bits} @address{width}(@window *window, uint64_t address) {{
    if (window->size < sizeof({bits}) || address - window->key > window->size - sizeof({bits}))
        @window_open(window, address);
    return @load{width}(window->data, window->size, address - window->key);
}}"""
for _width in (8, 16, 32, 64):
    _SUPPORT[f"element{_width}"] = _ELEMENT.format(bits=C_TYPES[_width], width=_width)
    _SUPPORT[f"address{_width}"] = _ADDRESS.format(bits=C_TYPES[_width], width=_width)
    _SUPPORT[f"load{_width}"] = _LOAD.format(bits=C_TYPES[_width], width=_width)
    _SUPPORT[f"store{_width}"] = _STORE.format(bits=C_TYPES[_width], width=_width)

Helper = tuple[str, str]
"""A function's name without the prefix, and its definition."""


def support(name: str) -> Helper:
    """A load, a store, or a conversion between floats and their bits."""
    return name, _SUPPORT[name]


@functools.cache
def primitive(name: str, width: int, operand_widths: tuple[int, ...]) -> Helper:
    """The function for a primitive at these widths."""
    full_name = "_".join([name, *map(str, dict.fromkeys((width, *operand_widths)))])
    operands = list(zip("abc", operand_widths, strict=False))
    if name in _INTEGER_RESULTS:
        expression = _INTEGER_RESULTS[name].format(last_bit=width - 1)
        numbers = {letter: letter if size >= 32 else f"(uint32_t){letter}" for letter, size in operands}
    else:
        ordered = " && ".join(_is_number(letter, size) for letter, size in operands if size in MANTISSA_BITS)
        expression = (_FROM_FLOATS | _FLOAT_RESULTS)[name].format(ordered=ordered)
        numbers = {letter: f"@float{size}({letter})" for letter, size in operands}
    expression = re.sub(r"\b[AB]\b", lambda match: numbers[match[0].lower()], expression)
    if name in _FLOAT_RESULTS:
        result = f"@bits{width}(({'float' if width == 32 else 'double'})({expression}))"
    else:
        result = f"({C_TYPES[width]})({expression})"
    parameters = ", ".join(f"{C_TYPES[size]} {letter}" for letter, size in operands)
    return full_name, f"static inline {C_TYPES[width]} @{full_name}({parameters}) {{ return {result}; }}"


def definitions(helpers: Iterable[Helper]) -> list[str]:
    """These functions, each after those that it calls, and guarded so that headers can share them."""
    texts: dict[str, str] = {}

    def define(name: str, text: str) -> None:
        if name in texts:
            return
        for called in re.findall(r"@(\w+)", text):
            if called != name and called in _SUPPORT:
                define(*support(called))
        guard = (PREFIX + name).upper()
        texts[name] = f"#ifndef {guard}\n#define {guard}\n{text.replace('@', PREFIX)}\n#endif"

    for helper in sorted(helpers):
        define(*helper)
    return list(texts.values())


def _is_number(operand: str, width: int) -> str:
    sign = 1 << (width - 1)
    return f"({operand} & {sign - 1:#x}u) <= {sign - (1 << MANTISSA_BITS[width]):#x}u"

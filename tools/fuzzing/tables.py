"""Random constant tables, of every shape and in every spelling that GLSL has."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

from tools.fuzzing.expressions import expression
from tools.fuzzing.scope import Scope

_LENGTHS = (1, 2, 3, 4, 4, 5, 7, 8, 8, 9, 16, 16, 17, 32, 33, 64, 100)
_ODD_FLOATS = ("0.0", "-0.0", "1.0", "-1.0", "0.5", "0.1", "65504.0", "1e-7", "3e38", "16777216.0", "0.33333334")


class _Element(NamedTuple):
    type: str
    make: Callable[[], str]
    read: str
    """Turns the element `{0}` into a `uint`, and may use the index `{1}` again."""


def declare_table(scope: Scope, *, is_global: bool) -> list[str]:
    """Add a table to the scope, and give the lines that declare it."""
    shader, random = scope.shader, scope.shader.random
    element = _element(random)
    length = random.choice(_LENGTHS if element.type in ("uint", "int", "float", "bool") else _LENGTHS[:12])
    values = [element.make() for _ in range(length)]
    if shader.chance(0.25):
        values = random.choices(values[: random.randint(1, 4)], k=length)
    if element.type == "uint" and shader.has_specialization and not is_global and shader.chance(0.3):
        values[random.randrange(length)] = "special_count"
    name, (base, bracket, inner) = shader.new_name("table"), element.type.partition("[")
    type = f"{base}[{length}]{bracket}{inner}"
    whole = f"{type}({', '.join(values)})"
    spelling = random.choice(("const", "const", "variable", "passed") + (() if is_global else ("stores", "written")))
    lines = [f"{'const ' * (spelling == 'const')}{type} {name} = {whole};"]
    if spelling == "stores":
        stores = [f"{name}[{index}] = {value};" for index, value in enumerate(values)]
        lines = [f"{type} {name};", *random.sample(stores, length)]
    elif spelling == "written":
        index = random.choice((expression(scope, "uint", depth=1), f"{random.randrange(length)}u"))
        lines.append(f"if ({expression(scope, 'bool', depth=1)}) {name}[{index} % {length}u] = {element.make()};")
    if spelling == "passed":
        body = element.read.format(f"copy[at % {length}u]", "at")
        shader.declarations.append(f"uint read_{name}({type} copy, uint at) {{ return {body}; }}")
        scope.tables.append(lambda index: f"read_{name}({name}, {index})")
        return lines

    def read(index: str) -> str:
        if spelling == "const" and "special_" in index:
            # glslang writes an invalid module for a constant array at a specialization constant.
            index = f"successor({index})"
        place = random.choice((f"{index} % {length}u", f"min({index}, {length - 1}u)", f"int({index} % {length}u)"))
        if shader.chance(0.15):
            # The uniform keeps glslang from refusing a constant index that is out of range.
            index = f"(({index} ^ u.i[7].w) & 0x100001Fu)"
            return f"({index} < {length}u ? {element.read.format(f'{name}[{index}]', index)} : 9u)"
        return element.read.format(f"{name}[{place}]", index)

    scope.tables.append(read)
    return lines


def _element(random: Random) -> _Element:
    scalar = _scalar(random, random.choice(("uint", "uint", "int", "float", "bool")))
    shape = random.choice(("scalar",) * 5 + ("vector", "vector", "array", "structure", "matrix"))
    if shape == "scalar":
        return scalar
    if shape == "structure":
        count, weight = _scalar(random, "uint"), _scalar(random, "float")
        return _Element(
            "Entry",
            lambda: f"Entry({count.make()}, vec2({weight.make()}, {weight.make()}), {_scalar(random, 'bool').make()})",
            random.choice(("{0}.count", "floatBitsToUint({0}.weights.y)", "uint({0}.flag)", "digest({0})")),
        )
    if shape == "matrix":
        scalar = _scalar(random, "float")
        type, size, part = "mat2", 4, "{0}[{1} >> 4 & 1u]" + random.choice((".x", ".y"))
    else:
        size = random.randint(2, 4)
        vector = f"{scalar.type[0].replace('f', '')}vec{size}"
        type = vector if shape == "vector" else f"{scalar.type}[{size}]"
        part = random.choice((f"{{0}}[{random.randrange(size)}]", f"{{0}}[({{1}} >> 3) % {size}u]"))
    return _Element(
        type, lambda: f"{type}({', '.join(scalar.make() for _ in range(size))})", scalar.read.replace("{0}", part)
    )


def _scalar(random: Random, type: str) -> _Element:
    if type == "bool":
        return _Element(type, lambda: random.choice(("true", "false")), "uint({0})")
    if type == "float":
        scale = random.choice((1, 2, 16, 255, 1000))
        makers: tuple[Callable[[], str], ...] = (
            lambda: str(random.randint(-8, 8) / scale),
            lambda: str(random.randint(0, 255) / scale),
            lambda: random.choice(_ODD_FLOATS),
        )
        return _Element(type, random.choice(makers), "floatBitsToUint({0})")
    bits = random.choice((1, 2, 3, 4, 7, 8, 9, 16, 17, 32))
    if type == "int":
        return _Element(type, lambda: f"int({(random.getrandbits(bits) - (1 << bits - 1)) % 2**32}u)", "uint({0})")
    base, step = random.choice((0, 0, 1000, 2**32 - 5)), random.choice((1, 1, 1, 4, 3))
    return _Element(type, lambda: f"{(base + step * random.getrandbits(bits)) % 2**32}u", "{0}")

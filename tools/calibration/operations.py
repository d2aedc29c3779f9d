"""Prices each cost class as the slope of a statistic over a lengthening chain of that operation.

Four values take turns, as in `a = a * b; b = b * c; c = c * d; d = d * a`. Every result has two uses, so no compiler
can fuse or fold two steps, and several steps are in flight at once, so latency does not pass for throughput.
"""

from collections.abc import Mapping
from typing import NamedTuple

from tools.calibration.probing import Prober, Shader

_GROWTH = 32
# In a shorter chain, the shader's first load and last store decide AMD's throughput.
_SHORTEST_ALONE = 96
_SHORTEST_WITH_BALLAST = 8
BALLAST = "\n".join(f"w{k % 4} = w{k % 4} + w{(k + 1) % 4};" for k in range(384))
"""Uniform work and memory reads never run alone. Beside these varying additions, another unit's work is hidden."""


class _Probe(NamedTuple):
    type: str
    step: str
    """Gives `{a}` its next value from `{a}`, `{b}` and `{c}`. `{load}` reads a new place in a buffer."""
    besides: Mapping[str, int] = {}
    """The other operations in a step, whose classes come earlier in the table."""
    repeats: int = 1


def _unary(function: str) -> _Probe:
    return _Probe("float", f"{{a}} = {function}({{a}}) + {{b}};", {"float": 1})


_PROBES = {
    "float": _Probe("float", "{a} = {a} + {b};"),
    "integer": _Probe("uint", "{a} = {a} - {b};"),
    "modifier": _Probe("uint", "{a} = floatBitsToUint(abs(uintBitsToFloat({a}))) + {b};", {"integer": 1}),
    "select": _Probe("uint", "{a} = {a} < {b} ? {c} : {a};", {"integer": 1}),
    "multiply": _Probe("uint", "{a} = {a} * {b};"),
    "multiply_high": _Probe("uint", "{{ uint h, l; umulExtended({a}, {b}, h, l); {a} = h ^ {c}; }}", {"integer": 1}),
    "shift": _Probe("uint", "{a} = ({a} >> {b}) ^ {c};", {"integer": 1}),
    "convert": _Probe("uint", "{a} = floatBitsToUint(float({a})) ^ uint(uintBitsToFloat({b}));", {"integer": 1}, 2),
    "round": _unary("floor"),
    "reciprocal": _unary("1.0 / "),
    "rsq": _unary("inversesqrt"),
    "sqrt": _unary("sqrt"),
    "exp": _unary("exp2"),
    "trig": _unary("sin"),
    "divide": _Probe("uint", "{a} = ({a} / {b}) ^ {c};", {"integer": 1}),
    "load": _Probe("float", "sum += {load}; {a} = {a} + {b};", {"float": 1}),
    "texture": _Probe("float", "sum += textureLod(picture, vec2({a}, {b}), 0.0).x; {a} = {a} + {b};", {"float": 1}),
}


def addition_slope(prober: Prober, stage: str, statistic: str) -> float:
    """What one varying float addition adds to the statistic."""
    return _slope(prober, _PROBES["float"], stage, statistic, uniform=False)


def measure_costs(prober: Prober, stage: str, *, uniform: bool) -> dict[str, float]:
    """The price of each class, in varying float additions."""
    statistic = prober.target.statistics.cost
    unit = addition_slope(prober, stage, statistic)
    prices: dict[str, float] = {}
    for name, probe in _PROBES.items():
        price = _slope(prober, probe, stage, statistic, uniform=uniform) / unit
        # `sum` varies even in a uniform chain, as what a loaded value goes into usually does.
        price -= probe.step.count("sum +=") + sum(prices[other] * count for other, count in probe.besides.items())
        prices[name] = max(0.0, price / probe.repeats)
    return prices


def _slope(prober: Prober, probe: _Probe, stage: str, statistic: str, *, uniform: bool) -> float:
    has_ballast = uniform or "sum" in probe.step
    shortest = _SHORTEST_WITH_BALLAST if has_ballast else _SHORTEST_ALONE
    short, long = (Shader(stage, _body(probe, shortest + more, uniform, has_ballast)) for more in (0, _GROWTH))
    return prober.difference(short, long, statistic) / _GROWTH


def _body(probe: _Probe, steps: int, uniform: bool, has_ballast: bool) -> str:
    is_float = probe.type == "float"
    vector = "vec4" if is_float else "uvec4"
    start = "uniforms.seed" if uniform else "seed"
    lines = [
        f"precise {vector} start = {f'uintBitsToFloat({start})' if is_float else start};",
        f"precise {probe.type} v0 = start.x, v1 = start.y, v2 = start.z, v3 = start.w;",
        "precise vec4 rest = uintBitsToFloat(other);",
        "precise float sum = rest.x, w0 = rest.x, w1 = rest.y, w2 = rest.z, w3 = rest.w;",
    ]
    for k in range(steps):
        load = f"uniforms.table[{k}].x" if uniform else f"source.table[index + {16 * k}u]"
        lines.append(probe.step.format(a=f"v{k % 4}", b=f"v{(k + 1) % 4}", c=f"v{(k + 2) % 4}", load=load))
    lines.append(BALLAST if has_ballast else "")
    chain = f"{vector}(v0, v1, v2, v3)"
    lines.append(f"result = {f'floatBitsToUint({chain})' if is_float else chain};")
    lines.append("result ^= floatBitsToUint(vec4(w0 + sum, w1, w2, w3));")
    return "\n".join(lines)

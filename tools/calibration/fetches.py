"""Prices the combining of fetches, by compiling the same shaders with separate fetches and with combined ones.

The differences are fitted, by least squares, to the sum that the `fetches` pass computes.
"""

import itertools
from typing import NamedTuple

import numpy as np

from tools.calibration.operations import BALLAST, addition_slope
from tools.calibration.probing import Prober, Shader

_TERMS = ("literal_fetch", "fetch", "broadcast", "chunk", "pick")
_SIZES = (4, 8, 16, 32, 64, 128)
_BUSY = f"""
precise vec4 rest = uintBitsToFloat(other);
precise float w0 = rest.x, w1 = rest.y, w2 = rest.z, w3 = rest.w;
{BALLAST}
result ^= floatBitsToUint(vec4(w0, w1, w2, w3));"""


class _Case(NamedTuple):
    fetches: int
    components: int
    literal: bool
    scattered: bool


_CASES = [
    *(_Case(*case, scattered=False) for case in itertools.product((4, 8, 16), (1, 4), (True, False))),
    *(_Case(fetches, 1, literal=False, scattered=True) for fetches in (8, 16)),
]


def measure_subgroup_size(prober: Prober) -> int:
    """The smallest size that the driver gives a compute shader, before SPIR-V 1.6 or in it."""
    statistic = prober.target.statistics.size
    # Only the branch for the true size survives, and each is longer than the one before.
    work = "x = sin(x) + x.yzwx;" * 4
    branches = "".join(f"if (SIZE == {size}u) {{ {work * rank} }}" for rank, size in enumerate(_SIZES))
    body = f"vec4 x = uintBitsToFloat(seed); {branches} result = floatBitsToUint(x) + gl_SubgroupInvocationID;"
    sizes = []
    for environment in ("vulkan1.1", "vulkan1.3"):
        lengths = [
            prober.statistics(Shader("comp", body.replace("SIZE", size), environment))[statistic]
            for size in ("gl_SubgroupSize", *(f"{size}u" for size in _SIZES))
        ]
        misses = [abs(length - lengths[0]) for length in lengths[1:]]
        sizes.append(_SIZES[misses.index(min(misses))])
    return min(sizes)


def measure_fetch_prices(prober: Prober, stage: str, width: int) -> dict[str, dict[str, float]]:
    """The prices for each goal, with `width` lanes to a fetch. Cost stands in where a driver estimates no latency."""
    names = prober.target.statistics
    goals = {"throughput": names.cost, "latency": names.latency or names.cost, "size": names.size}
    counts = np.array([_counts(case, width) for case in _CASES], dtype=float)
    pairs = [(_separate(case), _combined(case, stage, width)) for case in _CASES]
    prices = {}
    for goal, statistic in goals.items():
        # So small a shader would otherwise wait for memory, and its throughput would only echo its latency.
        rest = _BUSY if goal == "throughput" else ""
        shaders = [(Shader(stage, before + rest), Shader(stage, after + rest)) for before, after in pairs]
        changes = np.array([prober.difference(before, after, statistic) for before, after in shaders])
        changes = changes / addition_slope(prober, stage, statistic)
        fitted = np.linalg.lstsq(counts, changes, rcond=None)[0]
        prices[goal] = dict(zip(_TERMS, map(float, fitted), strict=True))
        prices[goal]["margin"] = float(max(changes - counts @ fitted))
    return prices


def _counts(case: _Case, width: int) -> tuple[int, ...]:
    chunks = -(-case.fetches // width)
    return (
        -case.fetches * case.literal,
        -case.fetches * (not case.literal),
        case.fetches * case.components,
        chunks,
        (case.fetches - chunks) * case.scattered,
    )


def _offset(case: _Case, index: int) -> int:
    return 5 + (index**3 * 7919 % 100_003 if case.scattered else index)


def _fetch(case: _Case, offset: str) -> str:
    if case.literal:
        return f"texelFetch(texels, {offset})"
    return f"texelFetch(picture, uniforms.origin.xy + ivec2({offset}, 0), 0)"


def _separate(case: _Case) -> str:
    part = "xyzw"[: case.components]
    return _polynomial(case, "", [f"{_fetch(case, str(_offset(case, k)))}.{part}" for k in range(case.fetches)])


def _combined(case: _Case, stage: str, width: int) -> str:
    lane, broadcast = ("gl_SubgroupInvocationID", "subgroupBroadcast")
    if stage == "frag":
        lane, broadcast = ("(gl_SubgroupInvocationID & 3u)", "subgroupQuadBroadcast")
    part, lines = "xyzw"[: case.components], []
    for first in range(0, case.fetches, width):
        count = min(width, case.fetches - first)
        offset = f"int(min({lane}, {count - 1}u)) + {_offset(case, first)}"
        if case.scattered:
            offset = str(_offset(case, first + count - 1))
            for k in range(count - 1):
                offset = f"({lane} == {k}u ? {_offset(case, first + k)} : {offset})"
        lines.append(f"vec4 chunk{first // width} = {_fetch(case, offset)};")
    texels = [f"{broadcast}(chunk{k // width}.{part}, {k % width}u)" for k in range(case.fetches)]
    return _polynomial(case, "\n".join(lines), texels)


def _polynomial(case: _Case, prologue: str, texels: list[str]) -> str:
    part = "xyzw"[: case.components]
    steps = "\n".join(f"y.{part} = fma(y.{part}, x.{part}, {texel});" for texel in texels)
    return f"{prologue}\nvec4 x = uintBitsToFloat(seed), y = x;\n{steps}\nresult = floatBitsToUint(y);"

"""Measures the prices in a target's `[preamble]` and `[promote]` tables, with the driver's own compiler.

    python -m tools.calibrate_uniforms TARGET...

Each price is a slope over generated compute shaders, in float additions. Run it from the repository's root.
"""

import argparse
from collections.abc import Callable

from predraw.device.compiler import Compiler
from predraw.targets import load_target
from tools.calibration.operations import addition_slope
from tools.calibration.probing import Prober, Shader

_FEW, _MANY = 8, 24
_Step = Callable[[int], str]
_Slope = Callable[[_Step], float]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the prices of the preamble and promote passes.")
    parser.add_argument("targets", nargs="+", help="names, or paths of TOML files")
    with Compiler(jobs=1) as compiler:
        for name in parser.parse_args().targets:
            prices = measure(Prober(compiler, load_target(name)))
            print(f"{name}: {', '.join(f'{key} = {value:.2f}' for key, value in prices.items())}")


def measure(prober: Prober) -> dict[str, float]:
    slope, size_slope = (
        _slope(prober, name) for name in (prober.target.statistics.cost, prober.target.statistics.size)
    )
    plain = slope(lambda k: _multiply_add(k, "w.y"))
    stored = slope(lambda k: _multiply_add(k, _uniform(k)))
    shared = slope(lambda k: _division(k, 0)) - slope(lambda k: _multiplication(k, 0))
    return {
        "load": stored - plain,
        "fused_product": slope(lambda k: _sum(k, f"{_uniform(k)} * {_literal(k)}"))
        - slope(lambda k: _sum(k, _uniform(k))),
        "division": shared,
        "divisor": slope(lambda k: _division(k, k)) - slope(lambda k: _multiplication(k, k)) - shared,
        "per_constant": slope(lambda k: _multiply_add(k, _literal(k))) - plain,
        "per_use": slope(lambda k: _multiply_add(k, _literal(0))) - plain,
        "per_use_size": size_slope(lambda k: _bound(k, _literal(0))) - size_slope(lambda k: _bound(k, _uniform(0))),
    }


def _slope(prober: Prober, statistic: str) -> _Slope:
    unit = addition_slope(prober, "comp", statistic)

    def shader(step: _Step, steps: int) -> Shader:
        lines = ["vec4 v = uintBitsToFloat(seed), w = uintBitsToFloat(other); uvec4 n = seed;"]
        # These keep the arithmetic unit the bottleneck.
        lines += (_multiply_add(k, "w.x") for k in range(96))
        lines += map(step, range(steps))
        return Shader("comp", "\n".join([*lines, "result = floatBitsToUint(v) ^ n;"]))

    return lambda step: prober.difference(shader(step, _FEW), shader(step, _MANY), statistic) / (_MANY - _FEW) / unit


def _multiply_add(k: int, addend: str) -> str:
    return f"v[{k % 4}] = v[{k % 4}] * v[{(k + 1) % 4}] + {addend};"


def _sum(k: int, addend: str) -> str:
    return f"v[{k % 4}] = v[{k % 4}] * v[{(k + 1) % 4}] + v[{(k + 2) % 4}] * (v[{(k + 3) % 4}] + {addend});"


def _bound(k: int, limit: str) -> str:
    return f"v[{k % 4}] = max(v[{k % 4}], {limit}) * v[{(k + 1) % 4}];"


def _uniform(k: int) -> str:
    return f"uniforms.table[{k // 4}][{k % 4}]"


def _literal(k: int) -> str:
    return f"{0.1234567 + k / 7}"


def _division(k: int, divisor: int) -> str:
    return f"n[{k % 4}] = n[{k % 4}] / floatBitsToUint(uniforms.table[{divisor}].x) + n[{(k + 1) % 4}];"


def _multiplication(k: int, divisor: int) -> str:
    """What the pass leaves of a division."""
    own, following = f"n[{k % 4}]", f"n[{(k + 1) % 4}]"
    return (
        f"{{ uvec4 m = floatBitsToUint(uniforms.table[{divisor}]); uint h, l; umulExtended({own}, m.x, h, l);"
        f" {own} = ((({own} - h) >> m.y) + h >> m.z) + {following}; }}"
    )


if __name__ == "__main__":
    main()

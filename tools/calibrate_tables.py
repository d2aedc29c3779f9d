"""Measure the `[tables]` section of target files, with each target's real compiler and small generated shaders.

    python -m tools.calibrate_tables [TARGET...]

A price is what one more step adds to the target's cost statistic in a chain `a = f(a) + b; b = f(b) + c; ...`, beyond
the same chain without `f`, in float additions. A threshold is found by bisection. The shaders are never run.
"""

import bisect
import functools
import random
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path

from predraw.build.sources import find_shaders, read_shader
from predraw.device.compiler import Compiler
from predraw.support.errors import PredrawError
from predraw.targets import Target, load_target, target_names
from tools.calibration.operations import addition_slope
from tools.calibration.probing import Prober

_FRAME = """#version 450
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 64) in;
layout(binding = 0, std430) buffer Data { uvec4 data[]; };
layout(binding = 1, std430) restrict readonly buffer Words { uint words[]; };
layout(binding = 2, std140) uniform Vectors { uvec4 vectors[1024]; };
void main() {
  uvec4 seed = data[gl_GlobalInvocationID.x];
  uint a = seed.x, b = seed.y, c = seed.z, d = seed.w;
  BODY
  data[gl_GlobalInvocationID.x] = uvec4(a, b, c, d);
}"""
_SHORT, _LONG = 8, 24
_LENGTHS = (2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 64, 65, 128, 129, 256, 257)
_CHAIN = 8


class _Bench:
    def __init__(self, compiler: Compiler, target: Target) -> None:
        self.compiler = compiler
        self.target = target
        self.names = target.statistics
        self.prober = Prober(compiler, target)

    def statistics(self, body: str, word: str = "uint") -> Mapping[str, float]:
        spirv = _spirv(_FRAME.replace("BODY", body).replace("uint words", f"{word} words"))
        outcome = self.compiler.compile({"probe": spirv}, self.target)["probe"]
        if outcome.failure:
            raise PredrawError(f"{self.target.name}: a generated shader did not compile: {outcome.failure}")
        return outcome.statistics

    def chain(self, read: str, steps: int, setup: str = "", *, statistic: str = "", word: str = "uint") -> float:
        """A chain's cost. `read` is an expression of `{i}`."""
        statistic = statistic or self.names.cost
        pairs = list(pairwise("abcda")) * steps
        body = setup + "".join(f"{i} = ({read.format(i=i)}) + {other};" for i, other in pairs[:steps])
        return self.statistics(body, word)[statistic] / addition_slope(self.prober, "comp", statistic)

    def price(self, read: str, setup: str = "", *, statistic: str = "", word: str = "uint") -> float:
        def growth(expression: str) -> float:
            long, short = (self.chain(expression, n, setup, statistic=statistic, word=word) for n in (_LONG, _SHORT))
            return long - short

        return max(0.0, (growth(read) - growth("{i}")) / (_LONG - _SHORT))


@functools.cache
def _spirv(source: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "probe.comp")
        path.write_text(source)
        return read_shader(find_shaders([path])[0]).spirv


def _random_words(count: int, seed: int = 0) -> list[str]:
    source = random.Random(seed)
    return [f"{source.getrandbits(32)}u" for _ in range(count)]


def _table(elements: Sequence[str]) -> str:
    return f"uint table[{len(elements)}] = uint[]({', '.join(elements)});"


def _varying_table(length: int) -> str:
    """One element that is not constant keeps the driver's own table pass away."""
    return _table(["seed.z", *_random_words(length - 1)])


def _selects(seed: int) -> str:
    words = _random_words(_CHAIN, seed)
    # Unlike a nested `?:`, `mix` becomes OpSelect.
    chain = words[-1]
    for at in reversed(range(1, _CHAIN)):
        chain = f"mix({chain}, {words[at - 1]}, {{i}} < {at}u)"
    return chain


def _last_before(sizes: Sequence[int], has_changed: Callable[[int], bool]) -> int:
    """The last of some rising sizes before a change that then lasts."""
    return sizes[max(bisect.bisect_left(sizes, True, key=has_changed) - 1, 0)]


def _driver(bench: _Bench) -> dict[str, float]:
    """What the driver does with a table by itself."""
    small = bench.price("table[{i}]", _table([f"{value}u" for value in (3, 1, 4, 1, 5, 9, 2, 6)]))
    found: dict[str, float] = {"driver_packs": small <= 1.2 * bench.price("(0x51840302u >> {i} * 4u & 15u) + 1u")}

    def growth(setup: Callable[[int], str], length: int, statistic: str) -> float:
        longer, shorter = (bench.chain("table[{i}]", 1, setup(n), statistic=statistic) for n in (2 * length, length))
        return (longer - shorter) / length

    def constant(length: int) -> str:
        return _table(_random_words(length))

    def size(length: int) -> float:
        return bench.chain("table[{i}]", _SHORT, constant(length), statistic=bench.names.cost)

    found["driver_moves_above"] = 0
    if growth(constant, 128, bench.names.cost) < 0.1:
        # A table in the driver's constant memory costs the same when it grows.
        found["driver_moves_above"] = 4 * _last_before(_LENGTHS, lambda n: size(n) == size(n + 1))
        found["constant_load"] = bench.price("table[{i}]", constant(255))

    def spills(body: str) -> float:
        statistics = bench.statistics(body)
        return sum(statistics.get(name, 0) for name in bench.names.spills)

    def reported(length: int) -> float:
        return spills(f"{_varying_table(length)} a = table[a];")

    def is_in_scratch(length: int) -> bool:
        if reported(512):
            return reported(length) > 0
        # Not every driver reports its scratch memory, but a read from it costs the same at any length.
        if length < 8:
            return False
        return bench.price("table[{i}]", _varying_table(length)) < 1.1 * found["scratch_load"] + 0.5

    found["scratch_load"] = bench.price("table[{i}]", _varying_table(512))
    found["scratch_above"] = 4 * _last_before(_LENGTHS, is_in_scratch)
    found["scratch_fill"] = growth(_varying_table, 256, bench.names.cost)
    # The structure is too large for registers, and each of its arrays is not.
    members = f"uint[]({', '.join(_random_words(40))}), uint[]({', '.join(['seed.z', *_random_words(39)])})"
    copies = f"struct S {{ uint t[40], u[40]; }} s = S({members}); S copy = s; a = copy.t[a]; b = copy.u[b];"
    apart = f"{constant(40)} a = table[a]; {{ {_varying_table(40)} b = table[b]; }}"
    found["driver_splits_structures"] = spills(copies) <= spills(apart)
    return found


def _unrolling(bench: _Bench) -> dict[str, float]:
    def stays_a_loop(trips: int, operations: int) -> bool:
        steps = "a = a * b; b = b ^ a;" * (operations // 2)
        longer, shorter = (
            bench.statistics(f"for (int k = 0; k < {n}; k++) {{ {steps} }}")[bench.names.size] for n in (trips, 2)
        )
        return longer < 1.5 * shorter

    trips = _last_before((16, 24, 32, 33, 48, 64, 65, 128, 256), lambda trips: stays_a_loop(trips, 6))
    return {"unroll_trips": trips, "unroll_size": 16 * _last_before(range(8, 256, 2), lambda n: stays_a_loop(16, n))}


def _ours(bench: _Bench) -> dict[str, float]:
    """The code that the pass emits."""
    one, two = bench.price(_selects(1)), bench.price(f"{_selects(1)} ^ {_selects(2)}")
    select = max(0.0, two - one - bench.target.costs.integer) / (_CHAIN - 1)
    load = bench.price("words[{i}]")
    found = {
        "compare": max(0.0, one / (_CHAIN - 1) - select),
        "select": select,
        "extract": bench.price("bitfieldExtract(0x62951413u, int({i}), 4)"),
        "buffer_load": load,
        "uniform_buffer_load": bench.price("vectors[{i}].x"),
        "narrow_load": max(0.0, bench.price("uint(words[{i}])", word="uint16_t") - load),
        "buffer_setup": max(0.0, bench.chain("words[{i}]", 1) - bench.chain("{i}", 1) - load),
    }
    if bench.names.latency:
        found["load_latency"] = bench.price("words[{i}]", statistic=bench.names.latency)
    return found


def measure_tables(compiler: Compiler, target: Target) -> dict[str, float]:
    """The keys of `[tables]` that can be measured. The others are limits, tuned on real shaders."""
    bench = _Bench(compiler, target)
    return _driver(bench) | _unrolling(bench) | _ours(bench)


def _as_toml(value: float) -> str:
    return str(value).lower() if isinstance(value, int) else str(round(value, 1))


def main(names: Sequence[str]) -> None:
    with Compiler(jobs=1) as compiler:
        for target in map(load_target, names or target_names()[1:]):
            lines = (f"{key} = {_as_toml(value)}" for key, value in measure_tables(compiler, target).items())
            print(f"# {target.name}", "[tables]", *lines, "", sep="\n", flush=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except PredrawError as error:
        sys.exit(str(error))

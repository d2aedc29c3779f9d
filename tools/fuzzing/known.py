"""Random values for a compiled shader's uniforms and specialization constants."""

from random import Random

from predraw.optimizer.options import Options
from predraw.passes.specialize.members import place_name
from predraw.passes.specialize.memory import Location, uniform_blocks
from predraw.spirv import Type, decode
from predraw.spirv.reflection import specialization_constants

_INTEGERS = ("0", "0", "1", "1", "2", "3", "4", "7", "255")
_FLOATS = ("0", "0", "0", "1", "1", "1", "-1", "-0.0", "0.5", "2", "-3.25")
_WORKGROUP_SIZE = 3
"""The id of that constant."""


def choose_known(seed: int, spirv: bytes) -> Options:
    random, module = Random(f"known {seed}"), decode(spirv)

    def value_of(type: Type) -> str:
        return random.choice(("true", "false") if type.is_bool else _FLOATS if type.is_float else _INTEGERS)

    density = random.choice((0.15, 0.5, 0.9, 1))
    words = (word for block in uniform_blocks(module) for word in Location.of(block).words())
    assumed = [f"{place_name(word)}={value_of(word.type)}" for word in words if random.random() < density]
    constants = {
        constant.id: random.choice(("4", "32")) if constant.id == _WORKGROUP_SIZE else value_of(constant.type)
        for constant in specialization_constants(module)
        if random.random() < 0.5
    }
    return Options(
        assume=assumed,
        spec=[f"{number}={value}" for number, value in constants.items()],
        guard=random.random() < 0.6,
        fully_bound=random.random() < 0.5,
    )

"""What an instruction costs on a target, and what it costs to read its result from storage instead."""

from functools import partial

from predraw.analysis.price_list import PriceList
from predraw.analysis.specialization import Defaults
from predraw.analysis.structure import Construct
from predraw.analysis.uniformity import BY_INSTANCE, BY_VIEW, UNIFORM, Uniformity
from predraw.analysis.unrolling import Unrolling
from predraw.passes.settings import Settings
from predraw.semantics import DIVISIONS, PRODUCTS
from predraw.spirv import Instruction, Op, Type
from predraw.spirv.ir import CONSTANTS


def words_of(type: Type) -> float:
    """How many 32-bit words a scalar, a vector or a matrix takes in storage."""
    width = type.width if type.width > 8 else 32
    return -(-type.components * width // 32)


class Prices:
    """The prices within one function, where loops multiply them."""

    def __init__(self, settings: Settings, uniformity: Uniformity, defaults: Defaults) -> None:
        target = settings.target
        self.defaults = defaults
        self.storage = target.preamble
        self.varying = PriceList(target.costs)
        self.uniform = PriceList(target.uniform_costs)
        self._uniformity = uniformity
        self._unrolling = Unrolling(uniformity.structure, target)
        # A loop that stays rolled is no larger for running often. For speed, its full count would make the work
        # outside it look too small to store, where the drivers' statistics show a gain.
        self._max_rolled_trips = 1.0 if settings.prefer == "size" else target.preamble.loop_weight

    def in_shader(self, value: Instruction) -> float:
        """What each invocation pays for computing a value."""
        if self.defaults.is_idle(value):
            return 0.0
        state = self._uniformity.states.get(value)
        if state is None:
            price = self.varying.of(value)
            return price and price * self.weight(value)
        if not state & UNIFORM:
            return 0.0
        is_rolled = self.storage.driver_has_preamble and self._varies_in_rolled_loop(value)
        prices = self.varying if is_rolled or self.is_left_by_driver(state) else self.uniform
        if value.op == Op.Load:
            return self.of_word(value, self.storage.source_load) * words_of(value.type) * self.weight(value)
        if value.op == Op.Phi:
            is_choice = value.block.continue_target is None
            price = prices.costs.select * value.type.components + self.storage.branch if is_choice else 0.0
        elif value.op in DIVISIONS and value.args[1].op not in CONSTANTS and self.defaults.is_constant(value.args[1]):
            price = (prices.costs.multiply_high + prices.costs.shift) * value.type.components
        elif value.op in PRODUCTS:
            price = prices.of(value) or self.storage.fused_product * value.type.components
        else:
            price = prices.of(value)
        return price and price * self.weight(value)

    def of_reading(self, value: Instruction) -> float:
        """The rewrite cost: what each invocation pays for reading a value from storage."""
        type, costs = value.type, self.uniform.costs
        price = self.of_word(value, self.storage.load) * words_of(type)
        if type.width in (1, 8):
            price += costs.integer * type.components
        if not self._uniformity.is_per_draw(value) and self._varies_in_rolled_loop(value):
            price += self.storage.series_index
        # A stored bound hides its limit from the driver, so each trip then pays for the step, the test and the branch.
        price += self._unrolling.trips_unrolled_by(value) * (2 * self.varying.costs.integer + self.storage.branch)
        if any(user.block is not value.block for user in value.users):
            price += self.storage.register * words_of(type)
        return price * self.weight(value)

    def of_word(self, value: Instruction, shared_price: float) -> float:
        """What loading 32 bits of a value costs, given what it would if all invocations read the same."""
        return self.storage.row_load if self._uniformity.rate(value) & BY_INSTANCE else shared_price

    def is_left_by_driver(self, state: int) -> bool:
        """Whether work of this rate runs in each invocation, where other uniform work might not."""
        return bool(state & BY_INSTANCE or (state & BY_VIEW and self.storage.driver_has_preamble))

    def weight(self, value: Instruction) -> float:
        """How many times an instruction's price counts in one invocation."""
        around = self._uniformity.structure.around.get(value.block)
        if around is None or around.loop is None:
            return 1.0
        return self._unrolling.frequency(value.block, partial(self._varies_in, value), self._max_rolled_trips)

    def _varies_in(self, value: Instruction, loop: Construct) -> bool:
        return value not in self._uniformity.states or self._uniformity.changes_in(value, loop)

    def _varies_in_rolled_loop(self, value: Instruction) -> bool:
        loops = self._uniformity.structure.loops_around(value.block)
        return any(self._varies_in(value, loop) and not self._unrolling.will_unroll(loop) for loop in loops)

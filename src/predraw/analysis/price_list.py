"""What one instruction costs by a target's table, counting what the hardware does for free."""

from predraw.semantics import PRODUCTS, PURE, SUMS, work
from predraw.semantics.queries import Work
from predraw.spirv import Decoration, Instruction, Op
from predraw.targets.costs import Costs

_MIN_AND_MAX = frozenset({Op.GlslFMin, Op.GlslFMax, Op.GlslNMin, Op.GlslNMax})


class PriceList:
    """Prices work by one table of costs."""

    def __init__(self, costs: Costs) -> None:
        self.costs = costs
        self._known: dict[Work, float] = {}

    def of(self, instruction: Instruction) -> float:
        needed = work(instruction)
        if not needed:
            return 0.0
        if needed not in self._known:
            self._known[needed] = sum(getattr(self.costs, name) * count for name, count in needed)
        if needed[0][0] == "modifier" and all(map(_takes_modifiers, instruction.users)):
            return 0.0
        if instruction.op in PRODUCTS and _is_fused(instruction):
            return 0.0
        return self._known[needed] * (2 if instruction.type.width == 64 else 1)


def _takes_modifiers(user: Instruction) -> bool:
    """Negate, abs and f16-to-f32 fold into a float operand of arithmetic other than min and max."""
    return user.op in PURE and user.op not in _MIN_AND_MAX and user.args[0].type.is_float and bool(work(user))


def _is_fused(product: Instruction) -> bool:
    """A product costs nothing when each of its users is a sum that becomes a multiply-add. A sum takes only one."""
    return not product.has(Decoration.NoContraction) and all(
        user.op in SUMS and (user.args[0] is product or user.args[0].op not in PRODUCTS) for user in product.users
    )

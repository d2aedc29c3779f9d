"""Picks the fewest known words that give most of the saving."""

from collections.abc import Mapping
from typing import NamedTuple

from predraw.passes.specialize.circuit import Circuit
from predraw.passes.specialize.memory import Location

_MAX_ROUNDS = 10
_MAX_WORDS = 1024
_ROUNDING = 1e-6


class Choice(NamedTuple):
    """Prices are for one invocation."""

    worth: dict[Location, float]
    """Each chosen word, with what would be lost without it."""
    before: float
    after: float

    @property
    def saving(self) -> float:
        return self.before - self.after

    def __str__(self) -> str:
        return f"{self.saving:.1f} of {self.before:.1f}"


def choose_words(
    circuit: Circuit, tests: Mapping[Location, float], doubts: Mapping[Location, float], most: int = _MAX_WORDS
) -> Choice:
    """Starts from all the words in `tests`, and drops those that save less than their price, the weakest first.

    A word's price is that of its test, and the whole saving times the chance in `doubts` that it fails.

    Words can stand in for each other, as two zero factors do. Each then seems worthless, so the weak are dropped one
    after another, and only as far as the first that has become worth its price.
    """
    kept = sorted(tests, key=lambda word: doubts.get(word, 0))[:_MAX_WORDS]
    before, least, *alone = circuit.costs([(), kept, *([word] for word in kept)])
    prices = {word: tests[word] + doubts.get(word, 0) * (before - least) for word in kept}
    merit = {word: before - cost - prices[word] for word, cost in zip(kept, alone, strict=True)}
    needed: set[Location] = set()
    for round in range(_MAX_ROUNDS + 1):
        after, *without = circuit.costs([kept, *(kept[:at] + kept[at + 1 :] for at in range(len(kept)))])
        worth = {word: cost - after for word, cost in zip(kept, without, strict=True)}
        ranked = sorted(kept, key=lambda word: (max(worth[word] - prices[word], 0), merit[word]))
        weak = [word for word in ranked if worth[word] <= prices[word] + _ROUNDING and word not in needed]
        if round == _MAX_ROUNDS or (not weak and len(kept) <= most):
            break
        strong = [word for word in ranked if word not in weak]
        if not weak:
            kept = ranked[len(kept) - most :]
            continue
        costs = circuit.costs([weak[at:] + strong for at in range(len(weak) + 1)])
        jumps = [at for at, word in enumerate(weak) if costs[at + 1] - costs[at] > prices[word] + _ROUNDING]
        # What follows a jump may only look idle because that word was gone, so it gets another round.
        is_late = round >= _MAX_ROUNDS - 2
        kept = ([weak[at] for at in jumps] if is_late or not jumps else weak[jumps[0] :]) + strong
        needed.update(weak[at] for at in jumps[:1])
    return Choice(dict(sorted(worth.items(), key=lambda pair: -pair[1])), before, after)

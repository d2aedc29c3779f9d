"""Numbers and names as every format writes them."""

import math


def number(value: float) -> str:
    return str(int(value)) if value == int(value) else f"{value:.2f}"


def relative_change(before: float, after: float) -> float:
    """The change as a share of `before`. Any change from 0 is infinite."""
    if before == after:
        return 0.0
    return (after - before) / abs(before) if before else math.copysign(math.inf, after)


def signed_percent(share: float) -> str:
    return f"{share:+.2%}" if share else "0.00%"


def transition(before: float, after: float) -> str:
    """Such as `100 -> 90 (-10.00%)`."""
    return f"{number(before)} -> {number(after)} ({signed_percent(relative_change(before, after))})"

"""The measured part of a target file: what it holds, how `generic` derives from the GPUs, and its text."""

import statistics
from collections.abc import Callable, Mapping

from predraw.targets import Target
from tools.calibration.fetches import measure_fetch_prices, measure_subgroup_size
from tools.calibration.operations import measure_costs
from tools.calibration.probing import Prober

Tables = dict[str, dict[str, float]]
"""Numbers by key, under their table's dotted name."""

_BEGIN = "# From here to the closing line, `python -m tools.calibrate --write` replaces everything.\n"
_END = "# End of what tools/calibrate.py writes.\n"
_WIDEST_FETCH = 32
_SAVINGS = ("literal_fetch", "fetch")
_MEASURED = {
    "costs": "The slope of the cost statistic over a growing chain of each operation in a compute shader, where one\n"
    "float addition is 1. Loads and textures run beside other work, so a unit of their own hides them.",
    "uniform_costs": "The same with operands from a uniform buffer, beside varying work. 0 means that a scalar unit\n"
    "or the driver's own preamble takes it.",
    "fetches": "The size is the one whose branch survives compilation. Prices are a least-squares fit to the change\n"
    "in each goal's statistic when 4 to 16 fetches of 1 or 4 components are combined.",
}
_DERIVED = {
    "costs": "The highest of the vendors' medians: a saving counts if any vendor has it, and new work is priced at\n"
    "its worst.",
    "uniform_costs": "Likewise.",
    "fetches": "The least saving and the highest price on any GPU, since combining costs instructions on most.",
}


def measure(prober: Prober) -> Tables:
    size = measure_subgroup_size(prober)
    tables: Tables = {
        "costs": measure_costs(prober, "comp", uniform=False),
        "uniform_costs": measure_costs(prober, "comp", uniform=True),
        # A compiler cannot show the size that its device reports, so that is carried over.
        "fetches": {"subgroup_size": size, "reported_size": prober.target.fetches.reported_size},
    }
    for scope, stage, width in (("subgroup", "comp", min(size, _WIDEST_FETCH)), ("quad", "frag", 4)):
        for goal, prices in measure_fetch_prices(prober, stage, width).items():
            tables[f"fetches.{scope}.{goal}"] = prices
    return tables


def stored(target: Target) -> Tables:
    """The values that a target has now."""
    fetches = target.fetches._asdict()
    tables: Tables = {"costs": target.costs._asdict(), "uniform_costs": target.uniform_costs._asdict()}
    tables["fetches"] = {name: fetches.pop(name) for name in ("subgroup_size", "reported_size")}
    return tables | {
        f"fetches.{scope}.{goal}": prices._asdict()
        for scope, goals in fetches.items()
        for goal, prices in goals._asdict().items()
    }


def generic(by_vendor: Mapping[str, list[Tables]]) -> Tables:
    everyone = [tables for gpus in by_vendor.values() for tables in gpus]

    def value(name: str, key: str) -> float:
        if name.endswith("costs"):
            return max(statistics.median(tables[name][key] for tables in gpus) for gpus in by_vendor.values())
        worst: Callable[[list[float]], float] = min if key in (*_SAVINGS, "subgroup_size") else max
        return worst([tables[name][key] for tables in everyone])

    return {name: {key: value(name, key) for key in values} for name, values in everyone[0].items()}


def with_tables(text: str, tables: Tables, driver: str) -> str:
    """A target file's text with its measured part replaced or added. No `driver` means that the values are derived."""
    lines = [f"# Measured with {driver}."] if driver else []
    for name, values in tables.items():
        if name.startswith("fetches."):
            pairs = ", ".join(f"{key} = {_number(value)}" for key, value in values.items())
            lines.append(f"{name.removeprefix('fetches.')} = {{ {pairs} }}")
        else:
            comment = (_MEASURED if driver else _DERIVED)[name]
            lines += ["", *(f"# {line}" for line in comment.splitlines()), f"[{name}]"]
            lines += [f"{key} = {_number(value)}" for key, value in values.items()]
    before, found, rest = text.partition(_BEGIN)
    return before + ("" if found else "\n") + _BEGIN + "\n".join(lines) + "\n" + _END + rest.partition(_END)[2]


def _number(value: float) -> str:
    # Adding zero turns -0.0 into 0.0.
    return str(value) if isinstance(value, int) else str(round(value, 2) + 0.0)

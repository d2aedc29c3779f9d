"""What `--explain` says about a table. Prices are estimates for one invocation, in float additions."""

from predraw.passes.tables.choice import Choice, Plan
from predraw.spirv import Op, Type
from predraw.spirv.specialization import scalar_name


def describe_done(choice: Choice) -> str:
    return f"{_subject(choice)} {_methods(choice.plans)}: {_prices(choice)}"


def describe_left(choice: Choice, merged_copies: int, obstacle: str) -> str:
    if merged_copies == 1:
        text = "is now filled before the loop that reads it"
    elif merged_copies:
        text = f"had its {merged_copies} copies merged into one"
    elif not choice.lookups:
        text = "left alone: its indices are constant once the driver has unrolled loops and specialized"
    elif choice.baseline.is_packed:
        text = "left alone: this target's driver packs it about as well"
    elif choice.plans:
        text = f"left alone: it would gain too little if {_methods(choice.plans)}: {_prices(choice)}"
    else:
        text = f"left alone: it does not pack cheaply enough{obstacle}"
    return f"{_subject(choice)} {text}"


def _subject(choice: Choice) -> str:
    data = choice.table.data
    return f"{_type_name(data.type)} ({data.size:,} bytes)"


def _methods(plans: list[Plan]) -> str:
    packed = (option for plan in plans for columns in plan.packed.values() for option in columns.values())
    encodings = ", ".join(dict.fromkeys(option.method for option in packed))
    size = sum(len(plan.records.data) for plan in plans if plan.records is not None)
    packing, moving = f"packed into immediates ({encodings})", f"moved to the buffer ({size:,} bytes)"
    return f"{packing} and {moving}" if encodings and size else packing if encodings else moving


def _prices(choice: Choice) -> str:
    baseline = choice.baseline
    scratch = f", and {baseline.scratch:,} bytes less scratch memory" if baseline.scratch else ""
    return f"cost {baseline.price:,.0f} -> {choice.price:,.0f}{scratch}"


def _type_name(type: Type) -> str:
    lengths = ""
    while type.op == Op.TypeArray:
        lengths += f"[{type.length}]"
        type = type.element
    if type.op == Op.TypeStruct:
        return (type.name or "struct") + lengths
    scalar = f"{'bf' if type.width == 16 else 'f'}{type.width}" if type.is_encoded else scalar_name(type)
    if type.op == Op.TypeMatrix:
        return f"{scalar}x{type.length}x{type.element.length}{lengths}"
    return scalar + (f"x{type.length}" if type.length else "") + lengths

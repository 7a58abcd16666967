"""How costs and ratios are written. A missing one is an empty string."""


def format_ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}x"


def format_cost(cost: float | None, unit: str) -> str:
    if cost is None:
        return ""
    if unit == "bytes":
        return f"{cost:,.0f} B"
    for unit in ("ns", "µs", "ms"):
        if cost < 999.5 or unit == "ms":
            break
        cost /= 1000
    decimals = 2 if cost < 10 else 1 if cost < 100 else 0
    return f"{cost:.{decimals}f} {unit}"

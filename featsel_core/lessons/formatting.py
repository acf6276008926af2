"""Score formatting. Scores are compared after rounding, so that the text agrees with the displayed digits."""

from featsel_core.base.formatting import format_number


def round_score(value: float) -> float:
    return round(float(value), 2) + 0.0


def format_score(value: float) -> str:
    return (format_number(value, 3) if abs(value) >= 10 else f"{round_score(value):.2f}").replace("-", "−")


def describe_change(before: float, after: float) -> str:
    if format_score(before) == format_score(after):
        return f"stays at {format_score(after)}"
    return f"{'rises' if after > before else 'falls'} from {format_score(before)} to {format_score(after)}"

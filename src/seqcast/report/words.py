"""Numbers, times and model names as a reader wants them."""

import math

import numpy as np

from seqcast.tables import Timeline
from seqcast.tables.durations import DAY, HOUR, MINUTE, SECOND, WEEK
from seqcast.tables.spacing import Monthly, Sessions

_UNITS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND, "millisecond": 1000}


def number(value: float | None, digits: int = 4) -> str:
    """With at least `digits` significant digits."""
    if value is None or not math.isfinite(value):
        return "–"
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits - 1}e}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value)))) if value else 0}f}"


def formatted(value: float | None, spec: str) -> str:
    return "–" if value is None else format(value, spec) if spec else number(value)


def counted(count: float, thing: str) -> str:
    amount = f"{count:,.2f}".rstrip("0").removesuffix(".")
    return f"{amount} {thing}{'' if count == 1 or thing.endswith('s') else 's'}"


def listed(names: list[str] | tuple[str, ...], most: int = 3) -> str:
    shown = [*names] if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def spaced(name: str) -> str:
    return name.replace("_", " ")


def moment(time: np.generic, is_daily: bool) -> str:
    if not isinstance(time, np.datetime64):
        return f"step {time}"
    text = str(time).replace("T", " ").removesuffix(".000").removesuffix(":00")
    return text.removesuffix(" 00:00") if is_daily else text


def time_unit(timeline: Timeline, steps: int) -> tuple[float, str]:
    """The unit that suits a span of `steps`, after the length of one step in it."""
    spacing = timeline.calendar.spacing
    if timeline.calendar.counted or (isinstance(spacing, Monthly) and len(spacing.days) > 1):
        return 1, "step"
    if isinstance(spacing, Monthly):
        return {3: (1, "quarter"), 12: (1, "year")}.get(spacing.months, (spacing.months, "month"))
    if isinstance(spacing, Sessions):
        kind, per_day = "trading" if spacing.is_market else "open", len(spacing.slots)
        if per_day == 1 or steps >= 3 * per_day:
            return 1 / per_day, f"{kind} day"
        return spacing.step / HOUR, f"{kind} hour"
    if spacing.step % WEEK == 0:
        return spacing.step / WEEK, "week"
    fitting = (name for name, size in _UNITS.items() if spacing.step >= size or steps * spacing.step >= 3 * size)
    unit = next(fitting, "millisecond")
    return spacing.step / _UNITS[unit], unit


def duration(timeline: Timeline, steps: int) -> str:
    scale, unit = time_unit(timeline, steps)
    return counted(steps * scale, unit)

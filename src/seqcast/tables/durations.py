"""Lengths of time. Stamps are counted in ticks: microseconds since 1970."""

import re
from dataclasses import dataclass
from typing import SupportsInt

import numpy as np
from numpy.typing import NDArray

from seqcast.errors import InputError

type Ints = NDArray[np.int64]
type Flags = NDArray[np.bool_]

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
MEAN_MONTH = 2_629_746 * SECOND

_TICK_UNITS = {
    "week": WEEK,
    "day": DAY,
    "hour": HOUR,
    "minute": MINUTE,
    "second": SECOND,
    "millisecond": 1000,
}
_MONTH_UNITS = {"year": 12, "quarter": 3, "month": 1}
_SHORT_UNITS = {
    "ms": "millisecond",
    "s": "second",
    "sec": "second",
    "m": "minute",
    "min": "minute",
    "h": "hour",
    "hr": "hour",
    "d": "day",
    "w": "week",
    "wk": "week",
    "mo": "month",
    "q": "quarter",
    "y": "year",
}


@dataclass(frozen=True)
class Duration:
    """Either ticks or calendar months."""

    ticks: int = 0
    months: int = 0

    @property
    def nominal(self) -> int:
        return self.ticks + self.months * MEAN_MONTH

    def __str__(self) -> str:
        amount, units = (self.months, _MONTH_UNITS) if self.months else (self.ticks, _TICK_UNITS)
        unit = next((name for name, size in units.items() if amount % size == 0), "microsecond")
        count = amount // units.get(unit, 1)
        return f"{count} {unit}{'' if count == 1 else 's'}"


def parse_duration(text: str) -> Duration:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d{1,9})?)\s*([a-zA-Z]+)", text.strip())
    # A capital M is a month to some and a minute to others.
    if match and match[2] != "M":
        count, word = float(match[1]), match[2].lower()
        unit = _SHORT_UNITS.get(word) or _SHORT_UNITS.get(word.removesuffix("s")) or word.removesuffix("s")
        if unit in _TICK_UNITS:
            return Duration(ticks=round(count * _TICK_UNITS[unit]))
        if unit in _MONTH_UNITS and (count * _MONTH_UNITS[unit]).is_integer():
            return Duration(months=int(count * _MONTH_UNITS[unit]))
    raise InputError(f"{text!r} is not a duration. Write it like 30s, 15min, 6h, 1d, 2w, 3mo or 1y.")


def month_of(ticks: Ints) -> Ints:
    """Months since January 1970."""
    return ticks.astype("datetime64[us]").astype("datetime64[M]").astype(np.int64)


def first_day(months: Ints) -> Ints:
    """The day since 1970 on which each month starts."""
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def weekday_of(days: Ints) -> Ints:
    """Monday is 0."""
    return (days + 3) % 7


def spell(tick: SupportsInt) -> str:
    return str(np.datetime64(int(tick), "us").astype("datetime64[s]")).replace("T", " ").removesuffix(" 00:00:00")


def commonest(values: Ints) -> tuple[int, float]:
    """The most common value (the least of them, in a tie) and its share."""
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()]), float(counts.max() / len(values))

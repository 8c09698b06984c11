"""The holidays of a country or an exchange."""

import warnings
from functools import lru_cache
from typing import Any

import numpy as np

from seqcast.errors import InputError
from seqcast.tables.dates import EPOCH
from seqcast.tables.durations import Flags, Ints


def is_holiday(code: str, days: Ints) -> Flags:
    """`code` is like CN, US-CA or XSHG, and `days` count from 1970."""
    if days.size == 0:
        return np.zeros(days.shape, dtype=bool)
    ends = np.array([days.min(), days.max()], dtype="datetime64[D]").astype("datetime64[Y]").astype(int) + 1970
    years = range(max(ends[0], 1900), min(ends[1], 2100) + 1)
    return np.isin(days, [day for year in years for day in _days_of(code, year)])


def check_holidays(code: str) -> None:
    _load(code, None)


@lru_cache(maxsize=1024)
def _days_of(code: str, year: int) -> tuple[int, ...]:
    return tuple((day - EPOCH).days for day in _load(code, year))


def _load(code: str, year: int | None) -> Any:
    import holidays

    place, _, part = code.upper().partition("-")
    # The library warns of years that it knows only in part.
    with warnings.catch_warnings(action="ignore"):
        for load in (holidays.financial_holidays, holidays.country_holidays):
            try:
                return load(place, subdiv=part or None, years=year)
            except NotImplementedError:
                continue
    raise InputError(
        f"There are no holidays for {code!r}. Give a country such as CN, US or DE-BY, or an exchange such as "
        "XSHG or NYSE."
    )

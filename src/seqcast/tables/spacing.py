"""The three ways that steps are spaced. Each turns ticks into step numbers and back.

`locate` gives a stamp that is a little late to its own step, and any other to the next one.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from seqcast.tables.durations import DAY, SECOND, Duration, Flags, Ints, first_day, month_of, weekday_of
from seqcast.tables.holiday_days import is_holiday

MONTH_END = 31
_WITHIN_MONTH: dict[str, Any] = {"following": "modifiedfollowing", "preceding": "modifiedpreceding"}


def lateness(step: int) -> int:
    """How late a stamp may be for its step."""
    return step // 2 if step >= DAY else max(step // 10, min(3 * SECOND, step * 45 // 100))


@dataclass(frozen=True)
class Even:
    """A step of so many ticks, round the clock. Step 0 is at `origin`."""

    step: int
    origin: int

    @property
    def duration(self) -> Duration:
        return Duration(self.step)

    def locate(self, ticks: Ints) -> Ints:
        shifted = ticks + (self.step - 1 - self.origin - lateness(self.step))
        shifted //= self.step
        return shifted

    def ticks(self, positions: Ints) -> Ints:
        ticks = positions * self.step
        ticks += self.origin
        return ticks


@dataclass(frozen=True)
class Monthly:
    """A step of so many months, on given `days` of the month: one, or more for half months and dekads.

    With a `roll`, a day on a weekend gives way to the following or the preceding weekday of its month.
    """

    months: int
    origin: int
    days: tuple[int, ...]
    clock: int
    roll: Literal["following", "preceding"] | None = None

    @property
    def duration(self) -> Duration:
        return Duration(months=self.months) if len(self.days) == 1 else Duration(30 * DAY // len(self.days))

    def locate(self, ticks: Ints) -> Ints:
        months = month_of(ticks)
        if len(self.days) == 1:
            # Any day of a quarter names it, whether the saved stamps were at its start or its end.
            return months // self.months - self.origin // self.months
        day = ticks // DAY - first_day(months) + 1
        return (months - self.origin) * len(self.days) + np.searchsorted(self.days, day)

    def ticks(self, positions: Ints) -> Ints:
        months = self.origin + positions // len(self.days) * self.months
        days = first_day(months) + np.asarray(self.days)[positions % len(self.days)] - 1
        days = np.minimum(days, first_day(months + 1) - 1)
        if self.roll:
            days = np.busday_offset(days.astype("datetime64[D]"), 0, _WITHIN_MONTH[self.roll]).astype(np.int64)
        return days * DAY + self.clock


@dataclass(frozen=True)
class Sessions:
    """Steps only at the `slots` of open days, as on a market. Days count from 1970.

    `week` gives each weekday's first slot and the one after its last. Between `first` and `last`, `closed`
    and `opened` hold the days that broke that pattern. Outside them, the `holidays` are closed.
    """

    step: int
    slots: tuple[int, ...]
    week: tuple[tuple[int, int], ...]
    origin: int
    first: int
    last: int
    closed: tuple[int, ...] = ()
    opened: tuple[int, ...] = ()
    holidays: str | None = None

    @property
    def duration(self) -> Duration:
        return Duration(self.step)

    @property
    def per_week(self) -> int:
        return sum(end - start for start, end in self.week)

    @property
    def open_weekdays(self) -> int:
        return sum(end > start for start, end in self.week)

    @property
    def is_market(self) -> bool:
        """Whether a day without rows is a holiday. Elsewhere it is a gap, so that weeks stay in step."""
        return self.open_weekdays == 5 or (self.step < DAY and self.week[5] == (0, 0))

    def day_of(self, ticks: Ints) -> Ints:
        late = lateness(self.step)
        return (ticks + late - (self.slots[0] + 1 if self.step == DAY else 0)) // DAY

    def is_usually_open(self, ticks: Ints) -> Flags:
        days = self.day_of(ticks)
        is_open = np.array([end > start for start, end in self.week])[weekday_of(days)]
        return is_open & ~is_holiday(self.holidays, days) if self.holidays and self.is_market else is_open

    def locate(self, ticks: Ints) -> Ints:
        early = ticks - lateness(self.step)
        days = early // DAY
        start, starts, ends, before = self._days(int(days.min()), int(days.max()))
        days -= start
        slot = np.clip(np.searchsorted(self.slots, early % DAY), starts[days], ends[days])
        return before[days] + slot - starts[days]

    def ticks(self, positions: Ints) -> Ints:
        low, high = int(positions.min(initial=0)), int(positions.max(initial=0))
        reach = 8
        while True:
            span = (
                self.origin + position * reach // self.per_week
                for position in (low - self.per_week, high + self.per_week)
            )
            start, starts, _, before = self._days(*span)
            if before[0] <= low and high < before[-1]:
                break
            reach *= 2
        days = np.searchsorted(before, positions, side="right") - 1
        return (start + days) * DAY + np.asarray(self.slots)[starts[days] + positions - before[days]]

    def _days(self, low: int, high: int) -> tuple[int, Ints, Ints, Ints]:
        """The first day of a span, each day's range of slots, and the step at which each day starts."""
        # Rounded, so that a model that predicts again and again lays out its days once.
        return _lay_out(self, min(low, self.origin) // 256 * 256, max(high, self.origin) // 256 * 256 + 256)


@lru_cache(maxsize=8)
def _lay_out(sessions: Sessions, low: int, high: int) -> tuple[int, Ints, Ints, Ints]:
    days = np.arange(low, high + 1)
    starts, ends = np.asarray(sessions.week).T[:, weekday_of(days)]
    for exceptions, end in ((sessions.opened, len(sessions.slots)), (sessions.closed, 0)):
        places = np.asarray(exceptions, dtype=np.int64) - days[0]
        places = places[(places >= 0) & (places < len(days))]
        starts[places], ends[places] = 0, end
    if sessions.holidays:
        for unseen in (np.flatnonzero(days < sessions.first), np.flatnonzero(days > sessions.last)):
            off = unseen[is_holiday(sessions.holidays, days[unseen])]
            starts[off] = ends[off] = 0
    before = np.concatenate([[0], np.cumsum(ends - starts)])
    return int(days[0]), starts, ends, before - before[sessions.origin - days[0]]


type Spacing = Even | Monthly | Sessions

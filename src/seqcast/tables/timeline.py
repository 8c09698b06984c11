"""Step numbers to stamps and back, before, within and after the data."""

import datetime as dt
import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqcast.errors import InputError
from seqcast.tables.calendars import Calendar
from seqcast.tables.durations import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    WEEK,
    Flags,
    Ints,
    first_day,
    month_of,
    parse_duration,
)
from seqcast.tables.holiday_days import is_holiday
from seqcast.tables.spacing import MONTH_END, Even, Monthly, Sessions
from seqcast.tables.stamps import DateHint, parse_stamps

type When = str | dt.date | dt.datetime | int


@dataclass(frozen=True)
class Timeline:
    calendar: Calendar

    def stamps(self, positions: Ints) -> pl.Series:
        """Date for a daily or slower series, Datetime (UTC where the file had offsets), or row numbers."""
        return self.typed(self.calendar.stamps(np.asarray(positions, dtype=np.int64)))

    def typed(self, stamps: Ints) -> pl.Series:
        """Ticks as a series of the type that results have."""
        calendar = self.calendar
        if calendar.counted:
            return pl.Series("time", stamps)
        if calendar.zone is None and self.step_seconds >= 86_400 and _clock_of_steps(calendar) == 0:
            return pl.Series("time", (stamps // DAY).astype(np.int32)).cast(pl.Date)
        return pl.Series("time", stamps).cast(pl.Datetime("us", "UTC" if calendar.zone else None))

    def clock(self, positions: Ints) -> Ints:
        """The local clock in seconds since 1970, or the row number where there is no time."""
        calendar = self.calendar
        ticks = calendar.spacing.ticks(np.asarray(positions, dtype=np.int64))
        if calendar.zone is not None and calendar.on_utc:
            ticks = calendar.zone.local(ticks)
        return ticks if calendar.counted else ticks // SECOND

    def holiday(self, positions: Ints) -> Flags | None:
        """Whether each step falls on a holiday, or None if no holidays were asked for.

        Holidays are not steps of a market, so there it marks the first open day after one.
        """
        code, spacing = self.calendar.holidays, self.calendar.spacing
        if code is None:
            return None
        days = self.clock(positions) // 86_400
        if isinstance(spacing, Sessions) and spacing.is_market and days.size:
            span = np.arange(days.min() - 30, days.max() + 1)
            passed = np.cumsum(is_holiday(code, span))
            previous = (
                spacing.ticks(spacing.locate(days.ravel() * DAY + spacing.slots[0]) - 1).reshape(days.shape) // DAY
            )
            now, before = days - span[0], np.maximum(previous - span[0], 0)
            return passed[now] > passed[before]
        return is_holiday(code, days)

    def first_at_or_after(self, when: When) -> int:
        return self._first_from(self._span(when)[0])

    def last_at_or_before(self, when: When) -> int:
        """A bare date, month or year means through its end."""
        return self._first_from(self._span(when)[1] + 1) - 1

    def steps(self, amount: int | str) -> int:
        """A number of steps, or a duration such as 6h, as open steps."""
        text = str(amount).strip()
        if re.fullmatch(r"[-+]?[0-9]{1,18}", text):
            return int(text)
        duration, spacing = parse_duration(text), self.calendar.spacing
        if self.calendar.counted:
            raise InputError(f"The table has no dates, so {text!r} means nothing. Give a number of steps.")
        if isinstance(spacing, Monthly):
            count = duration.months * len(spacing.days) / spacing.months
        elif isinstance(spacing, Sessions) and duration.ticks % DAY == 0:
            count = (
                duration.ticks / WEEK * spacing.per_week
                if "w" in text.lower()
                else duration.ticks / DAY * len(spacing.slots)
            )
        else:
            count = duration.ticks / spacing.step
        if not count.is_integer() or (count == 0 and duration.nominal):
            raise InputError(f"{text!r} is not a whole number of steps of {spacing.duration}. Give a number of steps.")
        return int(count)

    @property
    def step_seconds(self) -> float:
        return 0.0 if self.calendar.counted else self.calendar.spacing.duration.nominal / SECOND

    @property
    def seasons(self) -> tuple[int, ...]:
        """The natural cycles in steps, shortest first."""
        match self.calendar.spacing:
            case _ if self.calendar.counted:
                cycles = []
            case Monthly(months=months, days=days):
                cycles = [12 * len(days) // months] if 12 % months == 0 else []
            case Sessions() as sessions:
                cycles = [len(sessions.slots)] + ([] if sessions.is_market else [sessions.per_week])
            case Even(step=step):
                lengths = (MINUTE, HOUR) if step < 10 * SECOND else (HOUR, DAY) if step < 5 * MINUTE else (DAY, WEEK)
                cycles = [length // step for length in (lengths if step < WEEK else (52 * WEEK,)) if length % step == 0]
        return tuple(cycle for cycle in cycles if cycle > 1)

    def describe(self) -> str:
        match spacing := self.calendar.spacing:
            case Even(step=step) if self.calendar.counted:
                return "row order" if step == 1 else f"counted in steps of {step}"
            case Monthly(days=days) if len(days) > 1:
                return f"{len(days)} times a month"
            case Monthly(days=days, roll=roll):
                at_end = ", at the end of the month" if days == (MONTH_END,) else ""
                return f"{spacing.duration}{at_end}{', on a weekday' if roll else ''}"
            case Sessions():
                open_days = "trading days" if spacing.is_market else f"{spacing.open_weekdays} days a week"
                if spacing.step == DAY:
                    return f"1 day, {open_days}"
                return f"{spacing.duration}, {len(spacing.slots)} steps a day, {open_days}"
        return str(spacing.duration)

    def _first_from(self, stamp: int) -> int:
        near = self.calendar.locate(np.array([stamp]))[0] + np.arange(-2, 3)
        return int(near[0] + np.count_nonzero(self.calendar.stamps(near) < stamp))

    def _span(self, when: When) -> tuple[int, int]:
        """The first and last tick that a time stands for. One without an offset is on the local clock."""
        text = str(when).strip()
        if self.calendar.counted:
            if not re.fullmatch(r"-?[0-9]{1,18}", text):
                raise InputError(f"The table has no dates, so {text!r} means nothing. Give a row number.")
            return int(text), int(text)
        parsed = parse_stamps(pl.Series([text]), DateHint())
        if parsed.values.has_nulls():
            raise InputError(f"{text!r} is not a time. Write it like 2024-01-05 or '2024-01-05 13:30'.")
        start, zone = parsed.values.to_physical().to_numpy(), self.calendar.zone
        if parsed.offsets is not None:
            moment = int(start[0] if zone else start[0] + parsed.offsets[0])
            return moment, moment
        months = (
            12
            if re.fullmatch(r"\d{4}", text)
            else 1
            if re.fullmatch(r"\d{4}\D\d\d?", text)
            else 3
            if "q" in text.lower()
            else 0
        )
        end = (
            first_day(month_of(start) + months) * DAY
            if months
            else start + (1 if ":" in text or start[0] % DAY else DAY)
        )
        if zone is not None:
            start, end = zone.utc(start), zone.utc(end)
        return int(start[0]), int(end[0]) - 1


def _clock_of_steps(calendar: Calendar) -> int:
    match spacing := calendar.spacing:
        case Even():
            return spacing.origin % DAY + spacing.step % DAY
        case Monthly():
            return spacing.clock
        case Sessions():
            return spacing.slots[0]

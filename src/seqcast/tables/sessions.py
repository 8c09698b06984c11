"""Opening days and hours, from the stamps at which there are readings."""

from dataclasses import replace

import numpy as np

from seqcast.tables.durations import DAY, MINUTE, Ints, weekday_of
from seqcast.tables.spacing import Even, Sessions
from seqcast.tables.steps import find_phase

# More weekdays than this in a row without a reading are lost data, not a holiday.
_LONGEST_HOLIDAY = 20


def find_sessions(ticks: Ints, step: int, is_regular: bool, holidays: str | None) -> Sessions | None:
    """The pattern of closed hours and weekdays, or None if the series runs round the clock."""
    if step > DAY or (DAY % step and is_regular):
        return None
    if not is_regular:
        stamps = (ticks + MINUTE // 2) // MINUTE * MINUTE
    else:
        even = Even(step, find_phase(ticks, step))
        positions = even.locate(ticks)
        low = positions.min()
        span = positions.max() - low + 1
        # Marking is far quicker than sorting, where the span allows it.
        positions = (
            np.flatnonzero(np.bincount(positions - low)) + low if span < 8 * len(ticks) else np.unique(positions)
        )
        if len(positions) > 0.97 * span:
            return None
        stamps = even.ticks(positions)
    stamps = np.unique(stamps)
    days, clocks = np.divmod(stamps, DAY)
    slots = _find_slots(clocks, len(np.unique(days)), step, is_regular)
    if slots is None:
        return None
    week = _find_week(days, np.minimum(np.searchsorted(slots, clocks), len(slots) - 1), len(slots))
    if is_regular and len(slots) * step == DAY and set(week) == {(0, len(slots))}:
        return None
    # Bars of a single week show no weekend, but closed nights mean that there is one.
    if days[-1] - days[0] < 5 and weekday_of(days).max() < 5:
        week = (*week[:5], (0, 0), (0, 0))
    first = int(days[0])
    return Sessions(step, tuple(slots.tolist()), week, first, first, first - 1, holidays=holidays)


def _find_slots(clocks: Ints, day_count: int, step: int, is_regular: bool) -> Ints | None:
    slots, counts = np.unique(clocks, return_counts=True)
    recurring = counts[counts >= max(2, 0.5 * day_count)].sum() >= 0.7 * len(clocks)
    if not is_regular:
        return slots if recurring and step < DAY and len(slots) > 1 else None
    whole_day = np.arange(slots[0] % step, DAY, step)
    rare = counts < 0.02 * day_count
    if counts[rare].sum() <= 0.002 * len(clocks):
        slots = slots[~rare]
    # One hour that a few days happen to lack is not closed.
    is_closed = (len(whole_day) - len(slots)) * day_count >= max(20, 0.1 * len(whole_day) * min(day_count, 10))
    return slots if recurring and (is_closed or len(slots) <= 0.6 * len(whole_day)) else whole_day


def _find_week(days: Ints, slots: Ints, slot_count: int) -> tuple[tuple[int, int], ...]:
    seen = np.unique(days)
    weekdays = weekday_of(days)
    counts = np.bincount(weekday_of(seen), minlength=7)
    passed = np.bincount(weekday_of(np.arange(seen[0], seen[-1] + 1)), minlength=7)
    closed = (counts <= 0.1 * counts.max()) & (passed >= 2)
    # A weekend that is passed once is evidence enough. Any other weekday must be absent for weeks.
    if not counts[5:].any() and passed[5:].all() and counts[:5].all():
        closed[5:] = True
    elif counts.max() < 3:
        closed[:] = False
    week = []
    for weekday in range(7):
        used = slots[weekdays == weekday]
        if closed[weekday]:
            week.append((0, 0))
        elif closed.any() and counts[weekday] >= 4 and len(used) >= 0.8 * counts[weekday] * (np.ptp(used) + 1):
            week.append((int(used.min()), int(used.max()) + 1))
        else:
            week.append((0, slot_count))
    return tuple(week)


def with_days_seen(sessions: Sessions, read: Ints) -> Sessions:
    """Add the holidays and extra days that a file shows. `read` holds the stamps that have a reading.

    Days that the sessions already cover stay as they were, unless they now have readings.
    """
    days = sessions.day_of(read)
    low, high = int(days.min()), int(days.max())
    span = np.arange(low, high + 1)
    seen = np.bincount(days - low) > 0
    usual = np.array([end > start for start, end in sessions.week])[weekday_of(span)]
    closed = np.asarray(sessions.closed, dtype=np.int64)
    is_inside = (closed >= low) & (closed <= high)
    closed = closed[~(is_inside & seen[(closed - low) * is_inside])]
    if sessions.is_market and (low < sessions.first or high > sessions.last):
        workdays, absent = span[usual], ~seen[usual]
        run = np.cumsum(~absent)
        is_short = np.bincount(run, absent)[run] <= _LONGEST_HOLIDAY
        is_new = (workdays < sessions.first) | (workdays > sessions.last)
        closed = np.union1d(closed, workdays[absent & is_short & is_new])
    opened = np.union1d(np.asarray(sessions.opened, dtype=np.int64), span[seen & ~usual])
    return replace(
        sessions,
        first=min(sessions.first, low),
        last=max(sessions.last, high),
        closed=tuple(closed.tolist()),
        opened=tuple(opened.tolist()),
    )

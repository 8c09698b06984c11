"""Gathering rows into longer steps."""

import itertools
from dataclasses import replace

import numpy as np
import polars as pl

from seqcast.errors import InputError
from seqcast.tables.durations import DAY, WEEK, Duration, Flags, Ints, first_day, month_of, parse_duration, weekday_of
from seqcast.tables.options import ReadOptions, Repair, repaired
from seqcast.tables.rows import Rows
from seqcast.tables.steps import gaps_within
from seqcast.tables.zones import Zone

_FIRST_SUNDAY = 3


def resample_step(text: str) -> Duration:
    step = parse_duration(text)
    if not 0 < step.nominal <= 36_600 * DAY or (step.ticks > DAY and step.ticks % DAY):
        raise InputError(f"Cannot resample to {text!r}. Give a step such as 15min, 1h, 1d, 1w or 1mo.")
    return step


def resample(rows: Rows, step: Duration, zone: Zone | None, options: ReadOptions) -> tuple[Rows, list[Repair]]:
    how, local = options.aggregate, rows.stamps if zone is None else zone.local(rows.stamps)
    ends = _period_ends(local, step)
    time_left = ends - local
    if zone is not None:
        ends = rows.stamps + time_left if step.nominal < DAY else zone.utc(ends)
    is_first = rows.firsts(ends)
    merged = replace(rows, stamps=ends).merge(is_first, how, options)
    if is_first.all():
        return merged, []
    repairs = repaired(len(ends), f"row(s) gathered into steps of {step} by their {how}")
    if how == "sum":
        repairs += repaired((~rows.firsts(rows.stamps)).sum(), "row(s) with a repeated stamp counted in the sums")
    elif how == "mean" and step.nominal > DAY:
        what = "day(s) without a row left out of the means. If they stand for 0, as in sales, use --aggregate sum"
        repairs += repaired(_absent_days(local, rows.starts), what)

    def unfinished_for(has_reading: Flags) -> Flags:
        return _unfinished(rows, is_first, has_reading, time_left, at_start=how == "sum")

    unfinished = unfinished_for(np.ones(len(ends), dtype=bool) if rows.has_reading is None else rows.has_reading)
    repairs += repaired(unfinished.sum(), f"unfinished period(s) at the {'start or ' * (how == 'sum')}end left out")
    # Future rows may finish a period for the known columns, and leave it unfinished for the target.
    for column in (column for column in rows.frame if column.dtype.is_float() and column.has_nulls()):
        partial = unfinished_for(column.is_not_null().to_numpy()) & ~unfinished
        repairs += repaired(partial.sum(), f"unfinished period(s) of {column.name!r} left empty")
        emptied = merged.frame[column.name].set(pl.Series(partial), None)
        merged = replace(merged, frame=merged.frame.with_columns(emptied))
    return merged.keep(~unfinished), repairs


def _period_ends(local: Ints, step: Duration) -> Ints:
    """The stamp of each reading's period, which never lies before the reading.

    Within a day, 10:00 stands for what came after 09:00. Longer periods are named by their last day.
    """
    if step.months:
        return (first_day((month_of(local) // step.months + 1) * step.months) - 1) * DAY
    if step.ticks < DAY:
        return -(-local // step.ticks) * step.ticks
    days, anchor = step.ticks // DAY, _FIRST_SUNDAY if step.ticks % WEEK == 0 else 0
    return (-((anchor - local // DAY) // days) * days + anchor) * DAY


def _unfinished(rows: Rows, is_first: Flags, has_reading: Flags, time_left: Ints, at_start: bool) -> Flags:
    """Among the periods, each series' last if its readings stop early, and its first if it has the fewest."""
    firsts, read_rows = np.flatnonzero(is_first), np.flatnonzero(has_reading)
    counts = np.add.reduceat(has_reading, firsts, dtype=np.int64)
    read_so_far = np.cumsum(counts)
    unfinished = np.zeros(len(firsts), dtype=bool)
    for start, end in itertools.pairwise(np.searchsorted(firsts, rows.starts)):
        read = start + np.flatnonzero(counts[start:end])
        if at_start and len(read) > 2:
            unfinished[read[0]] = counts[read[0]] < counts[read[1:-1]].min()
        if len(read) < 2:
            continue
        # By time, since a count alone is misled by a short month, or by one outage in the past.
        left = time_left[read_rows[read_so_far[read] - 1]]
        early = left[-1] - _ranked(left[:-1], 0.95)
        if early > 0 and counts[read[-1]] <= _ranked(counts[read[1:]], 0.5):
            own = read_rows[read_so_far[start] - counts[start] : read_so_far[end - 1]]
            gaps = np.diff(rows.stamps[own])
            unfinished[read[-1]] = 2 * early > _ranked(gaps[gaps > 0], 0.5)
    return unfinished


def _ranked(values: Ints, share: float) -> int:
    """As `np.quantile`, which costs too much to call for each of many series."""
    return int(np.sort(values)[int(share * len(values))])


def _absent_days(local: Ints, starts: Ints) -> int:
    """The days that a daily series lacks, if they are more than its closed weekdays and holidays explain."""
    gaps = gaps_within(local, starts)
    if len(gaps) == 0 or gaps.min() != DAY:
        return 0
    days = local // DAY
    is_open = np.bincount(weekday_of(days), minlength=7) > 0
    first, last = days[starts[:-1]].astype("datetime64[D]"), days[starts[1:] - 1].astype("datetime64[D]")
    expected = int(np.busday_count(first, last + np.timedelta64(1, "D"), weekmask=is_open).sum())
    return expected - len(days) if len(days) < 0.9 * expected else 0

"""Rows sorted into series, and placed on a calendar with one row to a step."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from seqcast.tables import limits
from seqcast.tables.calendars import Calendar, Observed
from seqcast.tables.durations import DAY, Flags, Ints, spell
from seqcast.tables.ids import series_numbers, sorting_order
from seqcast.tables.merging import merge_rows
from seqcast.tables.options import ReadOptions, Repair, repaired
from seqcast.tables.spacing import Sessions


@dataclass(frozen=True)
class Rows:
    """Sorted by series and time. `starts` holds each series' first row, and then the row count."""

    frame: pl.DataFrame
    stamps: Ints
    starts: Ints
    has_reading: Flags | None

    @property
    def observed(self) -> Observed:
        return Observed(self.stamps, self.starts, self.has_reading, self._present())

    def _present(self) -> int | None:
        """The last stamp of a column that ends a little before the table, as a target does."""
        ends = [
            int(self.stamps[column.is_not_null().to_numpy()].max())
            for column in self.frame
            if column.has_nulls() and column.dtype == pl.Float64 and column.count() and column[-1] is None
        ]
        if not ends:
            return None
        first, last = int(self.stamps.min()), int(self.stamps.max())
        return min((end for end in ends if 0 < last - end <= (last - first) // 3), default=None)

    def firsts(self, keys: Ints) -> Flags:
        """Which rows differ in series or key from the row before."""
        is_first = np.empty(len(keys), dtype=bool)
        np.not_equal(keys[1:], keys[:-1], out=is_first[1:])
        is_first[self.starts[:-1]] = True
        return is_first

    def keep(self, kept: Flags, frame: pl.DataFrame | None = None) -> Rows:
        """Only these rows, with `frame` in place of their own cells if it is given."""
        starts = np.unique(np.concatenate([[0], np.cumsum(np.add.reduceat(kept, self.starts[:-1], dtype=np.int64))]))
        has_reading = None if self.has_reading is None else self.has_reading[kept]
        return Rows(self.frame.filter(kept) if frame is None else frame, self.stamps[kept], starts, has_reading)

    def merge(self, is_first: Flags, how: str, options: ReadOptions) -> Rows:
        merged = self.keep(is_first, merge_rows(self.frame, is_first, how, options.angle, options.id))
        if self.has_reading is None:
            return merged
        return replace(merged, has_reading=np.logical_or.reduceat(self.has_reading, np.flatnonzero(is_first)))


def sort_rows(
    frame: pl.DataFrame, stamps: Ints | None, has_reading: Flags | None, ids: tuple[str, ...]
) -> tuple[Rows, Ints | None, list[Repair]]:
    """The rows, the order that sorted them (if any), and the repair. Without stamps, rows are numbered."""
    series = series_numbers(pl.DataFrame([frame[name] for name in ids])) if ids else None
    keys = np.arange(len(frame)) if stamps is None else stamps
    order, repairs = sorting_order(series, keys), []
    if order is not None:
        frame, keys = frame[order], keys[order]
        series = None if series is None else series[order]
        has_reading = None if has_reading is None else has_reading[order]
    inner = np.zeros(0, dtype=np.int64) if series is None else np.flatnonzero(series[1:] != series[:-1]) + 1
    starts = np.concatenate([[0], inner, [len(frame)]])
    if order is not None:
        backwards = order[1:] < order[:-1]
        backwards[inner - 1] = False
        if np.count_nonzero(backwards) > 0.9 * (len(frame) - len(starts)):
            repairs = repaired(len(frame) * backwards.any(), "row(s) that ran newest first put oldest first")
        else:
            repairs = repaired(np.count_nonzero(backwards), "break(s) in the order of time mended by sorting")
    if stamps is None:
        keys = np.arange(1, len(frame) + 1) - np.repeat(starts[:-1], np.diff(starts))
    return Rows(frame, keys, starts, has_reading), order, repairs


def place(rows: Rows, positions: Ints, calendar: Calendar, options: ReadOptions) -> tuple[Rows, Ints, list[Repair]]:
    """Put each row on its step: drop those in closed hours, move those that are off, and average repeats."""
    repairs = []
    on_step = calendar.stamps(positions)
    step = calendar.spacing.duration.nominal
    if not np.array_equal(on_step, rows.stamps):
        if isinstance(calendar.spacing, Sessions):
            is_open = on_step - rows.stamps < (step * 3 // 4 if step == DAY else step)
            lost = ~is_open if rows.has_reading is None else ~is_open & rows.has_reading
            repairs += repaired(lost.sum(), "row(s) outside the usual opening days or hours dropped")
            repairs += repaired((~is_open).sum() - lost.sum(), "empty row(s) on closed days dropped")
            rows, positions, on_step = rows.keep(is_open), positions[is_open], on_step[is_open]
        # A week or month keeps the day that the file gave it, such as its last trading day.
        if step <= DAY:
            repairs += repaired(np.count_nonzero(on_step != rows.stamps), "stamp(s) moved onto a whole step")
            rows = replace(rows, stamps=on_step)
    is_first = rows.firsts(positions)
    if not is_first.all():
        repairs += repaired(np.count_nonzero(~is_first), "row(s) with a repeated stamp averaged with the first")
        rows, positions = rows.merge(is_first, "repeats", options), positions[is_first]
    return rows, positions, repairs


def count_steps(positions: Ints, starts: Ints) -> int:
    """From each series' first row to its last, gaps included."""
    return int((positions[starts[1:] - 1] - positions[starts[:-1]] + 1).sum())


def count_gaps(rows: Rows, positions: Ints, calendar: Calendar) -> list[Repair]:
    """Count the steps without a row, and refuse a calendar that would be too long to fill."""
    steps = count_steps(positions, rows.starts)
    sparse = max(limits.SPARSE_CALENDAR_STEPS, limits.SPARSE_STEPS_PER_ROW * len(positions))
    if steps > (limit := min(limits.CALENDAR_STEPS, sparse)):
        first, last = (str(end) if calendar.counted else spell(end) for end in (rows.stamps.min(), rows.stamps.max()))
        what = f"steps from {first} to {last} for {len(positions):,} rows"
        limits.refuse_above(limit, steps, what, "Mend any stray stamps, or choose a longer step with --resample.")
    return repaired(steps - len(positions), "step(s) without a row treated as missing, and never scored")

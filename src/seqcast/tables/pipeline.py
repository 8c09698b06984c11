"""From typed cells to a table of series. Detecting a reading and applying a saved one share these steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from seqcast.errors import InputError
from seqcast.tables.calendars import Calendar, check_step, continue_calendar, count_calendar, find_calendar
from seqcast.tables.cells import Cells
from seqcast.tables.durations import Flags, Ints
from seqcast.tables.ids import check_one_series, is_row_counter
from seqcast.tables.names import find_column, free_name, match_column
from seqcast.tables.options import Origin, ReadOptions, Repair
from seqcast.tables.reading import Reading
from seqcast.tables.resampling import resample, resample_step
from seqcast.tables.rows import Rows, count_gaps, place, sort_rows
from seqcast.tables.timeline import Timeline
from seqcast.tables.timing import Timing, find_timing
from seqcast.tables.values import id_width, settle_id, settle_values
from seqcast.tables.zones import Zone


@dataclass(frozen=True, eq=False)
class Table:
    """One row for each series and stamp, sorted by id and then time.

    `positions` holds each row's step number on the timeline, and `series_starts` each series' first row and
    then the row count. `row_counters` are the columns that only number the file's rows.
    """

    frame: pl.DataFrame
    positions: Ints
    series_starts: Ints
    timeline: Timeline
    reading: Reading
    repairs: tuple[Repair, ...]
    notices: tuple[str, ...]
    origin: Origin
    row_counters: tuple[str, ...] = ()


def build_table(
    cells: Cells,
    options: ReadOptions,
    wanted: Sequence[str] | None,
    earlier: Reading | None = None,
    zone: Zone | None = None,
) -> Table:
    """`zone` is the local clock of a frame whose stamps have been turned to UTC."""
    options = replace(options, id=tuple(match_column(name, cells.frame.columns) for name in options.id))
    timing = find_timing(cells.frame, options, earlier)
    if zone and timing.zone:
        timing = replace(timing, zone=zone)
    frame = pl.DataFrame([column for column in cells.frame if column.name not in timing.roles.values()])
    if timing.kept is not None and frame.width:
        frame = frame.filter(timing.kept)
    if "time" in frame.columns:
        frame, options, wanted = _make_room_for_time(frame, options, wanted)

    names, options = _value_names(frame, options, wanted, tuple(timing.roles.values()))
    values = settle_values(frame, names, options, earlier)
    ids = [settle_id(frame[name], cells.origin.encoding is not None, earlier) for name in options.id]
    _check_ids_filled(ids)
    settled = {column.name: column for column in (*ids, *values.columns)}
    kept = pl.DataFrame([settled[name] for name in (earlier.order if earlier else frame.columns) if name in settled])
    has_reading = _has_reading([settled.get(column.name, column) for column in frame if column.name not in options.id])

    rows, order, sorting = sort_rows(kept, timing.stamps, has_reading, options.id)
    rows, positions, calendar, placing = _on_calendar(rows, frame, order, timing, options, earlier)
    timeline = Timeline(calendar)
    reading = earlier or Reading(
        options=options,
        time=timing.roles,
        columns={column.name: "text" if column.dtype == pl.String else "number" for column in values.columns},
        order=tuple(kept.columns),
        calendar=calendar,
        id_widths={column.name: id_width(column) for column in ids if column.dtype == pl.String},
        codes=values.codes,
        ranges=values.ranges,
        date_order=timing.date_order,
        sheet=cells.origin.sheet,
        percents=cells.percents,
    )
    return Table(
        frame=pl.DataFrame([timeline.typed(rows.stamps), *rows.frame]),
        positions=positions,
        series_starts=rows.starts,
        timeline=timeline,
        reading=reading,
        repairs=(*cells.repairs, *timing.repairs, *values.repairs, *sorting, *placing),
        notices=(),
        origin=cells.origin,
        row_counters=() if earlier else tuple(name for name in names if is_row_counter(frame[name])),
    )


def _make_room_for_time(
    frame: pl.DataFrame, options: ReadOptions, wanted: Sequence[str] | None
) -> tuple[pl.DataFrame, ReadOptions, Sequence[str] | None]:
    """Rename a column that is called `time` but is not the time."""
    name = free_name("time", set(frame.columns))

    def renamed(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name if each == "time" else each for each in names)

    return frame.rename({"time": name}), replace(options, id=renamed(options.id)), wanted and renamed(wanted)


def _value_names(
    frame: pl.DataFrame, options: ReadOptions, wanted: Sequence[str] | None, time: tuple[str, ...]
) -> tuple[list[str], ReadOptions]:
    """The value columns to keep, and the options with their angles under their real names."""
    names = [name for name in frame.columns if name not in options.id]
    for name in wanted or ():
        if not find_column(name, names) and find_column(name, [*time, *options.id]):
            raise InputError(f"The column {name!r} is the time or an id, so it cannot also be a value. Name another.")
    angles = tuple(match_column(name, names) for name in options.angle)
    if wanted is not None:
        names = list(dict.fromkeys(match_column(name, names) for name in wanted))
    if not names:
        raise InputError("The table has no column of values beside its time. Check its separator and header.")
    return names, replace(options, angle=tuple(name for name in angles if name in names))


def _check_ids_filled(ids: list[pl.Series]) -> None:
    """Merged cells leave an id on a series' first row only, and the rest would be averaged as one series."""
    if ids and all(column.null_count() * 2 > len(column) for column in ids):
        raise InputError(f"The id {ids[0].name!r} is empty in most rows. Fill it in on every row.")


def _has_reading(columns: list[pl.Series]) -> Flags | None:
    """Which rows hold a number other than a row counter, or None if all do."""
    numbers = [column for column in columns if column.dtype.is_numeric()]
    if not any(column.has_nulls() for column in numbers):
        return None
    if any(not column.has_nulls() and not is_row_counter(column) for column in numbers):
        return None
    return np.logical_or.reduce([column.is_not_null().to_numpy() for column in numbers if column.has_nulls()])


def _on_calendar(
    rows: Rows,
    cells: pl.DataFrame,
    order: Ints | None,
    timing: Timing,
    options: ReadOptions,
    earlier: Reading | None,
) -> tuple[Rows, Ints, Calendar, list[Repair]]:
    def check_ids(keys: Ints) -> bool:
        repeats = not rows.firsts(keys).all()
        if repeats:
            check_one_series(cells if order is None else cells[order], keys, options.id)
        return repeats

    if timing.counted and (options.resample or options.holidays):
        raise InputError("--resample and --holidays need dates, and this table has none. Name them with --time.")
    checked = check_ids(rows.stamps)
    zone, step = timing.zone, None
    repairs: list[Repair] = []
    if options.resample is not None:
        step = resample_step(options.resample)
        rows, repairs = resample(rows, step, zone, options)
    if earlier is not None and timing.stamps is not None:
        calendar = replace(earlier.calendar, zone=zone)
        check_step(calendar, seen := rows.observed)
        calendar = continue_calendar(calendar, seen)
    elif timing.counted:
        calendar = count_calendar(rows.observed)
    else:
        calendar = find_calendar(rows.observed, zone, options.holidays, step)
    positions = calendar.locate(rows.stamps)
    if not checked and step is None:
        # Two sensors whose clocks differ by a second repeat no stamp, but share their steps.
        check_ids(positions)
    rows, positions, placing = place(rows, positions, calendar, options)
    if len(positions) == 0:
        raise InputError(f"No row lies on the model's steps ({Timeline(calendar).describe()}). Check the file's times.")
    return rows, positions, calendar, [*repairs, *placing, *count_gaps(rows, positions, calendar)]

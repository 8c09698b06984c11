"""The pipeline from a source to a table of series. Detecting and applying a saved reading share it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from seqcast.errors import InputError, unknown_name
from seqcast.tables.calendars import Calendar, check_step, continue_calendar, count_calendar, find_calendar
from seqcast.tables.cells import Cells, load_cells, type_cells
from seqcast.tables.codes import stuck_notice
from seqcast.tables.durations import Flags, Ints
from seqcast.tables.holiday_days import check_holidays
from seqcast.tables.ids import SeveralSeriesError, check_one_series, is_row_counter
from seqcast.tables.marks import check_marks
from seqcast.tables.merging import resample_step
from seqcast.tables.names import find_column, free_name, match_column
from seqcast.tables.options import Origin, ReadOptions, Repair, Source
from seqcast.tables.reading import Reading
from seqcast.tables.rows import Rows, count_gaps, place, resample, sort_rows
from seqcast.tables.timeline import Timeline
from seqcast.tables.timing import Timing, find_timing, time_spec
from seqcast.tables.values import id_width, settle_id, settle_values

_NO_OPTIONS = ReadOptions()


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


@dataclass(frozen=True)
class _History:
    reading: Reading
    repairs: tuple[Repair, ...]
    origin: Origin


class CleanFrame(pl.DataFrame):
    """A Polars frame that remembers the file it was read from, for reports and saved models."""

    history: _History | None = None


def read(source: Source, **options: Any) -> pl.DataFrame:
    """Read a file or table as a clean Polars frame: `time` first, oldest first, and missing values null.

    The options are `time`, `id`, `sheet`, `encoding`, `date_order`, `missing`, `not_missing`, `resample`,
    `aggregate`, `holidays` and `angle`. Several series in one file are kept apart.
    """
    for name in options.keys() - vars(_NO_OPTIONS):
        raise unknown_name("option", name, vars(_NO_OPTIONS))
    given = ReadOptions(**options)
    try:
        table = read_table(source, given)
    except SeveralSeriesError as error:
        table = read_table(source, replace(given, id=error.id))
    frame = CleanFrame(table.frame)
    reading = (
        table.reading if given.id else replace(table.reading, options=replace(table.reading.options, id=()))
    )
    frame.history = _History(reading, table.repairs, table.origin)
    return frame


def read_table(
    source: Source, options: ReadOptions = _NO_OPTIONS, columns: Sequence[str] | None = None
) -> Table:
    """Look at a source and read it. `columns` limits the value columns that are kept."""
    if options.holidays is not None:
        check_holidays(options.holidays)
    history = source.history if isinstance(source, CleanFrame) else None
    if history is not None:
        options = _inherit(options, history.reading.options, source.columns)  # type: ignore[union-attr]
    cells = load_cells(source, options, options.id)
    if history is None:
        check_marks(cells.frame.columns, options)
    table = _build(type_cells(cells, options, options.id), options, columns, None, history)
    notices = _notices(table, has_time=bool(table.reading.time))
    if history is None:
        remembered = replace(table.reading.options, sheet=table.origin.sheet)
        return replace(table, notices=notices, reading=replace(table.reading, options=remembered))
    # The model must also read the file that this frame came from.
    before, reading = history.reading, table.reading
    codes = {name: found for name, found in (before.codes | reading.codes).items() if name in reading.columns}
    reading = replace(reading, time=before.time, date_order=before.date_order, codes=codes)
    repairs = tuple(dict.fromkeys(history.repairs + table.repairs))
    return replace(table, reading=reading, repairs=repairs, notices=notices, origin=history.origin)


def apply_reading(
    source: Source, reading: Reading, *, sheet: str | None = None, encoding: str | None = None
) -> Table:
    """Read a source as an earlier one was read."""
    options = replace(reading.options, sheet=sheet, encoding=encoding)
    texts = [*reading.id, *(name for name, kind in reading.columns.items() if kind == "text")]
    cells = load_cells(source, options, texts, usual_sheet=reading.options.sheet)
    found = {
        match_column(name, _renamed(cells.frame.columns, name)): name
        for name in (*reading.id, *reading.columns)
    }
    frame = cells.frame
    if renames := {name: saved for name, saved in found.items() if name != saved and name in frame.columns}:
        frame = frame.rename(renames)
    cells = type_cells(replace(cells, frame=frame), options, reading.id, as_words=texts)
    return _build(cells, options, list(reading.columns), reading, None)


def _renamed(columns: list[str], wanted: str) -> list[str]:
    """A column called `time` that is not the time goes by `time_2`."""
    return (
        [*columns, wanted] if wanted == "time_2" and "time" in columns and wanted not in columns else columns
    )


def _inherit(options: ReadOptions, before: ReadOptions, columns: list[str]) -> ReadOptions:
    """The options that a frame was read with, where the caller gives no others."""
    given = {name: value for name, value in vars(options).items() if value != getattr(_NO_OPTIONS, name)}
    present = {
        name: tuple(each for each in getattr(before, name) if each in columns) for name in ("id", "angle")
    }
    if given.get("time") and not find_column(given["time"], columns):
        del given["time"]
    changes: dict[str, Any] = {"time": None} | present | given
    return replace(before, **changes)


def _build(
    cells: Cells,
    options: ReadOptions,
    wanted: Sequence[str] | None,
    earlier: Reading | None,
    history: _History | None,
) -> Table:
    frame, repairs = cells.frame, list(cells.repairs)
    options = replace(options, id=tuple(match_column(name, frame.columns) for name in options.id))
    spec = time_spec(frame, options, earlier)
    timing = None if spec is None else find_timing(frame, spec, earlier)
    if spec is not None and timing is not None:
        frame = pl.DataFrame([column for column in frame if column.name not in spec.columns])
        frame = frame if timing.kept is None or frame.width == 0 else frame.filter(timing.kept)
        repairs += timing.repairs
        if history and history.reading.calendar.zone and timing.zone:
            timing = replace(timing, zone=history.reading.calendar.zone)
    if "time" in frame.columns:
        name = free_name("time", set(frame.columns))
        frame = frame.rename({"time": name})
        options = replace(options, id=tuple(name if each == "time" else each for each in options.id))
        wanted = wanted and [name if each == "time" else each for each in wanted]
    names, options = _value_names(frame, options, wanted, spec.columns if spec else ())
    values = settle_values(frame, names, options, earlier)
    ids = [settle_id(frame[name], cells.origin.encoding is not None, earlier) for name in options.id]
    settled = {column.name: column for column in (*ids, *values.columns)}
    kept = pl.DataFrame(
        [settled[name] for name in (frame.columns if earlier is None else settled) if name in settled]
    )

    has_reading = _has_reading(
        [settled.get(column.name, column) for column in frame if column.name not in options.id]
    )
    rows, order, sorting = sort_rows(kept, timing.stamps if timing else None, has_reading, options.id)
    rows, positions, calendar, placing = _on_calendar(rows, frame, order, timing, options, earlier)
    timeline = Timeline(calendar)
    reading = earlier or Reading(
        options=options,
        time=spec.roles if spec else {},
        columns={column.name: "text" if column.dtype == pl.String else "number" for column in values.columns},
        calendar=calendar,
        id_widths={column.name: id_width(column) for column in ids if column.dtype == pl.String},
        codes=values.codes,
        ranges=values.ranges,
        date_order=timing.date_order if timing else None,
    )
    return Table(
        frame=pl.DataFrame([timeline.typed(rows.stamps), *rows.frame]),
        positions=positions,
        series_starts=rows.starts,
        timeline=timeline,
        reading=reading,
        repairs=(*repairs, *values.repairs, *sorting, *placing),
        notices=(),
        origin=cells.origin,
        row_counters=() if earlier else tuple(name for name in names if is_row_counter(frame[name])),
    )


def _value_names(
    frame: pl.DataFrame, options: ReadOptions, wanted: Sequence[str] | None, time: tuple[str, ...]
) -> tuple[list[str], ReadOptions]:
    """The value columns to keep, and the options with their angles under their real names."""
    names = [name for name in frame.columns if name not in options.id]
    for name in wanted or ():
        if not find_column(name, names) and find_column(name, [*time, *options.id]):
            raise InputError(
                f"The column {name!r} is the time or an id, so it cannot also be a value. Name another."
            )
    angles = tuple(match_column(name, names) for name in options.angle)
    if wanted is not None:
        names = list(dict.fromkeys(match_column(name, names) for name in wanted))
    if not names:
        raise InputError("The table has no column of values beside its time. Check its separator and header.")
    return names, replace(options, angle=tuple(name for name in angles if name in names))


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
    timing: Timing | None,
    options: ReadOptions,
    earlier: Reading | None,
) -> tuple[Rows, Ints, Calendar, list[Repair]]:
    def check_ids(keys: Ints) -> bool:
        repeats = not rows.firsts(keys).all()
        if repeats:
            check_one_series(cells if order is None else cells[order], keys, options.id)
        return repeats

    counted = timing is None or timing.counted
    if counted and (options.resample or options.holidays):
        raise InputError(
            "--resample and --holidays need dates, and this table has none. Name them with --time."
        )
    checked = check_ids(rows.stamps)
    zone, step = timing.zone if timing else None, None
    repairs: list[Repair] = []
    if options.resample is not None:
        step = resample_step(options.resample)
        rows, repairs = resample(rows, step, zone, options)
    if earlier is not None and timing is not None:
        calendar = continue_calendar(replace(earlier.calendar, zone=zone), rows.observed)
    elif counted:
        calendar = count_calendar(rows.observed)
    else:
        calendar = find_calendar(rows.observed, zone, options.holidays, step)
    positions = calendar.locate(rows.stamps)
    if earlier is not None:
        check_step(calendar, rows.observed, positions)
    if not checked and step is None:
        # Two sensors whose clocks differ by a second repeat no stamp, but share their steps.
        check_ids(positions)
    rows, positions, placing = place(rows, positions, calendar, options)
    if len(positions) == 0:
        raise InputError(
            f"No row lies on the model's steps ({Timeline(calendar).describe()}). Check the file's times."
        )
    return rows, positions, calendar, [*repairs, *placing, *count_gaps(rows, positions, calendar)]


def _notices(table: Table, has_time: bool) -> tuple[str, ...]:
    notices = [] if has_time else ["No time column was found, so each row is one step, in the file's order."]
    seconds = table.timeline.step_seconds
    shortest = max(30, round(86_400 / seconds)) if seconds >= 60 else 30 if seconds == 0 else 1440
    for name, kind in table.reading.columns.items():
        if kind == "number" and (notice := stuck_notice(table.frame[name], table.frame["time"], shortest)):
            notices.append(notice)
    return tuple(notices)

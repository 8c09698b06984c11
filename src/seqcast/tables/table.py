"""The ways to read a table of series: looking at a source afresh, or as an earlier one was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from seqcast.errors import unknown_name
from seqcast.tables.cells import load_cells, type_cells
from seqcast.tables.holiday_days import check_holidays
from seqcast.tables.ids import SeveralSeriesError
from seqcast.tables.marks import check_marks
from seqcast.tables.names import find_column, match_column
from seqcast.tables.notices import find_notices
from seqcast.tables.options import Origin, ReadOptions, Repair, Source
from seqcast.tables.percents import match_percents
from seqcast.tables.pipeline import Table, build_table
from seqcast.tables.reading import Reading
from seqcast.tables.wide import to_long

_NO_OPTIONS = ReadOptions()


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
    reading = table.reading if given.id else replace(table.reading, options=replace(table.reading.options, id=()))
    frame.history = _History(reading, table.repairs, table.origin)
    return frame


def read_table(source: Source, options: ReadOptions = _NO_OPTIONS, columns: Sequence[str] | None = None) -> Table:
    """Look at a source and read it. `columns` limits the value columns that are kept."""
    if options.holidays is not None:
        check_holidays(options.holidays)
    if isinstance(source, CleanFrame) and source.history is not None:
        return _read_again(source, source.history, options, columns)
    cells = type_cells(to_long(load_cells(source, options, options.id)), options, options.id)
    check_marks(cells.frame.columns, options)
    table = build_table(cells, options, columns)
    return replace(table, notices=find_notices(table))


def _read_again(frame: CleanFrame, history: _History, options: ReadOptions, columns: Sequence[str] | None) -> Table:
    """A frame from `read`, with a reading that also fits the file that it came from."""
    before = history.reading
    options = _inherit(options, before.options, frame.columns)
    cells = type_cells(load_cells(frame, options, options.id), options, options.id)
    table = build_table(cells, options, columns, zone=before.calendar.zone)
    reading = table.reading
    codes = {name: found for name, found in (before.codes | reading.codes).items() if name in reading.columns}
    table = replace(
        table,
        reading=replace(
            reading,
            time=before.time,
            date_order=before.date_order,
            codes=codes,
            sheet=before.sheet,
            percents=before.percents,
        ),
        repairs=tuple(dict.fromkeys(history.repairs + table.repairs)),
        origin=history.origin,
    )
    return replace(table, notices=find_notices(table))


def apply_reading(
    source: Source,
    reading: Reading,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    time: str | None = None,
) -> Table:
    """Read a source as an earlier one was read. `time` names its time column, if that has changed."""
    options = replace(reading.options, sheet=sheet, encoding=encoding, time=time)
    texts = [*reading.id, *(name for name, kind in reading.columns.items() if kind == "text")]
    cells = to_long(load_cells(source, options, texts, usual_sheet=reading.sheet))
    names = cells.frame.columns
    # A column called `time` that is not the time goes by `time_2`, which the pipeline sees to.
    wanted = [name for name in reading.order if name != "time_2" or "time" not in names]
    if renames := {found: name for name in wanted if (found := match_column(name, names)) != name}:
        cells = replace(cells, frame=cells.frame.rename(renames))
    # Once the time is typed, a text column that the model does not use can only be a further id.
    schema = cells.frame.schema
    is_typed = time is None and schema.dtypes()[0].is_temporal() and names[0] == "time" and cells.origin.path is None
    unused = {name for name in schema if is_typed and schema[name] == pl.String}.difference(reading.order)
    cells = type_cells(cells, options, reading.id, as_words=texts, leave=unused)
    return build_table(match_percents(cells, reading), options, list(reading.columns), reading)


def _inherit(options: ReadOptions, before: ReadOptions, columns: list[str]) -> ReadOptions:
    """The options that a frame was read with, where the caller gives no others."""
    given = {name: value for name, value in vars(options).items() if value != getattr(_NO_OPTIONS, name)}
    present = {name: tuple(each for each in getattr(before, name) if each in columns) for name in ("id", "angle")}
    if given.get("time") and not find_column(given["time"], columns):
        del given["time"]
    changes: dict[str, Any] = {"time": None} | present | given
    return replace(before, **changes)

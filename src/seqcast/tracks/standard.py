"""Apply a reading row by row, giving a standard table: fixed names and types, in the file's order."""

import polars as pl

from seqcast.errors import InputError
from seqcast.tables import ReadOptions, Repair, find_column
from seqcast.tables.marks import Marks, marks_for
from seqcast.tables.names import list_columns
from seqcast.tables.options import repaired
from seqcast.tracks import lists, packed
from seqcast.tracks.clocks import Clock
from seqcast.tracks.coordinates import as_number, place_in_degrees
from seqcast.tracks.gpx import TRACK
from seqcast.tracks.labels import as_category, without_blanks
from seqcast.tracks.roles import Column, Reading
from seqcast.tracks.sources import Opened, find_id


def standardize(opened: Opened, reading: Reading, options: ReadOptions) -> tuple[pl.DataFrame, list[Repair]]:
    """Columns `id:NAME`, `time`, `lat`, `lng`, `label`, `group`, and `point:`, `track:`, `lat:`, `lng:` and
    `checkpoint:` with the name of a feature, place or checkpoint. Coordinates are still in the file's unit.
    """
    repairs: list[Repair] = []
    finder, date_order = _Finder(opened, reading), options.date_order

    def marks(values: pl.Series) -> Marks:
        return marks_for(values.name, opened.points.columns, options)

    labels = finder.optional(reading.label)
    columns = [finder.id(name).alias(f"id:{name}") for name in reading.ids]
    columns += [
        _time(finder, reading, date_order).alias("time"),
        as_number(finder.coordinate(reading.lat, "lat")).alias("lat"),
        as_number(finder.coordinate(reading.lng, "lng")).alias("lng"),
        without_blanks(labels, marks(labels)).alias("label"),
        finder.optional(reading.group).alias("group"),
    ]
    for column in reading.columns:
        values = finder.needed(column.name)
        columns.append(_feature(_without_codes(values, marks(values), repairs), column, repairs).alias(column.key))
    for name, pair in reading.places.items():
        lat, lng = place_in_degrees(finder.needed(pair[0]), finder.needed(pair[1]), name, repairs)
        columns += [lat.alias(f"lat:{name}"), lng.alias(f"lng:{name}")]
    for name, clock in reading.checkpoints.items():
        times = finder.times(clock, date_order)
        unread = finder.needed(name).filter(times.is_null()).drop_nulls()
        repairs += repaired(as_number(unread).ne_missing(0).sum(), f"cell(s) in {name!r} with no time read as unknown")
        columns.append(times.dt.epoch("us").alias(f"checkpoint:{name}"))
    return pl.DataFrame(columns), repairs


def _time(finder: _Finder, reading: Reading, date_order: str | None) -> pl.Series:
    points, layout, clock = finder.opened.points, finder.opened.layout, reading.time
    has_columns = clock is not None and all(map(finder.find, clock.columns.values()))
    if layout == "JSON lists":
        start = finder.times(clock, date_order) if clock and has_columns else pl.Series([0], dtype=pl.Datetime("us"))
        number = points[lists.NUMBER].set(points["lat"].is_null(), None)
        ticks = start.dt.epoch("us") + number * round(reading.interval * 1e6)
        return points[lists.OWN_TIME].dt.epoch("us").fill_null(ticks).cast(start.dtype)
    if clock is None or (layout != "point table" and not has_columns):
        clock = Clock({"stamp": "time"}, "unix")
    return finder.times(clock, date_order)


def _without_codes(values: pl.Series, marks: Marks, repairs: list[Repair]) -> pl.Series:
    """Null for the numbers that were named with --missing."""
    if not (marks.missing_numbers and values.dtype.is_numeric()):
        return values
    codes = pl.Series(list(marks.missing_numbers)).cast(values.dtype if values.dtype.is_float() else pl.Float64)
    marked = values.cast(pl.Float64).is_in(codes.to_list()).fill_null(False)
    repairs += repaired(marked.sum(), f"marked cell(s) in {values.name!r} read as missing")
    return values.set(marked, None)


def _feature(values: pl.Series, column: Column, repairs: list[Repair]) -> pl.Series:
    if column.categories is None:
        numbers = values.dt.total_seconds(fractional=True) if values.dtype == pl.Duration else values
        numbers = numbers.cast(pl.Float32, strict=False)
        repairs += repaired(
            values.count() - numbers.count(), f"cell(s) in {column.name!r} with no number read as missing"
        )
        return numbers
    distinct = values.drop_nulls().unique().sort()
    codes = as_category(distinct).replace_strict(
        column.categories, range(len(column.categories)), default=-1, return_dtype=pl.Int8
    )
    if distinct.is_empty():
        return values.cast(pl.String).cast(pl.Int8)
    coded = values.replace_strict(distinct, codes, default=None, return_dtype=pl.Int8)
    if unseen := distinct.filter(codes < 0).head(1).to_list():
        what = (
            f"value(s) of {column.name!r} rare or not seen in training, such as {str(unseen[0])[:40]!r}, "
            "read as none of its categories"
        )
        repairs += repaired((coded < 0).sum(), what)
    return coded


class _Finder:
    """The reading's columns in this table, whose layout may differ from that of the training file."""

    def __init__(self, opened: Opened, reading: Reading) -> None:
        self.opened, self.reading = opened, reading

    def find(self, name: str | None) -> str | None:
        return name and find_column(self.opened.renamed.get(name, name), self.opened.points.columns)

    def optional(self, name: str | None) -> pl.Series:
        found = self.find(name)
        return self.opened.points[found] if found else self._constant(None)

    def needed(self, name: str) -> pl.Series:
        # A GPX file has only its device's readings, and an order only the checkpoints that it reached.
        layout = self.opened.layout
        may_lack = layout == "GPX" or (layout == "packed file" and name.startswith(packed.CHECKPOINT_PREFIX))
        if not self.find(name) and not may_lack:
            raise InputError(
                f"The model was trained with a column {name!r}, which {self.opened.name} lacks. "
                f"Add it, or train again without it. {list_columns(self.opened.points.columns)}"
            )
        return self.optional(name)

    def id(self, name: str) -> pl.Series:
        if not self.find(name) and len(self.reading.ids) == 1:
            if self.opened.own_id:
                return self.opened.points[self.opened.own_id]
            if self.reading.by_file and name == TRACK:
                found = find_id(self.opened.points)
                return self.opened.points[found] if found else self._constant(self.opened.name)
        return self.needed(name)

    def coordinate(self, name: str, fixed_name: str) -> pl.Series:
        return self.needed(name if self.find(name) or self.opened.layout == "point table" else fixed_name)

    def times(self, clock: Clock, date_order: str | None) -> pl.Series:
        frame = pl.DataFrame([self.needed(name).alias(name) for name in clock.columns.values()])
        if any(column.count() == 0 for column in frame):
            return self._constant(None).cast(pl.Datetime("us"))
        return clock.read(frame, date_order)

    def _constant(self, value: str | None) -> pl.Series:
        return pl.repeat(value, len(self.opened.points), dtype=pl.String, eager=True)

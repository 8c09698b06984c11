"""Any source to typed cells under clean names, in the file's order. Knows nothing of series."""

import math
import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from seqcast.errors import InputError
from seqcast.tables import limits
from seqcast.tables.frames import from_memory, read_parquet
from seqcast.tables.grid import trim
from seqcast.tables.marks import marks_for
from seqcast.tables.names import find_column
from seqcast.tables.numbers import check_points, clean_text, decimal_mark, type_column, without_marks
from seqcast.tables.options import ColumnRepairs, Origin, ReadOptions, Repair, Source, repaired

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DECIDING_COLUMNS = 100
_ARCHIVE_STARTS = (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!")


@dataclass(frozen=True)
class Cells:
    frame: pl.DataFrame
    repairs: tuple[Repair, ...]
    origin: Origin
    percents: tuple[str, ...] = ()
    """The columns whose numbers had a percent sign."""


def read_cells(source: Source, options: ReadOptions, keep_text: Collection[str] = ()) -> Cells:
    """Numbers are Int64 or Float64, and missing marks are null.

    Text in the `keep_text` columns stays as it is spelled, `NA` and `007` included. Names that are not there
    are ignored.
    """
    return type_cells(load_cells(source, options, keep_text), options, keep_text)


def load_cells(
    source: Source, options: ReadOptions, keep_text: Collection[str], usual_sheet: str | None = None
) -> Cells:
    """The cells with the types that the source gave them. The `usual_sheet` is used if the file has it."""
    if isinstance(source, str | os.PathLike):
        cells = _load_file(Path(source).expanduser(), options, frozenset(keep_text), usual_sheet)
    else:
        cells = Cells(from_memory(source), (), Origin("the table"))
    _check_rows(cells.frame, cells.origin)
    return cells


def type_cells(
    cells: Cells,
    options: ReadOptions,
    keep_text: Collection[str],
    as_words: Collection[str] = (),
    leave: Collection[str] = (),
) -> Cells:
    """Columns in `as_words` lose their missing marks, but never become numbers. Those in `leave` stay."""
    names = cells.frame.columns
    kept = {find_column(name, names) for name in keep_text}
    columns, missing = [_plain(column) for column in cells.frame], ColumnRepairs()
    # Only a file with another separator is likely to leave a decimal comma unproved.
    decimal = None if cells.origin.separator in (";", "\t", "|") else "."
    settled = {*kept, *as_words, *leave}
    if any(column.dtype == pl.String and column.name not in settled for column in columns):
        decimal = decimal_mark(columns[:_DECIDING_COLUMNS]) or decimal
        if decimal is None and cells.origin.separator == ";":
            check_points(columns[:_DECIDING_COLUMNS])
    for place, column in enumerate(columns):
        if column.name in leave:
            continue
        if column.dtype != pl.String:
            columns[place] = _finite(column, missing)
        elif column.name in kept:
            columns[place] = clean_text(column)
        elif column.name in as_words:
            columns[place] = without_marks(column, marks_for(column.name, names, options), missing)
        else:
            columns[place] = type_column(column, marks_for(column.name, names, options), decimal, missing)
    frame = _without_empty_rows(pl.DataFrame(columns))
    _check_rows(frame, cells.origin)
    dropped = repaired(len(cells.frame) - len(frame), "empty row(s) dropped")
    percents = tuple(
        name
        for name, before, after in zip(names, cells.frame.dtypes, frame.dtypes, strict=True)
        if before == pl.String and after.is_numeric() and cells.frame[name].head(1000).str.contains("[%％]").any()
    )
    return Cells(frame, (*cells.repairs, *missing, *dropped), cells.origin, percents)


def _finite(column: pl.Series, missing: ColumnRepairs) -> pl.Series:
    if not column.dtype.is_float() or math.isfinite(column.sum()):
        return column
    missing.add(column.is_infinite().sum(), "infinite value(s)", column.name)
    return column.set(~column.is_finite().fill_null(True), None)


def _without_empty_rows(frame: pl.DataFrame) -> pl.DataFrame:
    if not all(column.has_nulls() for column in frame):
        return frame
    is_filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    # In a file of one column an empty line is a missing value, and holds its place.
    if frame.width == 1 and is_filled.any():
        return frame.head(is_filled.arg_true()[-1] + 1)
    return frame.filter(is_filled)


def _check_rows(frame: pl.DataFrame, origin: Origin) -> None:
    if frame.is_empty():
        raise InputError(f"There are no rows of data in {origin.name}. It needs a header with rows below it.")


def _plain(column: pl.Series) -> pl.Series:
    if column.dtype in (pl.Categorical, pl.Enum):
        return column.cast(pl.String)
    return column.cast(pl.Float64) if column.dtype in (pl.Decimal, pl.Null) else column


def _load_file(path: Path, options: ReadOptions, keep_text: frozenset[str], usual_sheet: str | None) -> Cells:
    origin = Origin(path.name, path=str(path))
    try:
        limits.refuse_above(
            limits.FILE_BYTES, path.stat().st_size, f"bytes in {path.name}", "Split it, or use seqcast spark."
        )
        if path.is_char_device():
            raise InputError(f"{path} is a device. Give the path of a CSV, Excel or Parquet file.")
        if path.is_file() and _starts_as_parquet(path):
            return Cells(read_parquet(path), (), origin)
        data = path.read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. Give the path of a CSV, Excel or Parquet file."
        ) from None
    repairs: list[Repair] = []
    if data.startswith(_ARCHIVE_STARTS):
        raise InputError(f"{path.name} is compressed. Unpack it, and give the file inside.")
    # Each reader's library takes a while to import.
    if data.startswith(_WORKBOOK_STARTS):
        from seqcast.tables.workbook import read_workbook

        grid, repairs = read_workbook(data, Origin(path.name, sheet=options.sheet, path=str(path)), usual_sheet)
    else:
        from seqcast.tables.delimited import read_delimited

        grid = read_delimited(data, Origin(path.name, options.encoding, path=str(path)), keep_text)
    _check_rows(grid.frame, origin)
    frame, trimmed = trim(grid)
    return Cells(frame, (*repairs, *trimmed), grid.origin)


def _starts_as_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"

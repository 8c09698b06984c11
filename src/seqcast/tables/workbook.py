"""A workbook to a frame of cells: the right sheet, and its header."""

import io
import logging
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import fastexcel
import polars as pl

from seqcast.errors import InputError, unknown_name
from seqcast.tables import limits
from seqcast.tables.grid import Grid
from seqcast.tables.layout import SAMPLE_ROWS, Kind, find_layout, header_names
from seqcast.tables.names import find_column
from seqcast.tables.options import Origin, Repair, repaired

# Without a handler, Python prints the library's note on each empty column.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())

# Marks what the library adds to empty and repeated names. A workbook cannot hold this character.
_ADDED = "\x1f"


def read_workbook(data: bytes, origin: Origin, usual_sheet: str | None) -> tuple[Grid, list[Repair]]:
    try:
        if data.startswith(b"PK"):
            _check_size(data)
        book = fastexcel.read_excel(data)
        sheet = origin.sheet or (usual_sheet if usual_sheet in book.sheet_names else None)
        names = book.sheet_names if sheet is None else [_match_sheet(sheet, book.sheet_names)]
        grids = [_read_sheet(book, replace(origin, sheet=name)) for name in names]
    except InputError:
        raise
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        ValueError,
        EOFError,
        RuntimeError,
    ) as error:
        raise InputError(
            f"{origin.name} is not a workbook that can be opened ({str(error).partition('\n')[0]}). "
            "Unpack it if it is an archive, or save it again as xlsx without a password."
        ) from None
    if not grids:
        raise InputError(f"{origin.name} is a workbook without sheets. Save it again as xlsx.")
    merits = [merit for _, merit in grids]
    # The first sheet that is not much smaller than the largest, so that growing data keeps its sheet.
    chosen = next(grid for grid, merit in grids if merit >= 0.5 * max(merits))
    others = sum(merit >= 0.5 * max(merits) > 0 for merit in merits) - 1
    return chosen, repaired(max(others, 0), "other sheet(s) of data not read; --sheet chooses one")


def _match_sheet(sheet: str, names: list[str]) -> str:
    found = find_column(str(sheet), names)
    if found is None:
        raise unknown_name("sheet", str(sheet), names)
    return found


def _check_size(data: bytes) -> None:
    advice = "Save the sheet as CSV or Parquet."
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        limits.refuse_above(limits.UNPACKED_WORKBOOK_BYTES, size, "bytes in the unpacked workbook", advice)
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml") and any(map(_has_far_cell, _parts(archive, name))):
                columns, rows = map(max, zip(*map(_corner, _parts(archive, name)), strict=True))
                what = f"cells in a sheet that reaches row {rows:,} and column {columns:,}"
                limits.refuse_above(limits.SHEET_CELLS, columns * rows, what, f"{advice} Or delete its stray cells.")


def _parts(archive: zipfile.ZipFile, name: str) -> Iterator[pl.Series]:
    """A sheet's XML in overlapping pieces. The size that it declares may be false, so its cells are read."""
    with archive.open(name) as sheet:
        part = b""
        while more := sheet.read(2**20):
            part = part[-40:] + more
            yield pl.Series([part.decode("latin-1")])


def _has_far_cell(part: pl.Series) -> bool:
    """Two letters and five digits cannot reach the limit."""
    return bool(part.str.contains(r"""\sr=["'](?:[A-Za-z]{3,}[0-9]|[A-Za-z]*[0-9]{6})""").item())


def _corner(part: pl.Series) -> tuple[int, int]:
    places = part.str.extract_all(r"""\sr=["'][A-Za-z]{0,7}[0-9]{1,12}""").item().str.slice(4)
    columns = [
        sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper().encode()[::-1]))
        for letters in places.str.strip_chars_end("0123456789").unique()
    ]
    return max(columns, default=0), places.str.extract("([0-9]+)").cast(pl.Int64).max() or 0


def _read_sheet(book: fastexcel.ExcelReader, origin: Origin) -> tuple[Grid, float]:
    """The sheet, and how much it looks like the data. A plain one is parsed only once."""
    load = partial(book.load_sheet, origin.sheet or "", schema_sample_rows=None)
    sheet = load(header_row=0, skip_rows=0, duplicate_column_separator=_ADDED, unnamed_column_prefix=_ADDED)
    limits.check_columns(sheet.width)
    frame = pl.DataFrame([_narrow(column) for column in sheet.to_polars()])
    top = frame.head(SAMPLE_ROWS).cast(pl.String).fill_null("")
    rows = [[name.partition(_ADDED)[0] for name in frame.columns], *map(list, top.iter_rows())]
    layout = find_layout(rows)
    if layout.first_data >= len(rows):
        frame = pl.DataFrame()
    elif layout.first_data != 1:
        below = load(header_row=None, skip_rows=layout.first_data)
        frame = pl.DataFrame([_narrow(column) for column in below.to_polars()])
    if any(map(_is_rounded, frame)):
        exact = load(header_row=None, skip_rows=layout.first_data, dtypes="float").to_polars()
        frame = pl.DataFrame([_with_all_digits(*pair) for pair in zip(frame, exact, strict=True)])
    header = [""] * frame.width if layout.header is None else header_names(rows, layout)
    origin = replace(origin, header_row=None if layout.header is None else layout.header + 1)
    merit = len(frame) * layout.data_rows / len(rows) * (1 if sheet.visible == "visible" else 0.01)
    merit *= 1 if layout.key_kind is Kind.DATE else 0.4
    return Grid(frame, header, layout, origin, layout.first_data + 1), merit


def _is_rounded(column: pl.Series) -> bool:
    """Numbers that share a column with words come as text, with nine decimals at most."""
    return column.dtype == pl.String and bool(column.str.contains(r"^-?(0|\d+\.\d{8,9})$").any())


def _with_all_digits(column: pl.Series, exact: pl.Series) -> pl.Series:
    if not _is_rounded(column):
        return column
    differs = column.cast(pl.Float64, strict=False) != exact
    return exact.cast(pl.String).zip_with(differs.fill_null(False), column).alias(column.name)


def _narrow(column: pl.Series) -> pl.Series:
    """A sheet keeps whole numbers as floats, and stamps as floats of days that are a little off."""
    if column.dtype == pl.Float64 and column.count() and ((column % 1 == 0) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    if column.dtype == pl.Datetime and ((column.dt.epoch("ms") + 5) % 1000 <= 10).all():
        return column.dt.round("1s")
    return column

"""The cells below a header, and taking out what is not data: empty rows, footnotes and stray cells."""

import re
from dataclasses import dataclass

import polars as pl

from seqcast.errors import InputError
from seqcast.tables.layout import Kind, Layout, kind_of
from seqcast.tables.names import clean_names
from seqcast.tables.options import Origin, Repair, repaired

_FOOTNOTE_ROWS = 100
_TOTAL = re.compile(r"(?i)\W*((grand )?total|sum|average|mean|source|note|合计|总计|平均|注|数据来源)")


@dataclass(frozen=True)
class Grid:
    """`header` is as the file spells it, and `first_row` is the file's number for the frame's first row."""

    frame: pl.DataFrame
    header: list[str]
    layout: Layout
    origin: Origin
    first_row: int


def trim(grid: Grid) -> tuple[pl.DataFrame, list[Repair]]:
    frame, width = grid.frame, len(grid.header)
    key = None if grid.layout.key is None or grid.layout.key >= width else frame.columns[grid.layout.key]
    notes = _footnote_rows(frame, key, grid.layout.key_kind)
    frame = frame.head(len(frame) - notes)
    _check_alignment(frame, grid)
    frame = frame.select(frame.columns[:width])
    frame.columns = clean_names(grid.header)
    unnamed = [name for name, cell in zip(frame.columns, grid.header, strict=True) if not _has_letters(cell)]
    empty = [name for name in unnamed if not frame[name].drop_nulls().cast(pl.String).str.contains(r"\w").any()]
    headers = 0
    if key is not None and frame.dtypes[place := grid.layout.key or 0] == pl.String and grid.header[place].strip():
        repeats = frame.to_series(place).eq_missing(grid.header[place])
        if headers := int(repeats.sum()):
            frame = frame.filter(~repeats)
    frame = frame.drop(empty)
    spelled = [" ".join(cell.split()) for cell in grid.header if cell.strip()]
    above = grid.first_row - 1 - (grid.layout.header is not None)
    return frame, [
        *repaired(above, "title, unit or empty line(s) above the data skipped"),
        *repaired(_count_filled(grid.frame.tail(notes)), "footnote or total line(s) below the data skipped"),
        *repaired(headers, "repeat(s) of the header skipped"),
        *repaired(len(empty), "empty column(s) dropped"),
        *repaired(len(spelled) - len(set(spelled)), "repeated column name(s) numbered, from _2"),
    ]


def _has_letters(cell: str) -> bool:
    return bool(cell.strip(" \t,;"))


def _count_filled(frame: pl.DataFrame) -> int:
    return sum(any(_has_letters(str(cell)) for cell in row if cell is not None) for row in frame.iter_rows())


def _footnote_rows(frame: pl.DataFrame, key: str | None, kind: Kind) -> int:
    """How many of the last rows have words where the data has its dates or numbers."""
    if key is None or frame[key].dtype != pl.String:
        return 0
    notes = 0
    for back, row in enumerate(reversed(frame.tail(_FOOTNOTE_ROWS).rows(named=True)), 1):
        cell = row[key] or ""
        found = kind_of(cell)
        alone = sum(value is not None for value in row.values()) == 1 and len(row) > 2
        if found is Kind.TEXT and (kind is Kind.DATE or alone or _TOTAL.match(cell)):
            notes = back
        elif found is not Kind.EMPTY:
            break
    return notes


def _check_alignment(frame: pl.DataFrame, grid: Grid) -> None:
    """Refuse a row with a number too many, or an aligned one with too few: its cells are misplaced."""

    def refuse(rows: pl.Series, how: str, advice: str) -> None:
        if rows.any():
            line = f"Line {grid.first_row + rows.arg_true()[0]} of {grid.origin.name}"
            raise InputError(f"{line} has {how} cells than the header's {width}. {advice}")

    width = len(grid.header)
    if frame.width > width and (spare := frame.to_series(width)).count():
        advice = "Name every column, and put quotes round cells that hold the separator."
        refuse(spare.cast(pl.String).str.contains(r"^\s*-?[\d.,]*\d"), "more", advice)
    if grid.origin.separator == " " and width > 2:
        numbered = frame.to_series(1).cast(pl.String).str.contains(r"^-?[\d.]+")
        advice = "Spaces do not show which is empty: write NA there, or save the file as CSV."
        refuse(frame.to_series(width - 1).is_null() & numbered, "fewer", advice)

"""The id and value columns of a series table, each as one settled type."""

from dataclasses import dataclass, field

import polars as pl

from seqcast.errors import InputError
from seqcast.tables.codes import Range, find_codes, is_customary
from seqcast.tables.marks import marks_for
from seqcast.tables.numbers import count_unreadable, parse_numbers
from seqcast.tables.options import ColumnRepairs, ReadOptions
from seqcast.tables.reading import Reading

# Keeps the search for suspended days linear in the number of columns.
_MOST_WITNESSES = 12


@dataclass
class Values:
    columns: list[pl.Series] = field(default_factory=list)
    codes: dict[str, tuple[float, ...]] = field(default_factory=dict)
    ranges: dict[str, Range] = field(default_factory=dict)
    repairs: ColumnRepairs = field(default_factory=ColumnRepairs)


def settle_values(cells: pl.DataFrame, names: list[str], options: ReadOptions, earlier: Reading | None) -> Values:
    """Numbers as Float64 with their missing codes null, and everything else as text."""
    values, all_names = Values(), cells.columns
    witnesses = [column for column in cells if column.has_nulls()][:_MOST_WITNESSES]
    for name in names:
        column = cells[name]
        if (earlier.columns[name] if earlier else kind_of_column(column)) == "text":
            values.columns.append(as_text(column))
            continue
        marks = marks_for(name, all_names, options)
        codes = sorted(marks.missing_numbers.union(earlier.codes.get(name, ()) if earlier else ()))
        column = _without(_as_number(column, values.repairs), codes, values.repairs)
        found = find_codes(column, witnesses, marks, earlier.ranges.get(name) if earlier else None)
        column = _without(column, found, values.repairs)
        values.columns.append(column)
        if codes or found:
            values.codes[name] = (*codes, *found)
        if isinstance(low := column.min(), float) and isinstance(high := column.max(), float):
            values.ranges[name] = (low, high)
    if earlier is None:
        _empty_dead_sensors(values, all_names, options)
    return values


def _empty_dead_sensors(values: Values, names: list[str], options: ReadOptions) -> None:
    """A column of nothing but 99 has no real value to lie far from. Other columns show that 99 is a code."""
    found = {code for codes in values.codes.values() for code in codes if code and is_customary(code)}
    for place, column in enumerate(values.columns):
        low, high = values.ranges.get(column.name, (0, 1))
        if low == high and low in found - marks_for(column.name, names, options).real_numbers:
            values.columns[place] = _without(column, [low], values.repairs)
            values.codes[column.name] = (*values.codes.get(column.name, ()), low)
            del values.ranges[column.name]


def kind_of_column(column: pl.Series) -> str:
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return "number"
    if column.dtype != pl.String:
        return "text"
    # True and false, and short padded numbers such as a bearing of 090.
    pattern = r"(?i)^(true|false|[0-9]{1,4})$"
    return "number" if column.head(100).str.contains(pattern).all() and column.str.contains(pattern).all() else "text"


def _as_number(column: pl.Series, repairs: ColumnRepairs) -> pl.Series:
    if column.dtype == pl.Float64:
        return column
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64)
    text = as_text(column)
    numbers = parse_numbers(text.str.replace("(?i)^true$", "1").str.replace("(?i)^false$", "0"), ".")
    if numbers.count() < text.count() / 2:
        raise InputError(
            f"The column {column.name!r} held numbers in training, but now holds "
            f"{text.filter(numbers.is_null()).drop_nulls()[0][:40]!r}. Check that this is the right file."
        )
    count_unreadable(text, numbers, repairs)
    return numbers


def _without(column: pl.Series, codes: list[float], repairs: ColumnRepairs) -> pl.Series:
    for code in codes:
        # A code may have passed through a 32-bit float.
        is_code = ((column - code).abs() <= abs(code) * 1e-7).fill_null(False)
        if count := is_code.sum():
            repairs.add(count, f"value(s) of {code:g}", column.name)
            column = column.set(is_code, None)
    return column


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return column
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(column.name, [None if cell is None else str(cell) for cell in column.to_list()], pl.String)
    return _whole_if_possible(column).cast(pl.String)


def _whole_if_possible(column: pl.Series) -> pl.Series:
    is_whole = column.dtype.is_float() and ((column % 1 == 0) & (column.abs() < 2**53)).all()
    return column.cast(pl.Int64) if is_whole else column


def settle_id(column: pl.Series, is_from_text_file: bool, earlier: Reading | None) -> pl.Series:
    """An id as whole numbers or as text: as it was in training, or else as it was found."""
    column = _whole_if_possible(column)
    width = earlier.id_widths.get(column.name) if earlier else None
    if width is not None:
        text = as_text(column)
        # A spreadsheet drops the zeros of 000001.
        if width and (text.str.len_bytes() < width).any():
            return text.str.zfill(width).zip_with(text.str.contains("^[0-9]+$").fill_null(False), text)
        return text
    may_be_numbers = column.dtype == pl.String and (earlier or is_from_text_file)
    if may_be_numbers and column.unique().str.contains(r"^(0|-?[1-9][0-9]{0,17})$").all():
        return column.cast(pl.Int64)
    return column if column.dtype.is_integer() else as_text(column)


def id_width(column: pl.Series) -> int:
    distinct = column.unique().drop_nulls()
    lengths = distinct.str.len_bytes().unique()
    return int(lengths[0]) if len(lengths) == 1 and distinct.str.contains("^[0-9]+$").all() else 0

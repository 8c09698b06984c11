"""A result as CSV that spreadsheets open safely, and that reads back equal."""

import os
import re
from pathlib import Path
from typing import IO

import polars as pl

from seqcast.tables.names import FORMULA_START


def write_csv(frame: pl.DataFrame, target: str | os.PathLike[str] | IO[bytes] | IO[str], separator: str = ",") -> None:
    """Write to a path or an open file. A daily or slower series has stamps of type Date, and so no clock."""
    if isinstance(target, str | os.PathLike):
        with Path(target).open("wb") as file:
            return write_csv(frame, file, separator)
    columns = [_as_written(column) for column in frame]
    texts = [
        column
        for column, dtype in zip(columns, frame.dtypes, strict=True)
        if not dtype.is_temporal() and column.dtype == pl.String
    ]
    is_ascii = "".join(frame.columns).isascii() and all(
        (text.str.len_bytes() == text.str.len_chars()).all() for text in texts
    )
    # Excel takes a file without the mark for the local encoding. A text stream has an encoding of its own.
    needs_mark = not is_ascii and not hasattr(target, "encoding")
    pl.DataFrame(columns).write_csv(target, include_bom=needs_mark, separator=separator)
    return None


def _as_written(column: pl.Series) -> pl.Series:
    column = column.alias(re.sub(f"^(?={FORMULA_START})", "'", column.name))
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return column.cast(pl.String).str.replace(f"^({FORMULA_START})", "'$1")
    if isinstance(column.dtype, pl.Datetime):
        fraction = "%.6f" if (column.dt.microsecond() != 0).any() else ""
        if column.dtype.time_zone is None:
            return column.dt.to_string(f"%Y-%m-%dT%H:%M:%S{fraction}")
        return column.dt.convert_time_zone("UTC").dt.to_string(f"%Y-%m-%dT%H:%M:%S{fraction}Z")
    return column.fill_nan(None) if column.dtype.is_float() else column

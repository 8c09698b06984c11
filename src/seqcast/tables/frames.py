"""Tables that are already typed: Parquet, Polars and pandas."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from seqcast.errors import InputError
from seqcast.tables import limits
from seqcast.tables.names import clean_names
from seqcast.tables.options import Source

if TYPE_CHECKING:
    import pandas


def is_pandas(source: object) -> bool:
    # Nobody holds a pandas table unless pandas is already imported.
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(source, pandas.DataFrame | pandas.Series)


def like(frame: pl.DataFrame, source: Source) -> pl.DataFrame | pandas.DataFrame:
    """The frame as a pandas table if the source was one."""
    return frame.to_pandas() if is_pandas(source) else frame


def from_memory(source: object) -> pl.DataFrame:
    if is_pandas(source):
        return _from_pandas(source)
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if not isinstance(source, pl.DataFrame):
        raise InputError(f"A {type(source).__name__} is not a table. Give a path, or a pandas or Polars DataFrame.")
    limits.check_columns(source.width)
    names = clean_names(source.columns)
    return source if names == source.columns else source.rename(dict(zip(source.columns, names, strict=True)))


def read_parquet(path: Path) -> pl.DataFrame:
    try:
        scan = pl.scan_parquet(path, glob=False)
        cells = len(scan.collect_schema()) * scan.select(pl.len()).collect().item()
        limits.refuse_above(limits.PARQUET_CELLS, cells, f"cells in {path.name}", "Split it, or use seqcast spark.")
        return from_memory(scan.collect())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(
            f"{path.name} is a damaged Parquet file ({str(error).splitlines()[0]}). Write it again."
        ) from None


def _from_pandas(table: Any) -> pl.DataFrame:
    import pandas

    table = table.to_frame() if isinstance(table, pandas.Series) else table
    limits.check_columns(table.shape[1])
    columns = []
    for level, name in enumerate(table.index.names):
        values = table.index.get_level_values(level)
        is_time = isinstance(values, pandas.DatetimeIndex | pandas.PeriodIndex) or values.inferred_type == "date"
        if (name is not None or is_time) and name not in table.columns:
            columns.append((name or "time", values.to_series()))
    columns += table.items()
    names = clean_names(" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name, _ in columns)
    return pl.DataFrame([_from_series(name, column) for name, (_, column) in zip(names, columns, strict=True)])


def _from_series(name: str, column: Any) -> pl.Series:
    import pandas

    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
        return pl.Series(name, column.values, nan_to_null=True)
    if isinstance(column.dtype, pandas.PeriodDtype):
        column = column.dt.to_timestamp()
    zone = getattr(column.dtype, "tz", None)
    # Polars has no fixed offsets, and a column of objects may mix numbers with words. Text keeps both.
    is_mixed = column.dtype == object and pandas.api.types.infer_dtype(column).startswith(("mixed", "datetime"))
    if (zone is not None and not hasattr(zone, "key") and str(zone) != "UTC") or (
        is_mixed and not _holds_lists(column)
    ):
        column = column.astype("string")
    return pl.Series(name, column)


def _holds_lists(column: Any) -> bool:
    import pandas

    return all(map(pandas.api.types.is_list_like, column.dropna().head(5)))

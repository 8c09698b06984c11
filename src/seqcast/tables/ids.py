"""The columns that tell series apart, and sorting rows into series."""

import shlex
from collections.abc import Sequence

import numpy as np
import polars as pl

from seqcast.errors import InputError
from seqcast.tables.durations import Ints

_SAMPLE_ROWS = 300_000
# Names are read without padding, so this one is free.
_STAMP = " stamp"


class SeveralSeriesError(InputError):
    """Repeated stamps belong to different series. `id` holds the columns that tell them apart."""

    def __init__(self, message: str, id: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.id = tuple(id)


def is_row_counter(column: pl.Series) -> bool:
    """Whether a column only numbers its rows, up or down, with a few jumps at most."""
    if not column.dtype.is_numeric() or len(column) < 3 or column.null_count() > len(column) // 20:
        return False
    if not (np.abs(np.diff(column.head(50).to_numpy().astype(float))) == 1).any():
        return False
    values = column.head(100_000).drop_nulls().to_numpy().astype(float)
    moves = np.diff(values)
    counted = max(np.count_nonzero(moves == 1), np.count_nonzero(moves == -1))
    return bool(counted >= 0.95 * len(moves) > 0 and np.median(values % 1) == 0)


def series_numbers(ids: pl.DataFrame) -> Ints:
    """Each row's series, numbered in the order of the ids."""
    is_new = np.zeros(len(ids), dtype=bool)
    for column in ids:
        is_new[1:] |= column[1:].ne_missing(column[:-1]).to_numpy()
    is_new[0] = True
    firsts = np.flatnonzero(is_new)
    if len(firsts) == 1:
        return np.zeros(len(ids), dtype=np.int64)
    heads = ids if len(firsts) == len(ids) else ids[firsts]
    numbered = heads.unique().sort(ids.columns).with_row_index(_STAMP)
    numbers = heads.join(numbered, on=ids.columns, how="left", nulls_equal=True, maintain_order="left")[_STAMP]
    return np.repeat(numbers.to_numpy().astype(np.int64), np.diff(firsts, append=len(ids)))


def sorting_order(series: Ints | None, stamps: Ints) -> Ints | None:
    """The order that sorts rows by series and then time, or None if they are in it."""
    backwards = stamps[1:] < stamps[:-1]
    if series is None:
        return np.argsort(stamps, kind="stable") if backwards.any() else None
    if not (series[1:] < series[:-1]).any() and not (backwards & (series[1:] == series[:-1])).any():
        return None
    narrow = series.astype(np.min_scalar_type(series.max()))
    order = np.argsort(narrow, kind="stable")
    if not ((np.diff(stamps[order]) < 0) & (np.diff(narrow[order]) == 0)).any():
        return order
    by_time = np.argsort(stamps, kind="stable")
    by_series = np.argsort(narrow[by_time], kind="stable")
    return by_time[by_series]


def check_one_series(cells: pl.DataFrame, stamps: Ints, given: Sequence[str]) -> None:
    """Stop if further columns tell the repeated stamps apart."""
    found = _find_ids(cells, stamps, list(given))
    if found:
        ids = [name for name in cells.columns if name in found or name in given]
        flags = " ".join(f"--id {shlex.quote(name)}" for name in ids)
        raise SeveralSeriesError(
            f"Stamps repeat because the table holds several series, told apart by "
            f"{', '.join(map(repr, found))}. Add {flags} (in Python, id={ids!r}).",
            ids,
        )


def _find_ids(cells: pl.DataFrame, stamps: Ints, given: list[str]) -> list[str]:
    ranks = pl.Series(_STAMP, stamps).rank("dense").cast(pl.Int64)
    rows = cells.with_columns(ranks)
    if (every := min(len(rows) // _SAMPLE_ROWS, int(ranks.to_numpy().max()) // 20)) > 1:
        rows = rows.filter(pl.col(_STAMP) % every == 0).with_columns(pl.col(_STAMP) // every)
    crowd = int(rows.group_by(*given, _STAMP).len(_STAMP + "s")[_STAMP + "s"].to_numpy().max())
    series = rows.select(given).n_unique() if given else 1
    names = [name for name in cells.columns if name not in given and _may_be_id(rows[name], crowd * series)]
    # Start from all of them, and drop the least like an id first.
    names.sort(
        key=lambda name: (
            round(_spread(rows, [*given, name])[1], 1),
            rows[name].dtype == pl.String,
            -cells.columns.index(name),
        )
    )
    kept = list(names)
    count, density = _spread(rows, given + kept)
    steps = _spread(rows, given)[0]
    # The hour that daylight saving repeats is no second series, whatever differs in it.
    if len(rows) - steps <= len(rows) // 2000:
        return []
    numbers = [name for name in cells.columns if name not in given and cells[name].dtype.is_numeric()]
    values_differ = rows.select(*given, _STAMP, *numbers).n_unique() - steps > (len(rows) - steps) / 2
    for name in names:
        rest = [other for other in kept if other != name]
        fewer, denser = _spread(rows, given + rest)
        # An id parts rows without cutting the series into scraps, as a weather word would.
        is_scrappy = density < 0.75 * denser and fewer > 0.75 * count
        # Sparse series are scraps too, but chance does not part every one of many repeats.
        parts_all = count == len(rows) and count - fewer >= max(5, 0.02 * count) and values_differ
        if fewer >= count or (is_scrappy and not parts_all):
            kept, count, density = rest, fewer, denser
    if not kept:
        return []
    series = rows.select(given + kept).n_unique()
    labels = [name for name in names if name not in kept and rows[name].dtype == pl.String]
    kept += [name for name in labels if rows.select(*given, *kept, name).n_unique() == series]
    return [name for name in cells.columns if name in kept]


def _may_be_id(column: pl.Series, crowd: int) -> bool:
    if column.dtype in (pl.String, pl.Boolean, pl.Date, pl.Datetime):
        return 1 < column.n_unique() <= max(len(column) // 2, crowd)
    is_whole = column.dtype.is_numeric() and (column % 1 == 0).all() and column.null_count() <= len(column) // 100
    return is_whole and 1 < column.drop_nulls().n_unique() <= min(3 * crowd, len(column) // 2)


def _spread(rows: pl.DataFrame, key: list[str]) -> tuple[int, float]:
    """The number of different series and stamps under a key, and how fully the series fill their spans."""
    stamp = pl.col(_STAMP)
    measures = [stamp.n_unique().alias(" count"), (stamp.max() - stamp.min() + 1).alias(" span")]
    each = rows.group_by(key).agg(measures) if key else rows.select(measures)
    # A row or two with a flag of their own, as on the hour that daylight saving repeats, are no series.
    lasting = each.filter(pl.col(" count") > 2)
    if lasting[" count"].sum() >= 0.95 * len(rows):
        each = lasting
    count = int(each[" count"].sum())
    return count, count / int(each[" span"].sum())

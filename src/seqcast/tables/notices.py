"""What a user should know of a table, though nothing was changed."""

import numpy as np
import polars as pl

from seqcast.tables.names import fold
from seqcast.tables.pipeline import Table

_MOST_STUCK = 3


def find_notices(table: Table) -> tuple[str, ...]:
    frame, seconds = table.frame, table.timeline.step_seconds
    shortest = min(max(30, round(86_400 / seconds)), 1440) if seconds else 30
    stuck = {name: notice for name in table.reading.ranges if (notice := _stuck(frame[name], frame["time"], shortest))}
    others = list(stuck)[_MOST_STUCK:]
    notices = [
        None if table.reading.time else "No time column was found, so each row is one step, in the file's order.",
        "The days have numbers but no dates, so day 1 is called 1970-01-01."
        if "day number" in table.reading.time
        else None,
        *(_twins(frame[name].gather(table.series_starts[:-1])) for name in table.reading.id_widths),
        *(f"Rows without {name!r} are a series of their own." for name in table.reading.id if frame[name].has_nulls()),
        *list(stuck.values())[:_MOST_STUCK],
        f"Long runs of one value are also in {', '.join(map(repr, others))}." if others else None,
    ]
    return tuple(notice for notice in notices if notice)


def _twins(ids: pl.Series) -> str | None:
    """A sentence on two ids that may be one, typed in two ways."""
    first_spelling: dict[str, str] = {}
    for spelled in ids.drop_nulls().unique(maintain_order=True):
        if (first := first_spelling.setdefault(fold(spelled).rstrip("."), spelled)) != spelled:
            return f"{first!r} and {spelled!r} in {ids.name!r} are two series. If one, spell them alike."
    return None


def _stuck(column: pl.Series, time: pl.Series, shortest: int) -> str | None:
    """A sentence on long runs of one value in a column that usually moves."""
    values = column.to_numpy()
    same = values[1:] == values[:-1]
    if not shortest <= np.count_nonzero(same) < 0.8 * len(same):
        return None
    starts, ends = np.flatnonzero(np.diff(same, prepend=False, append=False)).reshape(-1, 2).T
    lengths = ends - starts + 1
    # Calm, night and closing time make honest runs of zero.
    is_long = lengths >= np.where(values[starts] == 0, 5 * shortest, shortest)
    if not is_long.any():
        return None
    longest = int(np.where(is_long, lengths, 0).argmax())
    start, count = int(starts[longest]), int(is_long.sum())
    others = f", the longest of {count} such runs" if count > 1 else ""
    return (
        f"{column.name!r} stays at {values[start]:g} for {lengths[longest]:,} rows from {time[start]}"
        f"{others}. They are kept: empty them if a sensor was stuck."
    )

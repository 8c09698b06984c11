"""Every series on its grid of steps, in one array. Windows are drawn from it by row number."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from torch import Tensor

from seqcast.errors import InputError
from seqcast.forecasting.layout import Layout
from seqcast.tables import Table, Timeline
from seqcast.tables.durations import Ints

MOST_CELLS = 500_000_000


@dataclass(frozen=True)
class Panel:
    """Series lie end to end, with enough empty rows between them that no window reaches into another."""

    values: Tensor
    """(column, row), NaN where nothing was measured."""
    clock: Tensor
    """(row): the local clock in seconds."""
    starts: Ints
    """The row of each series' first step."""
    first: Ints
    """The position on the timeline of each series' first step."""
    lengths: Ints
    reach: int
    """The empty rows before each series."""

    @classmethod
    def of(cls, table: Table, layout: Layout, first: Ints, last: Ints) -> Self:
        """The steps of each series from `first` to `last`. Nothing outside them is in the panel."""
        cls.check_size(layout, first, last)
        lengths = (last - first + 1).clip(min=0)
        sizes = layout.reach + lengths + layout.ahead
        starts = np.cumsum(sizes) - sizes + layout.reach
        positions = np.arange(sizes.sum()) + np.repeat(first - starts, sizes)
        kept, series = _rows_between(table, first, last)
        rows = table.positions[kept] + (starts - first)[series]
        values = np.full((len(layout.columns), len(positions)), np.nan)
        for index, name in enumerate(layout.columns):
            if name == layout.holiday:
                values[index] = table.timeline.holiday(positions)
            else:
                values[index, rows] = _numbers(table.frame[name].gather(kept), layout.categories.get(name))
        clock = _clock(table.timeline, positions)
        return cls(torch.from_numpy(values), torch.from_numpy(clock), starts, first, lengths, layout.reach)

    @staticmethod
    def check_size(layout: Layout, first: Ints, last: Ints) -> None:
        steps = int(((last - first + 1).clip(min=0) + layout.reach + layout.ahead).sum())
        if (cells := steps * (len(layout.channels(layout.columns)) + 2)) > MOST_CELLS:
            raise InputError(
                f"The filled calendar needs {cells:,} cells for its {steps:,} steps, which is past the limit of "
                f"{MOST_CELLS:,}. Remove stray dates, use fewer columns, or --resample."
            )

    def to(self, device: torch.device) -> Self:
        return replace(self, values=self.values.to(device), clock=self.clock.to(device))

    def series_of(self, rows: Ints) -> Ints:
        return np.searchsorted(self.starts - self.reach, rows, side="right") - 1

    def positions_of(self, rows: Ints) -> Ints:
        return rows + (self.first - self.starts)[self.series_of(rows)]

    def rows_of(self, series: Ints, positions: Ints) -> Ints:
        return positions + (self.starts - self.first)[series]

    def mean_by_series(self, values: Tensor) -> Tensor:
        """(column, row) to (series, column), over what is not NaN."""
        edges, missing = self.starts - self.reach, values.isnan()
        sums = np.add.reduceat(values.masked_fill(missing, 0).numpy(), edges, axis=1, dtype=np.float64)
        counts = np.add.reduceat((~missing).numpy(), edges, axis=1, dtype=np.int64)
        return (torch.from_numpy(sums) / torch.from_numpy(counts)).T

    def center_and_spread(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """(column, row) to the mean and the standard deviation, each (series, column)."""
        center = self.mean_by_series(values)
        return center, self.mean_by_series((values - self.for_each_row(center)).square_()).sqrt()

    def for_each_row(self, by_series: Tensor) -> Tensor:
        """(series, column) to (column, row)."""
        sizes = np.diff(self.starts - self.reach, append=len(self.clock))
        return by_series.T.repeat_interleave(torch.from_numpy(sizes), dim=1)

    def mean_change(self, values: Tensor, lag: int) -> Tensor:
        """(column, row) to (series, column): the mean absolute change over `lag` steps."""
        change = (values - values.roll(lag, dims=1)).abs()
        rows = torch.arange(len(self.clock))
        change[:, rows - lag < self.for_each_row(torch.from_numpy(self.starts)[:, None])[0]] = torch.nan
        return self.mean_by_series(change)


def around(values: Tensor, cutoffs: Tensor, back: int, ahead: int) -> Tensor:
    """(..., row) to (cutoff, ..., back + ahead): `back` steps that end at each cutoff, and the next `ahead`."""
    return values.unfold(-1, back + ahead, 1).movedim(-2, 0).index_select(0, cutoffs - (back - 1))


def reading_span(table: Table, targets: tuple[str, ...]) -> tuple[Ints, Ints]:
    """Each series' first and last position with a target reading. Without any, last is before first."""
    if any(table.frame[name].has_nulls() for name in targets):
        read = table.frame.select(pl.any_horizontal(table.frame[name].is_not_null() for name in targets))
        rows = np.flatnonzero(read.to_series().to_numpy())
        edges = np.searchsorted(rows, table.series_starts)
        positions = np.append(table.positions[rows], 0)
    else:
        edges, positions = table.series_starts, table.positions
    first, last = positions[edges[:-1]], positions[edges[1:] - 1]
    some = np.diff(edges) > 0
    start = table.positions[table.series_starts[:-1]]
    return np.where(some, first, start), np.where(some, last, start - 1)


def _rows_between(table: Table, first: Ints, last: Ints) -> tuple[Ints, Ints]:
    sizes = np.diff(table.series_starts)
    inside = (table.positions >= np.repeat(first, sizes)) & (table.positions <= np.repeat(last, sizes))
    kept = np.flatnonzero(inside)
    return kept, np.searchsorted(table.series_starts, kept, side="right") - 1


def _numbers(column: pl.Series, categories: list[str] | None) -> NDArray[np.float64]:
    if categories is not None:
        # An empty cell often means "none", so it counts with the rare values and is not filled in.
        column = column.cast(pl.String).replace_strict(categories, range(len(categories)), default=len(categories))
    return column.to_numpy()


def _clock(timeline: Timeline, positions: Ints) -> Ints:
    low, high = positions.min(), positions.max()
    if high - low >= len(positions) // 2:
        return timeline.clock(positions)
    return timeline.clock(np.arange(low, high + 1))[positions - low]

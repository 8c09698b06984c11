"""A table's series beside the forecasts made of them, as arrays to draw."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from seqcast.errors import unknown_name
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.metrics import Floats
from seqcast.forecasting.outputs import id_columns
from seqcast.forecasting.predictor import OUTPUTS
from seqcast.report import words
from seqcast.tables import Table
from seqcast.tables.durations import Ints


class Lines:
    """A line is one target of one series. They are numbered by series, and then by target."""

    def __init__(self, table: Table, layout: Layout) -> None:
        self.table, self.layout = table, layout
        self.count = (len(table.series_starts) - 1) * len(layout.targets)
        self._values = [table.frame[name].to_numpy() for name in layout.targets]
        self._times: dict[tuple[int, int], NDArray[Any]] = {}
        self._is_daily = table.frame["time"].dtype == pl.Date
        self.is_utc = table.timeline.calendar.zone is not None

    @cached_property
    def ids(self) -> pl.DataFrame:
        return pl.DataFrame(id_columns(self.table, np.arange(len(self.table.series_starts) - 1)))

    def name(self, line: int) -> str:
        series, target = divmod(line, len(self.layout.targets))
        ids = ["(empty)" if one is None else str(one) for one in self.ids.row(series)] if self.ids.width else []
        return " · ".join(ids if ids and len(self.layout.targets) == 1 else [*ids, self.layout.targets[target]])

    def target(self, line: int) -> str:
        return self.layout.targets[line % len(self.layout.targets)]

    def find(self, name: object) -> int:
        """The line with this name, or with these ids and then, if there are several, this target."""
        wanted = " · ".join(map(str, name)) if isinstance(name, tuple | list) else str(name)
        names = [self.name(line) for line in range(self.count)]
        if wanted not in names:
            raise unknown_name("series", wanted, names)
        return names.index(wanted)

    def numbers(self, rows: pl.DataFrame) -> Ints:
        """The series that each row of a result belongs to."""
        if not self.ids.width:
            return np.zeros(len(rows), dtype=np.int64)
        keys = self.ids.columns
        numbered = self.ids.with_columns(step=pl.int_range(pl.len()))
        joined = rows[keys].join(numbered, on=keys, how="left", nulls_equal=True, maintain_order="left")
        return joined["step"].to_numpy()

    def readings(self, line: int, first: int, last: int) -> tuple[NDArray[Any], Floats]:
        """The times and values between two positions, as far as the series goes, and NaN in its gaps."""
        series, target = divmod(line, len(self.layout.targets))
        start, stop = self.table.series_starts[series : series + 2]
        positions = self.table.positions[start:stop]
        first = max(first, int(positions[0]))
        low, high = positions.searchsorted([first, last + 1])
        values = np.full(max(last - first + 1, 0), np.nan)
        values[positions[low:high] - first] = self._values[target][start + low : start + high]
        return self.times(first, last), values

    def times(self, first: int, last: int) -> NDArray[Any]:
        if (first, last) not in self._times:
            calendar = self.table.timeline.calendar
            ticks = calendar.stamps(np.arange(first, last + 1))
            self._times[first, last] = ticks if calendar.counted else (ticks // 1000).astype("datetime64[ms]")
        return self._times[first, last]

    def moment(self, position: int) -> str:
        return words.moment(self.times(position, position)[0], self._is_daily) + " UTC" * self.is_utc


@dataclass(frozen=True)
class Forecasts:
    """forecast.csv or backtest.csv by window, which is one series at one cutoff."""

    lines: Lines
    series: Ints
    cutoffs: Ints
    outputs: dict[str, Floats]
    """Each is (window, target, step)."""

    @classmethod
    def of(cls, lines: Lines, frame: pl.DataFrame) -> Forecasts:
        shape = -1, len(lines.layout.targets), lines.layout.horizon
        firsts = frame.gather_every(shape[1] * shape[2])
        stamps = firsts["cutoff"]
        ticks = (stamps.cast(pl.Datetime("us")) if stamps.dtype == pl.Date else stamps).to_physical()
        cutoffs = lines.table.timeline.calendar.locate(ticks.to_numpy()) if len(ticks) else ticks.to_numpy()
        outputs = {name: frame[name].to_numpy().reshape(shape) for name in OUTPUTS}
        return cls(lines, lines.numbers(firsts), cutoffs, outputs)

    def windows(self, line: int) -> range:
        series = line // len(self.lines.layout.targets)
        return range(*self.series.searchsorted([series, series + 1]))

    def values(self, line: int, windows: int | Ints) -> dict[str, Floats]:
        target = line % len(self.lines.layout.targets)
        return {name: output[windows, target] for name, output in self.outputs.items()}

    def by_size(self) -> Ints:
        """The lines that have a forecast. A file's targets keep their order, and series go largest first."""
        series, firsts = np.unique(self.series, return_index=True)
        sizes = np.abs(self.outputs["forecast"][firsts, 0]).mean(axis=-1)
        targets = len(self.lines.layout.targets)
        return (series[np.argsort(-sizes, kind="stable"), None] * targets + np.arange(targets)).ravel()

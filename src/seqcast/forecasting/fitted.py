"""A predictor with what it remembers of its file: how to read it, and which series it held."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import torch

from seqcast.errors import InputError
from seqcast.forecasting.outputs import long_table
from seqcast.forecasting.panel import Panel, around, reading_span
from seqcast.forecasting.predictor import OUTPUTS, Predictor, RawWindows
from seqcast.forecasting.scaling import UNSEEN
from seqcast.forecasting.study import batch_size
from seqcast.tables import Reading, Table
from seqcast.tables.durations import Ints

FAR_OUTSIDE = 0.5
"""A reading this share of the training range beyond it is pointed out."""


class NoFutureRowsError(InputError):
    """The known columns do not reach over the horizon."""


@dataclass(frozen=True)
class Fitted:
    predictor: Predictor
    reading: Reading
    series: list[list[str | None]]
    """The ids of each training series, as text."""
    trained_on: dict[str, Any]

    def forecast(self, table: Table) -> tuple[pl.DataFrame, list[str]]:
        """The steps after each series' last reading, and notices."""
        layout = self.predictor.layout
        panel, series, cutoffs, notices = self.latest(table)
        outputs = np.empty((len(OUTPUTS), len(series), len(layout.targets), layout.horizon))
        unknown = np.empty(outputs.shape[1:3], dtype=bool)
        with torch.inference_mode():
            for place, raw in self.windows(table, panel, series, cutoffs):
                untrained = np.isnan(self.predictor.scaling.lowest.numpy()[raw.series.numpy()])
                unknown[place] = untrained & np.isnan(raw.history.numpy()[..., : len(layout.targets)]).all(axis=1)
                outputs[:, place] = torch.stack(self.predictor(*raw)).mT.numpy()
        forecast = long_table(table, layout, series, cutoffs, outputs)
        if unknown.any():
            notices.append(f"{unknown.sum():,} targets have never been measured in their series, and are not forecast.")
            forecast = forecast.filter(~unknown.repeat(layout.horizon))
        return forecast, notices

    def latest(self, table: Table) -> tuple[Panel, Ints, Ints, list[str]]:
        """The series that can be forecast, their cutoffs, a panel of their last windows, and notices."""
        layout = self.predictor.layout
        first, last = reading_span(table, layout.targets)
        read = last >= first
        if not read.any():
            raise InputError(f"There is no reading of {' or '.join(map(repr, layout.targets))} to forecast from.")
        panel = Panel.of(table, layout, last - layout.reach + 1, last + layout.ahead)
        ready = read & self._has_future(table, panel, last)
        if not ready.any():
            names = ", ".join(repr(name) for name in layout.known if name != layout.holiday)
            end = table.timeline.stamps(last[read][:1] + layout.ahead)[0]
            raise NoFutureRowsError(
                f"A forecast needs the future values of the known columns ({names}). Add rows up to {end} "
                "at the file's end, with those filled in and the target empty."
            )
        series = np.flatnonzero(ready)
        numbers = self.numbers(table)[series]
        counts = {
            "with no target reading cannot be forecast": (~read).sum(),
            "with no future values of the known columns cannot be forecast": (read & ~ready).sum(),
            "not in training had to be scaled by the last window alone": (numbers == UNSEEN).sum(),
        }
        notices = [f"{count:,} series {what}." for what, count in counts.items() if count]
        return panel, series, last[series], notices + self._oddities(table, panel, series, numbers, first, last)

    def windows(self, table: Table, panel: Panel, series: Ints, cutoffs: Ints) -> Iterator[tuple[slice, RawWindows]]:
        layout = self.predictor.layout
        rows, numbers = (
            torch.from_numpy(panel.rows_of(series, cutoffs)),
            torch.from_numpy(self.numbers(table)[series]),
        )
        for start in range(0, len(rows), size := batch_size(layout)):
            place = slice(start, start + size)
            yield place, RawWindows.at(panel, layout, rows[place], numbers[place])

    def numbers(self, table: Table) -> Ints:
        """Each of the table's series' number in training."""
        return np.array([self._number_of.get(tuple(ids), UNSEEN) for ids in series_ids(table)], dtype=np.int64)

    @cached_property
    def _number_of(self) -> dict[tuple[str | None, ...], int]:
        return {tuple(ids): number for number, ids in enumerate(self.series)}

    def _has_future(self, table: Table, panel: Panel, cutoffs: Ints) -> np.ndarray:
        layout = self.predictor.layout
        if all(name == layout.holiday for name in layout.known):
            return np.ones(len(cutoffs), dtype=bool)
        rows = torch.from_numpy(panel.rows_of(np.arange(len(cutoffs)), cutoffs + layout.gap))
        known = around(panel.values[-len(layout.known) :], rows, 0, layout.horizon)
        mostly_there = (known.isnan().double().mean(-1) <= 0.5).all(-1).numpy()
        return mostly_there & (table.positions[table.series_starts[1:] - 1] >= cutoffs + layout.ahead)

    def _oddities(self, table: Table, panel: Panel, series: Ints, numbers: Ints, first: Ints, last: Ints) -> list[str]:
        layout, scaling, notices = self.predictor.layout, self.predictor.scaling, []
        newest = last[series].max(keepdims=True)
        if table.timeline.clock(newest + layout.ahead)[0] < self.trained_on["last_clock"] and layout.step_seconds:
            notices.append(
                f"The data ends at {table.timeline.stamps(newest)[0]}, but the model learnt up to "
                f"{self.trained_on['last']}. It has seen the steps that it forecasts: is this the newest file?"
            )
        if short := int(((last - first + 1)[series] < layout.lookback // 2).sum()):
            notices.append(
                f"{short:,} series had under half of the {layout.lookback:,} steps that the model reads. "
                "Such forecasts may be poor: give more history."
            )
        rows = torch.from_numpy(panel.rows_of(series, last[series]))
        recent = around(panel.values[: len(layout.targets)], rows, min(layout.lookback, layout.season + 8), 0).numpy()
        low, high = scaling.lowest.numpy()[numbers, :, None], scaling.highest.numpy()[numbers, :, None]
        outside = (np.maximum(low - recent, recent - high) > FAR_OUTSIDE * (high - low)).any(axis=(0, 2))
        return notices + [
            f"The last readings of {name!r} lie far outside the training range. Check their unit, or train again."
            for name, far in zip(layout.targets, outside, strict=True)
            if far
        ]


def series_ids(table: Table) -> list[list[str | None]]:
    starts = table.series_starts[:-1]
    columns = [table.frame[name].gather(starts).cast(pl.String).to_list() for name in table.reading.id]
    return [list(ids) for ids in zip(*columns, strict=True)] if columns else [[]]


def remember(predictor: Predictor, table: Table, end: int, validation_errors: dict[str, float]) -> Fitted:
    first, last = reading_span(table, predictor.layout.targets)
    span = np.array([first.min(), min(last.max(), end)])
    stamps = table.timeline.stamps(span)
    trained_on = {
        "file": table.origin.name,
        "rows": int((table.positions <= end).sum()),
        "first": str(stamps[0]),
        "last": str(stamps[1]),
        "last_clock": int(table.timeline.clock(span)[1]),
        "step": table.timeline.describe(),
        "validation_errors": validation_errors,
    }
    # New files need only the columns that the model reads.
    columns = {name: kind for name, kind in table.reading.columns.items() if name in predictor.layout.columns}
    order = tuple(name for name in table.reading.order if name in columns or name in table.reading.id)
    return Fitted(predictor, replace(table.reading, columns=columns, order=order), series_ids(table), trained_on)

"""Forecast arrays as the long table of forecast.csv and backtest.csv."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from seqcast.errors import InputError
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.predictor import OUTPUTS
from seqcast.tables import Table
from seqcast.tables.durations import Ints
from seqcast.tables.names import id_name

OWN_COLUMNS = ("target", "cutoff", "time", "step", *OUTPUTS, "actual")


def id_columns(table: Table, series: Ints) -> list[pl.Series]:
    """The ids of these series. A name that a result column has too gets `_id` after it."""
    rows = table.series_starts[series]
    return [table.frame[name].gather(rows).alias(id_name(name, OWN_COLUMNS)) for name in table.reading.id]


def long_table(table: Table, layout: Layout, series: Ints, cutoffs: Ints, outputs: NDArray[np.float64]) -> pl.DataFrame:
    """`outputs` (output, window, target, step) to a row for each window, target and step."""
    if not np.isfinite(outputs).all():
        raise InputError(
            "The forecast is not a finite number, so nothing was written. Look for huge values in the last rows "
            "with `seqcast inspect`, and mark them with --missing."
        )
    window, target, step = np.indices(outputs.shape[1:], dtype=np.int32).reshape(3, -1)
    distinct, place = np.unique(cutoffs, return_inverse=True)
    offsets = np.append(0, np.arange(layout.gap + 1, layout.ahead + 1))
    stamps = table.timeline.stamps((distinct[:, None] + offsets).ravel())
    at_cutoff = place[window] * len(offsets)
    return pl.DataFrame(
        [
            *id_columns(table, series[window]),
            pl.Series("target", layout.targets).gather(target),
            stamps.gather(at_cutoff).alias("cutoff"),
            stamps.gather(at_cutoff + step + 1).alias("time"),
            pl.Series("step", step.astype(np.int64) + 1),
            *(pl.Series(name, values.ravel()) for name, values in zip(OUTPUTS, outputs, strict=True)),
        ]
    )

"""`fit`, `predict` and `pack` on Spark frames."""

from typing import Annotated, Any

from pyspark.sql import DataFrame

from seqcast.errors import InputError
from seqcast.forecasting.forecaster import Forecaster
from seqcast.settings import Between, Count, checked
from seqcast.spark import series, tracks
from seqcast.spark.frames import Rows
from seqcast.spark.notices import Notices
from seqcast.tables import ReadOptions
from seqcast.tracks.classifier import TrackClassifier
from seqcast.tracks.roles import Roles

SAMPLE = 2_000_000
MOST_ROWS = 2_000_000
"""Of one track or series, which an executor must hold whole."""


def fit[Model: Forecaster | TrackClassifier](
    estimator: Model,
    frame: DataFrame,
    *,
    orders: DataFrame | None = None,
    sample: int = SAMPLE,
    most_rows: int = MOST_ROWS,
) -> Model:
    """Fit the estimator on at most `sample` rows of whole tracks or series. Its `notices` say which."""
    sample = checked("sample", sample, Annotated[int, Between(100, 10**9)])
    most_rows = checked("most_rows", most_rows, Count)
    if isinstance(estimator, TrackClassifier):
        tracks.fit(estimator, Rows.of(frame), _optional(orders), sample, most_rows)
    else:
        series.fit(_forecaster(estimator, orders), Rows.of(frame), sample)
    return estimator


def predict(
    model: Forecaster | TrackClassifier,
    frame: DataFrame,
    *,
    orders: DataFrame | None = None,
    most_rows: int = MOST_ROWS,
) -> DataFrame:
    """The columns of the model's own `predict`. A track or series with no result has one row of nulls."""
    return predict_with_notices(model, frame, orders=orders, most_rows=most_rows)[0]


def predict_with_notices(
    model: Forecaster | TrackClassifier,
    frame: DataFrame,
    *,
    orders: DataFrame | None = None,
    most_rows: int = MOST_ROWS,
) -> tuple[DataFrame, Notices]:
    """The result, and the repairs and the reasons for its nulls, to be read once it has been computed."""
    if isinstance(model, TrackClassifier):
        job = tracks.classifying(model, Rows.of(frame), _optional(orders))
    else:
        job = series.forecasting(_forecaster(model, orders), Rows.of(frame))
    return job.run(checked("most_rows", most_rows, Count))


def pack(
    points: DataFrame, *, orders: DataFrame | None = None, most_rows: int = MOST_ROWS, **columns: Any
) -> DataFrame:
    """One row an order, in the columns of the packed file.

    `orders` has each order's own columns, if `points` has not.
    `columns` takes `id`, `label`, `group`, `places`, `checkpoints`, `time`, `lat`, `lng` and `date_order`.
    """
    return pack_with_notices(points, orders=orders, most_rows=most_rows, **columns)[0]


def pack_with_notices(
    points: DataFrame, *, orders: DataFrame | None = None, most_rows: int = MOST_ROWS, **columns: Any
) -> tuple[DataFrame, Notices]:
    options = ReadOptions(date_order=columns.pop("date_order", None))
    job = tracks.packing(Roles.of(**columns), options, Rows.of(points), _optional(orders))
    return job.run(checked("most_rows", most_rows, Count))


def _optional(frame: DataFrame | None) -> Rows | None:
    return None if frame is None else Rows.of(frame)


def _forecaster(model: object, orders: DataFrame | None) -> Forecaster:
    if not isinstance(model, Forecaster):
        raise InputError(f"A {type(model).__name__} cannot run on Spark. Give a Forecaster or a TrackClassifier.")
    if orders is not None:
        raise InputError("--orders is for tracks. Give a series' columns in its own table.")
    return model

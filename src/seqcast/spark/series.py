"""Forecast many series, and choose the ones to learn from."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import Window, functions
from pyspark.sql.types import LongType, StructField, StructType

from seqcast.errors import InputError
from seqcast.forecasting.forecaster import Forecaster
from seqcast.forecasting.outputs import OWN_COLUMNS, id_columns
from seqcast.forecasting.predictor import OUTPUTS
from seqcast.spark.frames import KEY, Header, Rows
from seqcast.spark.jobs import Job, Outcome, SentModel
from seqcast.spark.sampling import SIZE, STRATUM, Stratum, cached, choose, gathered
from seqcast.spark.worker import Batches, on_partitions
from seqcast.tables import ReadOptions, Timeline, TimeSpec, find_time, parse_time, read_cells
from seqcast.tables.names import id_name

FEWEST_SERIES = 8
"""Long series are cut to their newest rows, so that a sample has room for this many."""
HEAD_ROWS = 20_000
_NO_TIME = "Rows have no order on Spark, so a series needs a time column."
_SORTED = re.compile("order of time|newest first")
"""Repairs that say nothing of rows that Spark has shuffled."""


def forecasting(model: Forecaster, rows: Rows) -> Job:
    reading = model.fitted.reading
    if not reading.time:
        raise InputError(f"{_NO_TIME} This model learnt without one: add one, and train it again.")
    rows = rows.by(reading.id)
    # A value column called `time` goes by `time_2` in the model.
    values = ["time" if name == "time_2" and not rows.has([name]) else name for name in reading.columns]
    time = tuple(reading.time.values())
    if not rows.has(time):
        time = _find_time(rows, ReadOptions(id=rows.ids)).columns
    rows = _needed(rows, *values, *time)
    stamp = Timeline(reading.calendar).typed(np.zeros(0, dtype=np.int64)).dtype
    ids = {
        id_name(saved, OWN_COLUMNS): pl.String() if saved in reading.id_widths else rows.schema[name]
        for saved, name in zip(reading.id, rows.ids, strict=True)
    }
    own = {"target": pl.String(), "cutoff": stamp, "time": stamp, "step": pl.Int64()}
    schema = pl.Schema(ids | own | dict.fromkeys(OUTPUTS, pl.Float64()))
    return Job(rows, _Forecast(model.to_saved()), schema, "series")


def fit(forecaster: Forecaster, rows: Rows, most: int) -> None:
    spec = forecaster.spec
    rows = rows.by(spec.options.id)
    time = _find_time(rows, replace(spec.options, id=rows.ids))
    if not spec.past_all:
        rows = _needed(rows, *time.columns, *spec.target, *spec.past, *spec.known, *spec.options.angle)
    with cached(rows.frame.groupBy(rows.key.alias(KEY)).agg(functions.count("*").alias(SIZE))) as sizes:
        count, total, longest = sizes.agg(functions.count("*"), functions.sum(SIZE), functions.max(SIZE)).collect()[0]
        newest = longest if total <= most else min(longest, most // min(count, FEWEST_SERIES))
        cut = sizes.select(
            KEY, functions.least(SIZE, functions.lit(newest)).alias(SIZE), functions.lit("").alias(STRATUM)
        )
        chosen = rows.among(choose(cut, {"": Stratum(count, total)}, most, spec.seed))
        sample = gathered(chosen if newest == longest else _newest(chosen, time, spec.options, newest))
    fitted = forecaster.fit(sample).fitted
    summary = f"{len(fitted.series):,} of {count:,} series, with {len(sample):,} of {total:,} rows"
    fitted.trained_on["file"] = f"a Spark sample of {summary}"
    notices = [f"Learnt from {summary}. The sample's limit is {most:,} rows."]
    if newest < longest:
        notices.append(f"Each series gave its newest {newest:,} rows at most.")
    forecaster.notices = notices + _unshuffled(forecaster.notices)


@dataclass(frozen=True)
class _Forecast(SentModel):
    def __call__(self, rows: pl.DataFrame) -> Outcome:
        table = self.model.read(rows)
        forecast, notices = self.model.fitted.forecast(table)
        if ids := id_columns(table, np.arange(len(table.series_starts) - 1)):
            every = pl.DataFrame(ids)
            forecast = every.join(forecast, every.columns, "left", nulls_equal=True, maintain_order="left_right")
        return forecast, _unshuffled([*map(str, table.repairs), *notices])


def _needed(rows: Rows, *names: str) -> Rows:
    """With the possible ids too, or the reader would take several series for one, and average them."""
    return rows.only([*names, *rows.possible_ids])


def _unshuffled(notices: list[str]) -> list[str]:
    return [notice for notice in notices if not _SORTED.search(notice)]


def _find_time(rows: Rows, options: ReadOptions) -> TimeSpec:
    time = find_time(read_cells(rows.head(HEAD_ROWS), options, options.id).frame, options)
    if time is None:
        raise InputError(f"{_NO_TIME} Name it with --time. {rows.listed}")
    return time


def _newest(rows: Rows, time: TimeSpec, options: ReadOptions, count: int) -> Rows:
    schema = StructType([*rows.frame.schema, StructField("tick", LongType())])
    timed = replace(rows, frame=on_partitions(rows.frame, _AddTicks(rows.header, time, options), schema))
    age = functions.row_number().over(Window.partitionBy(timed.key).orderBy(functions.desc("tick")))
    aged = timed.frame.withColumn("age", age)
    return replace(rows, frame=aged.filter(aged["age"] <= count).drop("tick", "age"))


@dataclass(frozen=True)
class _AddTicks:
    header: Header
    time: TimeSpec
    options: ReadOptions

    def __call__(self, batches: Batches) -> Batches:
        for batch in filter(len, batches):
            # With its number, no row is empty, and so none is dropped.
            table = self.header.table(pa.table(batch)).select(self.time.columns).with_row_index(" row")
            stamps = parse_time(read_cells(table, self.options).frame, self.time).values
            yield batch.append_column("tick", stamps.cast(pl.Int64).to_arrow())

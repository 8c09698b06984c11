"""A bounded sample of whole tracks or series, which the executors choose."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl
from pyspark.sql import DataFrame, Window, functions

from seqcast.spark.frames import KEY, Rows

STRATUM, SIZE = "stratum", "size"
_PIECES = 16
"""The sample reaches the driver in this many parts, so that its JVM never holds it all."""
_MERGES_CACHED_TASKS = "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning"


@dataclass(frozen=True)
class Stratum:
    units: int
    rows: int


@contextmanager
def cached(census: DataFrame) -> Iterator[DataFrame]:
    """Computed once. Unless told otherwise, Spark splits a cached frame into 200 tasks, however small it is."""
    settings = census.sparkSession.conf
    callers = str(settings.get(_MERGES_CACHED_TASKS))
    settings.set(_MERGES_CACHED_TASKS, True)
    try:
        census.persist()
    finally:
        settings.set(_MERGES_CACHED_TASKS, callers)
    try:
        yield census
    finally:
        census.unpersist()


def shares(strata: Mapping[str, Stratum], most: int) -> dict[str, int]:
    """Equal shares of the rows. A small stratum stays whole, and leaves the rest to the others."""
    given: dict[str, int] = {}
    for name in sorted(strata, key=lambda name: (strata[name].rows, name)):
        given[name] = min(strata[name].rows, (most - sum(given.values())) // (len(strata) - len(given)))
    return given


def choose(census: DataFrame, strata: Mapping[str, Stratum], most: int, seed: int) -> DataFrame:
    """Rows of `census` (key, stratum, size), drawn by the seed until each stratum's share is full."""
    limits = [
        (name, share, min(1.0, 4 * share / strata[name].rows + 1000 / strata[name].units))
        for name, share in shares(strata, most).items()
    ]
    draw = functions.pmod(functions.xxhash64(KEY, functions.lit(seed)), functions.lit(2**52)) / 2**52
    share, rate = (
        functions.create_map(*(functions.lit(item) for limit in limits for item in (limit[0], limit[place])))[
            census[STRATUM]
        ]
        for place in (1, 2)
    )
    # The rate spares the running sum, which is one task a stratum, from sorting what it could never reach.
    candidates = census.filter((draw < rate) & (census[SIZE] <= share))
    so_far = functions.sum(SIZE).over(Window.partitionBy(STRATUM).orderBy(draw, KEY))
    chosen = candidates.withColumn("fits", so_far <= share)
    return chosen.filter(chosen["fits"])


def gathered(sample: Rows) -> pl.DataFrame:
    return sample.collect(sample.frame.repartition(_PIECES))

"""Run a local function over many whole tracks or series at a time. One that it refuses stops no other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import polars as pl
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from seqcast.errors import InputError
from seqcast.loading import restore
from seqcast.spark.batches import group_edges, whole_groups
from seqcast.spark.frames import KEY, Header, Rows, places
from seqcast.spark.notices import Notices
from seqcast.spark.worker import Batches, on_partitions, task_cores
from seqcast.store.model_file import Saved

type Outcome = tuple[pl.DataFrame, Sequence[object]]
"""A result, and notices."""


class Function(Protocol):
    def __call__(self, table: pl.DataFrame, /) -> Outcome: ...


@dataclass(frozen=True)
class Job:
    rows: Rows
    function: Function
    schema: pl.Schema
    """Of the function's result, whose first columns are the ids."""
    noun: str

    def run(self, most_rows: int) -> tuple[DataFrame, Notices]:
        rows, notices = self.rows, Notices(self.rows.frame.sparkSession.sparkContext)
        arrow = pl.DataFrame(schema=self.schema).to_arrow().rename_columns(places(self.schema.names()))
        schema = from_arrow_schema(arrow.schema)
        work = _Work(
            self.function,
            rows.header,
            rows.ids,
            self.schema,
            to_arrow_schema(schema, timezone="UTC"),
            self.noun,
            most_rows,
        )
        # Sorting by one number is far quicker than by the ids. Ids that share one are told apart in Python.
        keyed = rows.frame.select(rows.key.alias(KEY), "*").repartition(KEY).sortWithinPartitions(KEY)
        return on_partitions(keyed, work, schema, notices=notices).toDF(*self.schema), notices


@dataclass(frozen=True)
class SentModel:
    saved: Saved

    @cached_property
    def model(self) -> Any:
        import torch

        torch.set_num_threads(task_cores())
        return restore(self.saved)


@dataclass(frozen=True)
class _Work:
    function: Function
    header: Header
    ids: tuple[str, ...]
    schema: pl.Schema
    arrow_schema: pa.Schema
    noun: str
    most_rows: int

    def __call__(self, batches: Batches, notices: Notices) -> Batches:
        for arrow in whole_groups(batches, self.most_rows):
            table = self.header.table(arrow.remove_column(0))
            for result, said in self._results(table, group_edges(arrow)):
                notices.add(said)
                typed = result.select(
                    column.cast(kind, strict=False).alias(name)
                    for column, kind, name in zip(result, self.schema.dtypes(), self.arrow_schema.names, strict=True)
                )
                yield from typed.to_arrow().cast(self.arrow_schema).to_batches()

    def _results(self, table: pl.DataFrame, edges: np.ndarray) -> Iterator[Outcome]:
        """Halves the groups between `edges` until whatever is refused stands alone."""
        part = table[int(edges[0]) : int(edges[-1])]
        try:
            if np.diff(edges).max() > self.most_rows:
                raise InputError(f"It has over {self.most_rows:,} rows. Split it, or raise --most-rows.")
            outcome = self.function(part)
        except (InputError, pl.exceptions.PolarsError) as error:
            reason = str(error).splitlines()[0]
        else:
            yield outcome
            return
        if len(edges) == 2:
            yield self._refused(part, reason)
        else:
            yield from self._results(table, edges[: len(edges) // 2 + 1])
            yield from self._results(table, edges[len(edges) // 2 :])

    def _refused(self, rows: pl.DataFrame, reason: str) -> Outcome:
        """One row that holds only the ids."""
        ids = [rows[name].head(1) for name in self.ids]
        example = f", such as {', '.join(str(id[0]) for id in ids)[:80]!r}" if ids else ""
        blank = pl.DataFrame(schema=self.schema).clear(1)
        row = blank.with_columns(id.alias(name) for id, name in zip(ids, self.schema, strict=False))
        return row, [f"1 of the {self.noun} got no result{example}: {reason}"]

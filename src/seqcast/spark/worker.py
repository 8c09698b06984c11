"""Where a task enters Python. Polars sizes its threads on import, so nothing here may import it."""

import os
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import pyarrow as pa
from pyspark import Broadcast, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

type Batches = Iterator[pa.RecordBatch]
type Work = Callable[..., Batches]


def on_partitions(frame: DataFrame, work: Work, schema: StructType, **afresh: object) -> DataFrame:
    """`work` is sent once, and a worker process keeps it, with whatever it caches, from task to task.

    Its keywords `afresh` are sent with each task, as an accumulator must be.
    """
    sent = frame.sparkSession.sparkContext.broadcast(work)
    with warnings.catch_warnings():
        # No table passes through pandas here.
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        return frame.mapInArrow(partial(_run, sent, afresh), schema)


def task_cores() -> int:
    task = TaskContext.get()
    return task.cpus() if task else 1


def _run(sent: Broadcast[Work], afresh: dict[str, object], batches: Batches) -> Batches:
    os.environ["POLARS_MAX_THREADS"] = str(task_cores())
    return sent.value(batches, **afresh)

"""Arrow batches that are sorted by a key in their first column, cut again so that no key is split."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from seqcast.spark.worker import Batches

BATCH_ROWS, BATCH_BYTES = 500_000, 64 * 2**20


def whole_groups(batches: Batches, most_rows: int, batch_rows: int = BATCH_ROWS) -> Iterator[pa.Table]:
    """Tables of many keys each. A key with over `most_rows` rows comes with just one too many."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in _capped(batches, most_rows):
        held.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        if (rows >= batch_rows or size >= BATCH_BYTES) and held[0][0][0] != batch[0][-1]:
            table = pa.Table.from_batches(held)
            last = int(group_edges(table)[-2])
            yield table[:last]
            held = [part for part in table[last:].to_batches() if len(part)]
            rows, size = len(table) - last, table[last:].nbytes
    if held:
        yield pa.Table.from_batches(held)


def group_edges(table: pa.Table) -> NDArray[np.int64]:
    """Each key's first row, and then the row count."""
    keys = table[0].to_numpy()
    return np.concatenate([[0], np.flatnonzero(keys[1:] != keys[:-1]) + 1, [len(keys)]])


def _capped(batches: Batches, most_rows: int) -> Batches:
    last, seen = None, 0
    for batch in filter(len, batches):
        keys = batch[0].to_numpy()
        place = np.arange(len(keys)) - np.searchsorted(keys, keys) + seen * (keys == last if seen else 0)
        last, seen = keys[-1], int(place[-1]) + 1
        kept = place <= most_rows
        if kept.any():
            yield batch if kept.all() else batch.filter(kept)

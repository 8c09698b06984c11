"""Sums, quantiles and neighbours within each track, for all tracks at once. NaN means missing.

No result depends on which other tracks share the arrays, not even in its rounding.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]


class Ragged:
    """Tracks laid end to end, given the number of points in each."""

    def __init__(self, counts: Array) -> None:
        self.counts = counts.astype(np.int64)
        self.first = np.cumsum(self.counts) - self.counts
        self.last = self.first + self.counts - 1

    @cached_property
    def track(self) -> Array:
        """The track of each point."""
        return self.spread(np.arange(len(self.counts)))

    @cached_property
    def position(self) -> Array:
        return np.arange(self.counts.sum()) - self.spread(self.first)

    def spread(self, by_track: Array) -> Array:
        return np.repeat(by_track, self.counts, axis=0)

    def points_of(self, tracks: Array) -> Array:
        chosen = Ragged(self.counts[tracks])
        return chosen.spread(self.first[tracks]) + chosen.position

    def chunks(self, points: int) -> list[Array]:
        """Runs of whole tracks that hold about this many points."""
        return np.split(np.arange(len(self.counts)), np.flatnonzero(np.diff(self.first // points)) + 1)

    def previous(self, values: Array) -> Array:
        shifted = np.roll(values, 1)
        shifted[self.first] = np.nan
        return shifted

    def sum(self, values: Array) -> Array:
        if values.dtype == bool:
            return np.add.reduceat(values, self.first, dtype=np.int32)
        return np.add.reduceat(np.where(np.isnan(values), 0, values), self.first)

    def mean(self, values: Array) -> Array:
        return self.sum(values) / (self.counts if values.dtype == bool else self.sum(~np.isnan(values)))

    def max(self, values: Array) -> Array:
        return np.fmax.reduceat(values, self.first)

    def min(self, values: Array) -> Array:
        return np.fmin.reduceat(values, self.first)

    def quantiles(self, values: Array, levels: Sequence[float]) -> Array:
        """(level, track). One integer sort, with the track in the high bits, orders every track's values."""
        missing = np.isnan(values)
        bits = _sortable(values.astype(np.float32).view(np.int32))
        bits[missing] = 2**31 - 1
        keys = self._high_bits + bits
        keys.sort()
        present = self.counts - self.sum(missing)
        highest = np.maximum(present - 1, 0)
        rank = np.multiply.outer(levels, highest)
        low, high = (
            _sortable(keys[self.first + at.astype(np.int64)].astype(np.int32)).view(np.float32)
            for at in (rank, np.ceil(rank))
        )
        return low + (high - low) * (rank - np.floor(rank))

    @cached_property
    def _high_bits(self) -> Array:
        return self.track << 32


def _sortable(bits: Array) -> Array:
    """Turns a float's bits into an integer that sorts as the float does, and back."""
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)

"""Sequences of any lengths in one flat array, checked once at the door."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from seqcast.errors import InputError

MOST_STEPS = 100_000
MOST_FEATURES = 4096
CELLS_AT_ONCE = 1 << 20
SHAPES = "Give an array of (sample, step, feature) or (sample, step), or a list with one array a sample."


@dataclass(frozen=True)
class Samples:
    values: NDArray[np.floating]
    """(step, feature): the samples end to end, NaN where missing. It may be the caller's own memory."""
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    @classmethod
    def of(cls, data: Any) -> Self:
        values, lengths = _join(data) if _is_list_of_sequences(data) else _flatten(data)
        if not len(lengths) or not values.shape[1]:
            raise InputError(f"X is empty. {SHAPES}")
        if not lengths.all():
            raise InputError(f"Sample {lengths.argmin()} has no steps. Leave it out.")
        if lengths.max() > MOST_STEPS or values.shape[1] > MOST_FEATURES:
            raise InputError(
                f"A sample of {lengths.max():,} steps and {values.shape[1]:,} features is past the limit of "
                f"{MOST_STEPS:,} steps and {MOST_FEATURES:,} features. {SHAPES}"
            )
        starts = np.cumsum(lengths) - lengths
        if (infinite := np.isinf(values)).any():
            sample = np.searchsorted(starts, infinite.any(axis=1).argmax(), side="right") - 1
            raise InputError(f"Sample {sample} holds an infinite value. Write NaN for what is missing.")
        return cls(values, starts, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def longest(self) -> int:
        return int(self.lengths.max())

    def padded(self, rows: NDArray[np.int64], steps: int = 0) -> tuple[Tensor, Tensor]:
        """Values (batch, step, feature) and lengths. A short sample repeats its last step as padding."""
        lengths = self.lengths[rows]
        places = np.minimum(np.arange(steps or lengths.max()), lengths[:, None] - 1)
        return torch.from_numpy(self.values[self.starts[rows, None] + places]), torch.from_numpy(lengths)

    def rows_at_once(self, steps: int) -> int:
        # A network's states are wider than a few features, so narrow samples count as 8 wide.
        return max(1, CELLS_AT_ONCE // (steps * max(self.values.shape[1], 8)))

    def batches(self, rows: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
        """`rows` in groups of like length, so that one long sample does not pad all the others."""
        rows = rows[np.argsort(-self.lengths[rows], kind="stable")]
        while len(rows):
            size = self.rows_at_once(self.lengths[rows[0]])
            yield rows[:size]
            rows = rows[size:]


def numbers(data: Any, name: str) -> NDArray[np.floating]:
    try:
        array = np.asarray(data)
        if array.dtype.kind in "cmM":
            raise TypeError(f"its type is {array.dtype}")
        return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a regular array of real numbers, but {error}") from None


def center_and_spread(values: NDArray[np.floating]) -> tuple[Tensor, Tensor]:
    """Each column's mean and standard deviation over what is not NaN. A constant's spread is 0."""
    parts = np.array_split(values, 1 + values.size // CELLS_AT_ONCE)
    count = np.maximum(sum((~np.isnan(part)).sum(axis=0) for part in parts), 1)
    with np.errstate(over="ignore", invalid="ignore"):
        center = sum(np.nansum(part, axis=0, dtype=np.float64) for part in parts) / count
        spread = np.sqrt(sum(np.nansum(np.square(part - center), axis=0) for part in parts) / count)
    if not np.isfinite(spread).all():
        raise InputError("Some values are too large to scale. Write NaN for what is missing.")
    return torch.from_numpy(center), torch.from_numpy(np.where(spread > np.abs(center) * 1e-12, spread, 0))


def _is_list_of_sequences(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return len(data) > 0
    return getattr(data, "ndim", None) == 1 and np.asarray(data).dtype == object and len(data) > 0


def _flatten(data: Any) -> tuple[NDArray[np.floating], NDArray[np.int64]]:
    array = numbers(data, "X")
    if array.ndim not in (2, 3):
        raise InputError(f"X has the shape {array.shape}. {SHAPES}")
    samples, steps, features = np.atleast_3d(array).shape
    return array.reshape(samples * steps, features), np.full(samples, steps)


def _join(data: Any) -> tuple[NDArray[np.floating], NDArray[np.int64]]:
    parts = [numbers(sample, f"Sample {index}") for index, sample in enumerate(data)]
    for index, part in enumerate(parts):
        if part.ndim not in (1, 2):
            raise InputError(f"Sample {index} has the shape {part.shape}. {SHAPES}")
        if len(part) and part.shape[1:] != parts[0].shape[1:] and len(parts[0]):
            raise InputError(
                f"Sample {index} has the shape {part.shape}, and sample 0 has {parts[0].shape}. "
                "Samples may differ in their steps, but not in their features."
            )
    values = np.concatenate([part for part in parts if len(part)] or [np.empty(0)])
    return values if values.ndim == 2 else values[:, None], np.array([len(part) for part in parts])

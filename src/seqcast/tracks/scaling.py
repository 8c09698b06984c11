"""Brings features to the range that a network likes, by what the training tracks showed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from seqcast.tracks.features import Features
from seqcast.tracks.ragged import Array, Ragged
from seqcast.tracks.summaries import LOCATION

LEVELS = np.linspace(0, 1, 17)
MOST_SAMPLED = 50_000
FARTHEST_STEP = 5
UNIT_SPREAD = 12**0.5
"""Turns an even spread over a range of one into a standard deviation of one."""


@dataclass(frozen=True)
class Scaling:
    step_mean: Array
    step_spread: Array
    summary_quantiles: Array
    """(summary, level), without the location, which only the trees may see."""

    @classmethod
    def of(cls, features: Features, rows: Array) -> Self:
        points = features.ragged.points_of(rows)
        steps = np.ma.masked_invalid(features.steps[points[:: len(points) // MOST_SAMPLED + 1]])
        columns = _without_location(features, rows[:: len(rows) // MOST_SAMPLED + 1])
        quantiles = Ragged(np.full(len(columns), columns.shape[1])).quantiles(columns.ravel(), [*LEVELS])
        spread = np.maximum(steps.std(axis=0).filled(1), 0.01)
        return cls(
            *(
                np.array(a, dtype=np.float32, order="C")
                for a in (steps.mean(axis=0).filled(0), spread, np.nan_to_num(quantiles.T))
            )
        )

    def steps(self, steps: Tensor) -> Tensor:
        scaled = (steps - torch.tensor(self.step_mean)) / torch.tensor(self.step_spread)
        return scaled.nan_to_num_(0).clamp_(-FARTHEST_STEP, FARTHEST_STEP)

    def summaries(self, features: Features, rows: Array) -> Tensor:
        """Each summary as its rank among the training tracks, centred on zero, which also stands for missing."""
        values, knots = (
            torch.from_numpy(_without_location(features, rows)),
            torch.tensor(self.summary_quantiles),
        )
        above = torch.searchsorted(knots, values).clamp_(1, len(LEVELS) - 1)
        low, high = knots.gather(1, above - 1), knots.gather(1, above)
        rank = above - 1 + ((values - low) / (high - low).clamp_(min=1e-20)).clamp_(0, 1)
        return ((rank / (len(LEVELS) - 1) - 0.5) * UNIT_SPREAD).nan_to_num_(0).T.contiguous()


def _without_location(features: Features, rows: Array) -> Array:
    return np.ascontiguousarray(features.summaries[rows].T[np.not_equal(features.summary_families, LOCATION)])

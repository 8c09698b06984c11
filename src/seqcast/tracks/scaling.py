"""Brings features to the range that a network likes, by what the training tracks showed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from seqcast.tracks.examples import Examples
from seqcast.tracks.features import Features
from seqcast.tracks.ragged import Array, Ragged
from seqcast.tracks.summaries import LOCATION

LEVELS = np.linspace(0, 1, 17)
MOST_SAMPLED = 50_000
FARTHEST_STEP = 5
CLEAR = 10
"""Standard errors between a class and the rest, from which a summary counts in full."""
UNIT_SPREAD = 12**0.5
"""Gives ranks a standard deviation of one."""


@dataclass(frozen=True)
class Scaling:
    step_mean: Array
    step_spread: Array
    summary_quantiles: Array
    """(summary, level), with the location only where validation chose it."""
    summary_scales: Array

    @classmethod
    def of(cls, examples: Examples, location: bool) -> Self:
        features, some = (
            examples.features,
            examples.take(np.arange(0, len(examples), len(examples) // MOST_SAMPLED + 1)),
        )
        points = features.ragged.points_of(some.rows)
        steps = np.ma.masked_invalid(features.steps[points[:: len(points) // MOST_SAMPLED + 1]])
        columns = _columns(features, some.rows, location)
        by_summary = Ragged(np.full(len(columns), len(some)))
        quantiles = np.nan_to_num(by_summary.quantiles(columns.ravel(), [*LEVELS]).T).astype(np.float32, order="C")
        parts = (
            steps.mean(axis=0).filled(0),
            np.maximum(steps.std(axis=0).filled(1), 0.01),
            quantiles,
            _scales(_ranks(columns, quantiles).numpy(), some),
        )
        return cls(*(part.astype(np.float32) for part in parts))

    def steps(self, steps: Tensor) -> Tensor:
        scaled = (steps - torch.tensor(self.step_mean)) / torch.tensor(self.step_spread)
        return scaled.nan_to_num_(0).clamp_(-FARTHEST_STEP, FARTHEST_STEP)

    def summaries(self, features: Features, rows: Array) -> Tensor:
        location = len(self.summary_scales) == len(features.summary_families)
        ranks = _ranks(_columns(features, rows, location), self.summary_quantiles)
        return ranks.T.contiguous() * torch.tensor(self.summary_scales)


def _ranks(columns: Array, quantiles: Array) -> Tensor:
    """Each value's rank among the training tracks, from -0.5 to 0.5. Zero also stands for missing."""
    values, knots = torch.from_numpy(columns), torch.tensor(quantiles)
    above = torch.searchsorted(knots, values).clamp_(1, len(LEVELS) - 1)
    low, high = knots.gather(1, above - 1), knots.gather(1, above)
    rank = above - 1 + ((values - low) / (high - low).clamp_(min=1e-20)).clamp_(0, 1)
    return (rank / (len(LEVELS) - 1) - 0.5).nan_to_num_(0)


def _scales(ranks: Array, examples: Examples) -> Array:
    """Turns down the summaries that no class stands out in, or a network would learn their noise by heart."""
    centred = ranks - ranks.mean(axis=1, keepdims=True)
    sums = np.stack([centred[:, examples.truth == number].sum(axis=1) for number in range(examples.classes)])
    clearness = (np.abs(sums) / np.sqrt(np.maximum(examples.class_counts, 1))[:, None]).max(axis=0) * UNIT_SPREAD
    return UNIT_SPREAD * np.minimum(clearness / np.clip(clearness.max(), 1e-9, CLEAR), 1)


def _columns(features: Features, rows: Array, location: bool) -> Array:
    seen = np.not_equal(features.summary_families, LOCATION) | location
    return np.ascontiguousarray(features.summaries[rows].T[seen])

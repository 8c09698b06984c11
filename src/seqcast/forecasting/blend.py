"""Blend weights that are positive and sum to one, and steady although validation is noisy."""

from collections.abc import Collection
from itertools import combinations_with_replacement, product

import torch
from torch import Tensor

PARTS = 5
STRETCHES = 24
RESAMPLES = 200
MOST_POINTS = 48_000
LEAST_WEIGHT = 0.05
CAUTION = 1.5
"""The standard errors by which a mix must beat the best simple member to replace it."""
FIRST_LEANS = (0.3, 0.6, 0.9)
LEAN_FADES = (0.3, 0.6, 0.85)
LEAST_GAIN_BY_LEANING = 0.02
"""In units of one step's error."""


def blend_weights(forecasts: dict[str, Tensor], labels: Tensor, simple: Collection[str], seed: int) -> dict[str, float]:
    """The mean of the best mixes over resampled stretches of validation time. Windows come oldest first."""
    generator = torch.Generator().manual_seed(seed)
    errors = (torch.stack(list(forecasts.values())) - labels).flatten(1).cpu()
    points = errors.isfinite().all(0).nonzero()[:, 0]
    if len(points) > MOST_POINTS:
        points = points[torch.rand(len(points), generator=generator) < MOST_POINTS / len(points)]
    picks = torch.tensor(list(combinations_with_replacement(range(len(forecasts)), PARTS)))
    mixes = torch.nn.functional.one_hot(picks, len(forecasts)).float().mean(1)
    stretches = errors[:, points].tensor_split(max(1, min(STRETCHES, len(labels), len(points))), dim=1)
    losses = torch.stack([(mixes @ stretch).abs().sum(1) for stretch in stretches])
    alone = [mixes[:, index].argmax() for index, name in enumerate(forecasts) if name in simple]
    gains = losses - losses[:, min(alone, key=lambda mix: losses[:, mix].sum().item()), None]
    doubt = CAUTION * gains.std(0, correction=0) * len(losses) ** 0.5
    draws = torch.randint(len(losses), (RESAMPLES, len(losses)), generator=generator)
    counts = torch.zeros(draws.shape).scatter_add_(1, draws, torch.ones(draws.shape))
    weights = mixes[(counts @ losses + doubt).argmin(1)].mean(0).double()
    weights[weights < LEAST_WEIGHT] = 0
    return dict(zip(forecasts, (weights / weights.sum()).tolist(), strict=True))


def lean_to_last(blended: Tensor, last: Tensor, labels: Tensor) -> Tensor:
    """(horizon): a fading share for the last value. Weights that suit the whole horizon give it too little at first."""
    steps = torch.arange(labels.shape[2], device=labels.device)
    leans = [0.0 * steps, *(first * fade**steps for first, fade in product(FIRST_LEANS, LEAN_FADES))]
    errors = torch.stack([(torch.lerp(blended, last, lean) - labels).abs().nansum((0, 1)) for lean in leans])
    losses = (errors / errors[0]).nan_to_num(1.0).sum(1)
    losses[0] -= LEAST_GAIN_BY_LEANING
    return leans[losses.argmin()]

"""80% and 95% bands: validation errors by step, scaled by each window's own volatility."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqcast.forecasting.layout import Layout
from seqcast.forecasting.window import Window

BOUNDS = {"lower_80": 0.1, "upper_80": 0.9, "lower_95": 0.025, "upper_95": 0.975}
POWERS = (
    (0.25, 0.25, 0.5),
    (0.5, 0.0, 0.5),
    (0.5, 0.25, 0.25),
    (0.25, 0.5, 0.25),
    (0.5, 0.5, 0.0),
    (0.25, 0.75, 0.0),
)
"""Of the recent, the window's and the series' volatility. The first always counts, so bands always widen."""
FEW_ERRORS = 8
"""At this many independent errors, their own tails and a normal curve's count alike."""


class Bands(nn.Module):
    offsets: Tensor
    powers: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.register_buffer("offsets", torch.zeros(len(BOUNDS), 1, len(layout.targets), layout.horizon))
        self.register_buffer("powers", torch.zeros(3))

    def forward(self, window: Window) -> Tensor:
        """(bound, batch, target, horizon), to add to the forecast."""
        return self.offsets * _width(volatilities(window), self.powers)

    def fit(self, errors: Tensor, volatility: Tensor, independent: float) -> None:
        """`errors` are labels less forecasts, of which about `independent` windows do not overlap."""
        levels = torch.tensor(list(BOUNDS.values()))
        least = torch.inf
        for powers in torch.tensor(POWERS):
            width = _width(volatility, powers)
            offsets = _offsets(errors / width, levels, independent)
            missed = errors - offsets * width
            loss = torch.maximum(
                missed * levels.view(-1, 1, 1, 1), missed * (levels - 1).view(-1, 1, 1, 1)
            ).nanmean()
            if loss < least:
                least, self.offsets, self.powers = loss, offsets, powers


def volatilities(window: Window) -> Tensor:
    """(batch, target, 3)"""
    recent = max(window.layout.season, 10)
    return torch.cat(
        [window.volatility(recent), window.volatility(7 * recent), window.usual_change[..., None]], -1
    )


def _width(volatility: Tensor, powers: Tensor) -> Tensor:
    return (volatility.log() * powers).sum(-1, keepdim=True).exp()


def _offsets(errors: Tensor, levels: Tensor, independent: float) -> Tensor:
    sizes = _size_by_step(errors)
    shapes = (errors / sizes).transpose(0, 1).flatten(1)
    quantiles = shapes.nanquantile(levels, dim=1)
    normal = torch.special.ndtri(levels)[:, None] * (torch.pi / 2) ** 0.5
    # Few errors also understate the next ones, as Student's t allows for.
    normal = normal * (1 + (1 + normal.square() / 4) / max(independent, 1))
    trust = independent / (independent + FEW_ERRORS)
    quantiles = torch.lerp(normal, torch.where(quantiles.isnan(), normal, quantiles), trust)
    quantiles = torch.where(levels[:, None] < 0.5, quantiles.clamp(max=0), quantiles.clamp(min=0))
    return (quantiles[..., None] * sizes)[:, None]


def _size_by_step(errors: Tensor) -> Tensor:
    """(target, horizon): the mean absolute error, smoothed, and grown like a random walk's past the last step seen."""
    horizon = errors.shape[2]
    steps = torch.arange(1, horizon + 1).float()
    # Each step pools with those within a like share of its own distance, the more so the fewer the windows.
    share = min(1.0, 0.1 + 8 / len(errors))
    totals = functional.pad(
        torch.stack([errors.abs().nansum(0), (~errors.isnan()).sum(0)]).double().cumsum(-1), (1, 0)
    )
    low, high = (steps / (1 + share)).ceil().long() - 1, (steps * (1 + share)).long().clamp(max=horizon)
    total, count = totals[..., high] - totals[..., low]
    sizes = (total / count).float()
    seen = torch.where(count > 0, steps - 1, 0).long().cummax(-1).values
    return (sizes.gather(1, seen) * (steps / (seen + 1)).sqrt()).nan_to_num(1.0).clamp(min=1e-6)

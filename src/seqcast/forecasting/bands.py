"""80% and 95% bands: validation errors by step, scaled by each window's own volatility."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqcast.forecasting.layout import Layout
from seqcast.forecasting.window import Window

BOUNDS = {"lower_80": 0.1, "upper_80": 0.9, "lower_95": 0.025, "upper_95": 0.975}
POWERS = ((0.25, 0.25, 0.5), (0.25, 0.5, 0.25), (0.5, 0.5, 0.0), (0.25, 0.75, 0.0))
"""Of the recent, the window's and the series' volatility. The first two always count, so bands always widen."""
SLOPES = (-0.15, 0.15, 0.3, 0.5)
"""Of the log of the width on the forecast's rise over the window's mean: high values are often less certain."""
FEW_ERRORS = 8
"""At this many independent errors, their own tails and a normal curve's count alike."""


class Bands(nn.Module):
    offsets: Tensor
    powers: Tensor
    slope: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self.register_buffer("offsets", torch.zeros(len(BOUNDS), 1, len(layout.targets), layout.horizon))
        self.register_buffer("powers", torch.tensor(POWERS[0]))
        self.register_buffer("slope", torch.tensor(0.0))

    def forward(self, window: Window, forecast: Tensor) -> Tensor:
        """(bound, batch, target, horizon)"""
        return forecast + self.offsets * _width(conditions_of(window), forecast, self.powers, self.slope)

    def fit(self, forecast: Tensor, labels: Tensor, conditions: Tensor, independent: int) -> None:
        """From validation windows, of which about `independent` do not overlap. The least pinball loss wins."""
        errors, levels, least = labels - forecast, torch.tensor(list(BOUNDS.values())), torch.inf

        def attempt(powers: Tensor, slope: Tensor) -> None:
            nonlocal least
            width = _width(conditions, forecast, powers, slope)
            offsets = _offsets(errors / width, levels, independent)
            missed = (errors - offsets * width).flatten(1)
            loss = torch.maximum(missed * levels[:, None], missed * (levels[:, None] - 1)).nanmean().item()
            if loss < least:
                least, self.offsets, self.powers, self.slope = loss, offsets, powers, slope

        for powers in POWERS:
            attempt(torch.tensor(powers), self.slope)
        for slope in SLOPES if independent > 2 * FEW_ERRORS else ():
            attempt(self.powers, torch.tensor(slope))


def conditions_of(window: Window) -> Tensor:
    """(batch, target, 4): three volatilities, and the window's mean."""
    recent = max(window.layout.season, 10)
    parts = [window.volatility(recent), window.volatility(7 * recent), window.usual_change[..., None]]
    return torch.cat([*parts, window.target.mean(-1, keepdim=True)], dim=-1)


def _width(conditions: Tensor, forecast: Tensor, powers: Tensor, slope: Tensor) -> Tensor:
    rise = (forecast - conditions[..., 3:]).clamp(-2.5, 2.5)
    return ((conditions[..., :3].log() * powers).sum(-1, keepdim=True) + slope * rise).exp()


def _offsets(errors: Tensor, levels: Tensor, independent: float) -> Tensor:
    sizes = size_by_step(errors)
    shapes = (errors / sizes).transpose(0, 1).flatten(1)
    quantiles = shapes.nanquantile(levels, dim=1)
    normal = torch.special.ndtri(levels)[:, None] * (torch.pi / 2) ** 0.5
    # Few errors also understate the next ones, as Student's t allows for.
    normal = normal * (1 + (1 + normal.square() / 4) / max(independent, 1))
    trust = independent / (independent + FEW_ERRORS)
    quantiles = torch.lerp(normal, torch.where(quantiles.isnan(), normal, quantiles), trust)
    quantiles = torch.where(levels[:, None] < 0.5, quantiles.clamp(max=0), quantiles.clamp(min=0))
    return (quantiles[..., None] * sizes)[:, None]


def size_by_step(errors: Tensor) -> Tensor:
    """(target, horizon): the mean absolute error, smoothed, and grown like a random walk's past the last step seen."""
    horizon = errors.shape[2]
    steps = torch.arange(1, horizon + 1).float()
    # Each step pools with those within a like share of its own distance, the more so the fewer the windows.
    share = min(1.0, 0.1 + 8 / len(errors))
    totals = functional.pad(torch.stack([errors.abs().nansum(0), (~errors.isnan()).sum(0)]).double().cumsum(-1), (1, 0))
    low, high = (steps / (1 + share)).ceil().long() - 1, (steps * (1 + share)).long().clamp(max=horizon)
    total, count = totals[..., high] - totals[..., low]
    sizes = (total / count).float()
    seen = torch.where(count > 0, steps - 1, 0).long().cummax(-1).values
    return (sizes.gather(1, seen) * (steps / (seen + 1)).sqrt()).nan_to_num(1.0).clamp(min=1e-6)

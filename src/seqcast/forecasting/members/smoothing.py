"""A window's level, trend and seasonal profile, carried forward. With little data this is all there is to learn."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from seqcast.forecasting.layout import Layout


@dataclass(frozen=True)
class Smoothing:
    reach: int
    season: int = 1
    level_memory: float = 0.0
    """The factor by which a reading's weight in the level falls with each step of age."""
    season_memory: float = 0.8
    """The same for the seasonal profile, with each cycle of age."""
    trend: float = 0.0
    """The share of the window's slope that goes on."""
    squash: float = 0.0
    """Readings further than about this many mean deviations from the mean are pulled in. 0 leaves them."""

    def calm(self, values: Tensor) -> Tensor:
        if not self.squash:
            return values
        mean = values[..., -self.reach :].mean(-1, keepdim=True)
        limit = self.squash * (values[..., -self.reach :] - mean).abs().mean(-1, keepdim=True) + 1e-6
        # Close to an inverse hyperbolic sine, at a fifth of its cost.
        centered = values - mean
        return mean + centered * (1 + 0.6 * (centered / limit).square()).sqrt().rsqrt()

    def forecast(self, values: Tensor, started: Tensor, layout: Layout) -> Tensor:
        """(..., lookback) to (..., horizon), linear in `values`. `started` is 0 before the first reading."""
        season, cycles = self.season, self.reach // self.season
        values, started = values[..., -cycles * season :], started[..., -cycles * season :]
        age = torch.arange(cycles * season - 1, -1, -1, device=values.device).float()
        steps = torch.arange(layout.gap, layout.ahead, device=values.device)
        forecast = values.new_zeros(layout.horizon)
        if self.trend and cycles > 1:
            rise = values[..., season:] - values[..., :-season]
            slope = self.trend / season * _mean(rise, started[..., :-season], dim=-1)
            values, forecast = values + slope * age, slope * (steps + 1)
        if season > 1:
            weights = (started * self.season_memory ** (age // season)).unflatten(-1, (cycles, season))
            by_cycle = values.unflatten(-1, (cycles, season))
            # A cycle that began before the first reading has no true mean, and counts only if it is alone.
            weights = weights[..., :1] + 1e-4 * self.season_memory ** (age[::season, None] // season)
            profile = _mean(by_cycle - by_cycle.mean(-1, keepdim=True), weights, dim=-2)
            values, forecast = (by_cycle - profile).flatten(-2), forecast + profile[..., 0, steps % season]
        return forecast + _mean(values, started * self.level_memory**age + 1e-12, dim=-1)


def choose_smoothing(
    values: Tensor, started: Tensor, labels: Tensor, layout: Layout, reaches: list[int]
) -> Smoothing:
    """The smoothing with the least error on these windows, one setting at a time."""
    errors: dict[Smoothing, float] = {}

    def error(option: Smoothing) -> float:
        if option not in errors:
            errors[option] = (
                (option.forecast(option.calm(values), started, layout) - labels).abs().nanmean().item()
            )
        return errors[option]

    options: dict[str, list[Any]] = {
        "level_memory": [0.0, 0.3, 0.6, 0.8, 0.9, 0.97, 0.99, 1.0],
        "trend": [0.0, 0.5, 1.0],
        "reach": reaches,
        "season_memory": [0.3, 0.6, 0.8, 1.0],
    }
    winners = []
    for season in (1, *(season for season in layout.seasons if season <= reaches[-1])):
        best = Smoothing(next((reach for reach in reaches if reach >= 4 * season), reaches[-1]), season)
        for name in (*options, "level_memory"):
            for value in options[name]:
                option = replace(best, **{name: value})
                if option.reach >= season and error(option) < 0.997 * error(best):
                    best = option
        winners.append(best)
    best = min(winners, key=error)
    # A seasonal profile would repeat a spike in every cycle.
    squashes = (0.0, 3.0, 1.5) if best.season > 1 else (0.0,)
    return min((replace(best, squash=squash) for squash in squashes), key=error)


def _mean(values: Tensor, weights: Tensor, dim: int) -> Tensor:
    return (values * weights).sum(dim, keepdim=True) / (weights.sum(dim, keepdim=True) + 1e-20)

"""A window's level, trend and seasonal profile, carried forward. Little data teaches no more than this."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from seqcast.forecasting.layout import Layout

type ByTarget = tuple[float, ...]
"""One value for each target, or one for them all."""

OPTIONS = {
    "level_memory": (0.0, 0.3, 0.6, 0.8, 0.9, 0.97, 0.99, 1.0),
    "trend": (0.0, 0.5, 1.0),
    "season_memory": (0.3, 0.6, 0.8, 0.9, 1.0),
}
SQUASHES = (3.0, 1.5)
LEAST_GAIN = 0.003


@dataclass(frozen=True)
class Smoothing:
    reach: int
    season: int = 1
    level_memory: ByTarget = (0.0,)
    """The factor by which a reading's weight in the level falls with each step of age."""
    season_memory: ByTarget = (0.8,)
    """The same for the seasonal profile, with each cycle of age."""
    trend: ByTarget = (0.0,)
    """The share of the window's slope that goes on."""
    squash: ByTarget = (0.0,)
    """Readings further than about this many mean deviations from the mean are pulled in. 0 leaves them."""

    def calm(self, values: Tensor) -> Tensor:
        if not any(self.squash):
            return values
        centered = values - (mean := values[..., -self.reach :].mean(-1, keepdim=True))
        deviation = centered[..., -self.reach :].abs().mean(-1, keepdim=True) + 1e-6
        force = values.new_tensor([0.6 / squash**2 if squash else 0.0 for squash in self.squash])[:, None]
        # Close to an inverse hyperbolic sine, at a fifth of its cost.
        return mean + centered * (1 + force / deviation.square() * centered.square()).sqrt().rsqrt()

    def forecast(self, values: Tensor, started: Tensor, layout: Layout) -> Tensor:
        """(..., target, lookback) to (..., target, horizon). `started` is 0 before the first reading."""
        season, cycles = self.season, self.reach // self.season
        values, started = values[..., -cycles * season :], started[..., -cycles * season :]
        age = torch.arange(cycles * season - 1, -1, -1, device=values.device).float()
        steps = torch.arange(layout.gap, layout.ahead, device=values.device)
        forecast = values.new_zeros(layout.horizon)
        if any(self.trend) and cycles > 1:
            rise = _mean(values[..., season:] - values[..., :-season], started[..., :-season], dim=-1)
            slope = values.new_tensor(self.trend)[:, None] / season * rise
            values, forecast = values + slope * age, slope * (steps + 1)
        if season > 1:
            # A cycle that began before the first reading has no true mean, and counts only if it is alone.
            weights = (started[..., ::season] + 1e-4) * _fading(self.season_memory, age[::season] // season)
            by_cycle = values.unflatten(-1, (cycles, season))
            profile = _mean(by_cycle - by_cycle.mean(-1, keepdim=True), weights[..., None], dim=-2)
            values, forecast = (by_cycle - profile).flatten(-2), forecast + profile[..., 0, steps % season]
        return forecast + _mean(values, started * _fading(self.level_memory, age) + 1e-12, dim=-1)


def choose_smoothing(
    values: Tensor, started: Tensor, labels: Tensor, layout: Layout, reaches: list[int], by_target: bool
) -> Smoothing:
    """The smoothing with the least error on these windows, one setting at a time."""
    errors: dict[Smoothing, Tensor] = {}

    def error(option: Smoothing) -> Tensor:
        if option not in errors:
            missed = (option.forecast(option.calm(values), started, layout) - labels).abs().nansum((0, 2))
            errors[option] = missed if by_target else missed.sum(0, keepdim=True)
        return errors[option]

    def tuned(best: Smoothing, name: str, options: ByTarget) -> Smoothing:
        least = error(best)
        chosen = torch.tensor(getattr(best, name), dtype=torch.float64).expand(len(least))
        for value in options:
            tried = error(replace(best, **{name: (value,)}))  # type: ignore[arg-type]
            gains = tried < (1 - LEAST_GAIN) * least
            least, chosen = torch.where(gains, tried, least), torch.where(gains.cpu(), value, chosen)
        return replace(best, **{name: tuple(chosen.tolist())})  # type: ignore[arg-type]

    winners = []
    for season in (1, *(season for season in layout.seasons if season <= reaches[-1])):
        best = Smoothing(next((reach for reach in reaches if reach >= 4 * season), reaches[-1]), season)
        best = tuned(tuned(best, "level_memory", OPTIONS["level_memory"]), "trend", OPTIONS["trend"])
        for option in (replace(best, reach=reach) for reach in reaches if reach >= season):
            if error(option).sum() < (1 - LEAST_GAIN) * error(best).sum():
                best = option
        for name in ("season_memory", "level_memory")[season == 1 :]:
            best = tuned(best, name, OPTIONS[name])
        winners.append(best)
    best = min(winners, key=lambda winner: error(winner).sum().item())
    # A seasonal profile would repeat a spike in every cycle.
    return tuned(best, "squash", SQUASHES) if best.season > 1 else best


def _fading(memory: ByTarget, age: Tensor) -> Tensor:
    """(target, age). The floor keeps out numbers so small that processors slow down on them."""
    return (age.new_tensor(memory)[:, None].clamp(min=1e-30).log() * age).clamp(min=-40).exp()


def _mean(values: Tensor, weights: Tensor, dim: int) -> Tensor:
    return (values * weights).sum(dim, keepdim=True) / (weights.sum(dim, keepdim=True) + 1e-20)

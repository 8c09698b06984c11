"""What a member sees: scaled and filled values up to the cutoff, the known columns, and the calendar."""

from dataclasses import dataclass

import torch
from torch import Tensor

from seqcast.forecasting import calendar
from seqcast.forecasting.layout import Layout

USUAL_CHANGE_WEIGHT = 2
"""A window's volatility leans on the series' usual one as if on this many readings."""


@dataclass
class Window:
    layout: Layout
    history: Tensor
    """(batch, channel, reach): the targets and then the past columns, NaN where missing."""
    known_span: Tensor
    """(batch, channel, reach + ahead), NaN where missing."""
    times: Tensor
    """(batch, horizon): the clock at each forecast step."""
    series: Tensor
    usual_change: Tensor
    """(batch, target)"""

    def __post_init__(self) -> None:
        layout, targets = self.layout, len(self.layout.targets)
        recent = self.history[..., -layout.lookback :]
        filled = fill(recent)
        self.target, self.past = filled[:, :targets], filled[:, targets:]
        self.measured = recent[:, :targets]
        self.known = fill(self.known_span[..., -layout.lookback - layout.ahead :])
        self.known_before = self.known[..., : layout.lookback]
        self.known_ahead = self.known[..., -layout.horizon :]

    def phases(self, steps: slice = slice(None)) -> Tensor:
        """(batch, step, cycle) at the forecast steps."""
        return calendar.phases(self.times[:, steps], self.layout.cycles)

    def volatility(self, steps: int | None = None) -> Tensor:
        """(batch, target, 1): the mean size of the last `steps` measured changes. It is never zero."""
        lag = self.layout.change_lag
        recent = self.measured if steps is None else self.measured[..., -steps - lag :]
        change = (recent[..., lag:] - recent[..., :-lag]).abs()
        seen = ~change.isnan()
        total = torch.where(seen, change, 0.0).sum(-1) + USUAL_CHANGE_WEIGHT * self.usual_change
        return (total / (seen.sum(-1) + USUAL_CHANGE_WEIGHT))[..., None]

    def seasons_ago(self, season: int, back: int = 1) -> Tensor:
        """(horizon): for each forecast step, the index in the lookback of the latest like step, or an earlier one."""
        return self.layout.lookback - 1 - (back - 1) * season + self.layout.like_steps(season).to(self.target.device)


def fill(values: Tensor) -> Tensor:
    """Straight lines across gaps along the last axis, flat at the ends, and the usual level where all is missing."""
    if values.shape[1] == 0:
        return values
    if torch.compiler.is_exporting():
        return _interpolate(values)
    # Most windows have no gap, and only the others pay for the search.
    gappy = values.sum(-1).isnan()
    if not gappy.any():
        return values
    return values.index_put((gappy,), _interpolate(values[gappy]))


def _interpolate(values: Tensor) -> Tensor:
    seen, length = ~values.isnan(), values.shape[-1]
    steps = torch.arange(length, dtype=values.dtype, device=values.device)
    before = torch.where(seen, steps, -1.0).cummax(-1).values
    after = -torch.where(seen, -steps, -float(length)).flip(-1).cummax(-1).values.flip(-1)
    before, after = torch.where(before < 0, after, before), torch.where(after < length, after, before)
    values = torch.where(seen, values, 0.0)
    left, right = (values.gather(-1, index.clamp(0, length - 1).long()) for index in (before, after))
    return left + (right - left) * (steps - before) / (after - before).clamp(min=1)

"""Each series' usual level and spread, which put all series and columns on one scale."""

import numpy as np
import torch
from torch import Tensor, nn

from seqcast.forecasting.layout import Layout
from seqcast.forecasting.panel import Panel

UNSEEN = -1
"""The number of a series that was not in training. It is scaled by its own window."""
FARTHEST = 1e6
OUTGROWN = 4
"""A series whose spread has grown this many times is scaled afresh."""


class Scaling(nn.Module):
    """One row for each series, and a last one for unseen series. NaN stands for what training did not see."""

    center: Tensor
    spread: Tensor
    usual_change: Tensor
    lowest: Tensor
    highest: Tensor
    plain: Tensor

    def __init__(self, layout: Layout, series: int) -> None:
        super().__init__()
        channels, targets = layout.channels(layout.columns), len(layout.targets)
        widths = {"center": len(channels), "spread": len(channels), "lowest": targets, "highest": targets}
        for name, width in widths.items():
            self.register_buffer(name, torch.full((series + 1, width), torch.nan, dtype=torch.float64))
        self.register_buffer("usual_change", torch.ones(series + 1, targets))
        self.register_buffer("plain", torch.tensor([*map(layout.is_plain, channels)]), persistent=False)

    def learn(self, panel: Panel, layout: Layout) -> None:
        """Levels and spreads that are already known stay, because the networks have learnt on them."""
        values, targets = layout.encode(layout.columns, panel.values), len(layout.targets)
        center, spread = panel.center_and_spread(values)
        spread[:, targets:] = torch.maximum(spread[:, targets:], _least_spread(center, spread)[:, targets:])
        fresh = self.spread[:-1].isnan() | (spread > OUTGROWN * self.spread[:-1])
        self.center[:-1] = torch.where(fresh, center, self.center[:-1])
        self.spread[:-1] = torch.where(fresh & varies(center, spread), spread, self.spread[:-1])
        for extreme, pick in ((self.lowest, np.fmin), (self.highest, np.fmax)):
            extreme[:-1] = torch.from_numpy(pick.reduceat(values[:targets].numpy(), panel.starts, axis=1)).T
        self.lowest[-1] = self.lowest[:-1].nan_to_num(torch.inf).amin(dim=0)

    def learn_volatility(self, scaled: Panel, layout: Layout) -> None:
        change = scaled.mean_change(scaled.values[: len(layout.targets)], layout.change_lag)
        typical = change.nanmedian(dim=0).values.nan_to_num(1.0)
        change = torch.where(change.isnan(), typical, change)
        self.usual_change = torch.cat([change, typical[None]]).float().clamp(min=1e-4)

    def scale_panel(self, panel: Panel, layout: Layout) -> Tensor:
        """(channel, row), as `forward` would scale each window of a series that was in training."""
        values = layout.encode(layout.columns, panel.values) - panel.for_each_row(self.center[:-1])
        spread = torch.where(self.spread.isnan(), _stand_in(self.center), self.spread)
        return values.div_(panel.for_each_row(torch.where(self.plain, spread, 1.0)[:-1])).float()

    def forward(self, values: Tensor, series: Tensor, channels: slice) -> tuple[Tensor, Tensor, Tensor]:
        """Float64 (batch, channel, step) to the same scaled in float32, with the center and spread used."""
        center, spread = self.center[series][:, channels, None], self.spread[series][:, channels, None]
        own_center = _mean(values)
        own_spread = _mean((values - own_center).square()).sqrt()
        center = torch.where(center.isnan(), own_center, center)
        own_spread = torch.where(varies(own_center, own_spread), own_spread, _stand_in(center))
        spread = torch.where(self.plain[channels, None], torch.where(spread.isnan(), own_spread, spread), 1.0)
        return ((values - center) / spread).clamp(-FARTHEST, FARTHEST).float(), center, spread


def _mean(values: Tensor) -> Tensor:
    seen = ~values.isnan()
    return torch.where(seen, values, 0.0).sum(-1, keepdim=True) / seen.sum(-1, keepdim=True).clamp(min=1)


def _least_spread(center: Tensor, spread: Tensor) -> Tensor:
    """Series share an input's effect, so one whose input has hardly moved must not magnify its next move."""
    usual, relative = (values.nanquantile(0.5, dim=0) for values in (spread, spread / center.abs().clamp(min=1e-30)))
    return 0.5 * torch.minimum(usual, relative * center.abs())


def varies(center: Tensor, spread: Tensor) -> Tensor:
    return spread > center.abs() * 1e-12


def _stand_in(center: Tensor) -> Tensor:
    """The spread of a constant: a thousandth of its size."""
    return torch.where(center.abs() > 0, center.abs(), 1.0) / 1000

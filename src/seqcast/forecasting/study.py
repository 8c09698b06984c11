"""All that a member may learn from. Whatever comes after the training period is not in it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from seqcast.forecasting.layout import Layout
from seqcast.forecasting.panel import Panel, around
from seqcast.forecasting.splits import Split, spread_evenly
from seqcast.forecasting.window import Window

VALIDATION_CELLS = 100_000
"""About this many forecast values are scored in validation."""
BATCH_CELLS = 1_000_000


@dataclass(frozen=True)
class Study:
    layout: Layout
    panel: Panel
    """Scaled, and on the training device."""
    split: Split
    usual_change: Tensor
    seed: int

    @property
    def device(self) -> torch.device:
        return self.panel.values.device

    @property
    def validates(self) -> bool:
        """False once the choices are made, when members learn from every window."""
        return len(self.split.validation) > 0

    @cached_property
    def validation(self) -> Tensor:
        targets = len(self.layout.targets)
        most = np.clip(VALIDATION_CELLS // (self.layout.horizon * targets), 32, max(32, 2000 // targets))
        return spread_evenly(self.split.validation, int(most), self.seed).to(self.device)

    @cached_property
    def validation_labels(self) -> Tensor:
        return self.labels(self.validation, held_out=True)

    def sample(self, most: int) -> Tensor:
        """Training cutoffs."""
        return spread_evenly(self.split.train, max(most, 1), self.seed).to(self.device)

    def window(self, cutoffs: Tensor) -> Window:
        layout, values = self.layout, self.panel.values
        series = torch.searchsorted(self._first_rows, cutoffs.contiguous(), right=True) - 1
        return Window(
            layout,
            history=around(values[: self._history_channels], cutoffs, layout.reach, 0),
            known_span=around(values[self._history_channels :], cutoffs, layout.reach, layout.ahead),
            times=around(self.panel.clock, cutoffs + layout.gap, 0, layout.horizon),
            series=series,
            usual_change=self.usual_change[series],
        )

    def labels(self, cutoffs: Tensor, held_out: bool = False) -> Tensor:
        """(batch, target, horizon): NaN where nothing was measured, or where the other side of the split begins."""
        first, horizon = cutoffs + self.layout.gap, self.layout.horizon
        labels = around(self.panel.values[: len(self.layout.targets)], first, 0, horizon)
        return labels.masked_fill((around(self._held_out, first, 0, horizon) != held_out)[:, None], torch.nan)

    def batches(self, cutoffs: Tensor) -> Iterator[Tensor]:
        return iter(cutoffs.split(batch_size(self.layout)))

    @torch.no_grad()
    def over(self, cutoffs: Tensor, compute: Callable[[Window], Tensor]) -> Tensor:
        return torch.cat([compute(self.window(batch)) for batch in self.batches(cutoffs)])

    def error(self, forecast: Tensor) -> float:
        """The mean absolute error of a forecast for the validation windows."""
        return (forecast - self.validation_labels).abs().nanmean().item()

    @cached_property
    def _history_channels(self) -> int:
        return len(self.layout.channels(self.layout.targets + self.layout.past))

    @cached_property
    def _first_rows(self) -> Tensor:
        return torch.from_numpy(self.panel.starts - self.panel.reach).to(self.device)

    @cached_property
    def _held_out(self) -> Tensor:
        return torch.from_numpy(self.split.held_out).to(self.device)


def batch_size(layout: Layout) -> int:
    """How many windows to handle at once, so that they stay near the processor's cache."""
    return max(1, BATCH_CELLS // (len(layout.channels(layout.columns)) * (layout.reach + 4 * layout.ahead)))

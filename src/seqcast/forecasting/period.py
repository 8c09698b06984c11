"""The test period: which forecasts a backtest makes, and what they are compared with."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
import torch

from seqcast.errors import InputError
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.metrics import Floats, Truth
from seqcast.forecasting.panel import Panel, around, reading_span
from seqcast.forecasting.scaling import varies
from seqcast.settings import Between, checked
from seqcast.tables import Table
from seqcast.tables.durations import Ints
from seqcast.tables.timeline import When

MOST_FORECAST_VALUES = 30_000_000


@dataclass(frozen=True)
class Period:
    start: int
    """The position of step 1 of the first forecast."""
    end: int
    stride: int
    series: Ints
    cutoffs: Ints
    """With `series`, one entry for each test forecast, by series and then time."""

    @classmethod
    def of(cls, table: Table, layout: Layout, start: When | None, end: When | None, stride: int | str | None) -> Self:
        timeline, horizon = table.timeline, layout.horizon
        first, last = reading_span(table, layout.targets)
        begins, ends = int(first[last >= first].min()), int(last[last >= first].max())
        stop = ends if end is None else min(ends, timeline.last_at_or_before(end))
        go = stop + 1 - max((stop - begins + 1) // 10, horizon) if start is None else timeline.first_at_or_after(start)
        every = horizon if stride is None else timeline.steps(stride)
        checked("stride", every, Annotated[int, Between(1, 10**9)])
        if go + horizon - 1 > stop or stop < begins or (start is not None and go <= begins):
            span = timeline.stamps(np.array([begins, ends]))
            raise InputError(
                f"The test period must hold a whole horizon of {horizon:,} steps and leave data before it, but the "
                f"readings run from {span[0]} to {span[1]}. Move --test-start or --test-end."
            )
        # Each series is tested from when it has a reading, for as long as it goes on.
        origin = go - 1 - layout.gap
        low = np.maximum(0, -((origin - first) // every))
        high = (np.minimum(stop - horizon + 1, last) - go) // every
        counts = (high - low + 1).clip(min=0)
        if counts.sum(dtype=float) * horizon * len(layout.targets) > MOST_FORECAST_VALUES:
            raise InputError(
                f"This backtest has {counts.sum():,} forecasts, which hold more than the limit of "
                f"{MOST_FORECAST_VALUES:,} values. Use a longer --stride or a later --test-start."
            )
        series = np.repeat(np.arange(len(counts)), counts)
        turn = np.arange(len(series)) - np.repeat(np.cumsum(counts) - counts - low, counts)
        return cls(go, stop, every, series, origin + turn * every)

    def panel(self, table: Table, layout: Layout) -> Panel:
        """What the test forecasts read."""
        first, last = reading_span(table, layout.targets)
        earliest = np.maximum(first, self.start - layout.gap - layout.reach)
        return Panel.of(table, layout, earliest, np.minimum(last + layout.horizon, self.end))

    def truth(self, table: Table, layout: Layout, capacity: float | None) -> tuple[Truth, dict[str, Floats]]:
        """What was measured, and the baselines that repeat it. They carry a value over a gap of any length."""
        layout = replace(layout, past=(), known=(), lookback=1, context=0)
        panel = Panel.of(table, layout, *reading_span(table, layout.targets))
        rows = panel.rows_of(self.series, self.cutoffs)
        actual = around(panel.values, torch.from_numpy(rows + layout.gap), 0, layout.horizon).numpy()
        if np.isnan(actual).all():
            raise InputError("Nothing was measured in the test period. Move --test-start or --test-end.")

        values, every_row = panel.values.numpy(), np.arange(len(panel.clock))
        carried = np.maximum.accumulate(np.where(np.isnan(values), 0, every_row), axis=1)

        def repeat(season: int) -> Floats:
            source = carried[:, (rows[:, None] + layout.like_steps(season).numpy()).clip(min=0)]
            own = source >= panel.starts[self.series, None]
            repeated = np.take_along_axis(values[:, None], source, axis=2)
            return np.where(own, repeated, np.nan).transpose(1, 0, 2)

        last = repeat(1)
        baselines = {"last_value": last}
        for name, season in zip(("last_season", _name_of_long_season(layout)), layout.seasons, strict=False):
            baselines[name] = np.where(np.isnan(earlier := repeat(season)), last, earlier)

        before = panel.values.masked_fill(torch.from_numpy(panel.positions_of(every_row) >= self.start), torch.nan)
        spread = _spread(panel, before)
        # A series with no spread before the test is measured by its whole spread, and a constant one in its unit.
        spread = torch.where(spread > 0, spread, _spread(panel, panel.values))
        spread = torch.where(spread > 0, spread, 1.0)
        by_window = (part.numpy()[self.series, :, None] for part in (spread, panel.mean_change(before, layout.season)))
        is_pooled = len(layout.targets) > 1 or len(panel.starts) > 1
        return Truth(actual, last[..., :1], next(by_window), next(by_window), is_pooled, capacity), baselines


def _name_of_long_season(layout: Layout) -> str:
    seconds = round(max(layout.seasons, default=0) * layout.step_seconds)
    return {3600: "last_hour", 86_400: "last_day"}.get(seconds, "last_week")


def _spread(panel: Panel, values: torch.Tensor) -> torch.Tensor:
    center, spread = panel.center_and_spread(values)
    return torch.where(varies(center, spread), spread, 0.0)

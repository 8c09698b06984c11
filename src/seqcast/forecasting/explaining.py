"""What the tested model used, measured on windows of the test period."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from seqcast.forecasting import views
from seqcast.forecasting.fitted import Fitted
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.members.recurrent import Lstm
from seqcast.forecasting.panel import Panel, around
from seqcast.forecasting.period import Period
from seqcast.forecasting.predictor import Predictor, RawWindows
from seqcast.tables import Table

MOST_WINDOWS = 256
MOST_VALUES = 40_000
"""Forecast values over all the shuffles."""
MOST_SHUFFLES_OF_A_KIND = 16
CALENDAR = "(calendar)"


@dataclass(frozen=True)
class Attention:
    member: str
    weights: NDArray[np.float32]
    """The mean over test windows, (output patch, input patch), oldest input first."""
    lags: list[tuple[int, int]]
    """Each input patch's oldest and newest lag. The cutoff is lag 1."""
    steps: list[tuple[int, int]]
    """Each output patch's first and last forecast step."""


def explain(
    fitted: Fitted, table: Table, panel: Panel, period: Period, seed: int
) -> tuple[dict[str, float], Attention | None]:
    """The share by which the error rises when each input is shuffled among windows, and the mean attention."""
    predictor, layout = fitted.predictor, fitted.predictor.layout
    shuffles = min(len(layout.columns) + 2, 8)
    most = int(np.clip(MOST_VALUES // (shuffles * layout.horizon * len(layout.targets)), 24, MOST_WINDOWS))
    # Several windows come from each series, at any test step, so that they differ in their time of day too.
    rng = np.random.default_rng(seed)
    some = rng.permutation(np.unique(period.series))[: most // 4]
    picked = rng.choice(np.flatnonzero(np.isin(period.series, some)), size=most)
    series = period.series[picked]
    last_row = panel.starts[series] + panel.lengths[series] - 1
    rows = panel.rows_of(series, period.cutoffs[picked]) + rng.integers(period.stride, size=most)
    cutoffs = torch.from_numpy(np.minimum(rows, last_row - layout.gap - 1).clip(min=panel.starts[series]))
    raw = RawWindows.at(panel, layout, cutoffs, torch.from_numpy(fitted.numbers(table)[series]))
    actual = around(panel.values[: len(layout.targets)], cutoffs + layout.gap, 0, layout.horizon)
    return _importance(predictor, raw, actual), _attention(predictor, raw)


@torch.no_grad()
def _importance(predictor: Predictor, raw: RawWindows, actual: Tensor) -> dict[str, float]:
    layout, names = predictor.layout, [name for name in predictor.in_use if name != "pretrained"]
    if not names:
        return {}
    units = predictor.open(raw)[1]
    total = sum(predictor.weights[name] for name in names)
    labels = (actual - units.center) / units.spread

    def error(windows: RawWindows) -> float:
        forecasts = predictor.forecasts(predictor.open(windows)[0], names)
        blended = sum(predictor.weights[name] / total * forecast for name, forecast in forecasts.items())
        return (blended - labels).abs().nanmean().item()

    # Each window takes from another of its series where there is one, since series differ in scale.
    order = raw.series.argsort(stable=True)
    partner = torch.empty_like(order)
    for group in order.split(raw.series[order].unique_consecutive(return_counts=True)[1].tolist()):
        partner[group] = group.roll(1)
    intact, rises = error(raw), {}
    for name, part, columns in _shuffles(layout):
        values = getattr(raw, part).clone()
        values[..., columns] = values[partner, :, columns]
        rises[name] = error(raw._replace(**{part: values}))
    if layout.cycles:
        rises[CALENDAR] = error(raw._replace(times=raw.times.roll(1, 0)))
    if not intact > 0:
        return {}
    return dict(sorted(((name, rise / intact - 1) for name, rise in rises.items()), key=lambda item: -item[1]))


def _shuffles(layout: Layout) -> Iterator[tuple[str, str, slice]]:
    """Each input's name, its part of the raw window, and its place there. Very many are shuffled in runs."""
    kinds = (layout.targets, "history", 0), (layout.past, "history", len(layout.targets)), (layout.known, "known", 0)
    for names, part, offset in kinds:
        size = max(1, math.ceil(len(names) / MOST_SHUFFLES_OF_A_KIND))
        for start in range(0, len(names), size):
            run = names[start : start + size]
            label = run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}"
            yield label, part, slice(offset + start, offset + start + len(run))


def _attention(predictor: Predictor, raw: RawWindows) -> Attention | None:
    attending = {name: network for name, network in views.networks(predictor).items() if type(network) is not Lstm}
    if not attending:
        return None
    (name, network), layout = next(iter(attending.items())), predictor.layout
    weights = views.attention_by_patch(predictor, name, [raw]).mean(0)
    newest = range(1 + (weights.shape[1] - 1) * network.patch, 0, -network.patch)
    firsts = range(1, layout.horizon + 1, network.output_patch)
    return Attention(
        name,
        weights,
        [(min(lag + network.patch - 1, layout.lookback), lag) for lag in newest],
        [(step, min(step + network.output_patch - 1, layout.horizon)) for step in firsts],
    )

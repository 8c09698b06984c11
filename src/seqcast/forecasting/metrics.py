"""Scores of forecasts against what was measured, and the verdict."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from seqcast.tables.durations import Ints
from seqcast.verdict import Verdict

type Floats = NDArray[np.float64]
type Scores = dict[str, float | None]

MOST_STRETCHES = 30
FEW_STRETCHES = 4
MANY_SERIES = 8
LONE_MARGIN = float(np.tan(np.pi * 0.975 / 2))
"""Of two errors from one normal curve, the first is this many times the second once in 40 tries."""
ROUNDING = 1e-5
"""An error below this share of the spread is rounding, and counts as none."""


@dataclass(frozen=True)
class Truth:
    """Arrays are (window, target, step), or broadcast to that."""

    actual: Floats
    """NaN where nothing was measured."""
    last: Floats
    """The last value at the cutoff."""
    spread: Floats
    usual_change: Floats
    """The mean seasonal change before the test period, which MASE divides by."""
    is_pooled: bool
    """With several targets or series, errors are in spreads."""
    capacity: float | None

    @cached_property
    def measured(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.actual)

    def errors(self, forecast: Floats) -> Floats:
        return np.abs(forecast - self.actual) / (self.spread if self.is_pooled else 1)

    def score(self, forecast: Floats) -> Scores:
        actual, error, pooled = self.actual, np.abs(forecast - self.actual), self.errors(forecast)
        moved = self.measured & (np.abs(actual - self.last) > 0)
        called = np.sign(forecast - self.last) * (np.abs(forecast - self.last) > ROUNDING * self.spread)
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = {
                "mae": _mean(pooled, self.measured),
                "rmse": _mean(pooled**2, self.measured, power=0.5),
                "mase": _mean(error / self.usual_change, self.measured & (self.usual_change > 0)),
                "smape": _mean(np.nan_to_num(200 * error / (np.abs(forecast) + np.abs(actual))), self.measured),
                "mape": _mean(100 * error / np.abs(actual), self.measured & (actual != 0)),
                "mape_zeros": int((actual == 0).sum()),
                "direction": _mean(called == np.sign(actual - self.last), moved) if called[moved].any() else None,
                "always_up": _mean(actual > self.last, moved),
            }
        if self.capacity:
            scores["mae_of_capacity"] = _mean(error / self.capacity, self.measured)
            scores["rmse_of_capacity"] = _mean((error / self.capacity) ** 2, self.measured, power=0.5)
        return scores

    def coverage(self, lower: Floats, upper: Floats) -> float | None:
        slack = ROUNDING * self.spread
        return _mean((lower - slack <= self.actual) & (self.actual <= upper + slack), self.measured)


def judge(
    truth: Truth,
    ours: Floats,
    theirs: Floats,
    baseline: str,
    series: Ints,
    positions: Ints,
    apart: int,
) -> Verdict:
    """Compare two forecasts. Errors less than `apart` positions (window, step) from each other move together."""
    from scipy.special import stdtrit

    floor = ROUNDING * (1 if truth.is_pooled else truth.spread.mean()) * truth.measured.sum()
    our_errors, their_errors = (np.nansum(truth.errors(forecast), axis=1) for forecast in (ours, theirs))
    our_total, their_total = max(our_errors.sum(), floor), max(their_errors.sum(), floor)
    scored = truth.measured.any(axis=1)
    # Each point's pull on the log of the ratio of the two errors.
    pulls = (our_errors / our_total - their_errors / their_total)[scored]
    steps = positions[scored] - positions[scored].min()
    stretches = np.clip((steps.max() + 1) // apart, 1, MOST_STRETCHES)
    variance, groups = _variance_of_sum(pulls, steps * stretches // (steps.max() + 1))
    by_series, series_groups = _variance_of_sum(pulls, np.broadcast_to(series[:, None], scored.shape)[scored])
    if groups < FEW_STRETCHES and series_groups >= MANY_SERIES:
        variance, groups = max(variance, by_series), series_groups
    ratio = float(our_total / their_total)
    margin = LONE_MARGIN
    if groups > 1:
        margin = min(float(np.exp(min(stdtrit(groups - 1, 0.975) * np.sqrt(variance), 10))), margin)
    return Verdict(baseline, 1 - ratio, 1 - ratio * margin, 1 - ratio / margin)


def _variance_of_sum(values: Floats, groups: Ints) -> tuple[float, int]:
    sums = np.bincount(groups, values)[np.bincount(groups) > 0]
    return (float(sums.var(ddof=1) * len(sums)) if len(sums) > 1 else 0.0), len(sums)


def _mean(values: NDArray[np.generic], where: NDArray[np.bool_], power: float = 1) -> float | None:
    return float(np.mean(values.astype(np.float64, copy=False), where=where) ** power) if where.any() else None

"""`linear`: a smoothed forecast plus the known columns' same-step effect, corrected by ridge regression."""

import math
from dataclasses import asdict

import torch
from torch import Tensor
from torch.nn import functional

from seqcast.forecasting import calendar
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.members.lags import Lags
from seqcast.forecasting.members.member import Base, Member, NoSettings
from seqcast.forecasting.members.ridge import Penalty, Ridge
from seqcast.forecasting.members.smoothing import Smoothing, choose_smoothing
from seqcast.forecasting.study import Study
from seqcast.forecasting.window import Window

MOST_ROWS = 24_000
MOST_CELLS = 12_000_000
SINGLE_LAGS = 384
COLUMN_FEATURES = 120
"""Shared among the other columns' pasts, and again among the known columns' futures."""
MOST_FEATURES = 600
"""Of all the other columns' pasts. Very many columns are read less far back."""
MOST_RELATED_TARGETS = 12
"""Up to this many targets read each other and may have weights of their own."""
LEVEL_STEPS = 16
PRIOR_CELLS = 250_000
FEW_WINDOWS = 100


class Linear(Member):
    weights: Tensor
    effects: Tensor
    turns: Tensor

    def __init__(self, layout: Layout, settings: NoSettings) -> None:
        super().__init__(layout, settings)
        targets, known = len(layout.targets), len(layout.channels(layout.known))
        self.related = targets if 1 < targets <= MOST_RELATED_TARGETS else 0
        self.columns = {"targets": self.related, "past": len(layout.channels(layout.past)), "known": known}
        self.own_lags = Lags(layout.lookback, SINGLE_LAGS)
        channels = max(1, sum(self.columns.values()))
        self.column_lags = Lags(layout.lookback, max(2, COLUMN_FEATURES // channels - 16), MOST_FEATURES // channels)
        self.known_bins = math.ceil(layout.ahead / math.ceil(layout.ahead * max(known, 1) / COLUMN_FEATURES))
        self.register_buffer("weights", torch.zeros(0))
        self.register_buffer("effects", torch.zeros(targets, known))
        self.register_buffer("turns", calendar.harmonics(layout.cycles, layout.step_seconds, True), persistent=False)

    def forward(self, window: Window, base: Tensor | None = None) -> Tensor:
        prior, features = self._read(window)
        return prior + _apply(features, self.weights)

    def fit(self, study: Study, base: Base) -> None:
        self.weights = self._ridge(study).solve(Penalty(**self.choices["penalty"]), robust=True)

    def choose(self, study: Study, lookbacks: list[int]) -> int:
        """Fit with validation, and return the lookback to use. `shortened` then gives the member for it."""
        self.choices["level_steps"] = min(lookbacks[0], max(LEVEL_STEPS, self.layout.season))
        self._choose_prior(study, lookbacks)
        ridge = self._ridge(study)
        parts = [self._read(study.window(batch)) for batch in study.batches(study.validation)]
        prior, features = (torch.cat(part) for part in zip(*parts, strict=True))
        missed, seen = (study.validation_labels - prior).nan_to_num(), ~study.validation_labels.isnan()
        penalty = ridge.choose(
            lookbacks, lambda weights: ((missed - _apply(features, weights)) * seen).abs().sum((0, 1))
        )
        self.choices["penalty"], self.weights = asdict(penalty), ridge.solve(penalty, robust=True)
        return max(penalty.lookback, self.choices["smoothing"]["reach"])

    def shortened(self, layout: Layout) -> Linear:
        short = Linear(layout, self.settings).to(self.weights.device)
        short.choices, short.effects = self.choices, self.effects
        short.weights = self.weights[:, self._describe_features()[1] <= layout.lookback]
        return short

    def _read(self, window: Window) -> tuple[Tensor, Tensor]:
        """The forecast before ridge, and ridge's features (batch, target, feature)."""
        smoothing = Smoothing(**self.choices["smoothing"])
        own = smoothing.calm(self._without_known(window))
        prior = smoothing.forecast(own, _started(window), self.layout)
        level = self._level(own)
        shared = []
        for name, values in (("targets", own), ("past", window.past), ("known", window.known_before)):
            if self.columns[name]:
                column_level = self._level(values)
                shared += [self.column_lags(values - column_level).flatten(1), column_level.flatten(1)]
        if self.columns["known"]:
            prior = prior + self.effects @ window.known_ahead
            ahead = window.known[..., self.layout.lookback :] - column_level
            width = math.ceil(self.layout.ahead / self.known_bins)
            shared.append(functional.avg_pool1d(ahead, width, ceil_mode=True).flatten(1))
        if self.layout.cycles:
            shared.append(calendar.waves(window.phases(slice(1))[:, 0], self.turns))
        features = [self.own_lags(own - level), level, torch.ones_like(level)]
        return prior, torch.cat([*features, *(part[:, None].expand(-1, own.shape[1], -1) for part in shared)], -1)

    def _describe_features(self) -> tuple[list[str], Tensor]:
        """Each feature's group and age, in the order of `_read`."""
        parts = [("lags", self.own_lags.ages), ("level", [0]), ("calendar", [0])]
        for name, count in self.columns.items():
            parts += [(name, self.column_lags.ages * count), (f"{name} level", [0] * count)]
        width = math.ceil(self.layout.ahead / self.known_bins)
        parts += [("known ahead", [0] * math.ceil(self.layout.ahead / width) * self.columns["known"])]
        parts += [("calendar", [0] * 2 * self.turns.shape[1])]
        return [name for name, ages in parts for _ in ages], torch.tensor([age for _, ages in parts for age in ages])

    def _level(self, values: Tensor) -> Tensor:
        return values[..., -self.choices["level_steps"] :].mean(-1, keepdim=True)

    def _without_known(self, window: Window) -> Tensor:
        return window.target - self.effects @ window.known_before if self.columns["known"] else window.target

    def _choose_prior(self, study: Study, lookbacks: list[int]) -> None:
        layout = self.layout
        by_target = bool(self.related)
        most = PRIOR_CELLS // (layout.lookback + layout.horizon) // (2 if by_target else len(layout.targets))
        cutoffs = study.sample(max(16, most))
        labels = study.labels(cutoffs)
        if len(study.split.train) < FEW_WINDOWS:
            # The longest histories are the held-out ones, and these few choices cannot do without them.
            cutoffs, labels = (
                torch.cat([cutoffs, study.validation]),
                torch.cat([labels, study.validation_labels]),
            )
        window = study.window(cutoffs)
        started = _started(window)
        smoothing = choose_smoothing(window.target, started, labels, layout, lookbacks, by_target)
        if self.columns["known"]:
            # What smoothing misses of the target, regressed on what it would miss of the known columns.
            missed = labels - smoothing.forecast(window.target, started, layout)
            each = (window.known_before[:, :, None], started[:, None])
            surprise = window.known_ahead[:, :, None] - smoothing.forecast(*each, layout)
            self.effects = _same_step_effects(surprise, missed)
            labels = labels - self.effects @ window.known_ahead
            smoothing = choose_smoothing(self._without_known(window), started, labels, layout, lookbacks, by_target)
        self.choices["smoothing"] = asdict(smoothing)

    def _ridge(self, study: Study) -> Ridge:
        groups, ages = self._describe_features()
        most = min(MOST_ROWS, MOST_CELLS // (len(groups) + self.layout.horizon)) // len(self.layout.targets)
        rows, labels = [], []
        for batch in study.batches(study.sample(most)):
            window = study.window(batch)
            prior, features = self._read(window)
            # Calm windows count for more, which suits an absolute error and series of unlike noise.
            weight = (window.volatility(4 * self.choices["level_steps"]) + 0.01).rsqrt()
            rows.append(features * weight)
            labels.append((study.labels(batch) - prior) * weight)
        return Ridge(self._by_group(rows), self._by_group(labels), groups, ages)

    def _by_group(self, batches: list[Tensor]) -> Tensor:
        by_target = torch.cat([batch.transpose(0, 1) for batch in batches], dim=1)
        return by_target if self.related else by_target.flatten(0, 1)[None]


def _apply(features: Tensor, weights: Tensor) -> Tensor:
    if len(weights) == 1:
        return features @ weights[0]
    return (features.transpose(0, 1) @ weights).transpose(0, 1)


def _started(window: Window) -> Tensor:
    return (~window.measured.isnan()).float().cumsum(-1).clamp(max=1)


def _same_step_effects(surprise: Tensor, missed: Tensor) -> Tensor:
    """(batch, known, target, horizon) and (batch, target, horizon) to (target, known)."""
    effects = []
    for surprises, errors in zip(surprise.expand(-1, -1, missed.shape[1], -1).unbind(2), missed.unbind(1), strict=True):
        seen = ~errors.isnan()
        rows, labels = surprises.transpose(1, 2)[seen].cpu().double(), errors[seen].cpu().double()
        gram = rows.T @ rows
        effects.append(torch.linalg.solve(gram + (0.01 * gram.diag() + 1e-6 * (len(rows) + 1)).diag(), rows.T @ labels))
    return torch.stack(effects).float().to(missed.device)

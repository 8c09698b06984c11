"""What the network members share: their settings, their view of the past, and how they are trained."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import ClassVar

import torch
from torch import Tensor, nn

from seqcast.forecasting.layout import Layout
from seqcast.forecasting.members.member import Base, Member
from seqcast.forecasting.study import Study, batch_size
from seqcast.forecasting.window import Window
from seqcast.nets.settings import NetSettings
from seqcast.training.history import History
from seqcast.training.loop import Lesson, train
from seqcast.training.losses import LOSSES, LossName
from seqcast.training.settings import TrainingSettings

MOST_WINDOWS = 1_000_000
MOST_CHECKED = 1024
"""Validation samples in each check during training."""
FURTHER_TRAINING = 0.15
"""New data is learnt by going on for this share of the steps that validation chose."""
WILDEST_INPUT = 6.0
MOST_IDENTITIES = 16
"""The first targets that a network can tell apart."""


@dataclass(frozen=True)
class NetworkSettings:
    net: NetSettings = field(default_factory=NetSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)
    loss: LossName = "mae"
    difference: bool = False
    """Read each step's change from the one before, in place of its value."""


class Network(Member):
    """Each target of each window is one sample for `net`."""

    most_patches: ClassVar[int] = 16
    settings: NetworkSettings
    net: nn.Module

    def __init__(self, layout: Layout, settings: NetworkSettings) -> None:
        super().__init__(layout, settings)
        self.patch = settings.net.patch or _default_patch(layout, self.most_patches)
        self.shape = replace(settings.net, patch=self.patch)
        self.identities = min(len(layout.targets), MOST_IDENTITIES)
        self.columns = len(layout.channels(layout.past + layout.known))

    @property
    def history(self) -> History:
        return History.from_json(self.choices["history"])

    @property
    def output_patch(self) -> int:
        """The forecast steps that share one look at the past."""
        return self.layout.horizon

    def prepare(self, window: Window, base: Tensor) -> tuple[Tensor, ...]:
        """The anchor and unit of the forecast, and then the network's inputs, each with a row for each sample."""
        raise NotImplementedError

    def run(self, anchor: Tensor, unit: Tensor, *inputs: Tensor) -> Tensor:
        """(sample, horizon)"""
        raise NotImplementedError

    def forward(self, window: Window, base: Tensor) -> Tensor:
        return self.run(*self.prepare(window, base)).view(-1, len(self.layout.targets), self.layout.horizon)

    def fit(self, study: Study, base: Base) -> None:
        targets, training = len(self.layout.targets), self.settings.training
        training = replace(training, batch=math.ceil(training.batch / targets))
        cutoffs = study.sample(MOST_WINDOWS)

        @torch.no_grad()
        def examples(batch: Tensor, held_out: bool = False) -> tuple[Tensor, ...]:
            window = study.window(batch)
            prepared = self.prepare(window, base(window) if self.corrects_linear else window.target)
            return study.labels(batch, held_out).flatten(0, 1), *prepared

        def batches() -> Iterator[tuple[Tensor, ...]]:
            # Preparing windows is mostly overhead by the call, so several batches are prepared at once.
            together = max(1, batch_size(self.layout) // training.batch) * training.batch
            while True:
                for rows in torch.randperm(len(cutoffs)).split(together):
                    parts = examples(cutoffs[rows])
                    yield from zip(*(part.split(training.batch * targets) for part in parts), strict=True)

        stream = batches()
        name = f"training {type(self).__name__.lower()}"
        lesson = Lesson(name, len(cutoffs), lambda _: self._loss(*next(stream)))
        if study.validates:
            checked = study.validation[:: math.ceil(len(study.validation) * targets / MOST_CHECKED)]
            held_out = [examples(batch, held_out=True) for batch in study.batches(checked)]
            self._fit_and_validate(lesson, training, held_out)
        elif steps := math.ceil(FURTHER_TRAINING * self.history.best_step):
            train(
                self.net,
                lesson,
                replace(training, steps=steps, epochs=None, learning_rate=training.learning_rate / 2),
            )

    def _fit_and_validate(self, lesson: Lesson, training: TrainingSettings, held_out: list[tuple[Tensor, ...]]) -> None:
        @torch.no_grad()
        def validation_loss() -> float:
            total = sum(self._loss(*batch).item() * len(batch[0]) for batch in held_out)
            return total / sum(len(batch[0]) for batch in held_out)

        # Little data is soon learnt by heart, so it is checked more often.
        check_every = min(training.check_every, max(10, 2 * lesson.samples // training.batch))
        untrained = validation_loss()
        history = train(
            self.net,
            replace(lesson, validation_loss=validation_loss),
            replace(training, check_every=check_every),
        )
        gain = 1 - min(history.validation_loss, default=untrained) / untrained if untrained else 0.0
        self.choices = {"history": history.to_json(), "gain": gain}

    def past_inputs(self, window: Window, own: list[Tensor]) -> Tensor:
        """Channels (batch, target, lookback) and the other columns, as (sample, lookback, channel)."""
        channels = torch.stack(own, dim=2)
        if self.columns:
            others = torch.cat([window.past, window.known_before], dim=1)
            channels = torch.cat([channels, others[:, None].expand(-1, channels.shape[1], -1, -1)], dim=2)
        return channels.flatten(0, 1).clamp(-WILDEST_INPUT, WILDEST_INPUT).transpose(1, 2)

    def own_past(self, window: Window) -> tuple[Tensor, Tensor, Tensor]:
        """The target in its window's own units, with the level and the spread that make them."""
        level = window.target.mean(-1, keepdim=True)
        centered = window.target - level
        spread = centered.abs().mean(-1, keepdim=True) + 0.1 * window.usual_change[..., None]
        if self.settings.difference:
            centered = window.target - torch.cat([window.target[..., :1], window.target[..., :-1]], dim=-1)
            return centered / (centered.abs().mean(-1, keepdim=True) + 0.01 * spread), level, spread
        return centered / spread, level, spread

    def statics(self, *values: Tensor) -> Tensor:
        """Numbers (batch, target, 1) and the target's identity, as (sample, static)."""
        targets = len(self.layout.targets)
        which = torch.eye(targets, self.identities, device=values[0].device).expand(values[0].shape[0], -1, -1)
        return torch.cat([*(value.clamp(-4, 4) for value in values), which], dim=-1).flatten(0, 1)

    def start_at_anchor(self) -> None:
        """A last layer of zeros makes the untrained forecast its anchor, so noise ends training at once."""
        for parameter in self.net.get_submodule("output").parameters():
            nn.init.zeros_(parameter)

    def _loss(self, labels: Tensor, anchor: Tensor, unit: Tensor, *inputs: Tensor) -> Tensor:
        seen = ~labels.isnan()
        errors = (self.run(anchor, unit, *inputs) - labels.nan_to_num()) * seen
        # As in ridge, wild windows count for less, so that they do not drown the gradients of the rest.
        return LOSSES[self.settings.loss](errors * (unit + 0.02).rsqrt()).sum() / seen.sum().clamp(min=1)


def _default_patch(layout: Layout, most_patches: int) -> int:
    """The shortest that gives few enough patches, and if one is near, one that fits the season evenly."""
    shortest = math.ceil(layout.lookback / most_patches)
    even = (size for size in range(shortest, 2 * shortest) if layout.season % size == 0 or size % layout.season == 0)
    return next(even, shortest) if layout.seasons else shortest

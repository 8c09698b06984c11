"""`lstm` and `attention`: networks that forecast on their own, from the window to every step at once."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from seqcast.forecasting import calendar
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.members.networks import Network, NetworkSettings
from seqcast.forecasting.window import Window
from seqcast.nets.sequence import Kind, SequenceNet


@dataclass(frozen=True)
class RecurrentSettings(NetworkSettings):
    context: bool = True
    """Also give the dense layer the window's level and spread, and the calendar."""


class Lstm(Network):
    kind: ClassVar[Kind] = "lstm"
    settings: RecurrentSettings
    turns: Tensor

    def __init__(self, layout: Layout, settings: RecurrentSettings) -> None:
        super().__init__(layout, settings)
        self.register_buffer("turns", calendar.harmonics(layout.cycles, layout.step_seconds, False), persistent=False)
        context = len(layout.channels(layout.known)) * layout.horizon
        if settings.context:
            context += 2 + self.identities + 2 * self.turns.shape[1]
        self.net = SequenceNet(self.kind, 1 + self.columns, layout.horizon, self.shape, context)
        self.start_at_anchor()

    def prepare(self, window: Window, base: Tensor) -> tuple[Tensor, ...]:
        own, level, spread = self.own_past(window)
        shared = [window.known_ahead.flatten(1)] if self.layout.known else []
        if self.settings.context and self.layout.cycles:
            shared.append(calendar.waves(window.phases(slice(1))[:, 0], self.turns))
        context = [part[:, None].expand(-1, own.shape[1], -1).flatten(0, 1) for part in shared]
        if self.settings.context:
            context.append(self.statics(level, spread.log()))
        anchor = window.target[..., -1:] if self.settings.difference else level
        prepared = anchor.flatten(0, 1), spread.flatten(0, 1), self.past_inputs(window, [own])
        return (*prepared, torch.cat(context, 1)) if context else prepared

    def run(self, anchor: Tensor, unit: Tensor, *inputs: Tensor) -> Tensor:
        return anchor + unit * self.net(inputs[0], None, *inputs[1:])


class Attention(Lstm):
    kind = "attention"

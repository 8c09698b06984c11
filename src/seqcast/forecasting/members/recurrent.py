"""`lstm` and `attention`: networks that forecast on their own, from the window to every step at once."""

from typing import ClassVar

import torch
from torch import Tensor

from seqcast.forecasting import calendar
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.members.networks import Network, NetworkSettings
from seqcast.forecasting.window import Window
from seqcast.nets.sequence import Kind, SequenceNet


class Lstm(Network):
    kind: ClassVar[Kind] = "lstm"
    turns: Tensor

    def __init__(self, layout: Layout, settings: NetworkSettings) -> None:
        super().__init__(layout, settings)
        self.register_buffer(
            "turns", calendar.harmonics(layout.cycles, layout.step_seconds, False), persistent=False
        )
        known = len(layout.channels(layout.known)) * layout.horizon
        context = 2 + min(len(layout.targets), 16) + 2 * self.turns.shape[1] + known
        self.net = SequenceNet(self.kind, 1 + self.columns, layout.horizon, self.shape, context)
        self.start_at_anchor()

    def prepare(self, window: Window, base: Tensor) -> tuple[Tensor, ...]:
        own, level, spread = self.own_past(window)
        shared = [window.known_ahead.flatten(1)] if self.layout.known else []
        if self.layout.cycles:
            shared.append(calendar.waves(window.phases(slice(1))[:, 0], self.turns))
        context = [part[:, None].expand(-1, own.shape[1], -1).flatten(0, 1) for part in shared]
        context.append(self.statics(level, spread.log()))
        anchor = window.target[..., -1:] if self.settings.difference else level
        return (
            anchor.flatten(0, 1),
            spread.flatten(0, 1),
            self.past_inputs(window, [own]),
            torch.cat(context, 1),
        )

    def run(self, anchor: Tensor, unit: Tensor, *inputs: Tensor) -> Tensor:
        return anchor + unit * self.net(inputs[0], context=inputs[1])


class Attention(Lstm):
    kind = "attention"

"""`seq2seq` and `transformer`: patched encoder-decoders that correct the linear forecast."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from torch import Tensor

from seqcast.forecasting import calendar
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.members.networks import WILDEST_INPUT, Network, NetworkSettings
from seqcast.forecasting.window import Window
from seqcast.nets.layers import to_patches
from seqcast.nets.seq2seq import EncoderDecoder
from seqcast.settings import Width

OUTPUT_PATCHES = 4


@dataclass(frozen=True)
class CorrectorSettings(NetworkSettings):
    output_patch: Width | None = None
    """The forecast steps that the decoder makes at once. With 1 it attends afresh for every single step."""


class Seq2Seq(Network):
    corrects_linear = True
    most_patches = 8
    kind: ClassVar[Literal["lstm", "transformer"]] = "lstm"
    settings: CorrectorSettings
    turns: Tensor

    def __init__(self, layout: Layout, settings: CorrectorSettings) -> None:
        super().__init__(layout, settings)
        self.register_buffer("turns", calendar.harmonics(layout.cycles, layout.step_seconds, False), persistent=False)
        self.seasons = [season for season in layout.seasons if season <= layout.lookback] or [1]
        by_step = 2 + 2 * len(self.seasons) + 2 * len(layout.channels(layout.known))
        by_patch = 2 * self.turns.shape[1] + 5 + self.identities
        cues = by_step * self.output_patch + by_patch
        self.net = EncoderDecoder(self.kind, 2 + self.columns, cues, self.output_patch, self.shape)
        self.start_at_anchor()

    @property
    def output_patch(self) -> int:
        return self.settings.output_patch or math.ceil(self.layout.horizon / OUTPUT_PATCHES)

    def prepare(self, window: Window, base: Tensor) -> tuple[Tensor, ...]:
        own, level, spread = self.own_past(window)
        target, lag, recent = window.target, self.layout.change_lag, max(self.layout.season, 8)
        unit = window.volatility(4 * recent)
        change = (target - torch.cat([target[..., :lag], target[..., :-lag]], dim=-1)) / unit

        channels = [(base - level) / spread, (target[..., -1:] - base) / spread]
        for season in self.seasons:
            cycles = self.layout.lookback // season
            earlier = target[..., -cycles * season :].unflatten(-1, (cycles, season))
            like = window.seasons_ago(season) - (self.layout.lookback - season)
            channels += [(one[..., like] - base) / unit for one in (earlier[:, :, -1], earlier.mean(2))]
        by_step = torch.stack(channels, dim=2)
        if self.layout.known:
            since = window.known_ahead - window.known_before[..., window.seasons_ago(self.seasons[0])]
            known = torch.cat([window.known_ahead, since], dim=1)
            by_step = torch.cat([by_step, known[:, None].expand(-1, base.shape[1], -1, -1)], dim=2)
        by_step = by_step.flatten(0, 1).clamp(-WILDEST_INPUT, WILDEST_INPUT).transpose(1, 2)

        cues = [to_patches(by_step, self.output_patch, pad_front=False)]
        samples, patches = cues[0].shape[:2]
        statics = self.statics(level, spread.log(), unit.log(), (window.volatility(recent) / unit).log())
        cues.append(statics[:, None].expand(-1, patches, -1))
        cues.append(torch.linspace(-1, 1, patches, device=base.device)[:, None].expand(samples, -1, -1))
        if self.layout.cycles:
            waves = calendar.waves(window.phases(slice(None, None, self.output_patch)), self.turns)
            cues.append(waves[:, None].expand(-1, base.shape[1], -1, -1).flatten(0, 1))
        return (
            base.flatten(0, 1),
            unit.flatten(0, 1),
            self.past_inputs(window, [own, change]),
            torch.cat(cues, -1),
        )

    def run(self, anchor: Tensor, unit: Tensor, *inputs: Tensor) -> Tensor:
        return anchor + unit * self.net(*inputs).flatten(1)[:, : self.layout.horizon]


class Transformer(Seq2Seq):
    kind = "transformer"

"""An encoder over patches of the past, and a decoder that attends to it at each patch of the future."""

from typing import Literal

import torch
from torch import Tensor, nn

from seqcast.nets.layers import ACTIVATIONS, LstmStack, LuongAttention, TransformerStack, to_patches
from seqcast.nets.settings import NetSettings


class EncoderDecoder(nn.Module):
    """A past (batch, step, feature) and a future (batch, patch, cue) to outputs (batch, patch, outputs)."""

    def __init__(
        self,
        kind: Literal["lstm", "transformer"],
        features: int,
        cues: int,
        outputs: int,
        settings: NetSettings,
    ) -> None:
        super().__init__()
        self.patch = settings.patch or 1
        inputs, width, dense = (
            features * self.patch,
            settings.layers[-1],
            settings.dense or settings.layers[-1],
        )
        activation = ACTIVATIONS[settings.activation]
        self.input_dropout = nn.Dropout(settings.input_dropout)
        self.encoder = LstmStack(inputs, settings.layers) if kind == "lstm" else TransformerStack(inputs, settings)
        self.cue = nn.Sequential(nn.Linear(cues + width, dense), activation(), nn.Linear(dense, width))
        self.decoder = LstmStack(width, [width]) if kind == "lstm" else TransformerStack(width, settings)
        self.attention = LuongAttention(width, width)
        self.dense = nn.Sequential(nn.Linear(2 * width, dense), activation(), nn.Dropout(settings.dropout))
        self.output = nn.Linear(dense, outputs)

    def forward(self, past: Tensor, future: Tensor) -> Tensor:
        states = self.encoder(to_patches(self.input_dropout(past), self.patch, pad_front=True))
        cues = self.cue(torch.cat([future, states[:, -1:].expand(-1, future.shape[1], -1)], dim=-1))
        read = self.attention(self.decoder(cues), states)
        return self.output(self.dense(torch.cat([read, cues], dim=-1)))

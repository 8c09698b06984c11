"""A whole sequence to one vector: the `lstm`, `attention` and `transformer` networks."""

from typing import Literal

import torch
from torch import Tensor, nn

from seqcast.nets.layers import ACTIVATIONS, LstmStack, LuongAttention, TransformerStack, to_patches
from seqcast.nets.settings import NetSettings

type Kind = Literal["lstm", "attention", "transformer"]


class SequenceNet(nn.Module):
    """Steps (batch, step, feature), a mask (batch, step) and a context (batch, context) to (batch, outputs).

    `lstm` reads out its last state. `attention` lets that state, and `transformer` the mean state,
    attend to all the others. The context joins what was read out.
    """

    def __init__(self, kind: Kind, features: int, outputs: int, settings: NetSettings, context: int = 0) -> None:
        super().__init__()
        self.kind, self.patch = kind, settings.patch or 1
        inputs, width = features * self.patch, settings.layers[-1]
        self.input_dropout = nn.Dropout(settings.input_dropout)
        self.encoder = (
            TransformerStack(inputs, settings) if kind == "transformer" else LstmStack(inputs, settings.layers)
        )
        self.attention = None if kind == "lstm" else LuongAttention(width, settings.dense or width)
        width = width if kind == "lstm" else settings.dense or width
        self.dense = None
        if settings.dense and (kind == "lstm" or context):
            self.dense = nn.Sequential(nn.Linear(width + context, settings.dense), ACTIVATIONS[settings.activation]())
        self.dropout = nn.Dropout(settings.dropout)
        self.output = nn.Linear(settings.dense or width + context, outputs)

    def forward(self, steps: Tensor, mask: Tensor | None = None, context: Tensor | None = None) -> Tensor:
        if mask is not None:
            steps, mask = steps * mask[..., None], mask[:, :: self.patch]
        states = self.encoder(to_patches(self.input_dropout(steps), self.patch, pad_front=mask is None), mask)
        summary = _mean_state(states, mask) if self.kind == "transformer" else _last_state(states, mask)
        if self.attention is not None:
            summary = self.attention(summary[:, None], states, mask)[:, 0]
        if context is not None:
            summary = torch.cat([summary, context], dim=1)
        if self.dense is not None:
            summary = self.dense(summary)
        return self.output(self.dropout(summary))


def _last_state(states: Tensor, mask: Tensor | None) -> Tensor:
    if mask is None:
        return states[:, -1]
    last = mask.sum(dim=1) - 1
    return states.gather(1, last[:, None, None].expand(-1, 1, states.shape[2]))[:, 0]


def _mean_state(states: Tensor, mask: Tensor | None) -> Tensor:
    if mask is None:
        return states.mean(dim=1)
    return (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)

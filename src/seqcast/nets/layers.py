"""The parts that the networks share. A mask is True at real steps, and padding comes last."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqcast.errors import InputError
from seqcast.nets.settings import NetSettings

ACTIVATIONS = {"relu": nn.ReLU, "swish": nn.SiLU, "gelu": nn.GELU, "tanh": nn.Tanh}


def to_patches(steps: Tensor, patch: int, pad_front: bool) -> Tensor:
    """(batch, step, feature) to (batch, step / patch, patch * feature), filled up with zeros at one end."""
    if short := -steps.shape[1] % patch:
        steps = functional.pad(steps, (0, 0, short, 0) if pad_front else (0, 0, 0, short))
    return steps.reshape(steps.shape[0], steps.shape[1] // patch, patch * steps.shape[2])


class LstmStack(nn.Module):
    """(batch, step, feature) to (batch, step, width), through LSTM layers of any widths."""

    def __init__(self, features: int, widths: Sequence[int]) -> None:
        super().__init__()
        for number, (before, after) in enumerate(pairwise([features, *widths]), start=1):
            self.add_module(f"lstm{number}", nn.LSTM(before, after, batch_first=True))

    def forward(self, steps: Tensor, mask: Tensor | None = None) -> Tensor:
        # Padding comes last, so it cannot reach a real step's state and the mask is not needed.
        for layer in self.children():
            steps, _ = layer(steps)
        return steps


class TransformerBlock(nn.Module):
    """(batch, step, width) to the same: pre-norm self-attention on the fused kernel, then a feed-forward layer."""

    def __init__(self, width: int, settings: NetSettings) -> None:
        super().__init__()
        self.heads = settings.heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 2 * width),
            ACTIVATIONS[settings.activation](),
            nn.Linear(2 * width, width),
        )
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, steps: Tensor, mask: Tensor | None) -> Tensor:
        query, key, value = self.project(steps).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        visible = None if mask is None else mask[:, None, None]
        mixed = functional.scaled_dot_product_attention(query, key, value, attn_mask=visible)
        steps = steps + self.dropout(self.merge(mixed.transpose(1, 2).flatten(2)))
        return steps + self.dropout(self.feed_forward(steps))


class TransformerStack(nn.Module):
    """(batch, step, feature) to (batch, step, width): an embedding, sinusoidal positions, and blocks."""

    def __init__(self, features: int, settings: NetSettings) -> None:
        super().__init__()
        width = settings.layers[0]
        if set(settings.layers) != {width} or width % settings.heads:
            raise InputError(
                f"A transformer's layers share one width that its {settings.heads} heads divide, "
                f"such as layers={16 * settings.heads},{16 * settings.heads}; got {settings.layers}."
            )
        self.embed = nn.Linear(features, width)
        self.blocks = nn.ModuleList(TransformerBlock(width, settings) for _ in settings.layers)
        self.norm = nn.LayerNorm(width)

    def forward(self, steps: Tensor, mask: Tensor | None = None) -> Tensor:
        steps = self.embed(steps)
        channel = torch.arange(steps.shape[2], device=steps.device)
        angle = torch.arange(steps.shape[1], device=steps.device)[:, None] / 100 ** (channel / len(channel))
        steps = steps + torch.sin(angle + channel % 2 * torch.pi / 2)
        for block in self.blocks:
            steps = block(steps, mask)
        return self.norm(steps)


class LuongAttention(nn.Module):
    """Queries (batch, query, width) read states (batch, step, width), giving (batch, query, outputs)."""

    def __init__(self, width: int, outputs: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, width, bias=False)
        self.weights = nn.Softmax(dim=-1)
        self.combine = nn.Linear(2 * width, outputs, bias=False)

    def forward(self, queries: Tensor, states: Tensor, mask: Tensor | None = None) -> Tensor:
        scores = self.score(queries) @ states.transpose(1, 2)
        if mask is not None:
            scores = scores.masked_fill(~mask[:, None], -torch.inf)
        context = self.weights(scores) @ states
        return torch.tanh(self.combine(torch.cat([context, queries], dim=-1)))

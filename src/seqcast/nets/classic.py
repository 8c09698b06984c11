"""The classic courier network: a transformer encoder on raw features, flattened into one layer."""

from dataclasses import dataclass
from typing import Annotated

from torch import Tensor, nn
from torch.nn import functional

from seqcast.settings import Between, Share, Width


@dataclass(frozen=True)
class ClassicShape:
    layers: Annotated[int, Between(1, 64)] = 3
    heads: Annotated[int, Between(1, 64)] = 2
    feed_forward: Width = 256
    dropout: Share = 0.01


class ClassicNet(nn.Module):
    """(batch, points, feature) to (batch, classes), with no embedding, positions or mask.

    Two classes share one output, which makes the softmax over them a sigmoid.
    """

    def __init__(self, features: int, points: int, classes: int, shape: ClassicShape) -> None:
        super().__init__()
        self.spare = -features % shape.heads
        width = features + self.spare
        self.encoder = nn.ModuleList(_Block(width, shape) for _ in range(shape.layers))
        self.flatten = nn.Flatten()
        self.output = nn.Linear(points * width, 1 if classes == 2 else classes)

    def forward(self, steps: Tensor) -> Tensor:
        steps = functional.pad(steps, (0, self.spare))
        for block in self.encoder:
            steps = block(steps)
        logits = self.output(self.flatten(steps))
        return functional.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits


class _Block(nn.Module):
    """A post-norm encoder layer. Dropout stays off the attention weights, which lets the fused kernel run."""

    def __init__(self, width: int, shape: ClassicShape) -> None:
        super().__init__()
        self.heads = shape.heads
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Sequential(nn.Linear(width, width), nn.Dropout(shape.dropout))
        self.first_norm = nn.LayerNorm(width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, shape.feed_forward),
            nn.ReLU(),
            nn.Linear(shape.feed_forward, width),
            nn.Dropout(shape.dropout),
        )
        self.second_norm = nn.LayerNorm(width)

    def forward(self, steps: Tensor) -> Tensor:
        query, key, value = self.project(steps).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value)
        steps = self.first_norm(steps + self.merge(mixed.transpose(1, 2).flatten(2)))
        return self.second_norm(steps + self.feed_forward(steps))

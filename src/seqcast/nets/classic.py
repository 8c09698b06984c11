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
        steps, bias, places = _without_padding(steps) if self.training else (steps, None, None)
        for block in self.encoder:
            steps = block(steps, bias)
        if places is not None:
            steps = steps.take_along_dim(places, dim=1)
        logits = self.output(self.flatten(steps))
        return functional.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits


def _without_padding(steps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Fewer points, the attention bias that makes up for the rest, and each original point's place among them.

    With no positions, all of a track's zero points get the same output. So the last one kept can stand for
    those after it, and short tracks train many times faster.
    """
    points, blank = steps.shape[1], (steps == 0).all(-1, keepdim=True)
    kept = min(points, points - int(blank.sum(1).min()) + 1)
    order = blank.byte().argsort(dim=1, stable=True)
    copies = steps.new_ones(1, kept)
    copies[:, -1] += points - kept
    return steps.take_along_dim(order[:, :kept], dim=1), copies.log(), order.argsort(dim=1).clamp(max=kept - 1)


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
            nn.ReLU(inplace=True),
            nn.Linear(shape.feed_forward, width),
            nn.Dropout(shape.dropout),
        )
        self.second_norm = nn.LayerNorm(width)

    def forward(self, steps: Tensor, bias: Tensor | None) -> Tensor:
        query, key, value = self.project(steps).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value, bias)
        steps = self.first_norm(steps + self.merge(mixed.transpose(1, 2).flatten(2)))
        return self.second_norm(steps + self.feed_forward(steps))

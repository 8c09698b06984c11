"""A bounded number of features from any length of history: recent steps one by one, older ones averaged."""

import torch
from torch import Tensor, nn

GROWTH = 1.25


class Lags(nn.Module):
    """(..., lookback) to (..., feature), oldest first. A shorter lookback gives the last of a longer one's features."""

    pooling: Tensor

    def __init__(self, lookback: int, single: int, most: int = 10_000) -> None:
        super().__init__()
        self.single = min(single, lookback)
        edges, width = [self.single], 2.0
        while edges[-1] + int(width) <= lookback and self.single + len(edges) <= most:
            edges.append(edges[-1] + int(width))
            width *= GROWTH
        age = torch.arange(lookback, self.single, -1)[:, None]
        older, newer = torch.tensor(edges[:0:-1]), torch.tensor(edges[-2::-1])
        self.register_buffer("pooling", ((age <= older) & (age > newer)) / (older - newer), persistent=False)
        self.ages = [*edges[:0:-1], *range(self.single, 0, -1)]
        """How far back each feature reads."""

    def forward(self, values: Tensor) -> Tensor:
        recent = values[..., -self.single :]
        if len(self.ages) == self.single:
            return recent
        return torch.cat([values[..., : -self.single] @ self.pooling, recent], dim=-1)

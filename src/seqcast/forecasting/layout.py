"""The columns and steps that a forecaster reads and writes."""

from dataclasses import dataclass, field
from typing import Any, Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Layout:
    targets: tuple[str, ...]
    horizon: int
    lookback: int = 1
    """Steps up to the cutoff that the trained members read."""
    context: int = 0
    """Steps that a pretrained member reads, where there is one."""
    gap: int = 0
    past: tuple[str, ...] = ()
    known: tuple[str, ...] = ()
    angles: tuple[str, ...] = ()
    categories: dict[str, list[str]] = field(default_factory=dict)
    """For each text column, the values that have a code. Any other value, or none, gets the next code."""
    holiday: str | None = None
    """The known column that comes from the calendar and not from the file."""
    seasons: tuple[int, ...] = ()
    """Natural cycles in steps, shortest first."""
    cycles: tuple[int, ...] = ()
    """The calendar cycles in use, in seconds."""
    step_seconds: float = 0.0

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in saved.items()
        }
        return cls(**fields)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.targets + self.past + self.known

    @property
    def reach(self) -> int:
        """Steps in a raw window's history."""
        return max(self.lookback, self.context)

    @property
    def ahead(self) -> int:
        return self.gap + self.horizon

    @property
    def season(self) -> int:
        """The shortest cycle, or 1 where there is none."""
        return self.seasons[0] if self.seasons else 1

    @property
    def change_lag(self) -> int:
        """The distance over which a window's volatility is measured."""
        return self.season if self.lookback >= 2 * self.season else 1

    def like_steps(self, season: int) -> Tensor:
        """(horizon): for each forecast step, how far from the cutoff the latest step of like phase is; 0 or less."""
        return torch.arange(self.gap, self.ahead) % season - season + 1

    def channels(self, names: tuple[str, ...]) -> list[str]:
        """For each channel that `encode` makes of these columns, the column that it comes from."""
        widths = dict.fromkeys(self.angles, 2) | {name: len(codes) for name, codes in self.categories.items()}
        return [name for name in names for _ in range(widths.get(name, 1))]

    def is_plain(self, name: str) -> bool:
        return name not in self.angles and name not in self.categories

    def encode(self, names: tuple[str, ...], raw: Tensor) -> Tensor:
        """(..., column, step) to (..., channel, step): angles as sine and cosine, and codes one-hot."""
        if all(map(self.is_plain, names)):
            return raw
        channels = []
        for name, column in zip(names, raw.split(1, dim=-2), strict=True):
            if name in self.angles:
                channels += [torch.sin(column * (torch.pi / 180)), torch.cos(column * (torch.pi / 180))]
            elif name in self.categories:
                codes = torch.arange(len(self.categories[name]), dtype=raw.dtype)[:, None]
                channels.append(torch.where(column.isnan(), column, (column == codes).to(raw.dtype)))
            else:
                channels.append(column)
        return torch.cat(channels, dim=-2)

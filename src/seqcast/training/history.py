"""What happened in one training run."""

from dataclasses import asdict, dataclass
from typing import Any, Self


@dataclass(frozen=True)
class History:
    steps: tuple[int, ...] = ()
    """The step at each check."""
    loss: tuple[float, ...] = ()
    """Mean training loss since the check before."""
    validation_loss: tuple[float, ...] = ()
    """Empty when nothing was held out."""
    best_step: int = 0
    """The step whose weights were kept. 0 means that training never improved on the start."""
    diverged: bool = False

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        curves = tuple(saved["steps"]), tuple(saved["loss"]), tuple(saved["validation_loss"])
        return cls(*curves, saved["best_step"], saved["diverged"])

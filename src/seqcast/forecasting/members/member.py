"""What every member does."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from torch import Tensor, nn

from seqcast.forecasting.layout import Layout
from seqcast.forecasting.study import Study
from seqcast.forecasting.window import Window

type Base = Callable[[Window], Tensor]
"""The linear forecast, which some members correct."""


@dataclass(frozen=True)
class NoSettings:
    pass


class Member(nn.Module):
    """A scaled window to a scaled forecast (batch, target, horizon).

    What it learns lies in its parameters and buffers, and what it chooses in `choices`, as JSON.
    """

    corrects_linear: ClassVar[bool] = False

    def __init__(self, layout: Layout, settings: Any) -> None:
        super().__init__()
        self.layout, self.settings = layout, settings
        self.choices: dict[str, Any] = {}

    def fit(self, study: Study, base: Base) -> None:
        """Choose by validation if the study has any. If not, learn from it all with the earlier choices."""

    def forward(self, window: Window, base: Tensor) -> Tensor:
        raise NotImplementedError

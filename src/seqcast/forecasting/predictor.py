"""A fitted forecaster as tensors, from a raw window to the bands. `predict` and ONNX both run this."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from seqcast.forecasting.bands import BOUNDS, Bands
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.members.catalog import MEMBERS
from seqcast.forecasting.members.member import Member
from seqcast.forecasting.panel import Panel, around
from seqcast.forecasting.scaling import Scaling
from seqcast.forecasting.window import Window
from seqcast.settings import configure, flatten

OUTPUTS = ("forecast", *BOUNDS)


class RawWindows(NamedTuple):
    history: Tensor
    """(batch, reach, column): the targets and then the past columns, in the file's units, NaN where missing."""
    times: Tensor
    """(batch, span): the local clock in seconds, over the history, the gap and the horizon."""
    known: Tensor
    """(batch, span, column)"""
    series: Tensor
    """(batch): each series' number in training, or -1."""

    @classmethod
    def at(cls, panel: Panel, layout: Layout, cutoffs: Tensor, series: Tensor) -> Self:
        split = len(layout.targets + layout.past)
        history = around(panel.values[:split], cutoffs, layout.reach, 0)
        known = around(panel.values[split:], cutoffs, layout.reach, layout.ahead)
        return cls(history.mT, around(panel.clock, cutoffs, layout.reach, layout.ahead), known.mT, series)


class Units(NamedTuple):
    """What turns a scaled forecast (..., batch, target, horizon) back into the file's units."""

    center: Tensor
    spread: Tensor
    floor: Tensor
    capacity: float | None

    def restore(self, scaled: Tensor) -> Tensor:
        values = torch.maximum(scaled.double() * self.spread + self.center, self.floor)
        return values if self.capacity is None else values.clamp(max=self.capacity)


class Predictor(nn.Module):
    lean: Tensor
    """(horizon): how far each step moves from the blend toward the last value."""

    def __init__(self, layout: Layout, scaling: Scaling, members: dict[str, Member], capacity: float | None) -> None:
        super().__init__()
        self.layout, self.scaling, self.capacity = layout, scaling, capacity
        self.members, self.bands = members, Bands(layout)
        self.parts = nn.ModuleDict(members)
        self.register_buffer("lean", torch.zeros(layout.horizon))
        self.weights: dict[str, float] = {}
        """Of each member in the blend. Some members are here only to be corrected or compared with."""

    def forward(self, history: Tensor, times: Tensor, known: Tensor, series: Tensor) -> tuple[Tensor, ...]:
        """`RawWindows` to the `OUTPUTS`, each (batch, horizon, target)."""
        window, units = self.open(RawWindows(history, times, known, series))
        forecast = self.blend(window.target, self.forecasts(window, self.in_use))
        return self.with_bands(window, units, forecast).mT.unbind(0)

    @property
    def in_use(self) -> list[str]:
        return [name for name, weight in self.weights.items() if weight]

    def open(self, raw: RawWindows) -> tuple[Window, Units]:
        layout, targets = self.layout, len(self.layout.targets)
        history = layout.encode(layout.targets + layout.past, raw.history.mT.double())
        scaled, center, spread = self.scaling(history, raw.series, slice(history.shape[1]))
        if layout.known:
            known = layout.encode(layout.known, raw.known.mT.double())
            known = self.scaling(known, raw.series, slice(history.shape[1], None))[0]
        else:
            known = scaled.new_zeros(scaled.shape[0], 0, layout.reach + layout.ahead)
        times = raw.times[:, -layout.horizon :]
        window = Window(layout, scaled, known, times, raw.series, self.scaling.usual_change[raw.series])
        lowest = self.scaling.lowest[raw.series]
        lowest = torch.where(lowest.isnan(), self.scaling.lowest[-1], lowest)
        signed = (lowest[..., None] < 0) | (history[:, :targets] < 0).any(-1, keepdim=True)
        floor = torch.where(signed, -torch.inf, 0.0).double()
        return window, Units(center[:, :targets], spread[:, :targets], floor, self.capacity)

    def forecasts(self, window: Window, names: Iterable[str]) -> dict[str, Tensor]:
        """Each named member's scaled forecast (batch, target, horizon)."""
        members = {name: self.members[name] for name in names}
        needs_base = "linear" in members or any(member.corrects_linear for member in members.values())
        base = self.members["linear"](window) if needs_base else window.target
        return {name: base if name == "linear" else member(window, base) for name, member in members.items()}

    def blend(self, target: Tensor, forecasts: dict[str, Tensor]) -> Tensor:
        """`target` is (batch, target, step), and ends at the cutoff."""
        mixed = torch.stack([self.weights[name] * forecasts[name] for name in self.in_use]).sum(0)
        return mixed + self.lean * (target[..., -1:] - mixed)

    def with_bands(self, window: Window, units: Units, forecast: Tensor) -> Tensor:
        """(output, batch, target, horizon) in the file's units."""
        return units.restore(torch.cat([forecast[None], self.bands(window, forecast)]))

    def to_plain(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        members = {
            name: {"settings": flatten(member.settings), "choices": member.choices}
            for name, member in self.members.items()
        }
        state = {
            "layout": asdict(self.layout),
            "capacity": self.capacity,
            "weights": self.weights,
            "members": members,
        }
        return state, {name: tensor.numpy() for name, tensor in self.state_dict().items()}

    @classmethod
    def from_plain(cls, state: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> Self:
        layout, members = Layout.from_json(state["layout"]), {}
        with torch.random.fork_rng(devices=[]):
            for name, saved in state["members"].items():
                kind, defaults = MEMBERS[name]
                members[name] = kind(layout, configure(defaults, saved["settings"]))
                members[name].choices = saved["choices"]
        predictor = cls(layout, Scaling(layout, len(arrays["scaling.center"]) - 1), members, state["capacity"])
        predictor.weights = state["weights"]
        tensors = {name: torch.from_numpy(np.array(array)) for name, array in arrays.items()}
        for name, buffer in predictor.named_buffers():
            if name in tensors:  # Many take their shape from the data.
                buffer.resize_(tensors[name].shape)
        predictor.load_state_dict(tensors)
        return predictor.eval()

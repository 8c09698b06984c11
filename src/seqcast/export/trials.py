"""Generated inputs that resemble a model's training data, with every kind of gap."""

import torch
from torch import Tensor

from seqcast.arrays.model import ArrayModel
from seqcast.forecasting.predictor import Predictor, RawWindows
from seqcast.forecasting.scaling import UNSEEN
from seqcast.forecasting.study import batch_size

TRIALS = 24
KINDS_OF_GAP = 6


def windows(predictor: Predictor, last_clock: int, with_unseen: bool) -> RawWindows:
    layout, scaling, generator = predictor.layout, predictor.scaling, torch.Generator().manual_seed(0)
    count, span = max(KINDS_OF_GAP + 1, min(TRIALS, batch_size(layout))), layout.reach + layout.ahead
    series = torch.randint(len(scaling.center) - 1, (count,), generator=generator)
    channels, columns = layout.channels(layout.columns), []
    for name in layout.columns:
        values = _wandering((count, span), generator)
        if name in layout.angles:
            values = 90 * values % 360
        elif name in layout.categories or name == layout.holiday:
            values = (3 * values).floor() % (len(layout.categories.get(name, [""])) + 1)
        else:
            center, spread = (one[series, channels.index(name), None] for one in (scaling.center, scaling.spread))
            values = center.nan_to_num(0.0) + spread.nan_to_num(0.0) * values
        columns.append(values)
    values = _with_gaps(torch.stack(columns, dim=-1), layout.reach, generator)
    if with_unseen:
        series[1 :: KINDS_OF_GAP - 1] = UNSEEN
    steps = torch.randint(-500, 500, (count, 1), generator=generator) + torch.arange(span)
    times = last_clock + steps * max(1, round(layout.step_seconds))
    split = len(layout.targets + layout.past)
    return RawWindows(values[:, : layout.reach, :split].contiguous(), times, values[..., split:].contiguous(), series)


def sequences(model: ArrayModel) -> dict[str, Tensor]:
    outline, generator = model.outline, torch.Generator().manual_seed(0)
    values = _wandering((KINDS_OF_GAP + 1, outline.features, outline.longest), generator).mT
    inputs = {"sequences": _with_gaps(model.center + model.spread * values, outline.longest, generator)}
    if outline.shortest < outline.longest:
        inputs["lengths"] = torch.linspace(outline.longest, outline.shortest, len(values)).long()
    return inputs


def _wandering(shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
    """A random walk with noise along the last axis, with a spread of about one."""
    walk, noise = torch.randn((2, *shape), generator=generator, dtype=torch.float64)
    return walk.cumsum(-1) / shape[-1] ** 0.5 + 0.3 * noise


def _with_gaps(values: Tensor, past: int, generator: torch.Generator) -> Tensor:
    """(batch, step, column) in float32: in turn whole, holed, late, cut short, half empty and empty."""
    values, every = values.float().contiguous(), KINDS_OF_GAP
    values[1::every][torch.rand(values[1::every].shape, generator=generator) < 0.2] = torch.nan
    values[2::every, : past // 2] = torch.nan
    values[3::every, past - past // 8 - 1 : past] = torch.nan
    values[4::every, :, 1::2] = torch.nan
    values[5::every] = torch.nan
    return values

"""Which windows are learnt from, and which are held out to choose by."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from seqcast.errors import InputError
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.panel import Panel
from seqcast.tables.durations import Ints

BLOCKS = 4
BLOCKS_FROM = 0.3
"""The blocks are spread over the data from this share of it to its end."""


@dataclass(frozen=True)
class Split:
    train: Ints
    """Cutoffs as rows of the panel, oldest first."""
    validation: Ints
    held_out: NDArray[np.bool_]
    """For each row, whether its values are validation labels. They are then no training labels."""


def split(panel: Panel, layout: Layout, validation_share: float, stride: int) -> Split:
    """Hold out blocks of time, the same for all series. With a share of 0, every window is for training."""
    measured = ~panel.values[: len(layout.targets)].isnan().all(dim=0).cpu().numpy()
    rows = np.flatnonzero(measured)
    positions = panel.positions_of(rows)
    held_out = np.zeros_like(measured)
    if validation_share:
        held_out[rows] = _in_blocks(positions, layout, validation_share)

    # A cutoff needs a reading at its first step, one shortly before it, and enough history.
    cutoffs = rows - layout.gap - 1
    series = panel.series_of(rows)
    history = cutoffs - panel.starts[series] + 1
    previous = rows[(np.searchsorted(rows, cutoffs, side="right") - 1).clip(min=0)]
    usable = (history >= 1) & (cutoffs - previous < max(layout.season, layout.lookback // 4, 2))
    half = (panel.lengths[series] - layout.ahead) // 2
    enough = history >= np.minimum(layout.lookback, np.maximum(half, layout.season + 2))
    labelled = np.cumsum(measured & ~held_out), np.cumsum(held_out)

    def choose(side: bool) -> Ints:
        count = labelled[side][cutoffs + layout.ahead] - labelled[side][cutoffs + layout.gap]
        mine = usable & (held_out[rows] == side)
        for wanted in (mine & enough & (2 * count >= layout.horizon), mine & enough, mine):
            if wanted.sum() >= min(max(4, mine.sum() // 4), 64):
                break
        chosen = np.flatnonzero(wanted)
        return cutoffs[chosen[np.argsort(positions[chosen], kind="stable")]]

    train, validation = choose(False), choose(True)
    if stride > 1 and len(train):
        places = panel.positions_of(train)
        train = train[(places[-1] - places) % stride == 0]
    if not len(train) or (validation_share and not len(validation)):
        raise InputError(
            f"The {len(rows):,} readings are too few or too scattered to learn a horizon of {layout.horizon} from. "
            "Give a longer history, a shorter --horizon, or --resample to a longer step."
        )
    return Split(train, validation, held_out)


def spread_evenly(cutoffs: Ints, most: int, seed: int, recent_bias: float = 1.0) -> torch.Tensor:
    """At most `most` cutoffs in order, one from each stretch at random, so that no season's phase is favoured.

    A `recent_bias` above 1 makes the later stretches shorter.
    """
    if len(cutoffs) > most:
        shares = (np.arange(most) + np.random.default_rng(seed).random(most)) / most
        cutoffs = cutoffs[np.unique((shares ** (1 / recent_bias) * len(cutoffs)).astype(np.int64))]
    return torch.from_numpy(cutoffs)


def _in_blocks(positions: Ints, layout: Layout, share: float) -> NDArray[np.bool_]:
    span = positions.max() - positions.min() + 1
    blocks = int(np.clip(span * share // max(3 * layout.ahead, layout.season, 20), 1, BLOCKS))
    # Short data still holds out a whole horizon, if that leaves three quarters to learn from.
    size = max(share, min(layout.horizon / span, 0.25)) / blocks
    ends = 1 - np.arange(blocks) * (1 - BLOCKS_FROM) / blocks
    edges = np.quantile(positions, np.stack([ends - size, ends]).clip(min=0))
    inside = np.zeros(len(positions), dtype=bool)
    for low, high in edges.T:
        inside |= (positions > min(low, high - 1)) & (positions <= high)
    return inside

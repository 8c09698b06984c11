"""The window lengths that validation chooses among, and the seasons that the data can support."""

import math

import numpy as np
from numpy.typing import NDArray

from seqcast.forecasting.layout import Layout

LONGEST = 800
"""Only a long horizon or season takes the window past this."""


def candidates(layout: Layout, steps: int) -> list[int]:
    """Shortest first, for series of about `steps` steps."""
    season = layout.season
    shortest = season * math.ceil(max(layout.ahead, 2 * season, 16) / season)
    lengths = {shortest * factor for factor in (1, 2, 4, 8, 16)}
    lengths |= {cycles * long + season for long in layout.seasons[1:] for cycles in (1, 2, 3)}
    room = max(int(0.4 * steps), min(3 * season, steps), 2)
    lengths -= {16 * shortest} if layout.seasons[1:] else set()
    longest = min(max(LONGEST, 2 * shortest), room, 8 * LONGEST)
    return sorted(length for length in lengths if length <= longest) or [longest]


def find_season(values: NDArray[np.float64]) -> tuple[int, ...]:
    """For a series without dates: the first clear peak in the autocorrelation of its changes."""
    changes = np.diff(values[-20_000:])
    if np.isfinite(changes).sum() < 12:
        return ()
    changes = np.nan_to_num(changes - np.nanmean(changes))
    covariance = np.fft.irfft(np.abs(np.fft.rfft(changes, 2 * len(changes))) ** 2)[: min(len(changes) // 3, LONGEST)]
    inner = covariance[2:-1]
    floor = max(covariance[0] * max(0.15, 4 / np.sqrt(len(changes))), 0.8 * inner.max(initial=0))
    peaks = np.flatnonzero((inner > covariance[1:-2]) & (inner > covariance[3:]) & (inner > floor))
    return (int(peaks[0]) + 2,) if len(peaks) else ()

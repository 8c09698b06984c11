"""Ordered points to what the models see: a summary of each track, and a few channels at each point."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from seqcast.tracks import summaries
from seqcast.tracks.motion import MICROSECONDS, Motion, metres, on_sphere
from seqcast.tracks.points import Tracks
from seqcast.tracks.ragged import Array, Ragged
from seqcast.tracks.roles import Reading
from seqcast.tracks.summaries import Summaries

CHUNK_POINTS = 60_000
"""Small enough to stay in the processor's cache."""
SHORT_SECONDS, LONG_SECONDS = 10, 60
STAGE = "stage between checkpoints"
LARGEST = 1e30


@dataclass(frozen=True)
class Features:
    """NaN is missing. A family is the readable name that related columns share."""

    summaries: Array
    """(track, summary)"""
    summary_families: tuple[str, ...]
    steps: Array
    """(point, channel), the tracks end to end."""
    step_families: tuple[str, ...]
    counts: Array

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def ragged(self) -> Ragged:
        return Ragged(self.counts)

    def take(self, tracks: Array) -> Self:
        steps = self.steps.take(self.ragged.points_of(tracks), axis=0)
        return replace(self, summaries=self.summaries[tracks], steps=steps, counts=self.counts[tracks])


def features_of(tracks: Tracks, reading: Reading, classic: bool = False) -> Features:
    """`classic` gives the courier recipe's channels: raw values, scaled to each track's own range."""
    chunks = [tracks.take(chunk) for chunk in tracks.ragged.chunks(CHUNK_POINTS)]
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        parts = list(pool.map(partial(_of_chunk, reading=reading, classic=classic), chunks))
    return replace(
        parts[0],
        summaries=np.concatenate([part.summaries for part in parts]),
        steps=np.concatenate([part.steps for part in parts]),
        counts=tracks.counts,
    )


def motion_of(tracks: Tracks) -> Motion:
    with np.errstate(all="ignore"):
        return Motion(tracks.ragged, *(tracks.points[name].to_numpy() for name in ("time", "lat", "lng")))


def _of_chunk(tracks: Tracks, reading: Reading, classic: bool) -> Features:
    # A track without a step, a stop or a place divides by zero, and so gets NaN.
    with np.errstate(all="ignore"):
        motion = motion_of(tracks)
        short, long = motion.over(SHORT_SECONDS), motion.over(LONG_SECONDS)
        order = _Order(tracks, reading, motion)
        lat, lng = tracks.points["lat"].to_numpy(), tracks.points["lng"].to_numpy()
        own = list(_own_columns(tracks.points, reading, per_point=True))
        described = [
            *summaries.of_motion(motion, short, long),
            *summaries.of_location(tracks.ragged, lat, lng),
            *(summary for name, values in own for summary in _of_own_column(name, values, motion)),
            *_own_columns(tracks.facts, reading, per_point=False),
            *order.summaries(),
        ]
        if classic:
            raw = [(summaries.SAMPLING, motion.elapsed), (summaries.LOCATION, lat), (summaries.LOCATION, lng)]
            channels = [
                (name, _to_own_range(values, tracks.ragged)) for name, values in (*raw, *own, *order.channels())
            ]
        else:
            moved = [*_motion_channels(motion), (summaries.SPEED, short.speed), *own, *order.channels()]
            channels = [(name, np.arcsinh(values, dtype=np.float32)) for name, values in moved]
        return Features(*_stacked(described), *_stacked(channels), tracks.counts)


def _stacked(columns: Sequence[tuple[str, Array]]) -> tuple[Array, tuple[str, ...]]:
    stacked = np.stack([values for _, values in columns], dtype=np.float32)
    stacked[np.abs(stacked) > LARGEST] = np.nan
    return np.ascontiguousarray(stacked.T), tuple(family for family, _ in columns)


def _motion_channels(motion: Motion) -> Summaries:
    yield summaries.SPEED, motion.speed
    yield summaries.ACCELERATION, 3 * motion.acceleration
    yield summaries.TURNING, 5 * motion.turn
    yield summaries.TURNING, motion.left_turn
    yield summaries.SAMPLING, motion.seconds
    yield summaries.SHAPE, motion.distance


def _own_columns(table: pl.DataFrame, reading: Reading, per_point: bool) -> Iterator[tuple[str, Array]]:
    """Numbers as they are, and a category as one true-or-false column for each value seen in training."""
    for column in reading.columns:
        if column.per_point == per_point:
            values, family = table[column.key], f"column {column.name}"
            if column.categories is None:
                yield family, values.to_numpy()
            else:
                codes = values.fill_null(-1).to_numpy()
                yield from ((family, codes == code) for code in range(len(column.categories)))


def _of_own_column(family: str, values: Array, motion: Motion) -> Summaries:
    ragged = motion.ragged
    if values.dtype == bool:
        yield family, ragged.mean(values)
        yield family, ragged.mean((values != np.roll(values, 1)) & (ragged.position > 0))
        return
    yield from summaries.spread_of(family, ragged, values, (0, 0.1, 0.5, 0.9, 1))
    change = values - ragged.previous(values)
    for value in (
        values[ragged.first],
        values[ragged.last],
        ragged.sum(change),
        ragged.mean(np.isnan(values)),
    ):
        yield family, value
    for quantile in ragged.quantiles(np.abs(change), (0.5, 0.9)):
        yield family, quantile
    # A reported speed that disagrees with the positions is a sign of a faked track.
    yield family, ragged.mean(values) / ragged.mean(motion.speed)


def _to_own_range(values: Array, ragged: Ragged) -> Array:
    if values.dtype == bool:
        return values
    low, high = ragged.spread(ragged.min(values)), ragged.spread(ragged.max(values))
    return np.nan_to_num((values - low) / (high - low))


class _Order:
    """A track beside its own places and checkpoints."""

    def __init__(self, tracks: Tracks, reading: Reading, motion: Motion) -> None:
        self.motion, ragged, facts = motion, tracks.ragged, tracks.facts
        self.places = {
            name: on_sphere(facts[f"lat:{name}"].to_numpy(), facts[f"lng:{name}"].to_numpy()) for name in reading.places
        }
        self.distances = {
            f"distance to {name}": metres(np.repeat(place, ragged.counts, axis=1), motion.position)
            for name, place in self.places.items()
        }
        self.checkpoints = [
            (facts[f"checkpoint:{name}"] - facts["start"]).to_numpy() / MICROSECONDS for name in reading.checkpoints
        ]
        self.passed = [motion.elapsed >= ragged.spread(seconds) for seconds in self.checkpoints]
        self.stage = np.sum(self.passed, axis=0, dtype=np.float32)

    def channels(self) -> Summaries:
        yield from self.distances.items()
        if self.checkpoints:
            yield STAGE, self.stage

    def summaries(self) -> Summaries:
        yield from self._of_places()
        if self.checkpoints:
            yield from self._of_stages()

    def _of_places(self) -> Summaries:
        ragged, elapsed = self.motion.ragged, self.motion.elapsed
        at_checkpoints = [np.minimum(ragged.first + ragged.sum(~passed), ragged.last) for passed in self.passed]
        for family, distance in self.distances.items():
            nearest, *others = ragged.quantiles(distance, (0, 0.1, 0.5, 1))
            when_nearest = ragged.min(np.where(distance == ragged.spread(nearest), elapsed, np.nan))
            for value in (nearest, *others, distance[ragged.first], distance[ragged.last]):
                yield family, value
            yield family, when_nearest / elapsed[ragged.last]
            yield family, ragged.sum(self.motion.seconds * (distance < 100))
            for seconds, point in zip(self.checkpoints, at_checkpoints, strict=True):
                yield family, np.where(np.isnan(seconds), np.nan, distance[point])
        for (one, start), (other, end) in combinations(self.places.items(), 2):
            yield f"distance from {one} to {other}", metres(start, end)

    def _of_stages(self) -> Summaries:
        motion, ragged = self.motion, self.motion.ragged
        for seconds in np.diff([np.zeros(len(ragged.counts)), *self.checkpoints, motion.elapsed[ragged.last]], axis=0):
            yield STAGE, seconds
        for stage in range(len(self.checkpoints) + 1):
            inside = self.stage == stage
            length = ragged.sum(motion.distance * inside)
            for value in (ragged.mean(inside), length, length / ragged.sum(motion.seconds * inside)):
                yield STAGE, value

"""How each point moved, worked out on the sphere, so that the 180th meridian is nowhere special."""

from functools import cached_property

import numpy as np

from seqcast.tracks.ragged import Array, Ragged

EARTH_RADIUS = 6_371_008.8
MICROSECONDS = 1e6
LEAST_STEP_FOR_HEADING = 0.5
"""Metres. Below this a step's direction is noise."""


def on_sphere(lat: Array, lng: Array) -> Array:
    """Degrees to unit vectors (3, point)."""
    lat, lng = np.radians(lat), np.radians(lng)
    across = np.cos(lat)
    return np.stack([across * np.cos(lng), across * np.sin(lng), np.sin(lat)])


def metres(start: Array, end: Array) -> Array:
    """The great-circle distance between unit vectors."""
    return _arc(_length((end - start).astype(np.float32)))


def angle(one: Array, other: Array) -> Array:
    """Radians between two arrays of vectors."""
    one, other = one / _length(one), other / _length(other)
    return 2 * np.arctan2(_length(one - other), _length(one + other))


def _length(vectors: Array) -> Array:
    return np.sqrt(vectors[0] ** 2 + vectors[1] ** 2 + vectors[2] ** 2)


def _arc(chord: Array) -> Array:
    return 2 * EARTH_RADIUS * np.arcsin(np.minimum(chord / 2, 1))


class Motion:
    """The step that ends at each point, in metres and seconds. NaN where there is none."""

    def __init__(self, ragged: Ragged, microseconds: Array, lat: Array, lng: Array) -> None:
        self.ragged = ragged
        self.position = on_sphere(lat, lng)
        self.elapsed = (microseconds - ragged.spread(microseconds[ragged.first])) / MICROSECONDS
        self.seconds = (self.elapsed - ragged.previous(self.elapsed)).astype(np.float32)
        self.vector = (self.position - np.roll(self.position, 1, axis=1)).astype(np.float32)
        self.vector[:, ragged.first] = np.nan
        self.distance = _arc(_length(self.vector))
        self.speed = self.distance / self.seconds
        self.acceleration = (self.speed - ragged.previous(self.speed)) / self.seconds
        heading = np.where(self.distance > LEAST_STEP_FOR_HEADING, self.vector, np.nan)
        before = np.roll(heading, 1, axis=1)
        self.turn = angle(before, heading)
        up = self.position.astype(np.float32)
        leftward = sum(up[i] * (before[i - 2] * heading[i - 1] - before[i - 1] * heading[i - 2]) for i in range(3))
        self.left_turn = np.copysign(self.turn, leftward)
        across = np.hypot(up[0], up[1]) / EARTH_RADIUS
        self.east = (up[0] * self.vector[1] - up[1] * self.vector[0]) / across
        self.north = self.vector[2] / across

    @cached_property
    def thirds(self) -> list[Array]:
        """For each third of a track's time, which points lie in it."""
        share = self.elapsed / self.ragged.spread(self.elapsed[self.ragged.last])
        return [share <= 1 / 3, (share > 1 / 3) & (share <= 2 / 3), share > 2 / 3]

    def over(self, seconds: int) -> Window:
        """The same, seen over a stretch of time: steadier, and alike for any rate of sampling."""
        return Window(self, np.searchsorted(self._clock, self._clock - seconds * 1000, side="right") - 1)

    @cached_property
    def _clock(self) -> Array:
        # Whole milliseconds add up exactly. No window is an hour long, so longer gaps need not be.
        return np.cumsum(np.fmin(self.seconds * 1000 + 0.5, 3_600_000).astype(np.int64))


class Window:
    """Motion from an earlier point of the same track to each point."""

    def __init__(self, motion: Motion, earlier: Array) -> None:
        earlier = np.maximum(earlier, motion.ragged.spread(motion.ragged.first))
        seconds = (motion.elapsed - motion.elapsed[earlier]).astype(np.float32)
        vector = (motion.position - motion.position.take(earlier, axis=1)).astype(np.float32)
        distance = _arc(_length(vector))
        self.speed = distance / seconds
        self.acceleration = (self.speed - self.speed[earlier]) / seconds
        heading = np.where(distance > 10 * LEAST_STEP_FOR_HEADING, vector, np.nan)
        self.turn = angle(heading.take(earlier, axis=1), heading)

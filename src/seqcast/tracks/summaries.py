"""What is said of a whole track's motion. Each function yields (family, values by track)."""

from collections.abc import Iterator

import numpy as np

from seqcast.tracks.motion import Motion, Window, metres
from seqcast.tracks.ragged import Array, Ragged

type Summaries = Iterator[tuple[str, Array]]

SPEED, ACCELERATION, TURNING, STOPS = "speed", "acceleration", "turning", "stops"
SAMPLING, SHAPE, DIRECTION, LOCATION = "time between points", "length and shape", "direction", "location"

FINE = (0, 0.1, 0.25, 0.5, 0.75, 0.85, 0.95, 1)
COARSE = (0.1, 0.5, 0.9)
STOPPED = 0.6
"""Metres a second."""
SPEED_BANDS = (0.2, STOPPED, 2, 4, 7, 11, 16, 25)
GAP_SECONDS = 20


def spread_of(family: str, ragged: Ragged, values: Array, levels: tuple[float, ...] = FINE) -> Summaries:
    for quantile in ragged.quantiles(values, levels):
        yield family, quantile
    mean = ragged.mean(values)
    yield family, mean
    yield family, np.sqrt(ragged.mean((values - ragged.spread(mean.astype(values.dtype))) ** 2))


def by_third(family: str, motion: Motion, values: Array) -> Summaries:
    for third in motion.thirds:
        yield family, motion.ragged.mean(np.where(third, values, np.nan))


def of_location(ragged: Ragged, lat: Array, lng: Array) -> Summaries:
    for degrees in (lat, lng):
        for value in (degrees[ragged.first], degrees[ragged.last], ragged.min(degrees), ragged.max(degrees)):
            yield LOCATION, value


def of_motion(motion: Motion, short: Window, long: Window) -> Summaries:
    yield from _speed(motion, short, long)
    yield from _acceleration(motion, short)
    yield from _turning(motion, short, long)
    yield from _stops(motion, short)
    yield from _sampling(motion)
    yield from _shape(motion)


def _speed(motion: Motion, short: Window, long: Window) -> Summaries:
    ragged = motion.ragged
    duration = motion.elapsed[ragged.last]
    yield from spread_of(SPEED, ragged, motion.speed)
    yield from spread_of(SPEED, ragged, short.speed)
    yield from spread_of(SPEED, ragged, long.speed, (0.1, 0.5, 0.9, 1))
    moving = np.where(short.speed > STOPPED, short.speed, np.nan)
    low, middle, high = ragged.quantiles(moving, (0.25, 0.5, 0.9))
    for value in (low, middle, high, low / high, middle / high, ragged.sum(motion.distance) / duration):
        yield SPEED, value
    for band in SPEED_BANDS:
        yield SPEED, ragged.sum(motion.seconds * (short.speed < band)) / duration
    yield from by_third(SPEED, motion, motion.speed / ragged.spread(ragged.mean(motion.speed)))
    for end in (np.minimum(ragged.first + 1, ragged.last), ragged.last):
        yield SPEED, motion.speed[end]


def _acceleration(motion: Motion, short: Window) -> Summaries:
    ragged, moving = motion.ragged, short.speed > 2 * STOPPED
    yield from spread_of(ACCELERATION, ragged, motion.acceleration, (0.05, 0.25, 0.75, 0.95))
    yield from spread_of(ACCELERATION, ragged, short.acceleration, (0, 0.02, 0.1, 0.25, 0.75, 0.9, 0.98, 1))
    jerk = (motion.acceleration - ragged.previous(motion.acceleration)) / motion.seconds
    unevenness = np.abs(motion.speed - short.speed) / short.speed
    for values in (motion.acceleration, short.acceleration, jerk, unevenness):
        for quantile in ragged.quantiles(np.where(moving, np.abs(values), np.nan), COARSE):
            yield ACCELERATION, quantile


def _turning(motion: Motion, short: Window, long: Window) -> Summaries:
    ragged = motion.ragged
    length = ragged.sum(motion.distance) + 1
    for turn in (motion.turn, short.turn, long.turn):
        yield from spread_of(TURNING, ragged, turn, (0.25, 0.5, 0.75, 0.9))
    yield TURNING, ragged.sum(motion.turn > np.radians(20)) / length
    yield from by_third(TURNING, motion, motion.left_turn)
    yield TURNING, ragged.mean(motion.left_turn)
    fast = short.speed > 3
    for values in (motion.turn, short.turn, short.turn * short.speed):
        for quantile in ragged.quantiles(np.where(fast, values, np.nan), (0.25, 0.5, 0.9, 0.98)):
            yield TURNING, quantile


def _stops(motion: Motion, short: Window) -> Summaries:
    ragged = motion.ragged
    length, duration = ragged.sum(motion.distance) + 1, motion.elapsed[ragged.last]
    for slow in (motion.speed < STOPPED, short.speed < 4 * STOPPED):
        # A run is a stop, or the stretch between two.
        begins = slow != np.roll(slow, 1)
        begins[ragged.first] = True
        starts = np.flatnonzero(begins)
        runs, is_stop = Ragged(ragged.sum(begins)), slow[starts]
        points = Ragged(np.diff(starts, append=len(slow)))
        seconds, distance = points.sum(motion.seconds), points.sum(motion.distance)
        stretch = ~is_stop & (distance > 50)
        for count in (runs.sum(is_stop), runs.sum(is_stop & (seconds >= 10)), runs.sum(stretch)):
            yield STOPS, count / length
            yield STOPS, count / duration
        for chosen, values in ((is_stop, seconds), (stretch, distance), (stretch, points.max(short.speed))):
            for quantile in runs.quantiles(np.where(chosen, values, np.nan), (0.25, 0.5, 0.75, 1)):
                yield STOPS, quantile
    yield STOPS, ragged.mean(motion.distance == 0)


def _sampling(motion: Motion) -> Summaries:
    ragged = motion.ragged
    yield from spread_of(SAMPLING, ragged, motion.seconds, (0.1, 0.5, 0.9, 0.98, 1))
    gap = motion.seconds > GAP_SECONDS
    yield SAMPLING, ragged.mean(gap)
    yield SAMPLING, ragged.sum(motion.seconds * gap) / motion.elapsed[ragged.last]
    yield SAMPLING, ragged.sum(motion.distance * gap) / ragged.sum(motion.distance)
    yield SPEED, ragged.sum(motion.distance * gap) / ragged.sum(motion.seconds * gap)


def _shape(motion: Motion) -> Summaries:
    ragged = motion.ragged
    length = ragged.sum(motion.distance)
    from_start = metres(np.repeat(motion.position[:, ragged.first], ragged.counts, axis=1), motion.position)
    reach, net = ragged.max(from_start), from_start[ragged.last]
    for value in (
        ragged.counts,
        motion.elapsed[ragged.last],
        length,
        reach,
        net,
        net / length,
        reach / length,
    ):
        yield SHAPE, value
    yield SPEED, net / motion.elapsed[ragged.last]
    for quantile in ragged.quantiles(motion.distance, (0.5, 0.9, 1)):
        yield SHAPE, quantile
    for steps in (motion.east, motion.north):
        yield DIRECTION, ragged.sum(steps) / length

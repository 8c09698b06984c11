"""Which features mattered on the test tracks, and a few of those tracks to look at."""

from dataclasses import replace

import numpy as np
import polars as pl

from seqcast.tracks.blend import log_loss
from seqcast.tracks.examples import Examples
from seqcast.tracks.features import Features, motion_of
from seqcast.tracks.fitted import Fitted
from seqcast.tracks.motion import EARTH_RADIUS
from seqcast.tracks.networks import kept_points
from seqcast.tracks.points import Tracks
from seqcast.tracks.ragged import Array
from seqcast.tracks.result import Drawing, thinned
from seqcast.tracks.scores import Answers
from seqcast.tracks.summaries import LOCATION

MOST_SHUFFLED = 600
MOST_SHUFFLED_FOR_CLASSIC = 100
MOST_FAMILIES = 60
DRAWINGS = 6
MOST_DRAWN_POINTS = 300


def importance(fitted: Fitted, test: Examples, seed: int) -> pl.DataFrame:
    """How much the log loss rises when each family of features is swapped among the tracks."""
    random = np.random.default_rng(seed)
    # Every class gets its turn, so that a rare one is not left out; the weights undo that.
    is_classic = fitted.model == "classic"
    budget = MOST_SHUFFLED_FOR_CLASSIC if is_classic else MOST_SHUFFLED
    per_class = budget // np.count_nonzero(test.class_counts)
    chosen = np.concatenate(
        [random.permutation(np.flatnonzero(test.truth == number))[:per_class] for number in range(test.classes)]
    )
    chosen = np.tile(chosen, max(budget // 2 // len(chosen), 1))
    truth = test.truth[chosen]
    weights = test.class_counts[truth] / np.bincount(truth)[truth]
    features = _as_read(test.features, test.rows[chosen], fitted)
    donors = random.choice(len(chosen), len(chosen), p=weights / weights.sum())

    def loss(seen: Features) -> float:
        return float(np.average(log_loss(np.log(fitted.probabilities(seen) + 1e-300), truth), weights=weights))

    seen = features.step_families if is_classic else features.summary_families
    before, families = loss(features), list(dict.fromkeys(seen))[:MOST_FAMILIES]
    rises = {family: loss(_swapped(features, family, donors)) - before for family in families}
    rows = [(family, rise) for family, rise in rises.items() if rise or family != LOCATION]
    return pl.DataFrame(rows, ["feature", "importance"], orient="row").sort(
        "importance", descending=True, maintain_order=True
    )


def drawings(fitted: Fitted, tracks: Tracks, test: Examples, answers: Answers) -> tuple[list[Drawing], list[Drawing]]:
    """The surest hits, taking the classes in turn, and the worst misses."""
    of_truth = answers.probabilities[np.arange(len(test)), test.truth]
    table = pl.DataFrame(
        {"truth": test.truth, "chance": of_truth, "right": answers.decided == test.truth}
    ).with_row_index()
    table = table.sort("chance", descending=True, maintain_order=True)
    hits = table.filter("right").sort(pl.int_range(pl.len()).over("truth"), maintain_order=True)
    misses = table.filter(~pl.col("right")).reverse()

    def drawn(chosen: pl.DataFrame) -> list[Drawing]:
        return [_draw(fitted, tracks, test, answers, index) for index in chosen["index"].head(DRAWINGS)]

    return drawn(hits), drawn(misses)


def _as_read(features: Features, rows: Array, fitted: Fitted) -> Features:
    """The tracks without the middles that no network reads."""
    points = max((network.settings.points for network in fitted.networks.values()), default=2)
    kept = kept_points(features.counts[rows], points, points)
    places = features.ragged.first[rows, None] + kept
    read = places[kept >= 0]
    steps = features.steps[read]
    return replace(features, summaries=features.summaries[rows], steps=steps, counts=(kept >= 0).sum(axis=1))


def _swapped(features: Features, family: str, donors: Array) -> Features:
    ragged = features.ragged
    donor = ragged.spread(donors)
    points = ragged.first[donor] + ragged.position * ragged.counts[donor] // ragged.spread(ragged.counts)
    steps = features.steps.copy()
    for channel in np.flatnonzero(np.equal(features.step_families, family)):
        steps[:, channel] = features.steps[points, channel]
    summaries = np.where(np.equal(features.summary_families, family), features.summaries[donors], features.summaries)
    return replace(features, summaries=summaries, steps=steps)


def _draw(fitted: Fitted, tracks: Tracks, test: Examples, answers: Answers, index: int) -> Drawing:
    row = test.rows[index : index + 1]
    track, names = tracks.take(row), fitted.classes.names
    lat, lng = track.points["lat"].to_numpy(), track.points["lng"].to_numpy()

    def east_and_north(of_lat: Array, of_lng: Array) -> Array:
        east = ((of_lng - lng[0] + 180) % 360 - 180) * np.cos(np.radians(lat.mean()))
        return np.radians([east, of_lat - lat[0]]) * EARTH_RADIUS

    motion, (x, y) = motion_of(track), east_and_north(lat, lng)
    columns = {
        "x": x,
        "y": y,
        "lat": lat,
        "lng": lng,
        "seconds": motion.elapsed,
        "speed": motion.speed,
        "attention": np.full(len(x), np.nan),
    }
    if network := fitted.networks.get("transformer"):
        weights = network.attention(test.features.take(row))[0]
        columns["attention"][kept_points(track.counts, network.settings.points, len(weights))[0]] = weights
    shown = thinned(len(x), MOST_DRAWN_POINTS)
    facts = track.facts.row(0, named=True)
    places = {
        name: tuple(east_and_north(facts[f"lat:{name}"], facts[f"lng:{name}"]).tolist())
        for name in fitted.reading.places
        if facts[f"lat:{name}"] is not None
    }
    decided = answers.decided[index]
    path = pl.DataFrame(columns, nan_to_null=True)[shown]
    return Drawing(
        track.name(0),
        names[test.truth[index]],
        names[decided],
        float(answers.probabilities[index, decided]),
        path,
        places,
    )

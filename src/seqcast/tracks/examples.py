"""Labelled tracks to learn from, and splits of them that never part a group or two copies of a track."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from seqcast.tracks.features import Features
from seqcast.tracks.points import Tracks
from seqcast.tracks.ragged import Array

MOST_UNITS_TO_BALANCE = 300
"""With more units than this, dealing them out in turn balances the folds as well, and much sooner."""
FEWEST_UNITS_FOR_INTERVAL = 5


@dataclass(frozen=True)
class Examples:
    """Some rows of `features`, which all subsets share."""

    features: Features
    rows: Array
    truth: Array
    """Class numbers."""
    units: Array
    """Tracks with the same number stay on one side of every split."""
    classes: int

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: Array) -> Self:
        return replace(self, rows=self.rows[chosen], truth=self.truth[chosen], units=self.units[chosen])

    @property
    def class_counts(self) -> Array:
        return np.bincount(self.truth, minlength=self.classes)

    @property
    def unit_count(self) -> int:
        return len(np.unique(self.units))


def units_of(tracks: Tracks) -> Array:
    """A number for each track, shared by tracks of one group and by copies, through chains of both."""
    ragged, count = tracks.ragged, len(tracks)
    points = tracks.points.select("lat", "lng", position=pl.Series(ragged.position))
    path = np.add.reduceat(points.hash_rows().to_numpy(), ragged.first)
    # Tracks that never leave one spot are copies only if they also start together.
    still = np.logical_and(
        *(ragged.min(v) == ragged.max(v) for v in (points["lat"].to_numpy(), points["lng"].to_numpy()))
    )
    keys = tracks.facts.select("group", path=pl.Series(path), moment=pl.col("start") * pl.Series(still))
    firsts = keys.with_row_index().select(
        copy=pl.col("index").min().over("path", "moment"),
        group=pl.when(pl.col("group").is_null()).then("index").otherwise(pl.col("index").min().over("group")),
    )
    links = np.tile(np.arange(count), 2), firsts.to_numpy().T.ravel().astype(np.int64)
    return connected_components(coo_array((np.ones(2 * count), links), shape=(count, count)), directed=False)[1]


def folds(examples: Examples, count: int, seed: int) -> list[Array]:
    """Up to `count` masks of held-out tracks, with the classes in proportion, the most useful first."""
    units = np.unique(examples.units, return_inverse=True)[1]
    table = np.zeros((units.max() + 1, examples.classes))
    np.add.at(table, (units, examples.truth), 1)
    shares = table / np.maximum(table.sum(axis=0), 1)
    shuffled = np.random.default_rng(seed).permutation(len(table))
    assign = _deal if len(table) > MOST_UNITS_TO_BALANCE else _balance
    fold_of_unit = np.empty(len(table), dtype=np.int64)
    fold_of_unit[shuffled] = assign(shares[shuffled], count)

    def flaws(held: Array) -> tuple[int, int, bool, float]:
        absent = [examples.classes - len(np.unique(examples.truth[side])) for side in (~held, held)]
        too_few = len(np.unique(units[held])) < FEWEST_UNITS_FOR_INTERVAL
        return absent[0], absent[1], too_few, abs(held.mean() - 1 / count)

    return sorted((fold_of_unit[units] == fold for fold in np.unique(fold_of_unit)), key=flaws)


def _deal(shares: Array, count: int) -> Array:
    order = np.lexsort((-shares.max(axis=1), shares.argmax(axis=1)))
    return np.argsort(order) % count


def _balance(shares: Array, count: int) -> Array:
    """Each unit, the weightiest first, joins the fold that has least of its classes."""
    filled, fold_of_unit = np.zeros((count, shares.shape[1])), np.empty(len(shares), dtype=np.int64)
    for unit in np.argsort(-shares.max(axis=1), kind="stable"):
        fold_of_unit[unit] = np.argmin(filled @ (shares[unit] + 1e-9))
        filled[fold_of_unit[unit]] += shares[unit]
    return fold_of_unit

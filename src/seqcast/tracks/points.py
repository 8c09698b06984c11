"""A standard table to tracks: each one's points in time order, with every repair counted."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from seqcast.tables import Repair
from seqcast.tables.ids import series_numbers, sorting_order
from seqcast.tables.options import repaired
from seqcast.tracks.coordinates import MILLION, in_millionths
from seqcast.tracks.ragged import Array, Ragged

LAT, LNG = pl.col("lat"), pl.col("lng")


@dataclass(frozen=True)
class Tracks:
    facts: pl.DataFrame
    """One row a track, in the order of the ids: the standard table's columns for whole tracks, `start`, and
    `labels`, the number of different labels on its rows."""
    points: pl.DataFrame
    """`time` in microseconds, `lat`, `lng`, the `point:` columns, and the `row` of the standard table."""
    counts: Array
    """Points in each track. 0 where none was usable."""

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def ragged(self) -> Ragged:
        return Ragged(self.counts)

    @property
    def ids(self) -> pl.DataFrame:
        return self.facts.select(pl.selectors.starts_with("id:")).rename(lambda name: name.removeprefix("id:"))

    def take(self, tracks: Array) -> Self:
        if len(tracks) and (np.diff(tracks) == 1).all():
            points = self.points[int(self.ragged.first[tracks[0]]) : int(self.ragged.last[tracks[-1]]) + 1]
            return type(self)(self.facts.slice(int(tracks[0]), len(tracks)), points, self.counts[tracks])
        return type(self)(self.facts[tracks], self.points[self.ragged.points_of(tracks)], self.counts[tracks])

    def usable(self) -> Self:
        """Without the tracks that have no point."""
        return type(self)(self.facts.filter(self.counts > 0), self.points, self.counts[self.counts > 0])

    def name(self, track: int) -> str:
        return ", ".join(map(str, self.ids.row(track)))


def gather(standard: pl.DataFrame) -> tuple[Tracks, list[Repair]]:
    """The result does not depend on the order of the rows, and no track's depends on another's."""
    ids = [name for name in standard.columns if name.startswith("id:")]
    table = standard.with_columns(pl.col("time").dt.epoch("us")).with_row_index("row")
    nameless = table.select(pl.all_horizontal(pl.col(ids).is_null())).to_series()
    repairs = repaired(nameless.sum(), "point(s) without a track id left out")
    table = table.filter(~nameless) if repairs else table
    table = table.with_columns(track=_track_numbers(table.select(ids)))
    own = [name for name in table.columns if name.startswith("point:")]
    points = _sound(table.select("track", "row", "time", "lat", "lng", *own), repairs)
    points = _in_order(points, repairs)
    facts = _facts(table.drop("row", "time", "lat", "lng", *own))
    counts = np.bincount(points["track"].to_numpy(), minlength=len(facts))
    starts = pl.Series(Ragged(counts).first).set(pl.Series(counts == 0), None)
    tracks = Tracks(facts.with_columns(start=points["time"].gather(starts)), points.drop("track").rechunk(), counts)
    for size, what in (
        (0, "with no usable point, which cannot be classified"),
        (1, "of one point, with no motion to go by"),
    ):
        if len(chosen := np.flatnonzero(counts == size)):
            repairs += repaired(len(chosen), f"track(s) {what}, such as {tracks.name(int(chosen[0]))!r}")
    return tracks, repairs


def _track_numbers(ids: pl.DataFrame) -> Array:
    """In an order that is the same whether the ids are numbers or their text."""
    if ids.is_empty():
        return np.zeros(0, dtype=np.int64)
    numbers = series_numbers(ids)
    some_row = np.empty(numbers.max() + 1, dtype=np.int64)
    some_row[numbers] = np.arange(len(numbers))
    texts = [pl.col(name).cast(pl.String) for name in ids.columns]
    keys = [key for text in texts for key in (text.str.len_chars(), text)]
    return np.argsort(ids[some_row].select(pl.arg_sort_by(keys)).to_series().to_numpy())[numbers]


def _facts(table: pl.DataFrame) -> pl.DataFrame:
    """Where a track's rows disagree the least value counts, so that their order cannot matter."""
    changes = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    table = table.filter(changes)
    labels = pl.col("label").cast(pl.String).str.to_lowercase().drop_nulls().n_unique()
    return table.group_by("track").agg(pl.all().min(), labels=labels).sort("track").drop("track")


def _sound(points: pl.DataFrame, repairs: list[Repair]) -> pl.DataFrame:
    def holds(condition: pl.Expr) -> bool:
        return points.select(condition.any()).item()

    def in_most_of_track(condition: pl.Expr) -> pl.Expr:
        return condition.filter((LAT != 0) | (LNG != 0)).mean().over("track") > 0.5

    def leave_out(condition: pl.Expr, what: str) -> pl.DataFrame:
        faulty = points.select(condition.fill_null(False)).to_series()
        repairs.extend(repaired(faulty.sum(), what))
        return points.filter(~faulty) if faulty.any() else points

    # A row with nothing in it stands for a broken or empty track, which is counted as such.
    points = (
        points.filter(pl.any_horizontal(pl.col("time", "lat", "lng").is_not_null()))
        if points["lat"].has_nulls()
        else points
    )
    points = leave_out(LAT.is_null() | LNG.is_null(), "point(s) without coordinates left out")
    if holds(large := in_millionths(LAT, LNG)):
        points = points.with_columns(pl.col("lat", "lng") / pl.when(in_most_of_track(large)).then(MILLION).otherwise(1))
    if holds(past_180 := (LNG > 180) & (LNG <= 360)):
        runs_to_360 = past_180 & in_most_of_track(LNG > 160)
        points = points.with_columns(lng=pl.when(runs_to_360).then(LNG - 360).otherwise(LNG))
    points = leave_out((LAT.abs() > 90) | (LNG.abs() > 180), "point(s) with impossible coordinates left out")
    if holds(zero := (LAT == 0) & (LNG == 0)):
        is_really_there = in_most_of_track((LAT.abs() < 0.1) & (LNG.abs() < 0.1)).fill_null(False)
        points = leave_out(zero & ~is_really_there, "point(s) at 0,0, which stands for unknown, left out")
    return leave_out(pl.col("time").is_null(), "untimed point(s) left out")


def _in_order(points: pl.DataFrame, repairs: list[Repair]) -> pl.DataFrame:
    order = sorting_order(points["track"].to_numpy(), points["time"].to_numpy())
    points = points if order is None else points[order]
    repeats = (np.diff(points["track"].to_numpy()) == 0) & (np.diff(points["time"].to_numpy()) == 0)
    if not repeats.any():
        return points
    repairs += repaired(repeats.sum(), "point(s) at a repeated time left out")
    tied = np.flatnonzero(np.append(repeats, False) | np.append(False, repeats))
    keys = [name for name in points.columns if name != "row"]
    rivals = points[tied].with_columns(place=tied).sort(keys, nulls_last=True)
    keep = np.ones(len(points), dtype=bool)
    keep[tied] = False
    keep[rivals.unique(["track", "time"], keep="first")["place"].to_numpy()] = True
    return points.filter(keep)

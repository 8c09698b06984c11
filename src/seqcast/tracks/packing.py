"""Write tracks as the packed courier file."""

import os
from pathlib import Path

import polars as pl

from seqcast.errors import InputError, unknown_name
from seqcast.store.atomic import PathLike, atomic_file
from seqcast.tables import ReadOptions, Source
from seqcast.tracks import names, packed
from seqcast.tracks.checks import check_not_swapped
from seqcast.tracks.coordinates import MILLION
from seqcast.tracks.reading import Understood, require_points, understand
from seqcast.tracks.roles import Names, Places, Roles

_POINT_COLUMNS = (("speed", "v", "速度"), ("accuracy", "acc", "精度"), ("provider", "定位方式"))


def write_packed(
    source: Source,
    path: PathLike,
    *,
    id: Names = None,
    label: str | None = None,
    group: str | None = None,
    places: Places = None,
    checkpoints: Names = None,
    time: str | None = None,
    lat: str | None = None,
    lng: str | None = None,
) -> None:
    """One order a row. The places are pickup, arrival, shop and customer; the group goes in column 1."""
    if isinstance(source, str | os.PathLike) and Path(source).resolve() == Path(path).resolve():
        raise InputError(f"{path} is the input, and would be overwritten. Give another name.")
    roles = Roles.of(id, places=places, checkpoints=checkpoints, label=label, group=group, time=time, lat=lat, lng=lng)
    understood = understand(source, roles, ReadOptions(), features=False)
    require_points(understood)
    check_not_swapped(understood, roles)
    with atomic_file(path) as scratch:
        pack(understood).write_csv(scratch, separator="\t")


def pack(understood: Understood) -> pl.DataFrame:
    """The fifteen columns of the packed file."""
    tracks, reading, facts = understood.tracks, understood.reading, understood.tracks.facts
    for name in reading.places:
        if name not in packed.PLACES:
            raise unknown_name("place in a packed file called", name, packed.PLACES)
    if len(reading.ids) > 1:
        raise InputError("A packed file has one id column. Join the id columns into one first.")
    if (tracks.points["time"] <= 0).any():
        raise InputError(
            "A packed file holds Unix times above 0, and some points are at 0 or before. "
            "Give the points their real dates, or keep the point table."
        )
    places = [
        (pl.col(f"{axis}:{name}") * MILLION if name in reading.places else pl.lit(0.0))
        .round()
        .fill_null(0)
        .cast(pl.Int64)
        .alias(f"{name}_{axis}")
        for name in packed.PLACES
        for axis in ("lng", "lat")
    ]
    checkpoints = [_seconds(pl.col(f"checkpoint:{name}")).fill_null("0") for name in reading.checkpoints]
    carried = _carried(understood)
    return facts.select(
        tracks.ids.to_series(),
        *carried[:2],
        *places,
        carried[2],
        pl.when(pl.col("labels") == 1).then("label").alias("label"),
        points=_joined_points(understood),
        checkpoints=pl.concat_str(checkpoints, separator=",") if checkpoints else pl.lit(None, dtype=pl.String),
    )


def _carried(understood: Understood) -> list[pl.Series | pl.Expr]:
    """The columns that a packed file carries along: its own, or else the group."""
    opened, tracks, group = understood.opened, understood.tracks, understood.reading.group
    if opened.layout == "packed file":
        rows = tracks.points["row"].gather(pl.Series(tracks.ragged.first).set(pl.Series(tracks.counts == 0), None))
        first = 1 + len(packed.POINT_FIELDS)
        return [column.gather(rows) for column in opened.points.get_columns()[first : first + 3]]
    spare = [pl.lit(0).alias(f"unused_{place}") for place in packed.CARRIED]
    return [pl.col("group").alias(group), *spare[1:]] if group and group not in understood.reading.ids else [*spare]


def _joined_points(understood: Understood) -> pl.Series:
    tracks, source = understood.tracks, understood.opened.points
    own = [
        pl.lit(source[found[0]].gather(tracks.points["row"]))
        .cast(pl.String)
        .str.replace_all(r"[+,\s]", "")
        .fill_null("")
        if (found := names.first_named(wanted, source.columns))
        else pl.lit("")
        for wanted in _POINT_COLUMNS
    ]
    point = pl.concat_str(_seconds(pl.col("time")), "lat", "lng", *own, separator=",")
    joined = (
        tracks.points.select(track=tracks.ragged.track, text=point).group_by("track").agg(pl.col("text").str.join("+"))
    )
    every_track = pl.select(track=pl.int_range(len(tracks)))
    return every_track.join(joined, on="track", how="left", maintain_order="left")["text"]


def _seconds(microseconds: pl.Expr) -> pl.Expr:
    return (microseconds / 1e6).round(6).cast(pl.String).str.strip_suffix(".0")

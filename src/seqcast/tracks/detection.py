"""Look at a table of points once, and decide how it is read."""

import re
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from seqcast.errors import InputError
from seqcast.tables import ReadOptions, is_row_counter, match_column
from seqcast.tables.dates import looks_like_date
from seqcast.tables.names import list_columns, words
from seqcast.tracks import lists, names, packed
from seqcast.tracks.clocks import Clock
from seqcast.tracks.coordinates import as_number
from seqcast.tracks.gpx import TRACK
from seqcast.tracks.labels import as_category
from seqcast.tracks.roles import Column, Reading, Roles
from seqcast.tracks.sources import Opened, find_id

MOST_FEATURES = 64
MOST_POINT_CATEGORIES, MOST_TRACK_CATEGORIES = 12, 64
LEAST_VARYING_SHARE = 0.05
"""Of the tracks. A column that varies in fewer describes whole tracks, and has a few faulty rows."""
SAMPLE_POINTS = 300_000

_NUMBERING = re.compile(
    r"(.* )?(id|idx|index|seq|sequence|row|rowid|fid|objectid|序号)|(point|row|seq) (no|number)|unnamed.*"
    r"|year|month|day|hour|minute|second|weekday|年|月|日|时|分|秒"
)
_MOMENT = re.compile(r"date|time|stamp|epoch|unix|\b(ts|at|days)\b|时间|日期")


def detect(opened: Opened, roles: Roles, options: ReadOptions) -> Reading:
    """The roles of the columns. `with_features` adds those that a model learns from."""
    points = opened.points

    def named(name: str) -> str:
        return match_column(opened.renamed.get(name, name), points.columns)

    lat, lng = _coordinates(opened, roles, named)
    found_id = opened.own_id or find_id(points)
    ids = tuple(map(named, roles.ids)) or (found_id or TRACK,)
    label = named(roles.label) if roles.label else next(iter(names.first_named(names.LABELS, points.columns)), None)
    if label in ids or label in (lat, lng):
        raise InputError(
            f"The column {label!r} cannot be both the label and an id or a coordinate. Name another with --label."
        )
    places = {name: (named(pair[0]), named(pair[1])) for name, pair in roles.places.items()}
    checkpoints = list(map(named, roles.checkpoints))
    if opened.layout == "packed file":
        places = {name: (f"{name}_lat", f"{name}_lng") for name in packed.PLACES} | places
        checkpoints = checkpoints or [name for name in points.columns if name.startswith(packed.CHECKPOINT_PREFIX)]
    spoken_for = [*ids, lat, lng, *filter(None, [label]), *checkpoints, lists.NUMBER, lists.OWN_TIME]
    return Reading(
        ids=ids,
        by_file=not roles.ids and (found_id is None or (opened.own_id == TRACK and opened.layout != "JSON lists")),
        time=_time(opened, points.drop(spoken_for, strict=False), roles.time and named(roles.time), ids, options),
        interval=roles.interval,
        lat=lat,
        lng=lng,
        label=label,
        group=roles.group and named(roles.group),
        columns=(),
        places=places,
        checkpoints={name: _checkpoint(points, name, options) for name in checkpoints},
    )


def with_features(reading: Reading, opened: Opened, roles: Roles) -> tuple[Reading, list[str]]:
    """The reading with the file's own feature columns, and a notice of those that were passed over."""
    points, asked = opened.points, [match_column(name, opened.points.columns) for name in roles.features]
    never = {
        reading.label,
        reading.lat,
        reading.lng,
        *(reading.time.columns.values() if reading.time else ()),
        *reading.checkpoints,
    }
    spoken_for = {
        *never,
        *reading.ids,
        reading.group,
        lists.NUMBER,
        lists.OWN_TIME,
        *(name for pair in reading.places.values() for name in pair),
    }
    candidates = [name for name in points.columns if name in asked or name not in spoken_for]
    sample = _sample(points, reading.ids) if candidates else points
    columns, constant = [], []
    for name in candidates:
        share = _varying_share(sample, name)
        if (
            name in never
            or points[name].dtype.is_nested()
            or _is_time_or_counter(sample, name, share > 0, name in asked)
        ):
            if name in asked:
                raise InputError(
                    f"{name!r} is the label, a time, a coordinate or a row counter, and those are never "
                    "features. Leave it out of --feature."
                )
        elif opened.layout == "packed file" and name in packed.POINT_FIELDS:
            columns.append(Column(name, True, packed.PROVIDERS if name == "provider" else None))
        elif share >= LEAST_VARYING_SHARE or (share > 0 and names.is_point_reading(name)):
            column = _column(points[name], per_point=True)
            # Text with hundreds of values is a remark or a name, not a category.
            if name in asked or column.categories is None or sample[name].n_unique() <= 100:
                columns.append(column)
        elif name in asked:
            columns.append(_column(points[name], per_point=False))
        elif points[name].count() and (points[name] != points[name].drop_nulls()[0]).any():
            constant.append(name)
    if len(columns) > MOST_FEATURES:
        raise InputError(
            f"There are {len(columns)} feature columns, and the limit is {MOST_FEATURES}. Remove some from the table."
        )
    notice = (
        f"Not used, as they do not vary within tracks: {', '.join(constant[:20])}. "
        "Add one with --feature, unless it gives the label away, or a pair of coordinates with --place."
    )
    return replace(reading, columns=tuple(columns)), [notice] if constant else []


def _coordinates(opened: Opened, roles: Roles, named: Callable[[str], str]) -> tuple[str, str]:
    columns = opened.points.columns
    lat = named(roles.lat) if roles.lat else names.latitude_among(columns)
    lng = named(roles.lng) if roles.lng else names.longitude_among(columns)
    if lat is None or lng is None or lat == lng:
        raise InputError(
            f"Cannot find the latitude and longitude in {opened.name}. Name them with --lat and --lng. "
            f"{list_columns(columns)}"
        )
    if opened.layout == "JSON lists":
        first, second = (as_number(opened.points[name]).abs().quantile(0.5) or 0 for name in (lng, lat))
        if first <= 90 < second <= 180:
            return lng, lat
    return lat, lng


def _time(
    opened: Opened, rest: pl.DataFrame, named: str | None, ids: tuple[str, ...], options: ReadOptions
) -> Clock | None:
    if opened.layout in ("packed file", "GPX") and not named:
        return Clock({"stamp": "time"}, "unix")
    if opened.layout == "JSON lists":
        return Clock.find(rest, named, options) if rest.width else None
    clock = Clock.find(opened.points if named else rest, named, options) if rest.width or named else None
    if clock is None:
        raise InputError(f"Cannot find the time of each point in {opened.name}. Name its column with --time.")
    # An order's own times, such as when it was placed, may stand before the points' time.
    found = clock
    while not named and ids[0] in opened.points.columns:
        sample = _sample(opened.points.select(*ids, *found.columns.values()), ids)
        if any(_varying_share(sample, name) for name in found.columns.values()):
            return found
        rest = rest.drop(found.columns.values())
        if not rest.width or (found := Clock.find(rest, None, options)) is None:  # type: ignore[assignment]
            break
    return clock


def _checkpoint(points: pl.DataFrame, name: str, options: ReadOptions) -> Clock:
    known = points.select(name).drop_nulls()
    if known.is_empty() or known[name].dtype == pl.Datetime:
        return Clock({"stamp": name}, "unix")
    try:
        clock = Clock.find(known.unique(maintain_order=True), name, options)
    except InputError as error:
        raise InputError(str(error).replace("--time", "--checkpoint")) from None
    assert clock is not None
    return clock


def _sample(points: pl.DataFrame, ids: tuple[str, ...]) -> pl.DataFrame:
    """Whole tracks, chosen by their ids and not by their place in the file."""
    if ids[0] not in points.columns:
        return points.with_columns(pl.lit(0).alias(" track"))
    track = points.select(ids).hash_rows()
    every = min(len(points) // SAMPLE_POINTS, track.n_unique() // 200) + 1
    return points.with_columns(track.alias(" track")).filter(track % every == 0)


def _varying_share(sample: pl.DataFrame, name: str) -> float:
    if sample[name].dtype.is_nested():
        return 0
    values = pl.col(name).drop_nulls()
    tracks = sample.group_by(" track").agg(varies=values.n_unique() > 1, several=values.len() > 1)
    return float(tracks["varies"].sum()) / max(float(tracks["several"].sum()), 1)


def _is_time_or_counter(sample: pl.DataFrame, name: str, varies: bool, is_asked: bool) -> bool:
    values = sample[name].drop_nulls()
    if values.dtype in (pl.Date, pl.Datetime, pl.Time, pl.Binary):
        return True
    if values.is_empty():
        return False
    if values.dtype == pl.String:
        return all(looks_like_date(cell) or re.match(r"\d\d?:\d\d", cell) for cell in values.head(20))
    if not values.dtype.is_numeric():
        return False
    middle = values.cast(pl.Float64).quantile(0.5) or 0
    if (middle > 25_000 and _MOMENT.search(words(name))) or (varies and (9e8 < middle < 3e9 or 9e11 < middle < 3e12)):
        return True
    if not varies:
        return False
    # A counter stays one when the rows are shuffled: in each track it is whole, and never the same twice.
    each = sample.select(" track", value=pl.col(name).cast(pl.Float64)).group_by(" track")
    counts = each.agg(((pl.col("value").sort().diff() == 1).sum()).alias("ones"), steps=pl.len() - 1)
    is_counter = counts["ones"].sum() >= 0.95 * float(counts["steps"].sum()) or is_row_counter(values.sort())
    return is_counter or (not is_asked and _NUMBERING.fullmatch(words(name)) is not None)


def _column(values: pl.Series, per_point: bool) -> Column:
    if values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Duration):
        return Column(values.name, per_point)
    counts = values.to_frame("value").drop_nulls().group_by("value").len()
    counts = (
        counts.group_by(as_category(counts["value"]))
        .agg(pl.col("len").sum())
        .sort("len", "value", descending=[True, False])
    )
    return Column(
        values.name,
        per_point,
        tuple(counts["value"].head(MOST_POINT_CATEGORIES if per_point else MOST_TRACK_CATEGORIES)),
    )

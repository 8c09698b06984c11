"""The packed courier file: one order a row, its columns known by their position."""

import polars as pl

from seqcast.errors import InputError
from seqcast.tables import Repair
from seqcast.tables.options import repaired
from seqcast.tracks.clocks import from_unix
from seqcast.tracks.coordinates import place_in_degrees
from seqcast.tracks.names import latitude_among
from seqcast.tracks.roles import MOST_CHECKPOINTS

PLACES = ("pickup", "arrival", "shop", "customer")
PROVIDERS = ("gps", "ios", "network", "fail")
POINT_FIELDS = ("time", "lat", "lng", "speed", "accuracy", "provider")
ID, FIRST_PLACE, LABEL, POINTS, CHECKPOINTS = 0, 3, 12, 13, 14
CARRIED = (1, 2, 11)
CHECKPOINT_PREFIX = "checkpoint_"
POINT_PATTERN = r"(^|\+)\s*\d[\d.]*,\s*-?[\d.]+,\s*-?[\d.]+,[^,+]*,[^,+]*,[^,+]*(\+|$)"


def is_packed(frame: pl.DataFrame) -> bool:
    holding = [
        place
        for place, column in enumerate(frame.head(1000))
        if column.dtype == pl.String and column.drop_nulls().head(100).str.contains(POINT_PATTERN).any()
    ]
    if holding and POINTS not in holding and latitude_among(frame.columns) is None:
        raise InputError(
            f"This looks like a packed file, but its points are in column {holding[0]}, counting from 0. "
            f"They belong in column {POINTS}, after the id, two columns, four places, one more and the label."
        )
    return POINTS in holding


def unpack_orders(orders: pl.DataFrame, repairs: list[Repair]) -> pl.DataFrame:
    """One row a point, with the places in degrees and the checkpoints as times, under fixed names."""
    facts = [orders.to_series(LABEL).alias("label"), *_places(orders, repairs), *_checkpoints(orders, repairs)]
    taken = {*POINT_FIELDS, *(column.name for column in facts)}
    own = [orders.to_series(place) for place in (ID, *CARRIED, *range(CHECKPOINTS + 1, orders.width))]
    own = [column.alias(f"{column.name}_2") if column.name in taken else column for column in own]
    points = _points(orders.to_series(POINTS), repairs)
    by_order = pl.DataFrame([*own, *facts])[points["row"]]
    return pl.DataFrame([by_order.to_series(0), *points.drop("row"), *by_order.get_columns()[1:]])


def _points(cells: pl.Series, repairs: list[Repair]) -> pl.DataFrame:
    # The plus of 1e+06 does not end a point.
    pieces = cells.fill_null("").str.strip_chars(" +").str.replace_all(r"(\d[eE])\+", "$1").str.split("+")
    points = pieces.to_frame("text").with_row_index("row").explode("text")
    fields = points["text"].str.splitn(",", len(POINT_FIELDS)).struct.rename_fields(POINT_FIELDS).struct.unnest()
    numbers = pl.exclude("provider").str.strip_chars().cast(pl.Float64, strict=False)
    fields = fields.select(pl.when(numbers.is_finite()).then(numbers), pl.col("provider").str.strip_chars())
    is_whole = pl.all_horizontal(pl.all().exclude("speed", "accuracy").is_not_null())
    sound = fields.select(is_whole & ~pl.col("provider").str.contains(",", literal=True)).to_series()
    broken = points.filter(~sound & (points["text"] != ""))
    if len(broken):
        row, text = broken.row(0)
        repairs += repaired(len(broken), f"broken point(s) left out, the first in data row {row + 1}: {text[:60]!r}")
    # An order keeps one empty point where all are broken, so that it is reported and not lost.
    fields = fields.select(pl.when(sound).then(pl.all())).with_columns(
        points["row"], pl.col("provider").replace("", None)
    )
    return fields.filter(sound | pl.col("row").is_first_distinct())


def _places(orders: pl.DataFrame, repairs: list[Repair]) -> list[pl.Series]:
    columns = []
    for number, name in enumerate(PLACES):
        lng, lat = (orders.to_series(FIRST_PLACE + 2 * number + offset) for offset in (0, 1))
        lat, lng = place_in_degrees(lat, lng, name, repairs)
        columns += [lat.alias(f"{name}_lat"), lng.alias(f"{name}_lng")]
    return columns


def _checkpoints(orders: pl.DataFrame, repairs: list[Repair]) -> list[pl.Series]:
    if orders.width <= CHECKPOINTS:
        return []
    lists = orders.to_series(CHECKPOINTS).cast(pl.String).str.strip_chars().str.split(",")
    lengths = lists.list.len().fill_null(0).to_numpy()
    repairs += repaired(
        (lengths > MOST_CHECKPOINTS).sum(), f"order(s) cut to their first {MOST_CHECKPOINTS} checkpoints"
    )
    texts = [
        lists.list.get(place, null_on_oob=True).str.strip_chars()
        for place in range(min(lengths.max(), MOST_CHECKPOINTS))
    ]
    times = [from_unix(text).alias(f"{CHECKPOINT_PREFIX}{number}") for number, text in enumerate(texts, start=1)]
    unread = sum(
        text.filter(time.is_null() & ~text.is_in(["", "0"])).count() for text, time in zip(texts, times, strict=True)
    )
    repairs += repaired(unread, "checkpoint(s) that are not Unix times read as unknown")
    return times

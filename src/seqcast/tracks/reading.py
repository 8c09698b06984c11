"""Read tracks from any source."""

from dataclasses import dataclass

import polars as pl

from seqcast.errors import InputError
from seqcast.tables import ReadOptions, Repair, Source, like
from seqcast.tables.names import free_name, list_columns
from seqcast.tracks import lists
from seqcast.tracks.detection import detect, with_features
from seqcast.tracks.features import motion_of
from seqcast.tracks.gpx import TRACK
from seqcast.tracks.points import Tracks, gather
from seqcast.tracks.roles import USUAL_INTERVAL, Names, Reading, Roles
from seqcast.tracks.sources import Opened, open_source
from seqcast.tracks.standard import standardize

FASTEST = 1000
"""Metres a second."""


@dataclass(frozen=True)
class Understood:
    """A source, how it was read, and its tracks."""

    opened: Opened
    reading: Reading
    tracks: Tracks
    time_type: pl.DataType
    repairs: tuple[Repair, ...]
    notices: tuple[str, ...] = ()

    def table(self) -> pl.DataFrame:
        """One row a point: `track`, `time`, `lat`, `lng`, then the source's other columns."""
        ids, points, reading = self.tracks.ids, self.tracks.points, self.reading
        track = (
            ids.to_series()
            if ids.width == 1
            else ids.select(pl.concat_str(pl.all(), separator="/", ignore_nulls=True)).to_series()
        )
        clean = [
            track.gather(self.tracks.ragged.track).alias(TRACK),
            points["time"].cast(self.time_type),
            points["lat"],
            points["lng"],
        ]
        used = [
            reading.lat,
            reading.lng,
            lists.NUMBER,
            lists.OWN_TIME,
            *(reading.time.columns.values() if reading.time else ()),
        ]
        rest = self.opened.points.drop(*used, *(reading.ids if ids.width == 1 else ()), strict=False)
        fixed = {column.name for column in clean}
        rest = rest.rename({name: free_name(name, set(rest.columns)) for name in fixed & set(rest.columns)})
        return pl.DataFrame([*clean, *(rest[points["row"]] if rest.width else ())])


def understand(source: Source, roles: Roles, options: ReadOptions, features: bool = True) -> Understood:
    """Detect how the source is read, and read it."""
    opened = open_source(source, options, [*roles.ids, *filter(None, [roles.label, roles.group])])
    reading, notices = detect(opened, roles, options), list[str]()
    if features:
        reading, notices = with_features(reading, opened, roles)
    if opened.layout == "JSON lists" and opened.points[lists.OWN_TIME].count() == 0:
        notices.append(
            f"The lists hold no times, so their points are taken as {roles.interval:g} s apart. "
            "Change that with --interval."
        )
    understood = _gathered(opened, reading, options, notices)
    repeated = len(opened.points) - len(understood.tracks.points)
    if (
        reading.by_file
        and opened.own_id is None
        and understood.tracks.counts.sum()
        and _jumps_about(understood.tracks, repeated)
    ):
        raise InputError(
            f"{opened.name} seems to hold several tracks, but no column is named like an id. "
            f"Name it with --id. {list_columns(opened.points.columns)}"
        )
    return understood


def apply_reading(source: Source, reading: Reading, options: ReadOptions, usual_sheet: str | None = None) -> Understood:
    """Read the source as the training file was read."""
    texts = [*reading.ids, *filter(None, [reading.label, reading.group])]
    opened = open_source(source, options, texts, by_file=reading.by_file, usual_sheet=usual_sheet)
    return _gathered(opened, reading, options, [])


def require_points(understood: Understood) -> None:
    if not understood.tracks.counts.any():
        raise InputError(
            f"No point in {understood.opened.name} is usable. {' '.join(map(str, understood.repairs[-6:]))} "
            f"Check that {understood.reading.lat!r} is the latitude and {understood.reading.lng!r} the "
            "longitude, in degrees or millionths, and that each point has a time."
        )


def read_tracks(
    source: Source,
    *,
    id: Names = None,
    time: str | None = None,
    lat: str | None = None,
    lng: str | None = None,
    interval: float = USUAL_INTERVAL,
    sheet: str | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
) -> pl.DataFrame:
    """The points, in order and repaired: `track`, `time`, `lat`, `lng`, then the rest.

    A pandas table gives a pandas table.
    """
    roles = Roles.of(id, interval=interval, time=time, lat=lat, lng=lng)
    understood = understand(
        source, roles, ReadOptions(sheet=sheet, encoding=encoding, date_order=date_order), features=False
    )
    require_points(understood)
    return like(understood.table(), source)


def _gathered(opened: Opened, reading: Reading, options: ReadOptions, notices: list[str]) -> Understood:
    standard, applied = standardize(opened, reading, options)
    tracks, ordered = gather(standard)
    return Understood(
        opened, reading, tracks, standard["time"].dtype, (*opened.repairs, *applied, *ordered), tuple(notices)
    )


def _jumps_about(tracks: Tracks, left_out: int) -> bool:
    """Whether what was read as one track looks like several at once."""
    count, too_fast = len(tracks.points), (motion_of(tracks).speed > FASTEST).sum()
    return count > 2 and bool(left_out > 2 * count or too_fast > 0.2 * count)

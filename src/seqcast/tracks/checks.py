"""What stops training, because the model would learn from something other than what was meant."""

import shlex

import numpy as np
import polars as pl

from seqcast.errors import InputError
from seqcast.tables import ReadOptions
from seqcast.tables.marks import check_marks
from seqcast.tracks import names
from seqcast.tracks.labels import as_category
from seqcast.tracks.motion import metres, on_sphere
from seqcast.tracks.points import Tracks
from seqcast.tracks.reading import Understood, require_points
from seqcast.tracks.roles import Roles
from seqcast.tracks.sources import Opened

FAR = 30 * 60 * 10**6
"""Microseconds outside a track: half of the hour that zones usually differ by."""
FAR_PLACE = 20_000
"""Metres. A place nearer to its tracks than this is never taken for a swapped one."""


def check_training(understood: Understood, roles: Roles, options: ReadOptions) -> None:
    require_points(understood)
    opened, reading, facts = understood.opened, understood.reading, understood.tracks.facts
    if opened.layout == "point table":
        check_marks(opened.points.columns, options)
    if opened.labelled_by_folder and not roles.label:
        _check_one_label(opened)
    for name in roles.places:
        if not facts[f"lat:{name}"].count():
            lat, lng = reading.places[name]
            raise InputError(
                f"The place {name!r} is never usable. Check that {lat!r} is its latitude and {lng!r} its "
                "longitude: --place takes NAME=LAT_COL:LNG_COL."
            )
    check_not_swapped(understood, roles)
    if roles.checkpoints:
        for name in reading.checkpoints:
            if not facts[f"checkpoint:{name}"].count():
                raise InputError(f"The checkpoint {name!r} holds no usable time. Fill it, or leave out --checkpoint.")
        _check_zones(understood, options)


def check_not_swapped(understood: Understood, roles: Roles) -> None:
    tracks = understood.tracks.usable()
    for name in roles.places:
        if not tracks.facts[f"lat:{name}"].count():
            continue
        lat, lng = understood.reading.places[name]
        given = _usual_distance(tracks, f"lat:{name}", f"lng:{name}")
        swapped = _usual_distance(tracks, f"lng:{name}", f"lat:{name}")
        if given > max(FAR_PLACE, 10 * swapped):
            raise InputError(
                f"The place {name!r} lies about {given / 1000:,.0f} km from its tracks, but {swapped / 1000:,.1f} km "
                f"with its latitude and longitude swapped. Give --place {shlex.quote(f'{name}={lng}:{lat}')}."
            )


def _usual_distance(tracks: Tracks, lat: str, lng: str) -> float:
    """The median, in metres, from a place to the nearer end of its track."""
    place = on_sphere(tracks.facts[lat].to_numpy(), tracks.facts[lng].to_numpy())
    ends = (tracks.points[rows] for rows in (tracks.ragged.first, tracks.ragged.last))
    first, last = (metres(on_sphere(end["lat"].to_numpy(), end["lng"].to_numpy()), place) for end in ends)
    return float(np.nanmedian(np.minimum(first, last)))


def _check_one_label(opened: Opened) -> None:
    points = opened.points
    for name in names.first_named(names.LABELS[2:], points.columns):
        pairs = points.select("label", name).drop_nulls().unique().sort(pl.all())
        if len(differing := pairs.filter(as_category(pairs["label"]) != as_category(pairs[name]))):
            subfolder, own = differing.row(0)
            raise InputError(
                f"The subfolders of {opened.name} and the column {name!r} disagree: {subfolder}/ holds {own!r}. "
                f"Choose the subfolders with --label label, or the column with --label {name}."
            )


def _check_zones(understood: Understood, options: ReadOptions) -> None:
    reading, tracks = understood.reading, understood.tracks.usable()
    if reading.time and reading.time.numbers in ("seconds", "milliseconds"):
        return
    first, last = (tracks.points["time"].gather(ends) for ends in (tracks.ragged.first, tracks.ragged.last))
    has_zone, outside = _is_zoned(understood.time_type), {}
    for name, clock in reading.checkpoints.items():
        cells = understood.opened.points.select(name).drop_nulls().unique(maintain_order=True)
        if _is_zoned(clock.read(cells, options.date_order).dtype) != has_zone:
            times = tracks.facts[f"checkpoint:{name}"]
            outside[name] = ((times < first - FAR) | (times > last + FAR)).drop_nulls()
    if outside and (far := pl.concat(outside.values())).sum() > len(far) / 2:
        sides = [f"the checkpoints ({', '.join(outside)})", "the points"]
        bare, zoned = sides if has_zone else sides[::-1]
        raise InputError(
            f"The times of {zoned} have a zone or are Unix times, and those of {bare} have none. Read as UTC, "
            "most checkpoints lie far outside their tracks, so they may be local time. "
            f"Write the times of {bare} with their offset, such as +08:00, or Z if they are UTC."
        )


def _is_zoned(dtype: pl.DataType) -> bool:
    return getattr(dtype, "time_zone", None) is not None

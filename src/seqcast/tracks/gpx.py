"""A GPX file to a table of points. The XML parser opens nothing but the file, and expands no entity bomb."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

import polars as pl

from seqcast.errors import InputError
from seqcast.tables import limits

MOST_BYTES = 2**30
MOST_FIELDS = 64
TRACK = "track"
_OWN = {TRACK, "lat", "lng", "lon", "label", "name", "type", "cmt", "desc", "sym", "text"}


def is_gpx(path: Path) -> bool:
    return path.suffix.lower() == ".gpx"


def read_gpx(path: Path, name: str) -> pl.DataFrame:
    """Text cells, one row a point. Tracks are called `name`, and `name#2` and so on in a file of several."""
    try:
        limits.refuse_above(MOST_BYTES, path.stat().st_size, f"bytes in {name}", "Split it.")
        tracks = _tracks(path)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{name} is not a sound GPX file ({error}). Export it again, as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    names = [name if len(tracks) == 1 else f"{name}#{number}" for number in range(1, len(tracks) + 1)]
    # A track without a point keeps one empty row, so that it is reported and not lost.
    rows = [
        {TRACK: track_name} | point | facts
        for track_name, (facts, points) in zip(names, tracks, strict=True)
        for point in points or [{}]
    ] or [{TRACK: name}]
    fields = dict.fromkeys([TRACK, "time", "lat", "lng", *(field for row in rows for field in row)], pl.String)
    limits.refuse_above(MOST_FIELDS, len(fields), f"kinds of reading in {name}", "Export it with fewer.")
    return pl.DataFrame(rows, schema=fields)


def _tracks(path: Path) -> list[tuple[dict[str, str], list[dict[str, str]]]]:
    tracks, points = [], []
    with path.open("rb") as file:
        for _, element in ElementTree.iterparse(file):
            tag = _plain(element.tag)
            if tag == "trkpt":
                point = {field: text for field, text in _fields(element.iter()).items() if field not in _OWN}
                points.append(point | {"lat": element.get("lat", ""), "lng": element.get("lon", "")})
                element.clear()
            elif tag == "trk":
                facts = {field: text for field, text in _fields(element).items() if field in ("name", "type")}
                tracks.append((facts, points))
                points = []
    return tracks


def _fields(elements: Iterable[ElementTree.Element]) -> dict[str, str]:
    return {_plain(one.tag): text for one in elements if (text := (one.text or "").strip())}


def _plain(tag: str) -> str:
    return tag.rpartition("}")[2]

"""Tell a file of tracks from a file of series."""

import re
import zipfile
from pathlib import Path

import polars as pl

from seqcast.store.atomic import PathLike
from seqcast.tables import ReadOptions, find_column
from seqcast.tracks import lists, names
from seqcast.tracks.gpx import is_gpx

_HEAD_BYTES = 2**16
_CHINESE_LATITUDES = (
    name.encode(encoding) for name in ("纬度", "緯度") for encoding in ("utf-8", "gb18030", "utf-16-le")
)
_SIGN_OF_TRACKS = re.compile(
    b"|".join(
        [
            rb"(?i:l\0?a\0?t)",
            lists.LIST_PATTERN.encode(),
            rb",(?i:gps|ios|network|fail)[+\t]",
            *map(re.escape, _CHINESE_LATITUDES),
        ]
    )
)


def holds_tracks(path: PathLike, options: ReadOptions) -> bool:
    """Whether something moves in the file. Weather stations have coordinates too, but they stay put."""
    path = Path(path).expanduser()
    if path.is_dir() or is_gpx(path):
        return True
    if not path.is_file() or not _SIGN_OF_TRACKS.search(_head(path)):
        return False
    # Most files of series stop above, and need not wait for this import.
    from seqcast.tracks.sources import find_id, open_source

    opened = open_source(path, options, options.id)
    points = opened.points
    if opened.layout != "point table":
        return True
    lat, lng = names.latitude_among(points.columns), names.longitude_among(points.columns)
    if lat is None or lng is None:
        return False
    ids = [found for name in options.id if (found := find_column(name, points.columns))] or [
        *filter(None, [find_id(points)])
    ]
    positions = points.select(list(dict.fromkeys([*ids, lat, lng]))).n_unique()
    return positions > (1.5 * points.select(ids).n_unique() if ids else max(0.3 * len(points), 1))


def _head(path: Path) -> bytes:
    """Enough of a file to hold its column names, without reading it all."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if head.startswith(b"PAR1"):
            rows = pl.read_parquet(path, n_rows=20, glob=False)
            return rows.write_json().encode()
        if not head.startswith(b"PK\x03\x04"):
            return head
        with zipfile.ZipFile(path) as book:
            parts = [name for name in book.namelist() if re.search(r"sharedStrings|worksheets/sheet[^/]*xml$", name)]
            return re.sub(rb"<[^>]*>", b" ", b"".join(book.open(name).read(_HEAD_BYTES) for name in parts[:20]))
    except OSError, zipfile.BadZipFile, pl.exceptions.PolarsError:
        # The reader proper says what is wrong with it.
        return b""

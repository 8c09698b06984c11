"""A file, folder or table of any layout to one row a point."""

import os
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import polars as pl

from seqcast.errors import InputError
from seqcast.store.results import is_result
from seqcast.tables import Cells, Origin, ReadOptions, Repair, Source, limits
from seqcast.tables.cells import load_cells, type_cells
from seqcast.tables.options import repaired
from seqcast.tracks import names, packed
from seqcast.tracks.gpx import TRACK, is_gpx, read_gpx
from seqcast.tracks.lists import list_column, unpack_lists

type Layout = Literal["point table", "packed file", "JSON lists", "GPX"]

MOST_FILES = 200_000
_SUFFIXES = {".gpx", ".csv", ".tsv", ".txt", ".xlsx", ".parquet"}
_HIDDEN = re.compile(r"(^|/)(\.|__|~\$)")
_NO_CLASS = {"unlabelled", "unlabeled"}


@dataclass(frozen=True)
class Opened:
    points: pl.DataFrame
    layout: Layout
    name: str
    repairs: tuple[Repair, ...]
    own_id: str | None = None
    """The column that the layout itself tells tracks apart by."""
    renamed: dict[str, str] = field(default_factory=dict)
    """Headers of the file that `points` has under a fixed name."""
    labelled_by_folder: bool = False


def open_source(
    source: Source,
    options: ReadOptions,
    keep_text: Collection[str] = (),
    *,
    by_file: bool = False,
    usual_sheet: str | None = None,
) -> Opened:
    """Text in the `keep_text` columns, and in those named like an id or a label, stays as it is spelled.

    With `by_file`, the files of a folder never share a track. The `usual_sheet` is used if a workbook has it.
    """
    keep_text = {*keep_text, *names.IDS, *names.LABELS, TRACK}
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if path.is_dir():
            return _open_folder(path, options, keep_text, by_file, usual_sheet)
        if is_gpx(path):
            return _from_gpx(read_gpx(path, path.name), path.name, options)
    return _unpack(load_cells(source, options, keep_text, usual_sheet), options, keep_text)


def _unpack(cells: Cells, options: ReadOptions, keep_text: Collection[str]) -> Opened:
    frame, name = cells.frame, cells.origin.name
    if packed.is_packed(frame):
        by_position = [frame.columns[packed.ID], *frame.columns[packed.LABEL : packed.CHECKPOINTS + 1]]
        cells = type_cells(cells, options, {*keep_text, *by_position})
        repairs = list(cells.repairs)
        points = packed.unpack_orders(cells.frame, repairs)
        renamed = {frame.columns[packed.LABEL]: "label"}
        return Opened(points, "packed file", name, tuple(repairs), points.columns[0], renamed)
    if (lists := list_column(frame)) and not _describes_points(frame, lists):
        numbered = frame.with_row_index(TRACK, offset=1) if not names.first_named(names.IDS, frame.columns) else frame
        cells = type_cells(replace(cells, frame=numbered), options, {*keep_text, lists})
        repairs, rows = list(cells.repairs), cells.frame.drop(lists)
        own_id = next(
            (one for one in names.first_named(names.IDS, rows.columns) if rows[one].n_unique() >= 0.9 * len(rows)),
            None,
        )
        if own_id is None:
            own_id, rows = TRACK, rows.drop(TRACK, strict=False).with_row_index(TRACK, offset=1)
        return Opened(unpack_lists(rows, cells.frame[lists], repairs), "JSON lists", name, tuple(repairs), own_id)
    cells = type_cells(cells, options, keep_text)
    return Opened(cells.frame, "point table", name, cells.repairs)


def _describes_points(frame: pl.DataFrame, lists: str) -> bool:
    """Whether the rows are points, and the list, such as a planned route, only repeats beside them."""
    has_position = names.latitude_among(frame.columns) and names.longitude_among(frame.columns)
    return bool(has_position) and frame[lists].drop_nulls().n_unique() <= len(frame) / 2


def _from_gpx(text: pl.DataFrame, name: str, options: ReadOptions) -> Opened:
    cells = type_cells(Cells(text, (), Origin(name)), options, {TRACK, "time", "name", "type", "label"})
    if cells.frame["lat"].count() == 0:
        raise InputError(f"There are no track points in {name}. Export recorded tracks, not routes or waypoints.")
    return Opened(cells.frame, "GPX", name, cells.repairs, TRACK)


def _open_folder(
    folder: Path, options: ReadOptions, keep_text: Collection[str], by_file: bool, usual_sheet: str | None
) -> Opened:
    """Each file is a track, or several. Its subfolder is its class."""
    files, repairs = _track_files(folder)
    has_classes = any(map(_class_of, files))
    if all(map(is_gpx, files.values())):
        texts = [
            _labelled(read_gpx(path, name), name) if has_classes else read_gpx(path, name)
            for name, path in files.items()
        ]
        opened = _from_gpx(pl.concat(texts, how="diagonal", rechunk=True), folder.name, options)
        return replace(opened, repairs=(*repairs, *opened.repairs))
    parts = {name: open_source(path, options, keep_text, usual_sheet=usual_sheet) for name, path in files.items()}
    totals = Counter[str]()
    for repair in (repair for part in parts.values() for repair in part.repairs):
        totals[repair.what] += repair.count
    repairs += [Repair(count, what) for what, count in totals.items()]
    first = next(iter(parts.values()))
    # Parts of one table, as Spark writes them, share their tracks.
    by_file = by_file or any(map(_subfolder, files)) or (first.own_id or find_id(first.points)) is None
    tables = [_as_one_of_many(part, name) if by_file else part.points for name, part in parts.items()]
    has_classes = has_classes and not all(map(_has_label, tables))
    if has_classes:
        tables = [
            table if _has_label(table) else _labelled(table, name) for name, table in zip(parts, tables, strict=True)
        ]
    try:
        points = pl.concat(tables, how="diagonal_relaxed", rechunk=True)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"The files in {folder} do not fit one table ({str(error).splitlines()[0]}). Keep one kind of file in it."
        ) from None
    return replace(
        first,
        points=points,
        name=folder.name,
        repairs=tuple(repairs),
        own_id=TRACK if by_file else first.own_id,
        labelled_by_folder=has_classes,
    )


def find_id(points: pl.DataFrame) -> str | None:
    """The first column that is named like an id, and does not number the points."""
    sample = points.head(200_000)
    for name in names.first_named(names.IDS, points.columns):
        if points[name].count() and (
            sample[name].n_unique() <= 0.9 * len(sample)
            or len(sample) == 1
            or points[name].n_unique() <= 0.9 * len(points)
        ):
            return name
    return None


def _as_one_of_many(part: Opened, name: str) -> pl.DataFrame:
    inner = part.own_id or find_id(part.points)
    track = (
        pl.lit(name)
        if inner is None or part.points[inner].n_unique() == 1
        else name + "#" + pl.col(inner).cast(pl.String)
    )
    return part.points.with_columns(track.alias(TRACK))


def _has_label(points: pl.DataFrame) -> bool:
    return bool(names.first_named(names.LABELS[:2], points.columns))


def _labelled(points: pl.DataFrame, name: str) -> pl.DataFrame:
    return points.with_columns(label=pl.lit(_class_of(name), dtype=pl.String))


def _track_files(folder: Path) -> tuple[dict[str, Path], list[Repair]]:
    found = {
        path.relative_to(folder).as_posix(): path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in _SUFFIXES and path.is_file() and not is_result(path)
    }
    files = found = {name: path for name, path in found.items() if not _HIDDEN.search(name)}
    # Beside GPX files a table is a list of them, and beside tables a text file is a note.
    for is_kind in (is_gpx, lambda path: path.suffix.lower() != ".txt"):
        if any(map(is_kind, found.values())):
            files = {name: path for name, path in found.items() if is_kind(path)}
            break
    if not files:
        raise InputError(
            f"There are no GPX, CSV, xlsx or Parquet files in {folder}. Give each class a subfolder of them."
        )
    limits.refuse_above(MOST_FILES, len(files), f"files in {folder}", "Join them into one point table.")
    size = sum(path.stat().st_size for path in files.values())
    limits.refuse_above(limits.FILE_BYTES, size, f"bytes in {folder}", "Split it, or use seqcast spark.")
    others = [name for name in found if name not in files]
    return files, repaired(len(others), f"file(s) of another kind passed over, such as {''.join(others[:1])!r}")


def _subfolder(name: str) -> str | None:
    first, slash, _ = name.partition("/")
    # dt=2024-01-05 is a partition of a table.
    return first if slash and "=" not in first else None


def _class_of(name: str) -> str | None:
    subfolder = _subfolder(name)
    return None if subfolder is None or subfolder.lower() in _NO_CLASS else subfolder

"""What `seqcast inspect` shows of a file of tracks."""

import shlex
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console

from seqcast.cli.terminal import grid, show_findings
from seqcast.tables import ReadOptions
from seqcast.tracks.labels import as_text
from seqcast.tracks.reading import Understood, require_points, understand
from seqcast.tracks.roles import Roles

MOST_LABELS = 12


def inspect_tracks(path: Path, options: ReadOptions, lat: str | None = None, lng: str | None = None) -> Understood:
    """Its `table()` is what `--out` writes."""
    understood = understand(path, Roles(options.id, time=options.time, lat=lat, lng=lng), options)
    require_points(understood)
    return understood


def describe_tracks(understood: Understood, path: Path) -> dict[str, Any]:
    """What was understood, as plain data for `--json`."""
    tracks, reading = understood.tracks, understood.reading
    times = tracks.points["time"].cast(understood.time_type)
    labels = as_text(tracks.facts["label"]).drop_nulls().value_counts().sort("count", "label", descending=[True, False])
    found = {"id": () if reading.by_file else reading.ids, "lat": [reading.lat], "lng": [reading.lng]}
    flags = [word for flag, names in found.items() for name in names for word in (f"--{flag}", name)]
    flags = flags if understood.opened.layout == "point table" else []
    return {
        "file": understood.opened.name,
        "layout": understood.opened.layout,
        "tracks": len(tracks),
        "points": len(tracks.points),
        "points_in_a_track": {
            "min": int(tracks.counts.min()),
            "median": int(np.median(tracks.counts)),
            "max": int(tracks.counts.max()),
        },
        "id": list(reading.ids),
        "time_columns": list(reading.time.columns.values()) if reading.time else [],
        "first": str(times.min()),
        "last": str(times.max()),
        "lat": {"column": reading.lat, "min": tracks.points["lat"].min(), "max": tracks.points["lat"].max()},
        "lng": {"column": reading.lng, "min": tracks.points["lng"].min(), "max": tracks.points["lng"].max()},
        "label": reading.label,
        "labels": dict(labels.head(MOST_LABELS).rows()),
        "unlabelled": len(tracks) - int(labels["count"].sum()),
        "features": [column.name for column in reading.columns],
        "places": list(reading.places),
        "checkpoints": list(reading.checkpoints),
        "repairs": [str(repair) for repair in understood.repairs],
        "notices": list(understood.notices),
        "command": shlex.join(["seqcast", "classify", str(path), *flags, "--label", reading.label or "COL"])
        if len(tracks) > 1
        else None,
    }


def show_tracks(understood: Understood, path: Path, console: Console) -> None:
    facts = describe_tracks(understood, path)
    labels = ", ".join(f"{name} ({count:,})" for name, count in facts["labels"].items())
    lines = {
        "File": f"{facts['file']} ({facts['layout']})",
        "Tracks": f"{facts['tracks']:,}, by {', '.join(facts['id'])}",
        "Points": "{:,}, from {min:,} to {max:,} in a track (median {median:,})".format(
            facts["points"], **facts["points_in_a_track"]
        ),
        "Time": f"{' + '.join(facts['time_columns']) or 'none'}: {facts['first']} to {facts['last']}",
        "Latitude": "{column}: {min:.6g} to {max:.6g}".format(**facts["lat"]),
        "Longitude": "{column}: {min:.6g} to {max:.6g}".format(**facts["lng"]),
        "Labels": labels and f"{facts['label']}: {labels}; {facts['unlabelled']:,} unlabelled",
        **{name.title(): ", ".join(facts[name]) for name in ("features", "places", "checkpoints")},
    }
    console.print(grid(None, ([name, text] for name, text in lines.items() if text), text_columns=2))
    show_findings(console, facts, "classify")

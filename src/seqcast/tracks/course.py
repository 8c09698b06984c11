"""Everything that is known of a training file before any model learns from it."""

from dataclasses import dataclass

import numpy as np

from seqcast.errors import InputError
from seqcast.tables import Repair
from seqcast.tables.names import list_columns
from seqcast.tables.options import repaired
from seqcast.tracks.examples import Examples, units_of
from seqcast.tracks.features import features_of
from seqcast.tracks.labels import UNLABELLED, Classes
from seqcast.tracks.points import Tracks
from seqcast.tracks.ragged import Array
from seqcast.tracks.reading import Understood
from seqcast.tracks.roles import Reading

FEWEST_TRACKS = 4
MOST_MIXED_SHARE = 0.05
"""Of tracks with two labels. Beyond it, the id is not what tells tracks apart."""


@dataclass(frozen=True)
class Course:
    source: str
    reading: Reading
    tracks: Tracks
    """All of them, those without a label or a usable point included."""
    unlabelled: Array
    usable: Tracks
    """Those that have features, which `examples.rows` counts in."""
    examples: Examples
    classes: Classes
    repairs: tuple[Repair, ...]
    notices: tuple[str, ...]


def prepare(understood: Understood, classic: bool) -> Course:
    tracks, reading, name = understood.tracks, understood.reading, understood.opened.name
    if reading.label is None:
        raise InputError(
            f"Cannot find the labels in {name}. Name their column with --label, or give a folder with a "
            f"subfolder for each class. {list_columns(understood.opened.points.columns)}"
        )
    if len(tracks) == 1:
        raise InputError(f"{name} was read as one track. Name the column that tells tracks apart with --id.")
    mixed = tracks.facts["labels"].to_numpy() > 1
    example = f"such as {tracks.name(int(mixed.argmax()))!r}"
    if mixed.mean() > MOST_MIXED_SHARE:
        raise InputError(
            f"{mixed.sum():,} of {len(tracks):,} tracks have more than one label, {example}. "
            "A track has one class: "
            f"check that {', '.join(map(repr, reading.ids))} tells the tracks apart, or name the columns "
            "that do with --id."
        )
    has_points = tracks.counts > 0
    classes = Classes.of(tracks.facts["label"].filter(~mixed & has_points), reading.label)
    truth = np.where(mixed, UNLABELLED, classes.numbers(tracks.facts["label"]))
    usable, rows = tracks.usable(), np.flatnonzero(truth[has_points] != UNLABELLED)
    if len(rows) < max(FEWEST_TRACKS, 2 * len(classes)):
        raise InputError(
            f"There are only {len(rows)} labelled tracks for {len(classes)} classes in {name}. "
            "Give at least two of each class, and dozens to learn well."
        )
    features = features_of(usable, reading, classic)
    examples = Examples(features, rows, truth[has_points][rows], units_of(usable)[rows], len(classes))
    repairs = (
        *understood.repairs,
        *repaired(mixed.sum(), f"track(s) with more than one label, {example}, read as unlabelled"),
    )
    return Course(
        name,
        reading,
        tracks,
        np.flatnonzero(truth == UNLABELLED),
        usable,
        examples,
        classes,
        repairs,
        understood.notices,
    )

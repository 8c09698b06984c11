"""Classify and pack tracks, and choose the ones to learn from."""

from dataclasses import dataclass, replace

import polars as pl
from pyspark.sql import DataFrame, functions

from seqcast.errors import InputError
from seqcast.spark.frames import KEY, Rows
from seqcast.spark.jobs import Job, Outcome, SentModel
from seqcast.spark.sampling import SIZE, STRATUM, Stratum, cached, choose, gathered
from seqcast.tables import ReadOptions
from seqcast.tables.names import fold, id_name
from seqcast.tracks import names
from seqcast.tracks.classifier import TrackClassifier
from seqcast.tracks.course import MOST_MIXED_SHARE
from seqcast.tracks.labels import MOST_CLASSES, UNLABELLED, Classes, as_text
from seqcast.tracks.packing import pack
from seqcast.tracks.points import gather
from seqcast.tracks.reading import Understood, apply_reading, require_points, understand
from seqcast.tracks.roles import Reading, Roles
from seqcast.tracks.sources import open_source
from seqcast.tracks.standard import standardize

HEAD_ROWS, SEEN_TRACKS, SEEN_ROWS = 2000, 200, 200_000
# Labels are folded, so these names are free.
_MIXED, _UNUSED = " mixed", " unused"


def classifying(model: TrackClassifier, rows: Rows, orders: Rows | None) -> Job:
    reading = model.fitted.reading
    if rows.has([reading.lat, reading.lng]):
        rows = _columns_of(reading, _joined(rows.by(reading.ids), orders))
    else:
        own_id = _own_id(rows, model.options)
        rows = _joined(rows.by([own_id] if own_id and not rows.has(reading.ids) else reading.ids), orders)
        # Fails now, and not once for each track, if a column is missing.
        model.predict(rows.head(HEAD_ROWS))
    classes = model.fitted.classes
    label = classes.typed(pl.Series(dtype=pl.String)).dtype
    own = {"label": label, "predicted": label} | {f"p_{name}": pl.Float64() for name in classes.names}
    ids = {id_name(saved, own): rows.schema[name] for saved, name in zip(reading.ids, rows.ids, strict=True)}
    return Job(rows, _Classify(model.to_saved()), pl.Schema(ids | own), "tracks")


def packing(roles: Roles, options: ReadOptions, rows: Rows, orders: Rows | None) -> Job:
    rows, seen = _look_at(rows, orders, roles, options)
    return Job(rows, _Pack(seen.reading, options), pack(seen).schema, "tracks")


def fit(classifier: TrackClassifier, rows: Rows, orders: Rows | None, most: int, most_rows: int) -> None:
    rows, seen = _look_at(rows, orders, classifier.roles, classifier.options)
    reading = replace(seen.reading, group=None, places={}, checkpoints={})
    if reading.label is None:
        raise InputError(f"Cannot find the labels. Name their column with --label. {rows.listed}")
    ids = {f"id:{name}": rows.schema[name] for name in rows.ids}
    needed = _columns_of(reading, rows) if seen.opened.layout == "point table" else rows
    schema = pl.Schema(ids | {STRATUM: pl.String(), SIZE: pl.Int64()})
    counted, repairs = Job(needed, _Count(reading, classifier.options), schema, "tracks").run(most_rows)
    each = Rows.of(counted).by(ids)
    stratum = functions.coalesce(each[STRATUM], functions.lit(_UNUSED))
    with cached(each.frame.select(each.key.alias(KEY), stratum.alias(STRATUM), each[SIZE].alias(SIZE))) as census:
        strata, notices = _classes(census, reading)
        chosen = choose(census.filter(census[STRATUM].isin(list(strata))), strata, most, classifier.seed)
        taken: dict[str, int] = dict(map(tuple, chosen.groupBy(STRATUM).count().collect()))
        for name in strata.keys() - taken.keys():
            raise InputError(f"No track of the class {name!r} fits a sample of {most:,} points. Raise --sample.")
        sample = gathered(rows.among(chosen))
    classifier.fit(sample, class_weights={name: strata[name].units / taken[name] for name in strata})
    parts = ", ".join(f"{name} {taken[name]:,} of {strata[name].units:,}" for name in sorted(strata))
    summary = f"{sum(taken.values()):,} of {sum(one.units for one in strata.values()):,} labelled tracks ({parts})"
    classifier.fitted.trained_on["Spark sample"] = summary
    classifier.notices = [
        f"Learnt from {summary}. The sample's limit is {most:,} points.",
        *notices,
        *repairs,
        *(f"In the sample: {notice}" for notice in classifier.notices),
    ]


def _look_at(rows: Rows, orders: Rows | None, roles: Roles, options: ReadOptions) -> tuple[Rows, Understood]:
    """Detect the reading once, on a few whole tracks."""
    points = rows.by(roles.ids or _find_ids(rows, options))
    named = points.frame.filter(points[points.ids[0]].isNotNull())
    keys = [row[KEY] for row in named.select(points.key.alias(KEY)).head(HEAD_ROWS)]
    few = points.frame.filter(points.key.isin(list(dict.fromkeys(keys))[:SEEN_TRACKS])).limit(SEEN_ROWS)
    whole = _joined(replace(points, frame=few), orders)
    seen = understand(whole.head(SEEN_ROWS), replace(roles, ids=points.ids), options, features=False)
    require_points(seen)
    return _joined(points, orders), seen


def _joined(points: Rows, orders: Rows | None) -> Rows:
    return points if orders is None else points.joined(orders)


def _own_id(rows: Rows, options: ReadOptions) -> str | None:
    """The id column of a table that has one track a row."""
    name = open_source(rows.head(HEAD_ROWS), options).own_id
    return name if name and rows.has([name]) else None


def _find_ids(rows: Rows, options: ReadOptions) -> list[str]:
    """A large table's first rows may hold no track twice, so only all can tell an id from a counter."""
    own_id = _own_id(rows, options)
    candidates = [own_id] if own_id else names.first_named(names.IDS, rows.names)
    if len(candidates) > 1:
        distinct = [functions.approx_count_distinct(rows[name], 0.02) for name in candidates]
        total, *counts = rows.frame.agg(functions.count("*"), *distinct).collect()[0]
        candidates = [name for name, count in zip(candidates, counts, strict=True) if 0 < count <= 0.9 * total]
    if not candidates:
        raise InputError(f"Cannot find the column that tells tracks apart. Name it with --id. {rows.listed}")
    return candidates[:1]


def _columns_of(reading: Reading, points: Rows) -> Rows:
    clocks = [*filter(None, [reading.time]), *reading.checkpoints.values()]
    needed = [
        reading.lat,
        reading.lng,
        *(column.name for column in reading.columns),
        *["time"] * (not reading.time),
    ]
    needed += [name for clock in clocks for name in clock.columns.values()]
    needed += [name for pair in reading.places.values() for name in pair]
    return points.only([*needed, *([reading.label] if reading.label and points.has([reading.label]) else [])])


def _classes(census: DataFrame, reading: Reading) -> tuple[dict[str, Stratum], list[str]]:
    totals = census.groupBy(STRATUM).agg(functions.count("*"), functions.sum(SIZE)).head(MOST_CLASSES + 3)
    strata = {name: Stratum(tracks, points) for name, tracks, points in totals}
    every = sum(one.units for one in strata.values())
    mixed, unused = (strata.pop(name, Stratum(0, 0)).units for name in (_MIXED, _UNUSED))
    if len(strata) > MOST_CLASSES:
        raise InputError(
            f"The column {reading.label!r} holds over {MOST_CLASSES} classes. Merge some, or name another with --label."
        )
    if mixed > MOST_MIXED_SHARE * every:
        raise InputError(
            f"{mixed:,} of {every:,} tracks have more than one label. "
            "Name the columns that tell tracks apart with --id."
        )
    if not strata:
        raise InputError(f"No usable track has a label in {reading.label!r}. Name another column with --label.")
    spelled = pl.Series(list(strata))
    # Among numbers, a word such as "none" is no class.
    for name in spelled.filter(Classes.of(spelled, str(reading.label)).numbers(spelled) == UNLABELLED):
        unused += strata.pop(name).units
    notice = f"{mixed + unused:,} of the tracks were left out: no label, several, or no usable point."
    return strata, [notice] if mixed + unused else []


@dataclass(frozen=True)
class _Classify(SentModel):
    def __call__(self, rows: pl.DataFrame) -> Outcome:
        fitted = self.model.fitted
        understood = apply_reading(rows, fitted.reading, self.model.options)
        return fitted.predict(understood.tracks), understood.repairs


@dataclass(frozen=True)
class _Pack:
    reading: Reading
    options: ReadOptions

    def __call__(self, rows: pl.DataFrame) -> Outcome:
        understood = apply_reading(rows, self.reading, self.options)
        return pack(understood), understood.repairs


@dataclass(frozen=True)
class _Count:
    """Each track's class, and its points before repairs, which is what it would cost the driver."""

    reading: Reading
    options: ReadOptions

    def __call__(self, rows: pl.DataFrame) -> Outcome:
        opened = open_source(rows, self.options, [*self.reading.ids, str(self.reading.label)])
        standard, applied = standardize(opened, self.reading, self.options)
        tracks, ordered = gather(standard)
        labels, ids = as_text(tracks.facts["label"]), [f"id:{name}" for name in self.reading.ids]
        folded = labels.replace({name: fold(name) for name in labels.drop_nulls().unique()})
        stratum = pl.when(pl.col("labels") > 1).then(pl.lit(_MIXED)).when(pl.Series(tracks.counts > 0)).then(folded)
        census = tracks.facts.select(*ids, stratum.alias(STRATUM))
        sizes = standard.group_by(ids).len(SIZE)
        return census.join(sizes, ids, nulls_equal=True), [*opened.repairs, *applied, *ordered]

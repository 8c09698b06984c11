"""`seqcast spark pack`, `fit` and `predict`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from seqcast.cli import flags
from seqcast.cli.classify import classify
from seqcast.cli.forecast import forecast
from seqcast.cli.results import protect
from seqcast.cli.terminal import Terminal
from seqcast.errors import InputError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from seqcast.spark.notices import Notices

PACK = "seqcast spark pack db.points --orders db.orders --place shop=shop_lat:shop_lng --out db.packed"
FIT_TRACKS = "seqcast spark fit db.points --group rider --out courier.seqcast"
FIT_SERIES = "seqcast spark fit ./meters --id meter --target load --horizon 1d --out load.seqcast"
PREDICT = "seqcast spark predict courier.seqcast db.points --out db.scores --overwrite"

_SERIES_ONLY = (
    "target",
    "horizon",
    "past",
    "past_all",
    "known",
    "lookback",
    "gap",
    "capacity",
    "angle",
    "resample",
    "aggregate",
    "holidays",
)
_TRACKS_ONLY = ("label", "group", "features", "places", "checkpoints", "positive", "threshold", "lat", "lng")


def _examples(*commands: str) -> str:
    return "\b\nExamples:" + "".join(f"\n  {command}" for command in commands)


def _flags_of(command: click.Command, *names: str) -> list[click.Parameter]:
    """The local command's own flags, so that each means the same here."""
    by_name = {flag.name: copy(flag) for flag in command.params}
    for flag in by_name.values():
        flag.required = False
    return [by_name[name] for name in names]


_input_flags = flags.together(
    click.argument("source", metavar="TABLE_OR_PATH"),
    click.option("--orders", metavar="TABLE_OR_PATH", help="One row an order, joined to the points by the id."),
    click.option(
        "--most-rows", type=int, metavar="N", help="A longer track or series gets no result. By default, 2,000,000."
    ),
)
_output_flags = flags.together(
    click.option(
        "--out", required=True, metavar="TABLE_OR_PATH", help="A table, a Parquet folder, or a .csv or .tsv file."
    ),
    click.option("--overwrite", is_flag=True, help="Replace it if it exists."),
    flags.script_flags,
)


@click.group(epilog=_examples(PACK, FIT_TRACKS, PREDICT))
def spark() -> None:
    """Pack, fit and predict on Spark, from a Hive table (db.points) or a path (./points)."""


@spark.command(
    epilog=_examples(PACK),
    params=_flags_of(classify, "id", "label", "group", "places", "checkpoints", "time", "lat", "lng", "date_order"),
)
@flags.together(_input_flags, _output_flags)
def pack(source: str, orders: str | None, out: str, overwrite: bool, quiet: bool, as_json: bool, **asked: Any) -> None:
    """Gather each order's points in time order, one order a row. A .tsv is the packed file."""
    from seqcast.spark import pack_with_notices
    from seqcast.tracks.packed import POINTS

    terminal = Terminal(quiet, as_json)
    with _opened(terminal, source, orders, out, overwrite) as (points, order_rows):
        packed, notices = pack_with_notices(points, orders=order_rows, **_given(asked))
        _write(terminal, packed, notices, out, overwrite, result_column=POINTS)


@spark.command(
    epilog=_examples(FIT_TRACKS, FIT_SERIES),
    params=[*_flags_of(forecast, *_SERIES_ONLY, "time"), *_flags_of(classify, *_TRACKS_ONLY)],
)
@_input_flags
@flags.columns("--id", "A column that tells tracks or series apart.")
@click.option("--model", default="auto", metavar="NAME", help="As for forecast and classify.")
@click.option("--sample", type=int, metavar="ROWS", help="The most rows to learn from. By default, 2,000,000.")
@click.option("--out", type=flags.PATH, default="model.seqcast", show_default=True, help="The model file.")
@flags.together(flags.training_flags, flags.value_flags, flags.script_flags)
def fit(source: str, orders: str | None, out: Path, quiet: bool, as_json: bool, **asked: Any) -> None:
    """Learn from a sample of whole series (with --target) or tracks, and write an ordinary model file."""
    from seqcast.spark import fit as fit_on_spark

    protect([Path(name) for name in (source, orders) if name], out)
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file, such as {out / 'model.seqcast'}.")
    limits = _given({name: asked.pop(name) for name in ("sample", "most_rows")})
    terminal, estimator = Terminal(quiet, as_json), _estimator(_given(asked))
    with _opened(terminal, source, orders) as (frame, order_rows):
        model = fit_on_spark(estimator, frame, orders=order_rows, **limits)
    model.save(out)
    terminal.notices(model.notices)
    terminal.finish({"out": out, "model": model.describe(), "notices": model.notices}, f"Wrote {out}")


@spark.command(epilog=_examples(PREDICT))
@click.argument("model", type=flags.PATH)
@flags.together(_input_flags, _output_flags)
def predict(
    model: Path, source: str, orders: str | None, out: str, overwrite: bool, quiet: bool, as_json: bool, **asked: Any
) -> None:
    """Label every track, or forecast every series, with a saved model."""
    from seqcast.loading import load
    from seqcast.spark import predict_with_notices

    terminal, fitted = Terminal(quiet, as_json), load(model)
    with _opened(terminal, source, orders, out, overwrite) as (frame, order_rows):
        result, notices = predict_with_notices(fitted, frame, orders=order_rows, **_given(asked))
        _write(terminal, result, notices, out, overwrite, result_column=-1)


def _given(asked: dict[str, Any]) -> dict[str, Any]:
    context = click.get_current_context()
    return {
        name: value for name, value in asked.items() if context.get_parameter_source(name) != ParameterSource.DEFAULT
    }


def _estimator(given: dict[str, Any]) -> Any:
    from seqcast import Forecaster, TrackClassifier

    is_series = "target" in given
    for flag in fit.params:
        if flag.name in given and flag.name in (_TRACKS_ONLY if is_series else _SERIES_ONLY):
            kind = "tracks, and --target is for series. Drop one" if is_series else "series. Add --target"
            raise InputError(f"{flag.opts[0]} is for {kind}.")
    if is_series and "horizon" not in given:
        raise InputError("Say how far ahead to forecast with --horizon.")
    return Forecaster(**given) if is_series else TrackClassifier(**given)


@contextmanager
def _opened(
    terminal: Terminal, source: str, orders: str | None, out: str | None = None, overwrite: bool = False
) -> Iterator[tuple[DataFrame, DataFrame | None]]:
    from seqcast.spark import storage
    from seqcast.spark.session import session

    inputs = [source] if orders is None else [source, orders]
    needs_hive = not all(map(storage.is_path, inputs if out is None else [*inputs, out]))
    with session(needs_hive, progress=not terminal.quiet and sys.stderr.isatty()) as started:
        if out is not None:
            storage.check_target(started, out, overwrite, inputs)
        yield storage.read(started, source), None if orders is None else storage.read(started, orders)


def _write(
    terminal: Terminal, result: DataFrame, notices: Notices, out: str, overwrite: bool, result_column: int
) -> None:
    from seqcast.spark.frames import numbered
    from seqcast.spark.storage import save

    counts: dict[str, int] = {}

    def check(written: DataFrame) -> None:
        rows = numbered(written)
        counts.update(rows=rows.count(), without_result=rows.filter(rows[result_column].isNull()).count())
        if counts["rows"] == counts["without_result"]:
            raise InputError(f"Nothing was written. {' '.join(notices) or 'The table has no rows.'}")

    save(result, out, overwrite=overwrite, check=check)
    terminal.notices(notices)
    empty = f", {counts['without_result']:,} of them without a result" if counts["without_result"] else ""
    terminal.finish({"out": out, **counts, "notices": list(notices)}, f"Wrote {counts['rows']:,} rows to {out}{empty}")

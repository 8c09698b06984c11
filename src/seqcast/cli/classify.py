"""`seqcast classify`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seqcast.cli import flags
from seqcast.cli.results import check_folder, write_results
from seqcast.cli.terminal import Terminal, grid, score_table
from seqcast.errors import InputError
from seqcast.store.results import SERIES_TABLES

if TYPE_CHECKING:
    from seqcast.tracks.result import Evaluation

MOST_CLASSES_SHOWN = 10
EXAMPLE = """\b
Examples:
  seqcast classify rides/
  seqcast classify orders.csv --group rider --place customer=customer_lat:customer_lng"""


@click.command(epilog=EXAMPLE)
@click.argument("source", metavar="FILE_OR_FOLDER", type=flags.PATH)
@click.option("--label", metavar="COL", help="The column with each track's class, if it is not found.")
@flags.columns("--id", "A column that tells tracks apart, if it is not found.")
@click.option("--group", metavar="COL", help="Tracks of one group, such as a rider, stay on one side of each split.")
@flags.columns("--feature", "An input that does not vary within a track.", "features")
@click.option(
    "--place", "places", multiple=True, metavar="NAME=LAT_COL:LNG_COL", help="A place of each track's own. Repeatable."
)
@flags.columns("--checkpoint", "A time of each track's own, in order.", "checkpoints")
@click.option("--positive", metavar="LABEL", help="Of two classes, the one to flag. By default, the rarer.")
@click.option(
    "--threshold",
    type=float,
    metavar="P",
    help="Flag from this probability. By default, the best for F1 in validation.",
)
@click.option("--test-start", metavar="TIME", help="Test on the tracks from this time on, not on a random fifth.")
@click.option("--model", default="auto", metavar="NAME", help="auto, trees, transformer, lstm or classic.")
@click.option(
    "--interval", type=float, metavar="SECONDS", help="The time between the points of a JSON list. By default, 15."
)
@flags.together(
    flags.out_folder,
    flags.training_flags,
    flags.file_flags,
    flags.coordinate_flags,
    flags.value_flags,
    flags.script_flags,
)
@click.pass_obj
def classify(
    command: str | None, /, source: Path, out: Path, test_start: str | None, quiet: bool, as_json: bool, **asked: Any
) -> None:
    """Learn to label GPS tracks, test the model honestly, and label the tracks that have no label."""
    check_folder(out, source, others=SERIES_TABLES)
    if source.is_dir() and out.resolve() == source.resolve():
        raise InputError(f"The results would lie among the tracks in {source}. Choose another --out.")
    terminal = Terminal(quiet, as_json)
    with terminal.progress():
        from seqcast import TrackClassifier, evaluate

        classifier = TrackClassifier(**{name: value for name, value in asked.items() if value is not None})
        result = evaluate(classifier, source, test_start)
        tables = {"predictions.csv": result.predictions}
        if len(result.unlabelled):
            tables["unlabelled.csv"] = result.unlabelled
        files = write_results(out, result, tables, command)
    terminal.notices([*result.repairs, *result.notices])
    if len(result.unlabelled):
        terminal.notices(
            [f"{len(result.unlabelled):,} of the tracks had no label. Their predictions are in unlabelled.csv."]
        )
    terminal.finish(result.to_json(), *_summary(result), f"Results are in {out}: {', '.join(files)}")


def _summary(result: Evaluation) -> list[object]:
    from seqcast.tracks.result import HEADINGS

    shown = {name: result.scores[name] for name in (result.name, *reversed(result.baselines))}
    lines = [score_table(shown, {key: (heading, ".3f") for key, heading in HEADINGS.items()}), ""]
    if len(result.classes) <= MOST_CLASSES_SHOWN:
        rows = ([name, *map(str, row)] for name, row in zip(result.classes, result.confusion, strict=True))
        lines += [grid(["true \\ predicted", *result.classes], rows), ""]
    lines.append(result.split)
    if result.positive is not None:
        lines.append(f"A track is flagged as {result.positive} from a probability of {result.threshold:.3g}.")
    return [*lines, "", result.sentence]

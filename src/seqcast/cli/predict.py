"""`seqcast predict`."""

import sys
from pathlib import Path

import click

from seqcast.cli import flags
from seqcast.cli.results import protect, write_table
from seqcast.cli.startup import import_lightgbm_alone
from seqcast.cli.terminal import Terminal
from seqcast.errors import InputError

EXAMPLE = """\b
Example:
  seqcast predict seqcast-out/model.seqcast today.csv --out tomorrow.csv"""


@click.command(epilog=EXAMPLE)
@click.argument("model", type=flags.PATH)
@click.argument("file", type=flags.PATH)
@click.option("--out", type=flags.PATH, metavar="RESULT.csv", help="Where to write. By default, standard output.")
@click.option("--report", type=flags.PATH, metavar="PAGE.html", help="Also draw the new forecast.")
@flags.together(flags.file_flags, flags.coordinate_flags, flags.script_flags)
def predict(
    model: Path,
    file: Path,
    out: Path | None,
    report: Path | None,
    quiet: bool,
    as_json: bool,
    **reading: str | None,
) -> None:
    """Forecast a series, or label tracks, with a saved model. The file is read as the training file was."""
    from seqcast.loading import load
    from seqcast.store.model_file import read_model
    from seqcast.tables import write_csv

    protect([model, file], out, report)
    if read_model(model).kind == "track_classifier":
        import_lightgbm_alone()
    terminal, fitted = Terminal(quiet, as_json), load(model)
    given = {name: value for name, value in reading.items() if value is not None}
    if not hasattr(fitted, "predict_with_notices"):
        raise InputError(f"{model} learnt from arrays, not from a file. Open it in Python with seqcast.load.")
    with terminal.progress():
        table, notices = fitted.predict_with_notices(file, **given)
    terminal.notices(notices)
    if out:
        write_table(table, out)
    if report:
        from seqcast.report.page import write_prediction_report

        write_prediction_report(fitted, file, table, report, notices=notices, **given)
    if as_json:
        terminal.finish({"notices": notices, "rows": table.to_dicts()})
    elif out:
        terminal.finish(None, f"Wrote {len(table):,} row{'s' * (len(table) != 1)} to {out}")
    else:
        write_csv(table, sys.stdout.buffer)

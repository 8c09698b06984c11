"""`seqcast forecast`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seqcast.cli import flags
from seqcast.cli.results import check_folder, write_results
from seqcast.cli.startup import import_lightgbm_alone
from seqcast.cli.terminal import Terminal, score_table
from seqcast.store.results import TRACK_TABLES

if TYPE_CHECKING:
    from seqcast.forecasting.result import Backtest

EXAMPLE = """\b
Examples:
  seqcast forecast prices.csv --target Close --horizon 1
  seqcast forecast wind.csv --target power --known forecast_speed --horizon 1d"""


@click.command(epilog=EXAMPLE)
@click.argument("file", type=flags.PATH)
@flags.columns("--target", "A column to forecast.", required=True)
@click.option("--horizon", required=True, metavar="STEPS", help="How far ahead: steps, or a duration such as 1d.")
@flags.columns("--id", "A column that tells series apart.")
@flags.columns("--past", "An input that is known up to the cutoff.")
@click.option("--past-all", is_flag=True, help="Take all the other numeric columns as --past.")
@flags.columns("--known", "An input that is known over the horizon too, such as a weather forecast.")
@click.option(
    "--lookback", metavar="STEPS", help="The history that a forecast reads. Chosen by validation if not given."
)
@click.option("--gap", default="0", metavar="STEPS", help="Steps skipped between the cutoff and step 1.")
@click.option("--capacity", type=float, help="Cap the forecasts here, and score the error as a share of it.")
@click.option(
    "--model",
    default="auto",
    metavar="NAME",
    help="auto, best, linear, trees, lstm, attention, seq2seq, transformer, pretrained, or a baseline.",
)
@click.option("--test-start", metavar="TIME", help="Where the test period starts. By default it is the last tenth.")
@click.option("--test-end", metavar="TIME", help="Where it ends.")
@click.option("--stride", metavar="STEPS", help="The distance between test forecasts. By default, the horizon.")
@flags.together(flags.out_folder, flags.training_flags, flags.file_flags, flags.value_flags, flags.series_flags)
@flags.script_flags
@click.pass_obj
def forecast(command: str | None, /, file: Path, out: Path, quiet: bool, as_json: bool, **asked: Any) -> None:
    """Learn from a file, test the model honestly, and forecast what comes next."""
    check_folder(out, file, others=TRACK_TABLES)
    terminal = Terminal(quiet, as_json)
    period = {name: asked.pop(name) for name in ("test_start", "test_end", "stride")}
    with terminal.progress():
        from seqcast import Forecaster, backtest

        import_lightgbm_alone()
        result = backtest(Forecaster(**asked), file, **period)
        files = write_results(
            out, result, {"forecast.csv": result.forecast, "backtest.csv": result.predictions}, command
        )
    terminal.notices([*result.repairs, *result.notices])
    terminal.finish(result.to_json(), *_summary(result), f"Results are in {out}: {', '.join(files)}")


def _summary(result: Backtest) -> list[object]:
    ours = result.scores[result.name]
    columns = {"mae": ("MAE", ".6g"), "rmse": ("RMSE", ".6g"), "mase": ("MASE", ".3f")}
    columns |= {"smape": ("sMAPE %", ".2f"), "mape": ("MAPE %", ".2f")}
    if "mae_of_capacity" in ours:
        columns["mae_of_capacity"] = ("MAE/capacity", ".1%")
    facts = ["MAE and RMSE are in units of each series' spread."] if result.is_pooled else []
    if ours["mape_zeros"]:
        facts.append(f"MAPE leaves out {ours['mape_zeros']:,} zeros.")
    if ours["direction"] is not None:
        facts.append(f"Direction called right: {ours['direction']:.1%} (always saying up: {ours['always_up']:.1%}).")
    facts.append(
        f"The 80% band held {ours['coverage_80']:.0%} of readings, and the 95% band {ours['coverage_95']:.0%}."
    )
    if result.echoes_last_value:
        facts.append("The forecast does little more than repeat the last value.")
    shown = {name: result.scores[name] for name in (result.name, *result.baselines)}
    return [score_table(shown, columns), "", *facts, "", result.sentence]

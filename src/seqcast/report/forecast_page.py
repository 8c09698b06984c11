"""The page of a backtest, and of a new forecast."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from seqcast.forecasting.forecaster import Forecaster
from seqcast.forecasting.result import Backtest
from seqcast.report import backtest_charts, forecast_reasons, repeating, sections, words
from seqcast.report.blocks import (
    Block,
    Chart,
    Grid,
    Note,
    Opening,
    Page,
    Section,
    SeriesChart,
    Small,
    Text,
    Tile,
)
from seqcast.report.packing import Packer
from seqcast.report.picker import Picker
from seqcast.report.series import Forecasts, Lines
from seqcast.tables import Table

EXTREMES = 5
RANGES = "The darker range should hold 8 readings in 10, and the lighter one 19 in 20."
ROLES = {
    "auto": "a blend of the models below",
    "best": "a blend of the models below",
    "linear": "a linear regression",
    "trees": "boosted trees",
    "lstm": "an LSTM network",
    "attention": "an LSTM with attention",
    "seq2seq": "an encoder and decoder",
    "transformer": "a transformer network",
    "pretrained": "a pretrained network",
    "last_value": "same as the last reading",
    **dict.fromkeys(("last_week", "last_day", "last_hour"), "same as {longest} before"),
    "last_season": "same as {season} before",
    "usual_value": "typical for that time",
}
SCORES = {
    "mae": ("MAE", ""),
    "rmse": ("RMSE", ""),
    "mase": ("MASE", ".3f"),
    "smape": ("sMAPE\xa0%", ".2f"),
    "mape": ("MAPE\xa0%", ",.2f"),
    "mae_of_capacity": ("MAE of capacity", ".1%"),
}


def backtest_page(result: Backtest, command: str | None, packer: Packer) -> Page:
    lines = Lines(result.table, result.tested.fitted.predictor.layout)
    coming, tested = Forecasts.of(lines, result.forecast), Forecasts.of(lines, result.predictions)
    picker, histories = Picker.of(packer, coming, tested), result.tested.histories
    parts = [
        _coming(lines, picker, result.forecast.is_empty(), result.notices),
        _test(tested),
        _series(result, lines),
        _scores(result, lines),
        _errors(result, lines),
        forecast_reasons.inputs(result),
        forecast_reasons.attention(result),
        sections.training(histories, {name: result.tested.summary(name) for name in histories}),
        sections.data(result.model.describe(), result.repairs, result.notices),
        sections.repeat(command or _python_call(result, tested)),
    ]
    return Page(*_titles(lines), parts, _opening(result, tested), picker.entries)


def prediction_page(
    model: Forecaster, table: Table, predicted: pl.DataFrame, notices: Sequence[str], packer: Packer
) -> Page:
    lines = Lines(table, model.fitted.predictor.layout)
    picker, repairs = Picker.of(packer, Forecasts.of(lines, predicted)), [*map(str, table.repairs)]
    coming = _coming(lines, picker, predicted.is_empty(), notices)
    untested = Small("A saved model made this forecast. The report of its training says how well it tested.")
    warnings = [Note(notice) for notice in notices if notice not in repairs]
    parts = [
        Section(coming.title, [*warnings, *coming.blocks, untested]),
        sections.data(model.describe(), repairs, ()),
    ]
    return Page(*_titles(lines), parts, series=picker.entries)


def _titles(lines: Lines) -> tuple[str, str]:
    table, layout = lines.table, lines.layout
    facts = [
        f"{words.duration(table.timeline, layout.horizon)} ahead"
        + (f", after a gap of {words.duration(table.timeline, layout.gap)}" if layout.gap else ""),
        f"{len(lines.ids):,} series" if len(lines.ids) > 1 else "",
        f"from {table.origin.name}" if table.origin.path else "",
    ]
    return f"Forecast of {words.listed(layout.targets)}", " · ".join(filter(None, facts))


def _role(name: str, lines: Lines) -> str:
    timeline, seasons = lines.table.timeline, lines.layout.seasons or (1,)
    season, longest = (words.duration(timeline, steps) for steps in (seasons[0], seasons[-1]))
    return ROLES.get(name, "").format(season=season, longest=longest)


def _opening(result: Backtest, tested: Forecasts) -> Opening:
    verdict, ours, lines = result.verdict, result.scores[result.name], tested.lines
    blocks: list[Block] = [
        Text(result.sentence),
        Small(
            f"“{words.spaced(verdict.baseline).capitalize()}” means “{_role(verdict.baseline, lines)}”. "
            f"It was the best of {len(result.baselines)} simple guesses, and is the baseline to beat. "
            f"The test was {words.counted(len(tested.cutoffs), 'forecast')} of data new to the model."
        ),
    ]
    if result.echoes_last_value:
        text = (
            "This forecast does little more than repeat the last value. On a chart it will seem to follow "
            "the readings closely, but it follows them late, and does not foresee a change."
        )
        blocks.append(Note(text))
    elif verdict.baseline == "last_value" and not verdict.beats_baseline:
        text = (
            "Do not be swayed by how closely the test chart follows the readings: "
            "repeating the last value would look as good."
        )
        blocks.append(Note(text))
    if "pretrained" in result.tested.weights:
        text = (
            "This model includes a pretrained one, which may have seen public data in its own training. "
            "If these series are public, the test may flatter it."
        )
        blocks.append(Note(text))
    if result.is_pooled:
        better = (result.by_series["skill"] > 0).sum()
        errors = [Tile(f"{better:,} of {len(result.by_series):,}", "series did better than the baseline")]
    else:
        errors = [
            Tile(words.number(ours["mae"]), "mean error of the forecast"),
            Tile(words.number(result.scores[verdict.baseline]["mae"]), "mean error of the baseline"),
        ]
    tiles = [
        Tile(f"{abs(verdict.skill):.1%}", f"{'less' if verdict.skill >= 0 else 'more'} error than the baseline"),
        *errors,
        Tile(words.formatted(ours["coverage_80"], ".0%"), "fell within the 80% range"),
    ]
    return Opening(*sections.headline(verdict, "the forecast"), blocks, tiles)


def _coming(lines: Lines, picker: Picker, is_empty: bool, notices: Sequence[str]) -> Section:
    if is_empty:
        reasons = [notice for notice in notices if notice.startswith("There is no coming forecast")]
        return Section("What comes next", [*map(Note, reasons), *picker.omissions()])
    ahead = words.duration(lines.table.timeline, lines.layout.ahead)
    text = Text(f"The readings up to the cutoff, where the data ends, and the forecast up to {ahead} later. {RANGES}")
    return Section("What comes next", [text, SeriesChart("forecast"), *picker.omissions()])


def _test_span(tested: Forecasts) -> tuple[int, int]:
    layout = tested.lines.layout
    return int(tested.cutoffs.min()) + layout.gap + 1, int(tested.cutoffs.max()) + layout.ahead


def _test(tested: Forecasts) -> Section:
    start, end = map(tested.lines.moment, _test_span(tested))
    text = (
        f"The data from {start} to {end} was kept back for a test. Each test forecast knew the readings only "
        "up to its cutoff, as it would in real use. You can zoom in, or choose one cutoff."
    )
    return Section("Forecasts against what happened", [Text(text), SeriesChart("backtest", "Show")])


def _series(result: Backtest, lines: Lines) -> Section:
    if not result.is_pooled:
        return Section("", [])
    ranked = result.by_series.sort("skill", descending=True, nulls_last=True, maintain_order=True)
    title, chart = "", []
    if len(ranked) > 3 * EXTREMES:
        chart = [Chart("series", backtest_charts.skill_by_series(result))]
        judged = ranked.drop_nulls("skill")
        ranked = pl.concat([judged.head(EXTREMES), judged[EXTREMES:].tail(EXTREMES)])
        title = f" The table has the {EXTREMES} best and the {EXTREMES} worst."
    targets = lines.layout.targets
    rows = [
        [
            lines.name(int(series) * len(targets) + targets.index(row["target"])),
            words.number(row["mae"]),
            words.number(row["baseline_mae"]),
            words.formatted(row["skill"], "+z,.0%"),
        ]
        for series, row in zip(lines.numbers(ranked), ranked.iter_rows(named=True), strict=True)
    ]
    text = (
        "Gain is the share of the baseline's error that the forecast avoided. One series has few test "
        f"forecasts, so its gain owes more to luck than the overall one does.{title}"
    )
    grid = Grid(["Series", "Mean error", "Baseline's error", "Gain"], rows)
    return Section("Series by series", [Text(text), *chart, grid])


def _scores(result: Backtest, lines: Lines) -> Section:
    scores, ours = result.scores, result.scores[result.name]
    order = sorted(scores, key=lambda name: (name != result.name, name in result.baselines, scores[name]["mae"]))
    roles = {name: ("baseline: " if name in result.baselines else "") + _role(name, lines) for name in order}
    notes = [
        "MAE is the mean error, and RMSE counts large errors more. MASE is the error as a multiple of the "
        "series' usual change. MAPE and sMAPE are errors as a percentage of the level.",
        "MAE and RMSE are in units of each series' spread, so that large series do not drown small ones."
        if result.is_pooled
        else "",
        f"MAPE leaves out {ours['mape_zeros']:,} readings of zero." if ours["mape_zeros"] else "",
        f"The forecast called the direction of change right {ours['direction']:.0%} of the time; always "
        f"saying “up” was right {ours['always_up']:.0%} of the time."
        if ours["direction"] is not None
        else "",
    ]
    text = "Lower is better in every score."
    if result.name not in result.tested.weights:
        text += " Weight is a model's share of the blend, which was settled before the test."
    grid = sections.score_grid(scores, roles, result.tested.weights, SCORES)
    return Section("Every model and baseline", [Text(text), grid, Small(" ".join(filter(None, notes)))])


def _errors(result: Backtest, lines: Lines) -> Section:
    held = result.scores[result.name]["coverage_80"] or 0
    judgement = (
        "too narrow, so allow for more" if held < 0.72 else "wider than needed" if held > 0.88 else "about right"
    )
    charts = [
        Chart(
            "steps",
            backtest_charts.error_by_step(result),
            "Error by how far ahead" if lines.layout.horizon > 1 else "Error one step ahead",
        ),
        Chart(
            "coverage",
            backtest_charts.coverage(result),
            "Did the ranges keep their promise?",
            f"In the test, the 80% range was {judgement}.",
        ),
    ]
    return Section("How far to trust it", charts)


def _python_call(result: Backtest, tested: Forecasts) -> str:
    start, end = result.table.timeline.stamps(np.array(_test_span(tested)))
    gaps = np.diff(np.unique(tested.cutoffs))
    test = {"test_start": str(start), "test_end": str(end), "stride": int(gaps.min()) if len(gaps) else None}
    asked = repeating.changed(result.model.spec)
    return repeating.python_call("Forecaster", asked, "backtest", result.table.origin.path, test)

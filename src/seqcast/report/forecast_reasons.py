"""The sections that say what a forecaster used, and how much to make of that."""

from seqcast.forecasting.result import Backtest
from seqcast.report import backtest_charts, sections
from seqcast.report.blocks import Block, Chart, Note, Section, Small, Text

EVEN = 1.25
"""Attention is even if no part gets this many times an equal share."""


def inputs(result: Backtest) -> Section:
    blocks = sections.importance(
        backtest_charts.importance(result),
        len(result.importance),
        "Each input was shuffled in turn among a series' test forecasts. The more the error rose, the more "
        "the forecast relies on it. The bar of the forecast column itself is for its past readings. "
        "Inputs that say the same thing can cover for each other.",
    )
    if blocks and result.tested.weights.get("pretrained"):
        blocks.append(Small("This leaves out the pretrained part of the blend."))
    return Section("Which inputs mattered", blocks)


def attention(result: Backtest) -> Section:
    if (found := result.attention) is None:
        return Section("", [])
    timeline, gap = result.table.timeline, result.tested.fitted.predictor.layout.gap
    is_even = found.weights.max() * len(found.lags) < EVEN
    blocks: list[Block] = [
        Text(
            f"The {found.member} network weighs each part of the past before it forecasts. These are its "
            "mean weights in the test. They show where it looked, which is not proof of what mattered."
        ),
        *map(Note, _doubts(result, found.member)),
        Chart(
            "lags",
            backtest_charts.attention_by_lag(found, timeline),
            "Attention by how long ago",
            "It spread its attention evenly: no part of the past stood out." if is_even else "",
        ),
    ]
    # With one look for the whole forecast, the map would only repeat the bars.
    if len(found.steps) > 1:
        figure = backtest_charts.attention_map(found, timeline, gap)
        title = "Attention for each part of the forecast"
        blocks.append(Chart("attention", figure, title, "Darker means more attention."))
    return Section("Where the network looked", blocks)


def _doubts(result: Backtest, member: str) -> list[str]:
    tested, reasons = result.tested, []
    errors = tested.fitted.trained_on["validation_errors"]
    if tested.histories[member].best_step == 0 or errors.get(member, float("inf")) >= errors.get("linear", 0):
        reasons.append("did not improve on the linear model in validation")
    if (weight := tested.weights.get(member, 0)) < sections.LITTLE_WEIGHT:
        reasons.append(f"has {f'little weight ({weight:.0%})' if weight else 'no weight'} in the blend")
    return [f"Read little into these charts: this network {', and '.join(reasons)}."] if reasons else []

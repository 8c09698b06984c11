"""The rolling backtest. It owns the split, so no model can see the test period before it is scored."""

import copy

import numpy as np
import polars as pl
import torch

from seqcast.forecasting import learning
from seqcast.forecasting.explaining import explain
from seqcast.forecasting.fitted import Fitted, NoFutureRowsError, remember
from seqcast.forecasting.forecaster import Forecaster
from seqcast.forecasting.metrics import Floats, Truth, judge
from seqcast.forecasting.outputs import id_columns, long_table
from seqcast.forecasting.panel import Panel, reading_span
from seqcast.forecasting.period import Period
from seqcast.forecasting.predictor import OUTPUTS
from seqcast.forecasting.result import Backtest
from seqcast.tables import Source, Table
from seqcast.tables.timeline import When
from seqcast.training.progress import stage

ECHO = 0.25
"""A forecast echoes the last value if it strays from it by under this share of the real change."""


def backtest(
    forecaster: Forecaster,
    source: Source,
    *,
    test_start: When | None = None,
    test_end: When | None = None,
    stride: int | str | None = None,
) -> Backtest:
    """Learn from the data before the test period, score forecasts through it, and then learn from it too.

    `forecaster` only says what to fit, and is left as it is. The fitted one is the result's `model`.
    """
    spec, seconds = forecaster.spec, dict[str, float]()
    with stage("read", seconds):
        table = spec.read(source)
        outline = spec.outline(table)
        Panel.check_size(outline, *reading_span(table, outline.targets))
        period = Period.of(table, outline, test_start, test_end, stride)
    with stage("fit", seconds):
        first_cutoff = period.start - 1 - outline.gap
        predictor, errors, notices = learning.choose(spec, table, first_cutoff)
        learning.learn_from_all(predictor, spec, table, first_cutoff)
        tested, layout = remember(predictor, table, first_cutoff, errors), predictor.layout
    with stage("backtest", seconds):
        truth, baselines = period.truth(table, layout, spec.capacity)
        panel = period.panel(table, layout)
        outputs, members = _forecast_test(tested, table, panel, period)
        baselines["usual_value"] = members["usual_value"]
        baselines = {name: np.where(np.isnan(one), members["usual_value"], one) for name, one in baselines.items()}
        forecasts = {spec.model: outputs[0]} | members | baselines | {spec.model: outputs[0]}
        scores = {name: truth.score(forecast) for name, forecast in forecasts.items()}
        scores[spec.model] |= {
            "coverage_80": truth.coverage(*outputs[1:3]),
            "coverage_95": truth.coverage(*outputs[3:]),
        }
        best = min(baselines, key=lambda name: scores[name]["mae"] or 0)
        positions = period.cutoffs[:, None] + np.arange(layout.horizon)
        apart = layout.horizon + layout.ahead - min(period.stride, layout.ahead)
        verdict = judge(truth, outputs[0], forecasts[best], best, period.series, positions, apart)
        predictions = long_table(table, layout, period.series, period.cutoffs, outputs)
    with stage("explain", seconds):
        importance, attention = explain(tested, table, panel, period, spec.seed)
    with stage("final fit", seconds):
        end = int(reading_span(table, layout.targets)[1].max())
        final = remember(copy.deepcopy(predictor), table, end, errors)
        learning.learn_from_all(final.predictor, spec, table, end)
        try:
            coming, coming_notices = final.forecast(table)
        except NoFutureRowsError as error:
            coming, coming_notices = predictions.clear(), [f"There is no coming forecast. {error}"]

    if untested := len(table.series_starts) - 1 - len(np.unique(period.series)):
        notices.append(f"{untested:,} series had no forecast in the test period, and went unscored.")
    strayed, changed = (
        np.nansum(np.abs(one - truth.last) / truth.spread, where=truth.measured) for one in (outputs[0], truth.actual)
    )
    return Backtest(
        name=spec.model,
        scores=scores,
        baselines=list(baselines),
        verdict=verdict,
        predictions=predictions.with_columns(pl.Series("actual", truth.actual.ravel(), nan_to_null=True)),
        forecast=coming,
        model=forecaster.with_fit(final),
        tested=forecaster.with_fit(tested),
        by_step=_by_step(truth, {name: forecasts[name] for name in (spec.model, *baselines)}),
        by_series=_by_series(table, layout.targets, period, truth, outputs[0], forecasts[best]),
        importance=importance,
        attention=attention,
        echoes_last_value=bool(strayed < ECHO * changed),
        is_pooled=truth.is_pooled,
        table=table,
        notices=[*table.notices, *notices, *coming_notices],
        seconds=seconds,
    )


@torch.inference_mode()
def _forecast_test(fitted: Fitted, table: Table, panel: Panel, period: Period) -> tuple[Floats, dict[str, Floats]]:
    """The outputs (output, window, target, step), and each sound member's own forecast."""
    predictor, layout = fitted.predictor, fitted.predictor.layout
    sound = fitted.trained_on["validation_errors"]
    names = [name for name in predictor.members if name in sound or name in ("usual_value", "pretrained")]
    shape = len(period.cutoffs), len(layout.targets), layout.horizon
    outputs, members = np.empty((len(OUTPUTS), *shape)), {name: np.empty(shape) for name in names}
    for place, raw in fitted.windows(table, panel, period.series, period.cutoffs):
        window, units = predictor.open(raw)
        forecasts = predictor.forecasts(window, names)
        outputs[:, place] = predictor.with_bands(window, units, predictor.blend(window.target, forecasts)).numpy()
        for name, forecast in forecasts.items():
            members[name][place] = units.restore(forecast).numpy()
    return outputs, members


def _by_step(truth: Truth, forecasts: dict[str, Floats]) -> pl.DataFrame:
    counts = pl.Series(truth.measured.sum(axis=(0, 1)))
    totals = {name: pl.Series(np.nansum(truth.errors(forecast), axis=(0, 1))) for name, forecast in forecasts.items()}
    errors = {name: (total / counts).fill_nan(None) for name, total in totals.items()}
    return pl.DataFrame({"step": np.arange(1, len(counts) + 1)} | errors)


def _by_series(
    table: Table, targets: tuple[str, ...], period: Period, truth: Truth, ours: Floats, theirs: Floats
) -> pl.DataFrame:
    series, edges = np.unique(period.series, return_index=True)
    count, our_total, their_total = (
        pl.Series(np.add.reduceat(np.nansum(values, axis=2), edges).ravel())
        for values in (truth.measured, np.abs(ours - truth.actual), np.abs(theirs - truth.actual))
    )
    skill = 1 - our_total / their_total
    return pl.DataFrame(
        [
            *id_columns(table, np.repeat(series, len(targets))),
            pl.Series("target", targets * len(series)),
            (our_total / count).alias("mae"),
            (their_total / count).alias("baseline_mae"),
            skill.set(~skill.is_finite(), None).alias("skill"),
        ]
    ).with_columns(pl.col("mae", "baseline_mae").fill_nan(None))

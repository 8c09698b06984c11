"""Each chart of the report as a Plotly figure, for a notebook.

`result` is what `seqcast.backtest` or `seqcast.evaluate` returned. `series` is a name from the page's picker,
or a tuple of ids; by default it is the largest series.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from plotly import graph_objects as go

from seqcast.errors import InputError, unknown_name
from seqcast.report import backtest_charts, learning_charts, path_chart, series_charts, style, track_charts
from seqcast.report.series import Forecasts, Lines
from seqcast.tables.timeline import When
from seqcast.training.history import History

if TYPE_CHECKING:
    from seqcast.forecasting.explaining import Attention
    from seqcast.forecasting.result import Backtest
    from seqcast.tracks.result import Drawing, Evaluation

__all__ = [
    "attention_by_lag",
    "attention_map",
    "backtest",
    "calibration",
    "confusion",
    "coverage",
    "error_by_step",
    "forecast",
    "importance",
    "loss",
    "path",
    "precision_recall",
    "roc",
    "skill_by_series",
]


def forecast(result: Backtest, series: object = None) -> go.Figure:
    """The coming forecast with its bands, after recent history."""
    forecasts, line = _find(result, result.forecast, series, "coming")
    return _shown(series_charts.one_forecast(forecasts, line, forecasts.windows(line)[0]))


def backtest(result: Backtest, series: object = None, cutoff: When | None = None) -> go.Figure:
    """Test forecasts against what was measured: the test period, or the last forecast made by `cutoff`."""
    forecasts, line = _find(result, result.predictions, series, "test")
    if cutoff is None:
        shown = series_charts.stretch(forecasts, line, series_charts.LONGEST_STRETCH)
        return _shown(series_charts.whole_test(forecasts, line, shown))
    windows = forecasts.windows(line)
    made = np.count_nonzero(forecasts.cutoffs[windows] <= result.table.timeline.last_at_or_before(cutoff))
    if not made:
        first = forecasts.lines.moment(forecasts.cutoffs[windows[0]])
        raise InputError(f"No test forecast was made by {cutoff}. The first cutoff is {first}.")
    return _shown(series_charts.one_forecast(forecasts, line, windows[made - 1], is_test=True))


def error_by_step(result: Backtest) -> go.Figure:
    """The error of the model and of each baseline, by how far ahead."""
    return _shown(backtest_charts.error_by_step(result))


def coverage(result: Backtest) -> go.Figure:
    """The share of readings that each band promised to hold, and held."""
    return _shown(backtest_charts.coverage(result))


def skill_by_series(result: Backtest) -> go.Figure:
    """How many series gained or lost how much against the baseline."""
    return _shown(backtest_charts.skill_by_series(result))


def attention_by_lag(result: Backtest) -> go.Figure:
    """The mean attention on each part of the past."""
    return _shown(backtest_charts.attention_by_lag(_attention(result), result.table.timeline))


def attention_map(result: Backtest) -> go.Figure:
    """The mean attention of each part of the forecast on each part of the past."""
    gap = result.tested.fitted.predictor.layout.gap
    return _shown(backtest_charts.attention_map(_attention(result), result.table.timeline, gap))


def importance(result: Any) -> go.Figure:
    """How much the test error rises when each input or feature is shuffled."""
    is_forecast = isinstance(result.importance, dict)
    return _shown((backtest_charts if is_forecast else track_charts).importance(result))


def loss(result: Any, member: str | None = None) -> go.Figure:
    """A network's training and validation loss. `result` may also be a fitted model, or its `history`."""
    if isinstance(result, History):
        return _shown(learning_charts.loss(result))
    model = getattr(result, "tested", result)
    histories = model.histories if hasattr(model, "histories") else {"network": model.history}
    if not histories:
        raise InputError("This model has no network, so it has no loss curves.")
    if member is not None and member not in histories:
        raise unknown_name("network", member, histories)
    return _shown(learning_charts.loss(histories[member or next(iter(histories))]))


def confusion(result: Evaluation) -> go.Figure:
    """The test tracks by true and predicted class."""
    return _shown(track_charts.confusion(result))


def roc(result: Evaluation) -> go.Figure:
    """The ROC curve of the positive class, or of each class against the rest."""
    return _shown(track_charts.roc(result))


def precision_recall(result: Evaluation) -> go.Figure:
    """Precision against recall, for the same classes as `roc`."""
    return _shown(track_charts.precision_recall(result))


def calibration(result: Evaluation) -> go.Figure:
    """How often what was given each probability came true."""
    return _shown(track_charts.calibration(result))


def path(drawing: Drawing, color: str = "speed") -> go.Figure:
    """One of a result's `hits` or `misses`, to scale and with its places. `color` may be "attention"."""
    if color not in (colors := ["speed", "attention"] if path_chart.has_attention(drawing) else ["speed"]):
        raise unknown_name("colour for this track called", color, colors)
    return _shown(path_chart.path(drawing, color == "attention")).update_layout(height=450, margin_r=80)


def _shown(figure: style.Figure) -> go.Figure:
    return go.Figure(figure["data"], figure["layout"] | {"template": style.THEME})


def _find(result: Backtest, frame: pl.DataFrame, series: object, kind: str) -> tuple[Forecasts, int]:
    forecasts = Forecasts.of(Lines(result.table, result.tested.fitted.predictor.layout), frame)
    if not frame.is_empty():
        line = int(forecasts.by_size()[0]) if series is None else forecasts.lines.find(series)
        if forecasts.windows(line):
            return forecasts, line
    subject = "This result" if frame.is_empty() else f"The series {series!r}"
    raise InputError(f"{subject} has no {kind} forecast. `result.notices` says why.")


def _attention(result: Backtest) -> Attention:
    if result.attention is None:
        raise InputError("This model has no attention. Fit auto, attention, seq2seq or transformer.")
    return result.attention

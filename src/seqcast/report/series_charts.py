"""Charts of one series over time: a forecast after its history, and the whole test period."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqcast.forecasting.metrics import Floats
from seqcast.report import style
from seqcast.report.series import Forecasts, Lines
from seqcast.report.style import BLUE, INK, NUMBER, Figure, Trace

FILLS = {95: "rgba(0,114,178,0.12)", 80: "rgba(0,114,178,0.24)"}
FEW_POINTS = 60
LONGEST_HISTORY = 2000
LONGEST_STRETCH = 10_000
FIRST_VIEW = 360
"""Steps of a long test period that are in view at first."""


def one_forecast(forecasts: Forecasts, line: int, window: int, is_test: bool = False) -> Figure:
    lines, layout = forecasts.lines, forecasts.lines.layout
    cutoff, values = int(forecasts.cutoffs[window]), forecasts.values(line, window)
    history = min(max((2 if is_test else 4) * layout.horizon, 2 * min(layout.season, 48), 30), LONGEST_HISTORY)
    measured = lines.readings(line, cutoff - history + 1, cutoff + layout.ahead * is_test)
    times = lines.times(cutoff + layout.gap + 1, cutoff + layout.ahead)
    bands = [trace for level in FILLS for trace in _band(level, times, values)]
    forecast = style.line("Forecast", times, values["forecast"], BLUE, width=2.5, legendrank=2)
    if layout.horizon <= FEW_POINTS // 4:
        forecast = style.dotted(forecast, 7)
    mark = style.upright(_plain(lines.times(cutoff, cutoff)[0]), "cutoff")
    return style.figure([*bands, forecast, _measured(*measured)], 360, **_axes(lines, line), **mark)


def stretch(forecasts: Forecasts, line: int, most_steps: int) -> NDArray[np.int64]:
    """The windows that the chart of the test period holds: the latest that fit, with none overlapping."""
    horizon, windows = forecasts.lines.layout.horizon, forecasts.windows(line)
    cutoffs = forecasts.cutoffs[windows.start : windows.stop]
    stride = cutoffs[1] - cutoffs[0] if len(cutoffs) > 1 else horizon
    apart = np.arange(windows.stop - 1, windows.start - 1, (-horizon) // stride)[::-1]
    return apart[forecasts.cutoffs[apart] >= cutoffs[-1] - max(most_steps - horizon, 0)]


def whole_test(forecasts: Forecasts, line: int, windows: NDArray[np.int64]) -> Figure:
    lines, layout = forecasts.lines, forecasts.lines.layout
    starts = forecasts.cutoffs[windows] + layout.gap + 1
    first, last = int(starts[0]), int(starts[-1]) + layout.horizon - 1
    times, places = lines.times(first, last), (starts[:, None] - first + np.arange(layout.horizon)).ravel()
    values = {}
    for name, output in forecasts.values(line, windows).items():
        values[name] = np.full(len(times), np.nan)
        values[name][places] = output.ravel()
    is_unbroken = len(places) == len(times)
    band = _band(80, times, values) if is_unbroken else [_patches(80, times, values, places, layout.horizon)]
    forecast = style.line("Forecast", times, values["forecast"], BLUE, width=1.75, legendrank=2)
    if len(times) <= FEW_POINTS // 4 or (layout.horizon == 1 and not is_unbroken):
        forecast = style.dotted(forecast)
    measured = lines.readings(line, first - max(FEW_POINTS // 2 - len(times), 0), last)
    axes, in_view = _axes(lines, line), max(FIRST_VIEW if layout.horizon > 1 else 120, 3 * layout.horizon)
    if len(times) > FEW_POINTS:
        axes["xaxis"]["rangeslider"] = {"thickness": 0.1, "bgcolor": "#eef1f4", "yaxis": {"rangemode": "auto"}}
    if len(times) > 1.5 * in_view:
        axes["xaxis"]["range"] = [_plain(times[-in_view]), _plain(times[-1])]
    return style.figure([*band, _measured(*measured), forecast], 400, **axes)


def _measured(times: NDArray[Any], values: Floats) -> Trace:
    trace = style.line("Measured", times, values, INK, width=1.25, legendrank=1)
    # A line does not show a reading that has a gap on both sides.
    absent = np.isnan(values)
    is_scattered = (absent[:-2] & ~absent[1:-1] & absent[2:]).any() or absent[-2:-1].any()
    return (
        style.dotted(trace, 4 if len(values) <= FEW_POINTS else 2)
        if is_scattered or len(values) <= FEW_POINTS
        else trace
    )


def _band(level: int, times: NDArray[Any], values: dict[str, Floats]) -> list[Trace]:
    lower, upper = values[f"lower_{level}"], values[f"upper_{level}"]
    name, color = f"{level}% range", FILLS[level]
    if len(times) == 1:
        return [style.line(name, times.repeat(2), np.append(lower, upper), color, width=14, legendrank=level)]
    edge: Trace = {"width": 0, "legendgroup": name, "legendrank": level}
    return [
        style.line(
            name,
            times,
            lower,
            color,
            showlegend=False,
            hovertemplate=f"%{{y}}<extra>{level}% low</extra>",
            **edge,
        ),
        style.line(
            name,
            times,
            upper,
            color,
            fill="tonexty",
            fillcolor=color,
            hovertemplate=f"%{{y}}<extra>{level}% high</extra>",
            **edge,
        ),
    ]


def _patches(
    level: int, times: NDArray[Any], values: dict[str, Floats], places: NDArray[np.int64], horizon: int
) -> Trace:
    """A closed outline for each forecast, since a fill between two lines would bridge the gaps."""
    rows = places.reshape(-1, horizon)
    x = times[np.hstack([rows, rows[:, ::-1], rows[:, :1]])]
    lower, upper = values[f"lower_{level}"], values[f"upper_{level}"]
    y = np.hstack([upper[rows], lower[rows[:, ::-1]], np.full((len(rows), 1), np.nan)])
    fill: Trace = {"fill": "toself", "fillcolor": FILLS[level], "hoverinfo": "skip", "legendrank": level}
    return style.line(f"{level}% range", x.ravel(), y.ravel(), FILLS[level], width=4 * (horizon == 1), **fill)


def _axes(lines: Lines, line: int) -> dict[str, Any]:
    if lines.table.timeline.calendar.counted:
        time = style.axis("Step")
    else:
        time = {"type": "date"} | (style.axis("Time in UTC") if lines.is_utc else {})
    value = style.axis(style.label(lines.target(line), 40), hoverformat=NUMBER)
    return {"xaxis": time, "yaxis": value, "hovermode": "x unified"}


def _plain(time: np.generic) -> str | int:
    return str(time) if isinstance(time, np.datetime64) else int(time.item())

"""Charts of a backtest as a whole."""

from typing import TYPE_CHECKING, Any

import numpy as np

from seqcast.report import learning_charts, style, words
from seqcast.report.style import BLUE, GREY, INK, ORANGE, Figure
from seqcast.tables import Timeline

if TYPE_CHECKING:
    from seqcast.forecasting.explaining import Attention
    from seqcast.forecasting.result import Backtest

SKILL_EDGES = np.linspace(-1, 1, 41)
FAR_WORSE = 5
"""A baseline with this many times the best one's error would flatten the others in a chart."""


def error_by_step(result: Backtest) -> Figure:
    layout, errors = result.tested.fitted.predictor.layout, result.by_step
    most = FAR_WORSE * (result.scores[result.verdict.baseline]["mae"] or np.inf)
    names = [name for name in errors.columns[1:] if name == result.name or (result.scores[name]["mae"] or 0) <= most]
    title = "Mean error, in spreads" if result.is_pooled else "Mean error"
    if layout.horizon == 1:
        bars = style.ranking({words.spaced(name): errors[name][0] or 0 for name in names}, title, ",.5g")
        bars["data"][0]["marker"] = {"color": [BLUE if name == result.name else GREY for name in names]}
        return bars
    scale, unit = words.time_unit(result.table.timeline, layout.ahead)
    ahead = (errors["step"].to_numpy() + layout.gap) * scale
    traces = [
        style.line(words.spaced(name), ahead, errors[name].to_numpy(), color, dash, 3 if color == BLUE else 1.5)
        for name, color, dash in zip(names, style.PALETTE, style.DASHES, strict=False)
    ]
    return style.figure(
        [style.dotted(trace) if layout.horizon <= 12 else trace for trace in traces],
        xaxis=_time_axis(f"{unit}s ahead", ahead[-1]),
        yaxis=style.axis(title, rangemode="tozero", hoverformat=",.4~r"),
        hovermode="x unified",
    )


def coverage(result: Backtest) -> Figure:
    scores = result.scores[result.name]
    shares = {"Promised": [0.8, 0.95], "In the test": [scores["coverage_80"], scores["coverage_95"]]}
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "y": ["80% range", "95% range"],
            "x": values,
            "texttemplate": "%{x:.0%}",
            "textposition": "inside",
            "hoverinfo": "skip",
            "marker": {"color": color},
        }
        for (name, values), color in zip(shares.items(), ("#c3cad2", BLUE), strict=True)
    ]
    return style.figure(
        traces,
        220,
        xaxis=style.axis("Readings inside the range", range=[0, 1], tickformat=".0%"),
        yaxis={"autorange": "reversed", "showgrid": False, "ticklabelstandoff": 6},
        bargap=0.3,
    )


def importance(result: Backtest) -> Figure:
    return learning_charts.importance(result.importance, "error", "+z,.1%")


def skill_by_series(result: Backtest) -> Figure:
    skills = result.by_series["skill"].drop_nulls().to_numpy()
    counts = np.histogram(skills.clip(-1, 1), SKILL_EDGES)[0]
    middles = (SKILL_EDGES[:-1] + SKILL_EDGES[1:]) / 2
    traces = [
        {
            "type": "bar",
            "name": name,
            "x": middles[side & (counts > 0)],
            "y": counts[side & (counts > 0)],
            "width": 0.046,
            "marker": {"color": color},
            "hovertemplate": "%{y} series near %{x:+.0%}<extra></extra>",
        }
        for name, color, side in (("Worse", ORANGE, middles < 0), ("As good or better", BLUE, middles > 0))
    ]
    title = "Gain over the baseline" + (" (losses stop at −100%)" if (skills < -1).any() else "")
    return style.figure(
        traces,
        260,
        xaxis=style.axis(title, tickformat=".0%", zeroline=True, zerolinecolor=INK),
        yaxis=style.axis("Series", **({"dtick": 1} if counts.max() < 6 else {})),
        barmode="overlay",
    )


def attention_by_lag(attention: Attention, timeline: Timeline) -> Figure:
    edges, axis = _lag_edges(attention, timeline)
    sizes = np.array([last - first + 1 for first, last in attention.steps])
    bars = {
        "type": "bar",
        "x": (edges[:-1] + edges[1:]) / 2,
        "y": np.average(attention.weights, axis=0, weights=sizes),
        "width": -0.88 * np.diff(edges),
        "marker": {"color": BLUE},
        "hovertext": [_lag_words(timeline, *lags) for lags in attention.lags],
        "hovertemplate": "%{hovertext}: %{y:.1%}<extra></extra>",
    }
    return style.figure([bars], 260, xaxis=axis, yaxis=style.axis("Share of attention", tickformat=".1~%"))


def attention_map(attention: Attention, timeline: Timeline, gap: int) -> Figure:
    edges, axis = _lag_edges(attention, timeline)
    ahead = np.array([0, *(last for _, last in attention.steps)]) + gap
    scale, unit = words.time_unit(timeline, int(ahead[-1]))
    cells = {
        "type": "heatmap",
        "x": edges,
        "y": (ahead + 0.5) * scale,
        "z": attention.weights.astype(float).round(4).tolist(),
        "zmin": 0,
        # Even attention is then pale all over, and only a real preference is dark.
        "zmax": max(float(attention.weights.max()), min(3 / len(attention.lags), 1)),
        "colorscale": style.BLUES,
        "colorbar": {"thickness": 10, "outlinewidth": 0, "tickformat": ".1~%"},
        "hovertemplate": "%{z:.1%}<extra></extra>",
    }
    height = 300 if len(attention.steps) > 1 else 170
    return style.figure([cells], height, xaxis=axis, yaxis=_time_axis(f"{unit}s ahead", ahead[-1] * scale))


def _lag_edges(attention: Attention, timeline: Timeline) -> tuple[Any, dict[str, Any]]:
    """Where the patches meet, oldest first, and their axis. The reading at the cutoff lies at 0."""
    lags = np.array([*(oldest for oldest, _ in attention.lags), 0])
    scale, unit = words.time_unit(timeline, int(lags[0]))
    edges = (lags - 0.5) * scale
    span = [float(edges[0]), float(edges[-1])]
    return edges, _time_axis(f"{unit}s before the cutoff", edges[0]) | {"range": span}


def _lag_words(timeline: Timeline, oldest: int, newest: int) -> str:
    scale, unit = words.time_unit(timeline, oldest)
    start = f"{round((newest - 1) * scale, 2):g} to " if newest < oldest else ""
    return f"{start}{words.counted((oldest - 1) * scale, unit)} before"


def _time_axis(title: str, longest: float) -> dict[str, Any]:
    return style.axis(title.capitalize(), hoverformat=",.4~r", **({"dtick": 1} if longest <= 6 else {}))

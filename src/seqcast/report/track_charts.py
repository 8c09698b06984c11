"""Charts of a track classifier's test."""

from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from seqcast.report import learning_charts, style
from seqcast.report.style import BLUE, GREY, Figure, Trace

if TYPE_CHECKING:
    from seqcast.tracks.result import Evaluation

MOST_NAMED_CLASSES = 12
SHARE = {"range": [-0.02, 1.02], "tickformat": ".0%", "hoverformat": ".1%", "showgrid": True}


def confusion(result: Evaluation) -> Figure:
    counts, names = np.array(result.confusion), result.classes
    cells = {
        "type": "heatmap",
        "z": (counts / counts.sum(axis=1, keepdims=True).clip(min=1)).round(3).tolist(),
        "text": result.confusion,
        "texttemplate": "%{text:,}" if len(names) <= MOST_NAMED_CLASSES else "",
        "textfont": {"size": 15 if len(names) <= 5 else 11},
        "hovertemplate": "%{text:,} tracks, %{z:.0%} of their class<extra></extra>",
        "zmin": 0,
        "zmax": 1,
        "colorscale": style.BLUES,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    bare = {"showgrid": False, "showline": False, "ticks": "", "ticklabelstandoff": 6}
    return style.figure(
        [cells],
        min(200 + 30 * len(names), 800),
        xaxis=style.named_axis(names, **style.axis("The model said", side="top"), **bare),
        yaxis=style.named_axis(names, **style.axis("The truth", autorange="reversed"), **bare),
    )


def roc(result: Evaluation) -> Figure:
    chance = style.line("Guessing", [0, 1], [0, 1], GREY, "dot", 1, hoverinfo="skip")
    return style.figure(
        [*_curves(result.roc, "false_positive_rate", "true_positive_rate", "linear"), chance],
        340,
        xaxis=style.axis("Other tracks flagged by mistake", **SHARE),
        yaxis=style.axis("Caught (recall)", **SHARE),
    )


def precision_recall(result: Evaluation) -> Figure:
    traces = _curves(result.precision_recall, "recall", "precision", "vh")
    if result.positive is not None:
        chance = result.scores[result.majority_verdict.baseline]["average_precision"]
        traces.append(style.line("Guessing", [0, 1], [chance, chance], GREY, "dot", 1, hoverinfo="skip"))
    return style.figure(
        traces,
        340,
        xaxis=style.axis("Caught (recall)", **SHARE),
        yaxis=style.axis("Flags that were right (precision)", **SHARE),
    )


def calibration(result: Evaluation) -> Figure:
    promised, actual, tracks = (result.calibration[name].to_numpy() for name in ("promised", "actual", "tracks"))
    dots = {
        "type": "scatter",
        "mode": "markers",
        "name": "In the test",
        "x": promised,
        "y": actual,
        "customdata": tracks,
        "cliponaxis": False,
        "marker": {
            "color": BLUE,
            "opacity": 0.75,
            "size": (6 + 16 * np.sqrt(tracks / tracks.max())).tolist(),
        },
        "hovertemplate": "%{customdata:,} tracks: promised %{x}, true for %{y}<extra></extra>",
    }
    return style.figure(
        [dots, style.line("As promised", [0, 1], [0, 1], GREY, "dot", 1, hoverinfo="skip")],
        340,
        xaxis=style.axis("Probability given", **SHARE),
        yaxis=style.axis("How often it came true", **SHARE),
    )


def importance(result: Evaluation) -> Figure:
    return learning_charts.importance(dict(result.importance.iter_rows()), "log loss", "+z.3f")


def _curves(points: pl.DataFrame, x: str, y: str, shape: str) -> list[Trace]:
    classes, traces = points.partition_by("class", maintain_order=True), []
    for one, color, dash in zip(classes, cycle(style.PALETTE), cycle(style.DASHES), strict=False):
        trace = style.line(style.label(one["class"][0]), one[x].to_numpy(), one[y].to_numpy(), color, dash)
        trace["line"]["shape"] = shape
        traces.append(trace | {"showlegend": len(classes) <= MOST_NAMED_CLASSES})
    return traces

"""The look that all charts share. A figure is a plain dict, which needs no import of Plotly."""

from collections.abc import Sequence
from html import escape
from textwrap import wrap
from typing import Any

import numpy as np

type Figure = dict[str, Any]
type Trace = dict[str, Any]

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PINK, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
INK, GREY, RULE = "#1f2933", "#66727f", "#e6eaee"
PALETTE = (BLUE, ORANGE, GREEN, PINK, RED, SKY, INK)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")
BLUES = [[0, "#f7fbff"], [0.5, "#6baed6"], [1, "#08306b"]]
FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, "Noto Sans", "Noto Sans CJK SC", sans-serif'
NUMBER = ",.6~r"
LONGEST_LABEL = 24
LABEL_WIDTH = 20

_AXIS = {
    "automargin": True,
    "gridcolor": RULE,
    "linecolor": "#c3cad2",
    "zeroline": False,
    "tickfont": {"color": GREY},
    "title": {"font": {"size": 12, "color": GREY}, "standoff": 10},
    "exponentformat": "B",
    "separatethousands": True,
}
THEME = {
    "layout": {
        "font": {"family": FONT, "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 8, "r": 12, "t": 28, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "hoverlabel": {"bgcolor": "white", "bordercolor": RULE, "font": {"color": INK}, "namelength": -1},
        "xaxis": _AXIS | {"showgrid": False, "showline": True, "ticks": "outside", "tickcolor": RULE},
        "yaxis": _AXIS,
    }
}


def figure(traces: list[Trace], height: int = 320, **layout: Any) -> Figure:
    return {"data": traces, "layout": {"height": height, **layout}}


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": title}, **more}


def label(text: object, longest: int = LONGEST_LABEL) -> str:
    """A user's text, made short and safe: Plotly reads tags and links in labels."""
    text = str(text)
    return escape(text if len(text) <= longest else text[: longest - 1] + "…", quote=False)


def named_axis(names: Sequence[object], **more: Any) -> dict[str, Any]:
    """Names at 0, 1, 2 and so on. Plotly would take names such as "2024" for numbers, and merge like ones."""
    wrapped = (wrap(str(name), LABEL_WIDTH) or [""] for name in names)
    texts = ["<br>".join(map(label, filter(None, [first, " ".join(rest)]))) for first, *rest in wrapped]
    return {"tickvals": list(range(len(names))), "ticktext": texts, **more}


def line(name: str, x: Any, y: Any, color: str, dash: str = "solid", width: float = 2, **more: Any) -> Trace:
    style = {"color": color, "dash": dash, "width": width}
    return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": style, **more}


def dotted(trace: Trace, size: int = 6) -> Trace:
    return trace | {"mode": "lines+markers", "marker": {"size": size}}


def upright(x: Any, text: str, side: str = "left") -> dict[str, Any]:
    """The part of a layout that marks one place on the x axis, with `text` on one side of it."""
    place = {"xref": "x", "yref": "paper"}
    rule = {"color": GREY, "width": 1, "dash": "dot"}
    anchor = {"xanchor": "right" if side == "left" else "left", "yanchor": "top", "showarrow": False}
    look = {"font": {"size": 11, "color": GREY}, "bgcolor": "rgba(255,255,255,0.8)"}
    return {
        "shapes": [{"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "line": rule, **place}],
        "annotations": [{"x": x, "y": 1, "text": text, **place, **anchor, **look}],
    }


def ranking(values: dict[str, float], title: str, spec: str) -> Figure:
    """Level bars from the top down, each with its value written as `spec` says."""
    amounts = np.array([*values.values()], dtype=float)
    low, high = amounts.min(initial=0), amounts.max(initial=0)
    room = 0.4 * (high - low) or 1
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": amounts,
        "y": np.arange(len(values)),
        "hovertext": [label(name, 200) for name in values],
        "hoverinfo": "text",
        "marker": {"color": [BLUE if amount > 0 else GREY for amount in amounts]},
    }
    figures = {
        "type": "scatter",
        "mode": "text",
        "x": amounts.clip(min=0),
        "y": bars["y"],
        "text": [f"\xa0{value:{spec}}" for value in values.values()],
        "textposition": "middle right",
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    return figure(
        [bars, figures],
        70 + 32 * len(values),
        xaxis=axis(title, showticklabels=False, ticks="", range=[low, high + room]),
        yaxis=named_axis([*values], range=[len(values) - 0.4, -0.6], showgrid=False, ticklabelstandoff=6),
        margin={"t": 8},
        bargap=0.35,
        showlegend=False,
    )

"""One track drawn to scale, with its places. It needs no map."""

from itertools import cycle, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from seqcast.report import style
from seqcast.report.style import GREY, INK, RED, Figure, Trace

if TYPE_CHECKING:
    from seqcast.tracks.result import Drawing

SHADES = [[0, "#9ecae1"], [0.4, "#3182bd"], [1, "#061a40"]]
SYMBOLS = ("square-open", "diamond-open", "circle-open", "triangle-up-open")
SIDES = {
    "top center": (0, 1),
    "bottom center": (0, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
    "top right": (1, 1),
    "bottom left": (-1, -1),
    "top left": (-1, 1),
    "bottom right": (1, -1),
}
DRAWN_PIXELS = 160
"""About how wide a path is on the page."""
LONGEST_NAME = 14


def has_attention(drawing: Drawing) -> bool:
    return drawing.path["attention"].null_count() < len(drawing.path)


def path(drawing: Drawing, by_attention: bool) -> Figure:
    """Coloured by attention, or else by speed."""
    points = drawing.path.select("x", "y").to_numpy()
    marks = np.array([*drawing.places.values(), points[0], points[-1]])
    low, high = (extreme(np.vstack([points, marks]), axis=0) for extreme in (np.min, np.max))
    extent = max(float((high - low).max()), 10)
    scale, unit = (1000, " km") if extent > 1000 else (1, " m")
    route = style.line("", points[:, 0] / scale, points[:, 1] / scale, "#b7c0c9", width=1.25)
    names = [name[:LONGEST_NAME] for name in (*drawing.places, "start", "end")]
    sides = _sides(names, (marks - (low + high) / 2) * DRAWN_PIXELS / extent)
    across, up = (np.array([low - 0.2 * extent, high + 0.2 * extent]).T / scale).tolist()
    # A round grid with two lines in view at least, or the scale could not be read.
    half = max(across[1] - across[0], up[1] - up[0]) / 2
    grid = max(size for size in np.array([1, 2, 5]) * 10 ** np.floor(np.log10(half)) if size <= half * 1.001)
    look = {"dtick": float(grid), "showgrid": True, "showline": False, "ticks": "", "automargin": False}
    return style.figure(
        [route | _shading(drawing, by_attention), _marks(names, marks / scale, sides)],
        250,
        xaxis={"range": across, "ticksuffix": unit, "tickangle": 0, **look},
        yaxis={"range": up, "scaleanchor": "x", "showticklabels": False, **look},
        margin={"l": 4, "r": 44, "t": 6, "b": 22, "autoexpand": False},
        showlegend=False,
    )


def _shading(drawing: Drawing, by_attention: bool) -> Trace:
    shade = (drawing.path["attention"] if by_attention else 3.6 * drawing.path["speed"]).fill_null(0).to_numpy()
    # One wild speed from a jump would wash out all the others.
    top = float(shade.max() if by_attention else np.quantile(shade, 0.95)) or 1
    spec, suffix = (".1~%", "") if by_attention else (",.3~r", " km/h")
    bar = {"thickness": 6, "len": 0.6, "outlinewidth": 0, "xpad": 2, "nticks": 4, "tickformat": spec}
    return {
        "mode": "lines+markers",
        "marker": {
            "size": 5,
            "color": shade.astype(float).round(6).tolist(),
            "colorscale": SHADES,
            "cmin": 0,
            "cmax": top,
            "colorbar": bar | {"tickfont": {"size": 10, "color": GREY}},
        },
        "hovertemplate": f"%{{marker.color:{spec}}}{suffix}<extra></extra>",
    }


def _marks(names: list[str], where: NDArray[Any], sides: list[str]) -> Trace:
    """The places, and then the track's two ends."""
    places = len(names) - 2
    colors = [RED] * places + [INK] * 2
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": where[:, 0],
        "y": where[:, 1],
        "text": [style.label(name) for name in names],
        "textposition": sides,
        "textfont": {"size": 11, "color": colors, "shadow": "0 0 2px white, 0 0 2px white, 0 0 2px white"},
        "marker": {
            "symbol": [*islice(cycle(SYMBOLS), places), "circle", "x"],
            "size": [12] * places + [8, 8],
            "color": colors,
            "opacity": 1,
        },
        "cliponaxis": False,
        "hoverinfo": "text",
    }


def _sides(names: list[str], pixels: NDArray[Any]) -> list[str]:
    """For each label, the side of its mark where it covers least of the marks and of the labels before it."""
    centres, halves, sides = pixels, np.full_like(pixels, 6), []
    for name, mark in zip(names, pixels, strict=True):
        half = np.array([3.3 * len(name), 6])
        options = mark + np.array([*SIDES.values()]) * (half + 7)
        covered = (half + halves - np.abs(options[:, None] - centres)).clip(min=0).prod(axis=-1).sum(axis=1)
        past_edge = (np.abs(options[:, 0]) + half[0] - 0.7 * DRAWN_PIXELS).clip(min=0)
        best = (covered + 20 * past_edge).argmin()
        centres, halves = np.vstack([centres, options[best]]), np.vstack([halves, half])
        sides.append([*SIDES][best])
    return sides

"""The series that a page can show, and the views of each, within the page's size limit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from seqcast.report import series_charts, words
from seqcast.report.blocks import Block, Small, View
from seqcast.report.packing import Packer
from seqcast.report.series import Forecasts

MOST_BYTES = 2_400_000
"""What is left of 8 MB beside Plotly and the other charts."""
MOST_SERIES = 1000
MOST_CUTOFFS = 200
MOST_CUTOFFS_IN_ALL = 500
MOST_VALUES_IN_CUTOFFS = 25_000
MOST_STEPS_IN_ALL = 45_000
LONGEST_NAME = 120


@dataclass(frozen=True)
class Picker:
    entries: list[dict[str, Any]]
    total: int

    @classmethod
    def of(cls, packer: Packer, coming: Forecasts, tested: Forecasts | None = None) -> Picker:
        """The largest series come first, and take the room that there is."""
        ranked = dict.fromkeys(line for one in (coming, tested) if one for line in one.by_size().tolist())
        sharing, heaviest, entries = min(len(ranked), MOST_SERIES), 0, list[dict[str, Any]]()
        for line in [*ranked][:MOST_SERIES]:
            if (before := packer.size) + heaviest > MOST_BYTES and entries:
                break
            charts = {"forecast": _coming(coming, line), "backtest": _tests(tested, line, sharing)}
            entry: dict[str, Any] = {"name": coming.lines.name(line)[:LONGEST_NAME]}
            for chart, views in charts.items():
                entry[chart] = [[view.label, view.caption, packer.pack(view.figure)] for view in views]
                packer.size += sum(12 + len(view.label) + len(view.caption) for view in views)
            packer.size += 40 + 3 * len(ascii(entry["name"]))
            entries.append(entry)
            heaviest = max(heaviest, packer.size - before)
        return cls(entries, len(ranked))

    def omissions(self) -> list[Block]:
        if len(self.entries) == self.total:
            return []
        text = (
            f"To stay small, this page draws the {len(self.entries):,} largest of {self.total:,} series. "
            "The scores and the result files cover them all."
        )
        return [Small(text)]


def _coming(forecasts: Forecasts, line: int) -> list[View]:
    lines, views = forecasts.lines, []
    for window in forecasts.windows(line):
        values, end = forecasts.values(line, window), forecasts.cutoffs[window] + lines.layout.ahead
        middle, low, high = (words.number(values[name][-1]) for name in ("forecast", "lower_80", "upper_80"))
        caption = f"For {lines.moment(end)} the forecast is {middle}, with an 80% range of {low} to {high}."
        views.append(View("", series_charts.one_forecast(forecasts, line, window), caption))
    return views


def _tests(forecasts: Forecasts | None, line: int, sharing: int) -> list[View]:
    """The test period, and then single forecasts from all through it."""
    if forecasts is None or not (windows := forecasts.windows(line)):
        return []
    lines, horizon, views = forecasts.lines, forecasts.lines.layout.horizon, []
    if len(windows) > 1:
        steps = min(max(MOST_STEPS_IN_ALL // sharing, 2 * horizon), series_charts.LONGEST_STRETCH)
        shown = series_charts.stretch(forecasts, line, steps)
        caption = ""
        if len(shown) < len(windows):
            caption = (
                f"This draws {len(shown):,} of the {len(windows):,} test forecasts: the latest that fit "
                "on the chart without overlapping. The scores count them all."
            )
        views.append(View("The test period", series_charts.whole_test(forecasts, line, shown), caption))
    room = min(MOST_CUTOFFS_IN_ALL, MOST_VALUES_IN_CUTOFFS // horizon) // sharing
    count = min(max(room, 1), MOST_CUTOFFS, len(windows))
    caption = f"The list offers {count:,} of {len(windows):,} cutoffs." if count < len(windows) else ""
    for window in np.linspace(windows[-1], windows[0], count).round().astype(int)[::-1]:
        figure = series_charts.one_forecast(forecasts, line, window, is_test=True)
        views.append(View(f"Cutoff {lines.moment(forecasts.cutoffs[window])}", figure, caption))
    return views

"""The obvious guesses."""

import numpy as np
import polars as pl
import torch
from torch import Tensor

from seqcast.forecasting import calendar
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.members.member import Base, Member, NoSettings
from seqcast.forecasting.study import Study
from seqcast.forecasting.window import Window

MOST_ROWS = 2_000_000
MOST_SLOTS = {calendar.DAY: 288, calendar.WEEK: 672, calendar.YEAR: 52}


class LastValue(Member):
    @property
    def season(self) -> int:
        return 1

    def forward(self, window: Window, base: Tensor) -> Tensor:
        return window.target[..., window.seasons_ago(self.season)]


class LastSeason(LastValue):
    """The same time one cycle ago: yesterday for hours, last week for days, last year for months."""

    @property
    def season(self) -> int:
        return self.layout.season


class LastWeek(LastValue):
    @property
    def season(self) -> int:
        return self.layout.seasons[-1]


class UsualValue(Member):
    """Each series' median for that time of the day, week or year, whichever validates best."""

    medians: Tensor

    def __init__(self, layout: Layout, settings: NoSettings) -> None:
        super().__init__(layout, settings)
        self.register_buffer("medians", torch.zeros(0))

    def fit(self, study: Study, base: Base) -> None:
        if study.validates:
            options = [(1, 1), *((cycle, self._slots(cycle, study)) for cycle in self.layout.cycles)]
            errors = [self._try(study, *option) for option in options]
            self._tabulate(study, *options[int(np.argmin(errors))])
        else:
            self._tabulate(study, self.choices["cycle"], self.choices["slots"])

    def forward(self, window: Window, base: Tensor) -> Tensor:
        table = self.medians[window.series]
        return table.gather(2, self._slot(window.times)[:, None].expand(-1, table.shape[1], -1))

    def _slots(self, cycle: int, study: Study) -> int:
        affordable = MOST_ROWS // (len(study.panel.starts) * len(self.layout.targets))
        return max(1, min(round(cycle / self.layout.step_seconds), MOST_SLOTS[cycle], affordable))

    def _slot(self, times: Tensor) -> Tensor:
        cycle, slots = self.choices["cycle"], self.choices["slots"]
        return (times - self.choices["origin"]) % cycle * slots // cycle

    def _try(self, study: Study, cycle: int, slots: int) -> float:
        self._tabulate(study, cycle, slots)
        return study.error(study.over(study.validation, lambda window: self(window, window.target)))

    def _tabulate(self, study: Study, cycle: int, slots: int) -> None:
        panel, targets = study.panel, len(self.layout.targets)
        rows = np.flatnonzero(~study.split.held_out)
        if len(rows) * targets > MOST_ROWS:
            rows = rows[np.random.default_rng(study.seed).random(len(rows)) * len(rows) * targets < MOST_ROWS]
        # Stamps then fall in the middle of a slot, so months of unequal length keep to their own.
        origin = int(panel.clock[panel.starts[0]]) - cycle // slots // 2
        self.choices = {"cycle": cycle, "slots": slots, "origin": origin}
        series, slot = panel.series_of(rows), self._slot(panel.clock).cpu().numpy()[rows]
        medians = np.zeros((len(panel.starts) + 1, targets, slots), dtype=np.float32)
        for target, values in enumerate(panel.values[:targets].cpu().numpy()[:, rows]):
            frame = pl.DataFrame({"series": series, "slot": slot, "value": values}).drop_nans()
            overall = frame.group_by("series").agg(pl.median("value"))
            medians[overall["series"], target] = overall["value"].to_numpy()[:, None]
            timed = frame.group_by("series", "slot").agg(pl.median("value"))
            medians[timed["series"], target, timed["slot"]] = timed["value"].to_numpy()
        self.medians = torch.from_numpy(medians).to(study.device)

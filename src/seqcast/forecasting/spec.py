"""What the user asked for, checked, and its meaning for one table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import numpy as np
import polars as pl

from seqcast.errors import InputError
from seqcast.forecasting import calendar
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.lookbacks import find_season
from seqcast.forecasting.members.catalog import MEMBERS, members_of
from seqcast.forecasting.panel import reading_span
from seqcast.settings import Between, Count, by_member, checked, configure, flatten
from seqcast.tables import ReadOptions, Source, Table, is_row_counter, match_column, read_table
from seqcast.training.device import Seed

MOST_STEPS = 10_000
"""For the horizon and gap together, and for the lookback."""
MOST_COLUMNS = 500
MOST_CATEGORIES = 16
HOLIDAY = "(holiday)"


@dataclass(frozen=True)
class DataSettings:
    validation_share: Annotated[float, Between(0.01, 0.5)] = 0.2
    window_stride: Count = 1


@dataclass(frozen=True)
class Spec:
    target: tuple[str, ...]
    horizon: int | str
    past: tuple[str, ...] = ()
    past_all: bool = False
    known: tuple[str, ...] = ()
    lookback: int | str | None = None
    gap: int | str = 0
    capacity: float | None = None
    model: str = "auto"
    settings: Mapping[str, object] = field(default_factory=dict)
    seed: int = 0
    device: str = "auto"
    options: ReadOptions = field(default_factory=ReadOptions)

    def __post_init__(self) -> None:
        if not self.target:
            raise InputError("Name the column to forecast with --target.")
        checked("seed", self.seed, Seed)
        if self.capacity is not None and checked("capacity", self.capacity, float) <= 0:
            raise InputError(f"capacity must be above 0, not {self.capacity}.")
        self.resolve_settings()

    def resolve_settings(self) -> tuple[DataSettings, dict[str, Any]]:
        """The settings of the data split, and of each member."""
        shared = {
            key: value for key, value in self.settings.items() if key.rpartition(".")[2] in flatten(DataSettings())
        }
        data = configure(DataSettings(), {key.rpartition(".")[2]: value for key, value in shared.items()})
        own = {key: value for key, value in self.settings.items() if key not in shared}
        changes = by_member(own, members_of(self.model), self.model)
        return data, {name: configure(MEMBERS[name][1], changes[name]) for name in changes}

    def read(self, source: Source) -> Table:
        wanted = None if self.past_all else [*dict.fromkeys(self.target + self.past + self.known + self.options.angle)]
        return read_table(source, self.options, wanted)

    def outline(self, table: Table) -> Layout:
        """The part of the layout that depends on no value in the table."""
        kinds = table.reading.columns
        targets, past, known, angles = (
            tuple(dict.fromkeys(match_column(name, list(kinds)) for name in names))
            for names in (self.target, self.past, self.known, self.options.angle)
        )
        # A frame from `seqcast.read` remembers its angles, which count if they are inputs here.
        angles += tuple(name for name in table.reading.options.angle if name in past + known and name not in angles)
        for name in targets:
            _check_target(name, table, known, angles)
        holiday = HOLIDAY if table.reading.options.holidays else None
        layout = Layout(
            targets=targets,
            horizon=_steps("horizon", self.horizon, table, least=1),
            gap=_steps("gap", self.gap, table, least=0),
            past=tuple(name for name in dict.fromkeys(past + angles) if name not in targets + known),
            known=known + ((holiday,) if holiday else ()),
            angles=angles,
            holiday=holiday,
            step_seconds=table.timeline.step_seconds,
        )
        _steps("horizon with its gap", layout.ahead, table, least=1)
        return layout

    def layout(self, table: Table, end: int) -> Layout:
        """The layout for learning from the steps up to position `end`. Its lookback is still to be chosen."""
        layout = self.outline(table)
        seen = table.frame.filter(table.positions <= end)
        if self.past_all:
            layout = replace(layout, past=layout.past + _other_numbers(table, seen, layout))
        if len(layout.columns) > MOST_COLUMNS:
            raise InputError(f"{len(layout.columns):,} columns are past the limit of {MOST_COLUMNS}. Name fewer.")
        first, last = reading_span(table, layout.targets)
        lengths = np.minimum(last, end) - first + 1
        _check_enough_steps(longest := int(lengths.max()), layout)
        for name in layout.targets:
            if seen[name].null_count() == len(seen):
                raise InputError(
                    f"{name!r} has no readings to learn from before the test period. Start the test later."
                )
        seasons = table.timeline.seasons
        if not layout.step_seconds:
            start = table.series_starts[lengths.argmax()]
            rows = int((table.positions[start : table.series_starts[lengths.argmax() + 1]] <= end).sum())
            seasons = find_season(table.frame[layout.targets[0]].slice(start, rows).to_numpy())
        text = [name for name in layout.past + layout.known if table.reading.columns.get(name) == "text"]
        return replace(
            layout,
            categories={name: _commonest(seen[name]) for name in text},
            seasons=tuple(season for season in seasons if 1 < season < min(longest, MOST_STEPS)),
            cycles=calendar.usable_cycles(layout.step_seconds, longest) if layout.step_seconds else (),
        )

    def fixed_lookback(self, table: Table) -> int | None:
        return None if self.lookback is None else _steps("lookback", self.lookback, table, least=1)


def _steps(name: str, amount: int | str, table: Table, least: int) -> int:
    whole = str(amount).strip().lstrip("-").isdecimal()
    steps = int(amount) if whole else table.timeline.steps(amount)
    return checked(name, steps, Annotated[int, Between(least, MOST_STEPS)])


def _check_target(name: str, table: Table, known: tuple[str, ...], angles: tuple[str, ...]) -> None:
    if table.reading.columns[name] != "number" or table.frame[name].null_count() == len(table.frame):
        example = table.frame[name].drop_nulls().head(1).to_list()
        found = f"text such as {example[0]!r}" if example else "nothing"
        raise InputError(f"{name!r} holds {found}, and no numbers to forecast. `seqcast inspect` lists the columns.")
    if name in known:
        raise InputError(f"{name!r} is a target, so its future cannot be --known. Drop one of the two.")
    if name in angles:
        raise InputError(f"{name!r} is an angle, which can be an input but no target. Forecast its two components.")


def _check_enough_steps(steps: int, layout: Layout) -> None:
    needed = layout.ahead + max(layout.horizon // 2, 6)
    if steps < needed:
        raise InputError(
            f"Too few rows: there are {max(steps, 0):,} steps to learn from, and a horizon of {layout.horizon:,} "
            f"needs {needed:,}, besides any test period. Give a longer history or a shorter --horizon."
        )


def _other_numbers(table: Table, seen: pl.DataFrame, layout: Layout) -> tuple[str, ...]:
    return tuple(
        name
        for name, kind in table.reading.columns.items()
        if kind == "number" and name not in (*layout.columns, *table.row_counters)
        if seen[name].min() != seen[name].max() and not is_row_counter(seen[name])
    )


def _commonest(column: pl.Series) -> list[str]:
    counts = column.drop_nulls().rename("value").value_counts().sort("count", "value", descending=[True, False])
    return counts["value"].head(MOST_CATEGORIES).to_list() or [""]

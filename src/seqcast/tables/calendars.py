"""A table's calendar: finding it once, and placing any later file on it."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from seqcast.errors import InputError
from seqcast.tables.durations import DAY, Duration, Flags, Ints, commonest
from seqcast.tables.sessions import find_sessions, with_days_seen
from seqcast.tables.spacing import Even, Monthly, Sessions, Spacing, lateness
from seqcast.tables.steps import (
    even_spacing,
    find_phase,
    find_step,
    gaps_within,
    monthly_spacing,
    part_month_spacing,
    sampled,
    uneven,
)
from seqcast.tables.zones import Zone, zone_behind_utc

_SPACINGS: dict[str, type[Spacing]] = {"even": Even, "monthly": Monthly, "sessions": Sessions}


@dataclass(frozen=True)
class Calendar:
    """Stamps are UTC if there is a `zone`. The spacing runs on the local clock unless `on_utc`.

    A `counted` calendar has row or step numbers for stamps.
    """

    spacing: Spacing
    zone: Zone | None = None
    on_utc: bool = False
    counted: bool = False
    holidays: str | None = None

    def to_axis(self, stamps: Ints) -> Ints:
        return stamps if self.zone is None or self.on_utc else self.zone.local(stamps)

    def from_axis(self, ticks: Ints) -> Ints:
        return ticks if self.zone is None or self.on_utc else self.zone.utc(ticks)

    def locate(self, stamps: Ints) -> Ints:
        return self.spacing.locate(self.to_axis(stamps))

    def stamps(self, positions: Ints) -> Ints:
        return self.from_axis(self.spacing.ticks(positions))

    def to_json(self) -> dict[str, Any]:
        kind = next(name for name, spacing in _SPACINGS.items() if isinstance(self.spacing, spacing))
        return asdict(self) | {"kind": kind}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Calendar:
        spacing = _SPACINGS[saved["kind"]](**frozen(saved["spacing"]))
        zone = saved["zone"] and Zone(**frozen(saved["zone"]))
        if spacing.duration.nominal <= 0 or (isinstance(spacing, Sessions) and spacing.per_week <= 0):
            raise ValueError("the calendar has no steps")
        return cls(spacing, zone, saved["on_utc"], saved["counted"], saved["holidays"])


def frozen(saved: Any) -> Any:
    """JSON with its lists as tuples."""
    if isinstance(saved, dict):
        return {key: frozen(value) for key, value in saved.items()}
    return tuple(map(frozen, saved)) if isinstance(saved, list | tuple) else saved


@dataclass(frozen=True)
class Observed:
    """Sorted stamps, each series' first row, and which rows have a reading (None for all).

    Rows after `present` only look ahead: some column that was filled until then is empty in them.
    """

    stamps: Ints
    starts: Ints
    has_reading: Flags | None = None
    present: int | None = None

    def read(self, ticks: Ints, planned: Sessions | None = None) -> Ints:
        """The ticks that show when there are readings. Future rows count only on days `planned` as open."""
        is_read = self.has_reading if self.has_reading is not None and self.has_reading.any() else None
        if self.present is not None:
            counts = self.stamps <= self.present
            if planned is not None:
                counts[~counts] = planned.is_usually_open(ticks[~counts])
            is_read = counts if is_read is None else counts & is_read
        return ticks if is_read is None or not is_read.any() else ticks[is_read]


def find_calendar(seen: Observed, zone: Zone | None, holidays: str | None, step: Duration | None) -> Calendar:
    """`step` is given if the stamps were resampled."""
    if zone is not None and step is None and (zone.name == "UTC" or zone.offsets == (0,)):
        zone = zone_behind_utc(sampled(seen.stamps)) or zone
    local = seen.stamps if zone is None else zone.local(seen.stamps)
    gaps = gaps_within(local, seen.starts)
    is_regular = True
    if step is None:
        if len(gaps) == 0:
            raise InputError("No series has two stamps, so there is no step. Give more rows, or check --time and --id.")
        if parts := part_month_spacing(local, gaps):
            return Calendar(parts, zone, holidays=holidays)
        step, is_regular = find_step(gaps, local)
    if step.months:
        return Calendar(monthly_spacing(local, step.months), zone, holidays=holidays)
    read = seen.read(local)
    on_step = _share_on(even_spacing(local, step.ticks), local)
    sessions = (
        None
        if _is_unbroken(seen, step.ticks)
        else find_sessions(read, step.ticks, is_regular and on_step > 0.8, holidays)
    )
    if sessions is not None:
        return Calendar(with_days_seen(sessions, seen.read(local, sessions)), zone, holidays=holidays)
    on_utc = zone is not None and step.ticks < DAY
    on_utc = on_utc and _share_on(even_spacing(seen.stamps, step.ticks), seen.stamps) >= on_step
    if not is_regular or (step.ticks >= DAY and on_step < 0.8):
        raise uneven(gaps)
    return Calendar(even_spacing(seen.stamps if on_utc else local, step.ticks), zone, on_utc, holidays=holidays)


def _is_unbroken(seen: Observed, step: int) -> bool:
    """Whether nearly every step has a reading, so that there are no closed hours to look for."""
    spans = seen.stamps[seen.starts[1:] - 1] - seen.stamps[seen.starts[:-1]]
    moves = np.count_nonzero(seen.stamps[1:] > seen.stamps[:-1])
    return seen.has_reading is None and bool(abs((spans / step).sum() - moves) <= 0.001 * moves)


def count_calendar(seen: Observed) -> Calendar:
    gaps = gaps_within(seen.stamps, seen.starts)
    return Calendar(Even(int(np.gcd.reduce(gaps)) or 1, int(seen.stamps.min())), counted=True)


def _share_on(spacing: Even | Sessions, ticks: Ints) -> float:
    some = sampled(ticks)
    slack = min(lateness(spacing.step), spacing.step * 3 // 10) if spacing.step >= DAY else lateness(spacing.step)
    return float(np.mean(np.abs(spacing.ticks(spacing.locate(some)) - some) <= slack))


def continue_calendar(calendar: Calendar, seen: Observed) -> Calendar:
    """The saved calendar with what only a new file can show: its holidays and its stamps' time of day."""
    spacing, ticks = calendar.spacing, calendar.to_axis(seen.stamps)
    if isinstance(spacing, Even) and (ticks[-1] - spacing.origin) % spacing.step:
        phase = find_phase(ticks, spacing.step)
        if _share_on(spacing, ticks) < 0.5:
            spacing = replace(spacing, origin=spacing.origin + (phase - spacing.origin) % spacing.step)
    elif isinstance(spacing, Sessions):
        if spacing.step == DAY and ticks[-1] % DAY != spacing.slots[0]:
            spacing = replace(spacing, slots=(find_phase(ticks, DAY),))
        spacing = with_days_seen(spacing, seen.read(ticks, spacing))
    return replace(calendar, spacing=spacing)


def check_step(calendar: Calendar, seen: Observed) -> None:
    """Refuse a file that is finer or coarser than the calendar."""
    saved = calendar.spacing.duration
    recent = np.diff(seen.stamps[-2000:])
    if np.count_nonzero(recent == saved.nominal) > 0.6 * len(recent):
        return
    ticks = calendar.to_axis(seen.stamps)
    gaps = gaps_within(ticks, seen.starts)
    if len(gaps) < 2:
        return
    step = Duration(commonest(gaps)[0]) if calendar.counted else find_step(gaps, ticks)[0]
    ratio = step.nominal / saved.nominal
    is_finer = ratio < 0.8 and np.mean(gaps < 0.8 * saved.nominal) > 0.5
    # A sparse series has gaps of many lengths. A coarser one keeps to its own step.
    is_coarser = ratio > 1.2 and np.mean(np.abs(gaps / step.nominal - 1) < 0.11) >= 0.6
    if is_finer or (is_coarser and np.mean(gaps < 1.1 * saved.nominal) < 0.2):
        ours, theirs = (str(each.ticks if calendar.counted else each) for each in (saved, step))
        raise InputError(
            f"This file has a step of {theirs}, but the model was trained on a step of {ours}. "
            "Give it a file with that step, or train a model on this one."
        )

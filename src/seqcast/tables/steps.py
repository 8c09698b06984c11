"""The step of a series, from the gaps between its stamps."""

from dataclasses import replace

import numpy as np

from seqcast.errors import InputError
from seqcast.tables.durations import (
    DAY,
    HOUR,
    MEAN_MONTH,
    MINUTE,
    SECOND,
    WEEK,
    Duration,
    Ints,
    commonest,
    first_day,
    month_of,
    weekday_of,
)
from seqcast.tables.spacing import MONTH_END, Even, Monthly, lateness

_ROUND_STEPS = np.array(
    [1000 * count for count in (1, 2, 5, 10, 20, 25, 40, 50, 100, 200, 250, 500)]
    + [unit * count for unit in (SECOND, MINUTE) for count in (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30)]
    + [HOUR * count for count in (1, 2, 3, 4, 6, 8, 12)]
    + [DAY * count for count in (1, 2, 3, 4, 5, 7, 10, 14)]
)
_SAMPLE = 200_000


def sampled(values: Ints) -> Ints:
    """Enough of the values to judge by, in runs that are spread over them all."""
    if len(values) <= _SAMPLE:
        return values
    return np.concatenate([part[: _SAMPLE // 20] for part in np.array_split(values, 20)])


def gaps_within(ticks: Ints, starts: Ints) -> Ints:
    """The gaps between a series' different stamps, for rows sorted by series and time."""
    gaps = np.diff(ticks)
    gaps[starts[1:-1] - 1] = 0
    gaps = sampled(gaps) if np.count_nonzero(gaps) > len(gaps) // 100 else gaps
    return gaps[gaps > 0]


def find_step(gaps: Ints, ticks: Ints) -> tuple[Duration, bool]:
    """The step, and whether the gaps are mostly whole numbers of it."""
    usual, share = commonest(gaps)
    middle = int(np.quantile(gaps, 0.5, method="lower"))
    if middle >= 27 * DAY:
        months = np.rint(gaps / MEAN_MONTH).astype(np.int64)
        is_even = share > 0.9 and (usual % WEEK == 0 or len(gaps) > 5) and _days_of_month(ticks) is None
        if not is_even and np.mean(np.abs(gaps - months * MEAN_MONTH) < 6 * DAY) >= 0.8:
            count = commonest(months)[0]
            return Duration(
                months=max(1, count if np.mean(months % max(count, 1) == 0) > 0.9 else int(np.gcd.reduce(months)))
            ), True
    if share < 0.5:
        usual = _rounded(middle)
    smaller = [
        int(step) for step in _ROUND_STEPS[::-1] if step < usual and np.mean(np.abs(gaps - step) <= step // 10) >= 0.05
    ]
    for step in (usual, *smaller):
        if _fit(gaps, step) >= 0.97:
            return Duration(step), True
    return Duration(usual), _fit(gaps, usual) >= 0.8


def _rounded(gap: int) -> int:
    nearest = int(_ROUND_STEPS[np.abs(np.log(_ROUND_STEPS / gap)).argmin()])
    return nearest if abs(gap - nearest) <= 0.15 * nearest else gap


def _fit(gaps: Ints, step: int) -> float:
    slack = min(2 * lateness(step), step * 3 // 10 if step >= MINUTE else step * 45 // 100)
    return float(np.mean(((gaps + slack) % step <= 2 * slack) & (gaps > slack)))


def uneven(gaps: Ints) -> InputError:
    low, high = (int(gap) for gap in np.quantile(gaps, [0.1, 0.9], method="lower"))
    step = Duration(int(_ROUND_STEPS[min(int(np.searchsorted(_ROUND_STEPS, high)), len(_ROUND_STEPS) - 1)]))
    advice = "1month" if high > 14 * DAY else str(step).replace(" ", "")
    return InputError(
        f"The stamps have no regular step: most gaps lie between {Duration(low)} and {Duration(high)}. "
        f"Gather them into even steps with, for example, --resample {advice}."
    )


def find_phase(ticks: Ints, step: int) -> int:
    """Where in its step the usual stamp falls."""
    phases = sampled(ticks) % step
    phase, share = commonest(phases)
    if share > 0.9 or (share > 0.4 and phase % MINUTE == 0):
        return phase
    angle = np.angle(np.exp(2j * np.pi * phases / step).mean())
    centre = angle / (2 * np.pi) * step
    unit = next((unit for unit in (DAY, MINUTE, SECOND) if step >= 5 * unit), 1)
    return 0 if abs(centre) <= min(lateness(step), HOUR) else round(centre / unit) * unit % step


def even_spacing(ticks: Ints, step: int) -> Even:
    phase = find_phase(ticks, step)
    return Even(step, phase + int(Even(step, phase).locate(ticks.min(keepdims=True))[0]) * step)


def monthly_spacing(ticks: Ints, months: int) -> Monthly:
    some = sampled(ticks)
    phase, first = commonest(month_of(some) % months)[0], int(month_of(ticks.min(keepdims=True))[0])
    days = _day_numbers(some)
    day = _days_of_month(some) or ((MONTH_END,) if np.median(days) >= 25 else (commonest(days)[0],))
    return _off_weekends(Monthly(months, first // months * months + phase, day[:1], commonest(some % DAY)[0]), some)


def _off_weekends(spacing: Monthly, ticks: Ints) -> Monthly:
    """The spacing on business days, if the stamps keep to weekdays where it would not."""
    days, due = ticks // DAY, spacing.ticks(spacing.locate(ticks)) // DAY
    moves = (days - due)[weekday_of(due) >= 5]
    if len(moves) == 0 or np.count_nonzero(weekday_of(days) >= 5) > len(moves) // 10:
        return spacing
    return replace(spacing, roll="following" if np.median(moves) > 0 else "preceding")


def part_month_spacing(ticks: Ints, gaps: Ints) -> Monthly | None:
    """Half months and dekads: the same two or three days of every month."""
    if len(gaps) < 6 or not 9 * DAY <= np.median(gaps) <= 17 * DAY or (days := _days_of_month(ticks, most=3)) is None:
        return None
    return Monthly(1, int(month_of(ticks.min(keepdims=True))[0]), days, commonest(sampled(ticks) % DAY)[0])


def _day_numbers(ticks: Ints) -> Ints:
    return ticks // DAY - first_day(month_of(ticks)) + 1


def _days_of_month(ticks: Ints, most: int = 1) -> tuple[int, ...] | None:
    """The few days of the month on which all stamps fall, if there are so few."""
    ticks = sampled(ticks)
    days = _day_numbers(ticks)
    for spelled in (np.where(_day_numbers(ticks + DAY) == 1, MONTH_END, days), days):
        if len(distinct := np.unique(spelled)) <= most:
            return tuple(distinct.tolist())
    return None

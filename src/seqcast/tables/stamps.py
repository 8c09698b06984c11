"""One column of dates, as text or as numbers, to stamps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from seqcast.errors import InputError
from seqcast.tables.clocks import parse_clock
from seqcast.tables.dates import DATE_ORDERS, DATE_THEN_CLOCK, RESPELLINGS, SPREADSHEET_DAY_ZERO, parse_day
from seqcast.tables.durations import DAY, HOUR, MINUTE, SECOND, Ints, commonest, month_of, spell
from seqcast.tables.unix import FARTHEST_TICK, LEAST_UNIX, ticks_per_unit

_PLAIN_FORMATS = tuple(
    f"%Y{mark}%m{mark}%d{clock}"
    for mark in "-/"
    for clock in (" %H:%M:%S", "T%H:%M:%S", " %H:%M", "T%H:%M", "", " %H:%M:%S%.f", "T%H:%M:%S%.f")
)


@dataclass(frozen=True)
class Stamps:
    """`values` is a Datetime series, null where a cell is not a time, and in a zone if the file had offsets.

    A time column that only counts steps gives Int64. `offsets` are those that the file spelled out, in ticks.
    """

    values: pl.Series
    offsets: pl.Series | None = None
    date_order: str | None = None


@dataclass(frozen=True)
class DateHint:
    """What settles day or month first: the user's word, or else an earlier file's order and step.

    Dates that each `have_clocks`, more than one, are days in a row and never the first days of months.
    A reading that `is_saved` takes no more options, so messages offer none.
    """

    order: str | None = None
    earlier_order: str | None = None
    step: int | None = None
    have_clocks: bool = False
    is_saved: bool = False

    def with_clocks(self, dates: pl.Series, *clocks: pl.Series) -> DateHint:
        pairs = pl.DataFrame({str(place): part.head(5000) for place, part in enumerate((dates, *clocks))})
        return replace(self, have_clocks=self.have_clocks or pairs.n_unique() >= 1.5 * pairs["0"].n_unique())


def as_datetime(ticks: pl.Series) -> pl.Series:
    return ticks.cast(pl.Int64).cast(pl.Datetime("us"))


def parse_stamps(column: pl.Series, hint: DateHint) -> Stamps:
    if column.dtype == pl.Date:
        return Stamps(column.cast(pl.Datetime("us")))
    if isinstance(column.dtype, pl.Datetime):
        return Stamps(column if column.dtype.time_unit == "us" else column.dt.cast_time_unit("us"))
    if column.dtype.is_numeric():
        return Stamps(_from_numbers(column))
    text = column.cast(pl.String)
    plain = _from_plain_text(text)
    return _from_any_text(text, hint) if plain is None else Stamps(plain)


def _from_plain_text(text: pl.Series) -> pl.Series | None:
    """The quick way, for a column that is year first throughout."""
    first = text.head(50).drop_nulls().head(1)
    if not first.str.contains(r"^[1-9]\d{3}[-/]\d\d?[-/]").any():
        return None
    for form in _PLAIN_FORMATS:
        if first.str.to_datetime(form, strict=False).null_count() == 0:
            values = text.str.to_datetime(form, time_unit="us", strict=False, cache=False)
            return values if values.null_count() == text.null_count() else None
    return None


def _from_any_text(text: pl.Series, hint: DateHint) -> Stamps:
    lower = text.str.strip_chars().str.to_lowercase()
    for pattern, groups in RESPELLINGS:
        if lower.head(20).str.contains(pattern).any():
            lower = lower.str.replace(pattern, " ".join(f"${group}" for group in groups))
    parts = lower.str.extract_groups(DATE_THEN_CLOCK).struct.unnest()
    dates, clocks = parts.select(
        pl.coalesce("date", "whole", "chinese", lower), pl.coalesce("clock", "bare", "close")
    ).get_columns()
    clock, offsets = parse_clock(clocks.fill_null("0:00"))
    days, order = _days(dates, hint.with_clocks(dates, clock))
    return join_clock(as_datetime(days * DAY), clock, offsets, order)


def join_clock(dates: pl.Series, clock: pl.Series, offsets: pl.Series, order: str | None) -> Stamps:
    local = dates.dt.replace_time_zone(None).cast(pl.Int64) + clock
    if offsets.null_count() == len(offsets):
        return Stamps(as_datetime(local), None, order)
    offsets = offsets.forward_fill().backward_fill()
    return Stamps(as_datetime(local - offsets).dt.replace_time_zone("UTC"), offsets, order)


def _days(dates: pl.Series, hint: DateHint) -> tuple[pl.Series, str | None]:
    """Each distinct date is parsed once in each order, and the whole column decides between them."""
    distinct = dates.drop_nulls().unique(maintain_order=True)
    texts = [text if len(text) <= 64 else "" for text in distinct]
    if len(texts) > 2 and all(map(_is_financial_year, texts)):
        texts = [text[:4] for text in texts]
    readings = {order: [parse_day(text, order) for text in texts] for order in DATE_ORDERS}
    order: str | None = None
    if not readings["dmy"] == readings["mdy"] == readings["ymd"]:
        order = hint.order or _choose_order(texts, readings, hint)
    days = pl.Series(readings[order or "ymd"], dtype=pl.Int64)
    if order is not None:
        _check_not_swapped(distinct, days)
    if not distinct.str.contains(r"\d{4}").any():
        days = _in_one_run(days)
    return dates.replace_strict(distinct, days, default=None, return_dtype=pl.Int64), order


def _is_financial_year(text: str) -> bool:
    return text[:4].isdecimal() and text[5:] in (following := str(int(text[:4]) + 1), following[2:])


def _check_not_swapped(texts: pl.Series, days: pl.Series) -> None:
    """A spreadsheet with the other order converts 02/01 wrongly, and leaves 13/01 as text."""
    converted = texts.str.contains(r"^\d{4}-\d\d-\d\d$")
    swapped = texts.str.to_date("%Y-%d-%m", strict=False).cast(pl.Int64).zip_with(converted, days)
    if converted.any() and swapped.null_count() == days.null_count():
        as_is, mended = (_empty_steps(np.unique(each.drop_nulls()), DateHint()) for each in (days, swapped))
        if as_is > 4 * mended + 2:
            example = texts.filter(swapped != days)[0]
            raise InputError(
                f"A spreadsheet has swapped day and month in dates such as {example!r}, and left others, "
                f"such as {texts.filter(~converted)[0]!r}, as text. Give the file as it was before that."
            )


def _in_one_run(days: pl.Series) -> pl.Series:
    """Years of two digits from 40 to 64 are 1940 to 1964: the century turns at their widest gap."""
    known = np.unique(days.drop_nulls().to_numpy())
    gaps = np.diff(known)
    if len(known) < 3 or gaps.max() <= 36_525 - (known[-1] - known[0]):
        return days
    dates = days.cast(pl.Date)
    is_late = (days > known[gaps.argmax()]).fill_null(False)
    return dates.dt.offset_by("-100y").zip_with(is_late, dates).cast(pl.Int64)


def _choose_order(texts: list[str], readings: dict[str, list[int | None]], hint: DateHint) -> str:
    fewest_failures = min(days.count(None) for days in readings.values())
    empty = {
        order: _empty_steps(np.unique([day for day in days if day is not None]), hint)
        for order, days in readings.items()
        if days.count(None) == fewest_failures
    }
    close = [order for order in empty if empty[order] <= 4 * min(empty.values()) + 2]
    if hint.earlier_order in close:
        return str(hint.earlier_order)
    # A year of two digits comes first only where nothing else fits.
    best, *rivals = [order for order in close if order != "ymd"] or close
    advice = "Write" if hint.is_saved else "Give --date-order dmy or --date-order mdy, or write"
    for rival in rivals:
        for text, one, other in zip(texts, readings[best], readings[rival], strict=True):
            if one is not None and other is not None and one != other:
                raise InputError(
                    f"The date {text!r} can be {spell(one * DAY)} (day first) or {spell(other * DAY)} (month "
                    f"first), and the other dates do not settle it. {advice} the dates year first."
                )
    return best


def _empty_steps(days: Ints, hint: DateHint) -> float:
    if len(days) < 2:
        return 0
    months = month_of(days * DAY)
    if hint.step is not None:
        spans = np.diff(days) * DAY / max(hint.step, DAY)
    elif hint.have_clocks:
        spans = np.diff(days)
    elif len(days) > 2 and len(np.unique(months)) == len(days):
        spans = np.diff(months) / np.diff(months).min()
    else:
        spans = np.diff(days) / (commonest(np.diff(days))[0] if len(days) > 2 else 1)
    return float(np.abs(spans - 1).sum())


def _from_numbers(column: pl.Series) -> pl.Series:
    """Digits such as 20240105, Unix time in any unit, or a spreadsheet's count of days."""
    column = column.fill_nan(None) if column.dtype.is_float() else column
    middle = column.cast(pl.Float64).median()
    nothing = as_datetime(pl.repeat(None, len(column), dtype=pl.Int64, eager=True))
    if not isinstance(middle, float) or not 1000 <= middle < 1e19:
        return nothing
    digits = len(str(int(middle)))
    whole = column.cast(pl.Int64, strict=False)
    if (whole == column).all():
        for spelled in _spelled_in_digits(whole, digits, int(middle) // 10 ** (digits - 4)):
            if spelled.null_count() - column.null_count() <= len(column) // 100:
                return spelled
    elif 1700 < middle < 2100:
        # 2024.01 to 2024.12 are months, and so are the twelfths of a year.
        for month, slack in ((column % 1 * 100, 1e-6), (column % 1 * 12 + 1, 0.07)):
            if ((month - month.round()).abs() < slack).all() and month.round().is_between(1, 12).all():
                return _from_digits(whole * 100 + month.round().cast(pl.Int64), 6)
    if 10_000 <= middle < 1_000_000:
        ticks = ((column.cast(pl.Float64) + SPREADSHEET_DAY_ZERO) * 86_400).round() * SECOND
    elif middle >= LEAST_UNIX:
        unit = pl.select(ticks_per_unit(pl.lit(middle))).item()
        # A float cannot hold all the digits of nanoseconds.
        ticks = whole // 1000 if unit < 1 else (column.cast(pl.Float64) * unit).round()
    else:
        return nothing
    return as_datetime(ticks.set(ticks.abs() > FARTHEST_TICK, None))


def _spelled_in_digits(whole: pl.Series, digits: int, year: int) -> Iterator[pl.Series]:
    """The ways to read numbers of so many digits that start with `year`, the likeliest first."""
    if digits in (4, 6, 8, 10, 12, 14) and 1500 <= year < (2100 if digits == 6 else 4000):
        yield _from_digits(whole, digits)
    if digits == 17 and 1900 <= year < 2100:
        yield as_datetime(_from_digits(whole // 1000, 14).cast(pl.Int64) + whole % 1000 * 1000)
    if digits == 6:
        # 240115, and then 202403 as a week.
        yield _from_digits(whole + 20_000_000 - (whole >= 700_000).cast(pl.Int64) * 1_000_000, 8)
        if 1900 <= year < 2100:
            yield (whole * 10 + 1).cast(pl.String).str.to_datetime("%G%V%u", time_unit="us", strict=False)


def _from_digits(whole: pl.Series, digits: int) -> pl.Series:
    padded = whole.clip(0, 10**digits) * 10 ** (14 - digits) + {4: 101_000_000, 6: 1_000_000}.get(digits, 0)
    return from_parts(padded // 10**10, *(padded // 10**power % 100 for power in (8, 6, 4, 2, 0)))


def from_parts(year: pl.Series, *smaller: pl.Series) -> pl.Series:
    """Stamps from a year, month, day, hour, minute and second. Impossible ones are null."""
    month, day, hour, minute, second = smaller
    dates = (year * 10_000 + month * 100 + day).cast(pl.Int64, strict=False).cast(pl.String)
    days = dates.str.to_date("%Y%m%d", strict=False).cast(pl.Int64)
    clock = (hour * HOUR + minute * MINUTE + second * SECOND).cast(pl.Int64, strict=False)
    possible = year.is_between(1000, 9999) & month.is_between(1, 12) & day.is_between(1, 31)
    possible &= hour.is_between(0, 24) & minute.is_between(0, 59) & second.is_between(0, 60) & (clock <= DAY)
    return as_datetime((days * DAY + clock).set(~possible.fill_null(False), None))

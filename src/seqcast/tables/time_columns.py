"""Which columns hold the time: one, a date and a clock, or a year, month, day and so on."""

import re
from dataclasses import dataclass, field

import polars as pl

from seqcast.errors import InputError
from seqcast.tables.dates import MONTHS, looks_like_date
from seqcast.tables.durations import DAY, HOUR, MINUTE, SECOND
from seqcast.tables.names import is_time_name, match_column, words
from seqcast.tables.options import ReadOptions
from seqcast.tables.stamps import (
    DateHint,
    Stamps,
    as_datetime,
    from_parts,
    join_clock,
    parse_clock,
    parse_stamps,
)

# `MM` is the month and `mm` the minute, so parts are claimed in this order, from left to right.
_PART_NAMES = {
    "year": "year|yr|yy|yyyy|jahr|ano|año|année|年|年份|年度",
    "month": "month|mon|mo|mm|monat|mes|mois|月|月份",
    "quarter": "quarter|qtr|季度",
    "week": "week|wk|iso week|周",
    "day": "day|dd|dy|tag|dia|día|jour|日",
    "day of year": "doy|day of year|dayofyear|julian day",
    "hour": "hour|hr|hh|he|hour ending|hour of day|stunde|时|小时",
    "minute": "minute|min|mn|mi|mm|分|分钟",
    "second": "second|sec|ss|秒",
}
_CLOCK_NAME = re.compile(r"\b(time|clock|hhmm|zeit|uhrzeit|hora|heure|tmstamp)\b|时间|時間|时刻")
_COUNT_NAME = re.compile(r"t|ds|step|time|timestamp|time step|timestep|time idx|date|period|day|week|时间")
# Numbers are times only under such a name: `sales this year` and `cycle time` are values.
_NUMERIC_TIME_NAME = re.compile(
    r"(.* )?\w*(date|datetime|timestamp|stamp|epoch|unix)( .*)?|.*(日期|年月).*|年份?|年度|月份|时间|時間|时间戳"
    r"|(time|ts|ds|dt|t|utc|period|day|month|year|datum|zeit|fecha|jahr|yyyymm|yyyymmdd)( (s|ms|utc|id))?"
)
_SAMPLE = 200


@dataclass(frozen=True)
class TimeSpec:
    """The columns that make the time, by role: `stamp`, `clock`, `count`, or parts from `year` to `second`."""

    roles: dict[str, str]
    hint: DateHint = field(default_factory=DateHint)

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.roles.values())


def find_time(frame: pl.DataFrame, options: ReadOptions) -> TimeSpec | None:
    """The time columns, or None if the table has none."""
    named = None if options.time is None else match_column(options.time, frame.columns)
    sample = frame.drop(options.id, strict=False).head(5 * _SAMPLE)
    if named is not None and named not in sample.columns:
        raise InputError(f"The column {named!r} cannot be both the time and an id.")
    roles = _find_roles(sample, None)
    if named is not None and named not in roles.values():
        roles = _find_roles(sample, named)
    if not roles:
        roles = _find_count(frame.select(sample.columns), named)
    if not roles and named is not None:
        raise InputError(
            f"The column {named!r} holds no dates or times: it starts with {frame[named].drop_nulls().first()!r}. "
            "Name another with --time, or write its dates like 2024-01-05 13:30."
        )
    return TimeSpec(roles, DateHint(options.date_order)) if roles else None


def parse_time(frame: pl.DataFrame, spec: TimeSpec) -> Stamps:
    """The stamp of each row, in the frame's order."""
    columns = {role: frame[name] for role, name in spec.roles.items()}
    if "count" in columns:
        return Stamps(columns["count"].cast(pl.Int64, strict=False))
    stamps = Stamps(_join_parts(columns)) if "year" in columns else parse_stamps(columns["stamp"], spec.hint)
    if "clock" in columns:
        return join_clock(stamps.values, *_clock_ticks(columns["clock"]), stamps.date_order)
    if "hour" in columns and "stamp" in columns:
        units = {"hour": HOUR, "minute": MINUTE, "second": SECOND}
        clock = sum(_part(columns[role], role) * units[role] for role in units if role in columns)
        return Stamps(
            as_datetime(stamps.values.cast(pl.Int64) + pl.Series(clock).cast(pl.Int64)),
            None,
            stamps.date_order,
        )
    return stamps


def _find_roles(sample: pl.DataFrame, named: str | None) -> dict[str, str]:
    parts = {} if named else _find_parts(sample)
    dated = _dated_columns(sample, named)
    if (
        named is None
        and "year" in parts
        and {"month", "day of year", "week", "quarter"} & set(parts)
        and not set(dated) - set(parts.values())
    ):
        roles = parts
    elif dated:
        roles = {"stamp": _best_dated(sample, [name for name in dated if name != parts.get("year")] or dated)}
    else:
        return {}
    if "hour" in roles or not {"stamp", "day", "day of year"} & set(roles):
        return roles
    return roles | _find_clock(sample, roles)


def _dated_columns(sample: pl.DataFrame, named: str | None) -> list[str]:
    """Columns of dates, with those that are named as times first."""
    names = [named] if named else sorted(sample.columns, key=lambda name: not is_time_name(name))
    return [name for name in names if _holds_dates(sample[name], name == named, name == sample.columns[0])]


def _holds_dates(column: pl.Series, named: bool, is_first: bool) -> bool:
    if column.dtype in (pl.Date, pl.Datetime):
        return not _is_spreadsheet_clock(column)
    cells = column.drop_nulls().head(_SAMPLE)
    if cells.is_empty():
        return False
    if column.dtype == pl.String:
        if not any(looks_like_date(cell) for cell in cells.head(10)):
            return False
        # Bare digits here are codes that kept their zeros, and 1-2-10 may be a version or a plot.
        dates = sum(looks_like_date(cell) and not cell.isdigit() for cell in cells)
        return dates >= (0.5 if named or is_time_name(column.name) else 0.9) * len(cells)
    if (
        not column.dtype.is_numeric()
        or parse_stamps(cells, DateHint()).values.null_count() > len(cells) // 10
    ):
        return False
    low = cells.cast(pl.Float64).sort()[len(cells) // 10]
    if low < 10_000 and _COUNT_NAME.fullmatch(words(column.name)) and not 1500 <= low <= 2200:
        return False
    if named or _NUMERIC_TIME_NAME.fullmatch(words(column.name)):
        return True
    in_order = cells.n_unique() > 2 and (cells.is_sorted() or cells.is_sorted(descending=True))
    is_day, is_unix = 19_000_000 < low < 21_000_000, 9e8 < low < 2.2e9 or 9e11 < low < 2.2e13
    return (is_day or is_unix) and (is_time_name(column.name) or (is_first and in_order and _is_even(cells)))


def _is_even(cells: pl.Series) -> bool:
    gaps = cells.unique(maintain_order=True).diff().drop_nulls()
    return (gaps == gaps.mode()[0]).sum() * 2 > len(gaps)


def _is_spreadsheet_clock(column: pl.Series) -> bool:
    """A spreadsheet keeps a clock as a time on its own first day."""
    if column.dtype != pl.Datetime:
        return False
    ticks = column.head(20).drop_nulls().dt.epoch("d")
    return len(ticks) > 0 and bool(ticks.is_between(-25_569, -25_567).all()) and ticks.min() != -25_567


def _loose_ticks(sample: pl.DataFrame, roles: dict[str, str]) -> pl.Series:
    """The sample's local stamps in any order of day and month that fits."""
    spec = TimeSpec(roles, DateHint(earlier_order="dmy"))
    try:
        stamps = parse_time(sample, spec)
    except InputError:
        stamps = parse_time(sample, TimeSpec(roles, DateHint("mdy")))
    ticks = stamps.values.dt.replace_time_zone(None).cast(pl.Int64)
    return ticks if stamps.offsets is None else ticks + stamps.offsets


def _best_dated(sample: pl.DataFrame, dated: list[str]) -> str:
    """The first, unless a later one gives the same days with their clock, or the first never changes."""
    best, *others = dated
    for name in others[:5]:
        ours, theirs = (_loose_ticks(sample, {"stamp": column}) for column in (best, name))
        refines = (ours <= theirs).all() and (theirs - ours < 366 * DAY).all() and _nests(ours, theirs)
        if theirs.n_unique() > ours.n_unique() and (
            refines or (ours.n_unique() == 1 and len(sample) < 5 * _SAMPLE)
        ):
            best = name
    return best


def _nests(coarse: pl.Series, fine: pl.Series) -> bool:
    """Whether each coarse stamp is the start of its fine stamp's day, month or year."""
    return any(
        (as_datetime(fine).dt.truncate(unit).cast(pl.Int64) == coarse).all() for unit in ("1d", "1mo", "1y")
    )


def _find_parts(sample: pl.DataFrame) -> dict[str, str]:
    left = {name: words(name) for name in sample.columns}
    parts = {}
    for role, pattern in _PART_NAMES.items():
        for name, spelled in left.items():
            if re.fullmatch(pattern, spelled) and _part(sample[name], role).null_count() * 2 < len(sample):
                parts[role] = name
                del left[name]
                break
    for chain in (("month", "day"), ("day of year",), ("week",), ("month",), ("quarter",)):
        if "year" in parts and set(chain) <= set(parts):
            roles = ["year", *chain]
            if chain[-1].startswith("day"):
                roles += _leading(parts, ("hour", "minute", "second"))
            return {role: parts[role] for role in roles}
    return {
        role: parts[role]
        for role in ("year", *_leading(parts, ("hour", "minute", "second")))
        if role in parts
    }


def _leading(parts: dict[str, str], roles: tuple[str, ...]) -> list[str]:
    return [role for place, role in enumerate(roles) if set(roles[: place + 1]) <= set(parts)]


def _part(column: pl.Series, role: str) -> pl.Series:
    if column.dtype == pl.String:
        text = column.str.to_lowercase().str.strip_chars(" .q年月日时")
        column = (
            text.replace({name: str(month) for name, month in MONTHS.items()}) if role == "month" else text
        )
    elif not column.dtype.is_numeric():
        column = column.cast(pl.String)
    numbers = column.cast(pl.Float64, strict=False)
    most = {"year": 9999, "month": 12, "quarter": 4, "week": 53, "day": 31, "day of year": 366, "hour": 24}
    numbers = numbers.set(~numbers.is_between(0, most.get(role, 60)).fill_null(False), None)
    if role == "year":
        numbers += (numbers < 100).cast(pl.Int64) * 1900 + (numbers < 50).cast(pl.Int64) * 100
    return numbers


def _join_parts(columns: dict[str, pl.Series]) -> pl.Series:
    parts = {role: _part(column, role) for role, column in columns.items() if role in _PART_NAMES}
    zero = parts["year"] * 0
    month = parts["quarter"] * 3 - 2 if "quarter" in parts else parts.get("month", zero + 1)
    clock = (parts.get(role, zero) for role in ("hour", "minute", "second"))
    ticks = from_parts(parts["year"], month, parts.get("day", zero + 1), *clock).cast(pl.Int64)
    if "day of year" in parts:
        ticks += (parts["day of year"].cast(pl.Int64) - 1) * DAY
    if "week" in parts:
        # The first ISO week is the one that holds 4 January.
        fourth = ticks // DAY + 3
        ticks = (fourth - (fourth + 3) % 7 + 7 * (parts["week"].cast(pl.Int64) - 1)) * DAY
    return as_datetime(ticks)


def _find_clock(sample: pl.DataFrame, roles: dict[str, str]) -> dict[str, str]:
    """The column that gives the time of day to dates that have none."""
    rest = sample.drop(roles.values())
    hours = {role: name for role, name in _find_parts(rest).items() if role in ("hour", "minute", "second")}
    named = [
        name for name in rest.columns if _CLOCK_NAME.search(words(name)) or words(name) in ("hour", "hr")
    ]
    spelled = [name for name in rest.columns if _is_spelled_clock(rest[name])]
    if not (hours or named or spelled):
        return {}
    ticks = _loose_ticks(sample, roles).drop_nulls()
    if (ticks % DAY != 0).any():
        return {}
    repeats = ticks.n_unique() < len(ticks)
    if repeats and len(hours) > 1:
        return hours
    for name in dict.fromkeys(
        [name for name in named if name in spelled] + list(hours.values()) + named + spelled
    ):
        clock = _clock_ticks(rest[name])[0]
        is_plain = name in spelled and _CLOCK_NAME.fullmatch(words(name))
        if (repeats or is_plain) and clock.count() and clock.count() >= 0.9 * rest[name].count():
            return {"clock": name}
    return {}


def _is_spelled_clock(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype in (pl.Time, pl.Duration) or _is_spreadsheet_clock(column)
    cells = column.drop_nulls().head(20)
    return len(cells) > 0 and bool(cells.str.contains(r"^(1899-12-3\d )?\d\d?(:\d\d|\.\d\d\.\d\d)").all())


def _clock_ticks(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """A clock as text, as a time, as hours, as 600 or 60000 for six, or as a share of the day."""
    no_offsets = pl.repeat(None, len(column), dtype=pl.Int64, eager=True)
    if column.dtype == pl.Time:
        return column.cast(pl.Int64) // 1000, no_offsets
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds(), no_offsets
    if column.dtype == pl.Datetime:
        ticks = column.dt.epoch("us")
        return ticks % DAY + (ticks == -25_567 * DAY).cast(pl.Int64) * DAY, no_offsets
    numbers = (column if column.dtype.is_numeric() else column.cast(pl.String)).cast(pl.Float64, strict=False)
    if numbers.count() < column.count():
        text = column.cast(pl.String).str.strip_chars().str.to_lowercase().str.replace(r"^1899-12-3\d ", "")
        # A span such as 00:00-01:00 stands for its start.
        return parse_clock(text.str.replace(r"^(\d\d?:\d\d)\s*[-–~]\s*\d\d?:\d\d$", "$1"))
    if (numbers % 1 != 0).any():
        seconds = numbers * 86_400 if (numbers <= 1).all() else numbers * 3600
        ticks = seconds.round() * SECOND
    else:
        digits = numbers * (10_000 if (numbers <= 24).all() else 100 if (numbers <= 2400).all() else 1)
        ticks = digits // 10_000 * HOUR + digits // 100 % 100 * MINUTE + digits % 100 * SECOND
        ticks = ticks.set(((digits // 100 % 100 >= 60) | (digits % 100 >= 60)).fill_null(False), None)
    return ticks.set(~ticks.is_between(0, DAY).fill_null(False), None).cast(pl.Int64), no_offsets


def _find_count(frame: pl.DataFrame, named: str | None) -> dict[str, str]:
    """A column of whole numbers that counts the steps, as `t` = 1, 2, 3 does."""
    for name in [named] if named else [name for name in frame.columns if _COUNT_NAME.fullmatch(words(name))]:
        column = frame[name].drop_nulls()
        if not column.dtype.is_numeric() or len(column) < 2 or (column % 1 != 0).any():
            continue
        gaps = column.cast(pl.Float64).diff().drop_nulls()
        in_order = max((gaps >= 0).sum(), (gaps <= 0).sum()) >= 0.9 * len(gaps) and column.n_unique() > 7
        if named or in_order or (column.n_unique() == len(column) and (column.sort().diff() == 1).all()):
            return {"count": name}
    return {}

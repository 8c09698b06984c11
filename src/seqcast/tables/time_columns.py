"""Which columns hold the time: one, a date and a clock, or a year, month, day and so on."""

import re
from dataclasses import dataclass, field

import polars as pl

from seqcast.errors import InputError
from seqcast.tables.clocks import clock_ticks, is_spelled_clock, is_spreadsheet_clock
from seqcast.tables.dates import looks_like_date
from seqcast.tables.durations import DAY, HOUR
from seqcast.tables.names import is_time_name, match_column, words
from seqcast.tables.options import ReadOptions
from seqcast.tables.stamps import DateHint, Stamps, as_datetime, join_clock, parse_stamps
from seqcast.tables.time_parts import find_parts, hours_as_ticks, join_parts

_CLOCK_NAME = re.compile(r"\b(time|clock|hhmm|hours|lst|[ecmp]st|zeit|uhrzeit|hora|heure|tmstamp)\b|时间|時間|时刻")
_COUNT_NAME = re.compile(r"t|ds|step|time|timestamp|time step|timestep|time idx|date|period|day|week|时间")
# Numbers are times only under such a name: `sales this year` and `cycle time` are values.
_NUMERIC_TIME_NAME = re.compile(
    r"(.* )?\w*(date|datetime|timestamp|stamp|epoch|unix)( .*)?"
    r"|.*(日期|年月).*|年份?|年度|月份|时间|時間|时间戳"
    r"|(time|ts|ds|dt|t|utc|period|day|week|yearweek|month|year|datum|zeit|fecha|jahr|yyyymm|yyyymmdd)"
    r"( (s|ms|utc|id))?"
)
_SLOT_NAME = re.compile(r"(.* )?(period|interval|slot)( id| no)?|时段|时点")
# Power markets number the parts of a day from 1.
_SLOT_ROLES = {f"period of {count}": DAY // count for count in (24, 48, 96, 144, 288)}
_SAMPLE = 200


@dataclass(frozen=True)
class TimeSpec:
    """The columns that make the time, by role: `stamp`, `clock`, `count`, `day number`, `year` and so on."""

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
    roles = _find_roles(sample, None, frame)
    if named is not None and named not in roles.values():
        roles = _find_roles(sample, named, frame)
    if not roles:
        roles = _find_numbered_days(sample, named) or _find_count(frame.select(sample.columns), named)
    if not roles and named is not None:
        raise InputError(
            f"The column {named!r} holds no dates: it starts with {frame[named].drop_nulls().first()!r}. "
            "Name another with --time, or write its dates like 2024-01-05 13:30."
        )
    return TimeSpec(roles, DateHint(options.date_order)) if roles else None


def parse_time(frame: pl.DataFrame, spec: TimeSpec) -> Stamps:
    """The stamp of each row, in the frame's order."""
    columns = {role: frame[name] for role, name in spec.roles.items()}
    if "count" in columns:
        return Stamps(columns["count"].cast(pl.Int64, strict=False))
    if "day number" in columns:
        stamps = Stamps(as_datetime((columns["day number"].cast(pl.Int64, strict=False) - 1) * DAY))
    elif "year" in columns:
        stamps = Stamps(join_parts(columns))
    else:
        dates, clocks = columns["stamp"], [columns[role] for role in columns if role != "stamp"]
        stamps = parse_stamps(dates, spec.hint.with_clocks(dates, *clocks) if clocks else spec.hint)
    if "clock" in columns:
        return join_clock(stamps.values, *clock_ticks(columns["clock"]), stamps.date_order)
    if {"stamp", "hour"} <= set(columns) or set(columns) & set(_SLOT_ROLES):
        slot = next((role for role in columns if role in _SLOT_ROLES), None)
        clock = (
            (columns[slot].cast(pl.Int64, strict=False) - 1) * _SLOT_ROLES[slot] if slot else hours_as_ticks(columns)
        )
        ticks = stamps.values.cast(pl.Int64) + clock
        return Stamps(as_datetime(ticks), None, stamps.date_order)
    return stamps


def _find_roles(sample: pl.DataFrame, named: str | None, frame: pl.DataFrame) -> dict[str, str]:
    parts = {} if named else find_parts(sample)
    dated = _dated_columns(sample, named)
    if (
        named is None
        and "year" in parts
        and {"month", "day of year", "week", "quarter"} & set(parts)
        and not set(dated) - set(parts.values())
    ):
        roles = parts
    elif dated:
        dated = [name for name in dated if name != parts.get("year")] or dated
        roles = {"stamp": _best_dated(sample, dated, frame)}
    else:
        return {}
    if "hour" in roles or not {"stamp", "day", "day of year"} & set(roles):
        return roles
    return roles | _find_clock(sample, roles)


def _dated_columns(sample: pl.DataFrame, named: str | None) -> list[str]:
    """Columns of dates, with those that are named as times first."""
    names = [named] if named else sorted(sample.columns, key=lambda name: not is_time_name(name))
    first = sample.columns[:1]
    return [name for name in names if _holds_dates(sample[name], name == named, name in first)]


def _holds_dates(column: pl.Series, named: bool, is_first: bool) -> bool:
    if column.dtype in (pl.Date, pl.Datetime):
        return not is_spreadsheet_clock(column)
    cells = column.drop_nulls().head(_SAMPLE)
    if cells.is_empty():
        return False
    if column.dtype == pl.String:
        if not any(looks_like_date(cell) for cell in cells.head(10)):
            return False
        # Bare digits here are codes that kept their zeros, and 1-2-10 may be a version or a plot.
        dates = sum(looks_like_date(cell) and not cell.isdigit() for cell in cells)
        return dates >= (0.5 if named or is_time_name(column.name) else 0.9) * len(cells)
    has_time_name = named or _NUMERIC_TIME_NAME.fullmatch(words(column.name)) is not None
    if (
        not column.dtype.is_numeric()
        or not (has_time_name or is_first or is_time_name(column.name))
        or parse_stamps(cells, DateHint()).values.null_count() > len(cells) // 10
    ):
        return False
    low = cells.cast(pl.Float64).sort()[len(cells) // 10]
    if low < 10_000 and _COUNT_NAME.fullmatch(words(column.name)) and not 1500 <= low <= 2200:
        return False
    if has_time_name:
        return True
    in_order = cells.n_unique() > 2 and (cells.is_sorted() or cells.is_sorted(descending=True))
    is_day = 19_000_000 < low < 21_000_000 or (190_000 < low < 210_000 and column.name == "column_1")
    is_unix = 9e8 < low < 2.2e9 or 9e11 < low < 2.2e13
    return (is_day or is_unix) and (is_time_name(column.name) or (is_first and in_order and _is_even(cells)))


def _is_even(cells: pl.Series) -> bool:
    gaps = cells.unique(maintain_order=True).diff().drop_nulls()
    return (gaps == gaps.mode()[0]).sum() * 2 > len(gaps)


def _loose_ticks(sample: pl.DataFrame, roles: dict[str, str]) -> pl.Series:
    """The sample's local stamps in any order of day and month that fits."""
    spec = TimeSpec(roles, DateHint(earlier_order="dmy"))
    try:
        stamps = parse_time(sample, spec)
    except InputError:
        stamps = parse_time(sample, TimeSpec(roles, DateHint("mdy")))
    ticks = stamps.values.dt.replace_time_zone(None).cast(pl.Int64)
    return ticks if stamps.offsets is None else ticks + stamps.offsets


def _best_dated(sample: pl.DataFrame, dated: list[str], frame: pl.DataFrame) -> str:
    """The first, unless a later one gives the same days with their clock, or the first never changes."""
    best, *others = dated
    for name in others[:5]:
        ours, theirs = (_loose_ticks(sample, {"stamp": column}) for column in (best, name))
        refines = (ours <= theirs).all() and (theirs - ours < 366 * DAY).all() and _nests(ours, theirs)
        if theirs.n_unique() > ours.n_unique() and (refines or (ours.n_unique() == 1 and frame[best].n_unique() == 1)):
            best = name
    return best


def _nests(coarse: pl.Series, fine: pl.Series) -> bool:
    """Whether each coarse stamp is the start of its fine stamp's day, month or year."""
    return any((as_datetime(fine).dt.truncate(unit).cast(pl.Int64) == coarse).all() for unit in ("1d", "1mo", "1y"))


def _find_clock(sample: pl.DataFrame, roles: dict[str, str]) -> dict[str, str]:
    """The column that gives the time of day to dates that have none."""
    rest = sample.drop(roles.values())
    hours = {role: name for role, name in find_parts(rest).items() if role in ("hour", "minute", "second")}
    named = [name for name in rest.columns if _CLOCK_NAME.search(words(name)) or words(name) in ("hour", "hr")]
    spelled = [name for name in rest.columns if is_spelled_clock(rest[name])]
    slots = _find_slots(rest)
    if not (hours or named or spelled or slots):
        return {}
    ticks = _loose_ticks(sample, roles).drop_nulls()
    if (ticks % DAY != 0).any():
        return {}
    repeats = ticks.n_unique() < len(ticks)
    if repeats and len(hours) > 1:
        return hours
    for name in dict.fromkeys([name for name in named if name in spelled] + list(hours.values()) + named + spelled):
        clock = clock_ticks(rest[name])[0]
        is_plain = name in spelled and _CLOCK_NAME.fullmatch(words(name))
        if (repeats or is_plain) and clock.count() and clock.count() >= 0.9 * rest[name].count():
            return {"clock": name}
    return slots if repeats else {}


def _find_slots(sample: pl.DataFrame) -> dict[str, str]:
    for column in sample:
        if column.dtype.is_integer() and _SLOT_NAME.fullmatch(words(column.name)) and column.min() == 1:
            # The day on which daylight saving ends has an hour more.
            for role, length in _SLOT_ROLES.items():
                if column.max() in (DAY // length, (DAY + HOUR) // length):
                    return {role: column.name}
    return {}


def _find_numbered_days(sample: pl.DataFrame, named: str | None) -> dict[str, str]:
    """Days 1, 2, 3 beside a clock, as data sets have that hide their dates."""
    days = [name for name in sample.columns if words(name) == "day" and sample[name].dtype.is_integer()]
    clocks = [column.name for column in sample if is_spelled_clock(column)] if days else []
    if not clocks or named not in (None, days[0], clocks[0]):
        return {}
    return {"day number": days[0], "clock": clocks[0]}


def _find_count(frame: pl.DataFrame, named: str | None) -> dict[str, str]:
    """A column of whole numbers that counts the steps, as `t` = 1, 2, 3 does."""
    for name in [named] if named else [name for name in frame.columns if _COUNT_NAME.fullmatch(words(name))]:
        column = frame[name].drop_nulls()
        if not column.dtype.is_numeric() or len(column) < 2 or (column % 1 != 0).any():
            continue
        moves = column.cast(pl.Float64).diff().drop_nulls()
        moves = moves.filter(moves != 0)
        counts_on = len(moves) > 6 and (moves == moves.mode()[0]).sum() >= 0.8 * len(moves)
        if named or counts_on or (column.sort().diff() == 1).all():
            return {"count": name}
    return {}

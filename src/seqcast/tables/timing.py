"""Each row's stamp as ticks, and the rows that have no usable one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from seqcast.errors import InputError
from seqcast.tables.dates import period_months
from seqcast.tables.durations import DAY, Flags, Ints, spell
from seqcast.tables.names import find_column
from seqcast.tables.options import ReadOptions, Repair, repaired
from seqcast.tables.reading import Reading
from seqcast.tables.stamps import DateHint, Stamps
from seqcast.tables.time_columns import TimeSpec, find_time, parse_time
from seqcast.tables.zones import Zone

_FIRST_TICK, _LAST_TICK = (int(np.datetime64(day, "us").astype(np.int64)) for day in ("0001-01-01", "9999-01-01"))
_DAY = r"\d\D+\d+\D+\d"


@dataclass(frozen=True)
class Timing:
    """`stamps` belong to the rows that are `kept` (None for all), and are UTC if there is a `zone`.

    A table without time columns has no `roles` and no stamps.
    """

    roles: dict[str, str] = field(default_factory=dict)
    stamps: Ints | None = None
    kept: Flags | None = None
    zone: Zone | None = None
    date_order: str | None = None
    repairs: Sequence[Repair] = ()

    @property
    def counted(self) -> bool:
        return not self.roles or "count" in self.roles


def _saved_spec(cells: pl.DataFrame, options: ReadOptions, earlier: Reading) -> TimeSpec | None:
    """The earlier reading's time columns if they are here. `seqcast.read` leaves only one, called `time`."""
    if earlier.calendar.counted:
        saved = options.time or earlier.time.get("count", "time")
        name = find_column(saved, cells.columns) or find_column("time", cells.columns)
        is_count = name is not None and name not in earlier.columns and cells[name].dtype.is_numeric()
        return TimeSpec({"count": str(name)}) if is_count else None
    hint = DateHint(None, earlier.date_order, earlier.calendar.spacing.duration.nominal, is_saved=True)
    roles = {role: name for role, saved in earlier.time.items() if (name := find_column(saved, cells.columns))}
    if options.time is None:
        # A lone `time` of text may be only the clock of the file that the training frame came from.
        if len(roles) == len(earlier.time) and earlier.time != {"stamp": "time"}:
            return TimeSpec(roles, hint)
        if (first := cells.to_series(0)).name == "time" and first.dtype in (pl.Date, pl.Datetime):
            return TimeSpec({"stamp": "time"}, hint)
    spec = find_time(cells, options)
    if spec is None or "count" in spec.roles:
        names = " and ".join(map(repr, earlier.time.values()))
        raise InputError(f"There is no time column, and training had {names}. Add it, or name it with --time.")
    return TimeSpec(spec.roles, hint)


def find_timing(cells: pl.DataFrame, options: ReadOptions, earlier: Reading | None) -> Timing:
    spec = find_time(cells, options) if earlier is None else _saved_spec(cells, options, earlier)
    if spec is None:
        return Timing()
    parsed = parse_time(cells, spec)
    counted = "count" in spec.roles
    ticks = parsed.values.to_physical()
    kept, repairs = None, []
    if ticks.has_nulls():
        repairs = _without_stamps(cells, spec, ticks.is_null())
    if (longer := _longer_periods(cells[spec.columns[0]])) is not None:
        repairs += repaired(longer.sum(), "row(s) for whole years or quarters among shorter periods dropped")
        ticks = ticks.set(longer, None)
    if ticks.has_nulls():
        kept = ticks.is_not_null().to_numpy()
    stamps = ticks.drop_nulls().to_numpy()
    if not counted and (stray := _strays(stamps)) is not None:
        example = spell(stamps[stray][0])
        repairs += repaired(stray.sum(), f"row(s) dropped for a stamp far from all others, such as {example}")
        kept = np.ones(len(ticks), dtype=bool) if kept is None else kept.copy()
        kept[kept] = ~stray
        stamps = stamps[~stray]
    if not counted and not _FIRST_TICK <= stamps.min() <= stamps.max() <= _LAST_TICK:
        raise InputError(f"The stamps in {spec.columns[0]!r} lie outside the years 1 to 9998. Check their unit.")
    zone = _zone(parsed, stamps, kept)
    if earlier is not None and not counted:
        stamps, zone = _on_earlier_clock(stamps, zone, earlier.calendar.zone)
    return Timing(spec.roles, stamps, kept, zone, parsed.date_order, repairs)


def _without_stamps(cells: pl.DataFrame, spec: TimeSpec, lost: pl.Series) -> list[Repair]:
    spelled = cells.select(spec.columns).filter(lost).drop_nulls()
    empty = int(lost.sum()) - len(spelled)
    example = " ".join(map(str, spelled.row(0)))[:60] if len(spelled) else ""
    if len(spelled) > max(1, len(cells) // 100) or lost.all():
        flags = "--time" if spec.hint.is_saved else "--time and --date-order"
        raise InputError(
            f"{int(lost.sum()):,} rows have a time that cannot be read, such as {example!r} in "
            f"{spec.columns[0]!r}. Write times like 2024-01-05 13:30, or check {flags}."
        )
    if empty > len(cells) // 3:
        raise InputError(
            f"{empty:,} rows have no time in {spec.columns[0]!r}. Fill it in on every row, or check --time."
        )
    return [
        *repaired(empty, "row(s) without a time dropped"),
        *repaired(len(spelled), f"row(s) dropped for a time that cannot be read, such as {example!r}"),
    ]


def _longer_periods(column: pl.Series) -> pl.Series | None:
    """The rows of `2024` or `2024 Q1` in a column that also has the months."""
    if column.dtype != pl.String or len(column[0] or "") > 12 or column.head(20).str.contains(_DAY).all():
        return None
    months = {text: period_months(text) for text in column.drop_nulls().unique()}
    shortest = min(filter(None, months.values()), default=0)
    longer = [text for text, count in months.items() if count > shortest]
    return column.is_in(longer).fill_null(False) if longer else None


def _strays(stamps: Ints) -> Flags | None:
    """The few stamps that lie years from the rest, as a reset clock or a slip of the hand leaves."""
    low, high = int(stamps.min()), int(stamps.max())
    if len(stamps) < 20 or high - low < 366 * DAY:
        return None
    few = max(1, len(stamps) // 1000)
    in_order = stamps if (stamps[1:] >= stamps[:-1]).all() else np.partition(stamps, [few, len(stamps) - 1 - few])
    first, last = int(in_order[few]), int(in_order[-1 - few])
    reach = max(3 * (last - first), 366 * DAY)
    if low >= first - reach and high <= last + reach:
        return None
    return (stamps < first - reach) | (stamps > last + reach)


def _zone(parsed: Stamps, stamps: Ints, kept: Flags | None) -> Zone | None:
    if parsed.offsets is not None:
        offsets = parsed.offsets.to_numpy()
        return Zone.from_offsets(stamps, offsets if kept is None else offsets[kept])
    name = getattr(parsed.values.dtype, "time_zone", None)
    return None if name is None else Zone(name)


def _on_earlier_clock(stamps: Ints, zone: Zone | None, earlier: Zone | None) -> tuple[Ints, Zone | None]:
    """Stamps that have gained or lost their offsets since training are taken by their local clock."""
    if earlier is None:
        return stamps if zone is None else zone.local(stamps), None
    return (earlier.utc(stamps), earlier) if zone is None else (stamps, earlier.continued(zone))

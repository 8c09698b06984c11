"""Where the header and the data lie among titles and unit lines, judged from the first rows."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

from seqcast.tables.dates import looks_like_date
from seqcast.tables.marks import MISSING_WORDS
from seqcast.tables.names import is_time_name, words

SAMPLE_ROWS = 300

_NUMBER = re.compile(r"[-+−(]?[$€£¥￥]? ?[-+]?[.,]?\d[\d.,'’\s]*(e[-+]?\d+)? ?[%kmbt万亿$€£元nsew)-]?", re.I)
_UNIT = re.compile(
    r"[\[(（].*[\])）]|.{0,6}[/%°℃].{0,6}|deg.{0,6}|ts|rn|volts?|avg|smp|[kmg]?wh?|[hk]?pa|mbar|[kcm]?m"
    r"|sec|kg|usd|eur|cny|[万亿]?元|[yY]{2,}\W.*",
    re.I,
)
_NAMES_LABEL = re.compile(r"|title|(series |indicator )?name|description|指标(名称)?", re.I)
_PLAIN_TIME_NAMES = ("date", "time", "date time", "datetime", "timestamp", "日期", "时间")


class Kind(Enum):
    EMPTY = auto()
    NUMBER = auto()
    DATE = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Layout:
    """Rows count from 0. `key` is the column that shows best whether a row is data."""

    header: int | None
    first_data: int
    key: int | None
    key_kind: Kind
    data_rows: int


def kind_of(cell: str) -> Kind:
    cell = cell.strip()
    if len(cell) > 64:
        return Kind.TEXT
    if cell.lower() in MISSING_WORDS:
        return Kind.EMPTY
    if _NUMBER.fullmatch(cell) and not (cell.count(".") > 1 and looks_like_date(cell)):
        return Kind.NUMBER
    return Kind.DATE if looks_like_date(cell) else Kind.TEXT


def find_layout(rows: list[list[str]]) -> Layout:
    """Find the first row that is like the later ones, and the best header above it."""
    kinds = {index: [kind_of(cell) for cell in row[:200]] for index, row in enumerate(rows)}
    kinds = {index: row for index, row in kinds.items() if set(row) - {Kind.EMPTY}}
    usual = _usual_kinds([row for row in kinds.values() if Kind.NUMBER in row or Kind.DATE in row])
    values = [column for column, kind in usual.items() if kind is not Kind.TEXT]
    if not values:
        header = max(list(kinds)[:20], key=lambda index: len(_filled(rows[index])), default=None)
        return Layout(header, 0 if header is None else header + 1, None, Kind.TEXT, 0)
    key = next((column for column in values if usual[column] is Kind.DATE), values[0])
    is_data = {index: _is_like(row, usual, key) and not _lists_years(rows[index]) for index, row in kinds.items()}
    # Columns without names are saved under their numbers.
    if len(rows[0]) > 2 and [cell for cell in rows[0] if cell] in (
        _numbers(len(rows[0])),
        _numbers(len(rows[0]) - 1),
    ):
        is_data[0] = False
    order = list(is_data)
    runs = (index for index, after in itertools.pairwise(order) if is_data[index] and is_data[after])
    first = next(runs, max((index for index in order if is_data[index]), default=order[-1]))
    header = _best_header(rows, [index for index in order if index < first], kinds, len(usual))
    if header is not None:
        # A first row that is cut off from the run by a faulty one is still data.
        first = next((index for index in order if header < index < first and is_data[index]), first)
    return Layout(header, first, key, usual[key], sum(is_data.values()))


def header_names(rows: list[list[str]], layout: Layout) -> list[str]:
    """The header's cells. pandas writes several rows of names, and below them the name of its index alone."""
    names = list(rows[layout.header or 0])
    index = rows[layout.first_data - 1]
    levels = [row for row in rows[: layout.first_data - 1] if len(row) == len(index) and all(row[1:])]
    if len(levels) < 2 or len(index) < 2 or any(index[1:]) or not is_time_name(index[0]):
        return names
    telling = [row[1:] for row in levels if len(set(row[1:])) > 1] or [levels[0][1:]]
    return [index[0], *map(" ".join, zip(*telling, strict=True))]


def _numbers(count: int) -> list[str]:
    return list(map(str, range(count)))


def _usual_kinds(rows: list[list[Kind]]) -> dict[int, Kind]:
    """The usual kind of each column that is mostly filled, in the later rows."""
    later = rows[len(rows) // 3 :]
    counts: dict[int, Counter[Kind]] = {}
    for row in later:
        for column, kind in enumerate(row):
            if kind is not Kind.EMPTY:
                counts.setdefault(column, Counter())[kind] += 1
    return {
        column: counts[column].most_common(1)[0][0]
        for column in sorted(counts)
        if counts[column].total() * 2 >= len(later)
    }


def _is_like(row: list[Kind], usual: dict[int, Kind], key: int) -> bool:
    at_key = row[key] if key < len(row) else Kind.EMPTY
    if usual[key] is Kind.DATE and at_key is not Kind.EMPTY:
        return at_key is Kind.DATE
    same = [
        kind is usual[column]
        for column, kind in enumerate(row)
        if kind is not Kind.EMPTY and usual.get(column, Kind.TEXT) is not Kind.TEXT
    ]
    return at_key is not Kind.TEXT and sum(same) * 2 > len(same)


def _lists_years(row: list[str]) -> bool:
    years = [int(cell) for cell in row if re.fullmatch(r"(19|20)[0-9][0-9]", cell)]
    return len(years) > max(4, len(row) // 2) and {after - year for year, after in itertools.pairwise(years)} in (
        {1},
        {-1},
    )


def _filled(row: list[str]) -> set[str]:
    return {cell.strip() for cell in row} - {""}


def _best_header(rows: list[list[str]], above: list[int], kinds: dict[int, list[Kind]], width: int) -> int | None:
    """The row with the most different names. Units count against it, and a name of time for it."""

    widest = max((len(_filled(row)) for row in rows[above[-1] + 1 :]), default=width) if above else width

    def merit(index: int) -> tuple[float, int]:
        names = _filled(rows[index])
        units = sum(_UNIT.fullmatch(name) is not None for name in names if len(name) < 20)
        time_words = [len(name.split()) for name in names if len(name) < 30 and is_time_name(name)]
        names_time = 1 + 0.5 / min(time_words) if time_words else 0
        values = 2 * (Kind.DATE in kinds[index]) + min(0.1 * kinds[index].count(Kind.NUMBER), 1)
        return min(len(names), widest) - 0.75 * units - values + names_time, index

    # A header may leave its first cell empty, as pandas does above an index.
    wide = [index for index in above if len(_filled(rows[index])) * 2 >= width]
    best = max(wide, key=merit, default=None)
    # Where each line above the data tells one fact about every column, the first gives their names.
    if len(wide) >= 5 and best != wide[-1] and _NAMES_LABEL.fullmatch(rows[wide[0]][0].strip()):
        return best if words(rows[best or 0][0]) in _PLAIN_TIME_NAMES else wide[0]
    return best

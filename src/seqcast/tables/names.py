"""Column names: cleaning them, finding the one that a user means, and knowing those of time."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence

from seqcast.errors import unknown_name

# What makes a spreadsheet run a cell. A leading apostrophe stops it, and reading takes that off again.
FORMULA_START = r"'*[=+\-@\t\r]"

_TIME_WORDS = (
    "date|time|datetime|datatime|timestamp|tstamp|stamp|ts|ds|dt|epoch|unix|utc|period|day|week|month|quarter"
    "|year|datum|zeit|zeitstempel|uhrzeit|fecha|hora|heure|jahr|monat|tijd|yyyymmdd|yyyymm"
)
_TIME_NAME = re.compile(rf"\b({_TIME_WORDS})\b|(date|time|stamp)\b|日期|时间|時間|时刻|日付|月份|年份|年月|季度")


def fold(name: str) -> str:
    """A name without its letter case, padding and character width."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def words(name: str) -> str:
    """A name as lower-case words: `#Trade_Date` and `tradeDate` both give `trade date`."""
    return " ".join(re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))


def is_time_name(name: str) -> bool:
    return _TIME_NAME.search(words(name)) is not None


def clean_names(header: Iterable[str]) -> list[str]:
    """Names without padding. Empty ones become `column_3`, and repeats `ws10m_2`."""
    plain = [
        re.sub(rf"^'(?={FORMULA_START})", "", " ".join(name.replace("\ufeff", "").split())) or f"column_{place}"
        for place, name in enumerate(header, 1)
    ]
    taken, copies, names = set(plain), dict[str, int](), []
    for name in plain:
        copies[name] = copies.get(name, 0) + 1
        if copies[name] > 1:
            name = free_name(name, taken, copies[name])
            taken.add(name)
        names.append(name)
    return names


def free_name(name: str, taken: set[str], number: int = 2) -> str:
    while f"{name}_{number}" in taken:
        number += 1
    return f"{name}_{number}"


def id_name(name: str, taken: Container[str]) -> str:
    """An id column's name in a result whose own columns are `taken`."""
    return f"{name}_id" if name in taken else name


def list_columns(columns: Sequence[str]) -> str:
    """The sentence that ends a message about a column that was not found."""
    return f"The columns are: {', '.join(map(repr, columns[:30]))}."


def find_column(name: str, columns: Iterable[str]) -> str | None:
    """The column of exactly this name, or else the only one that differs in case or padding."""
    names = list(columns)
    if name in names:
        return name
    wanted = fold(name)
    matches = [column for column in names if fold(column) == wanted]
    return matches[0] if len(matches) == 1 else None


def match_column(name: str, columns: Iterable[str]) -> str:
    """As `find_column`, but a name that is not there is an error that offers the nearest ones."""
    names = list(columns)
    found = find_column(name, names)
    if found is None:
        raise unknown_name("column", name, names)
    return found

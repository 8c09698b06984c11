"""Which cells stand for a missing value: the customary words, and what the user adds or takes back."""

from collections.abc import Sequence
from dataclasses import dataclass

from seqcast.tables.names import find_column, match_column
from seqcast.tables.options import ReadOptions

_BLANKS = frozenset({"", "na", "n/a", "nan", "null", "<na>", "#n/a", "\\n", "?"})
MISSING_WORDS = (
    _BLANKS
    | {"none", "n/e", "n.a.", "-nan", "nat", "mm", "missing", "nil", "inf", "-inf", "+inf"}
    | {"-", "--", "---", "—", "–", "——", ".", "..", "...", "…", "/", ":"}
    | {"#na", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!", "无", "缺测", "缺失"}
)


@dataclass(frozen=True)
class Marks:
    """The user's own marks for one column, in lower case."""

    missing: frozenset[str] = frozenset()
    not_missing: frozenset[str] = frozenset()

    @property
    def words(self) -> frozenset[str]:
        return (MISSING_WORDS | self.missing) - self.not_missing

    @property
    def blanks(self) -> frozenset[str]:
        """The words that mean missing even among labels, where `none` and `-` may well be classes."""
        return (_BLANKS | self.missing) - self.not_missing

    @property
    def missing_numbers(self) -> set[float]:
        return _numbers(self.missing) - self.real_numbers

    @property
    def real_numbers(self) -> set[float]:
        return _numbers(self.not_missing)


def marks_for(column: str, columns: Sequence[str], options: ReadOptions) -> Marks:
    def values(entries: tuple[str, ...]) -> frozenset[str]:
        parts = (entry.rpartition("=") for entry in entries)
        return frozenset(
            value.strip().lower() for name, _, value in parts if not name or find_column(name, columns) == column
        )

    return Marks(values(options.missing), values(options.not_missing))


def check_marks(columns: Sequence[str], options: ReadOptions) -> None:
    for entry in options.missing + options.not_missing:
        if name := entry.rpartition("=")[0]:
            match_column(name, columns)


def _numbers(values: frozenset[str]) -> set[float]:
    numbers = set()
    for value in values:
        try:
            numbers.add(float(value.replace(",", ".")))
        except ValueError:
            continue
    return numbers

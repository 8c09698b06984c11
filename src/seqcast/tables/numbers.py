"""Text to numbers: decimal commas, thousands marks, percent signs and scale words."""

from collections.abc import Iterable

import polars as pl

from seqcast.errors import InputError
from seqcast.tables.marks import Marks
from seqcast.tables.names import FORMULA_START
from seqcast.tables.options import ColumnRepairs

_EXPONENTS = {"k": 3, "m": 6, "b": 9, "bn": 9, "t": 12, "千": 3, "万": 4, "百万": 6, "亿": 8, "万亿": 12}
_DRESSED = (
    r"^(?<open>\()?(?<sign>[-+−–])?[$€£¥￥]?\s?(?<inner>-)?(?<digits>[.,]?[0-9](?:[0-9.,'’\s]*[0-9])?[.,]?)"
    r"(?:[eE](?<power>[-+]?[0-9]{1,3}))?\s?(?<scale>[kKMBT千万亿]|bn|百万|万亿)?\s?[%％$€£元]?(?<close>[)-])?$"
)
# Spellings that only one decimal mark explains. 1,234 and 1.234 fit both.
_PROOF = (
    r"^[^\d.,]*(\d*{0}(\d\d?|\d{{4,}})|(0|\d{{4,}})?{0}\d+|[\d{1}'’\s]+[{1}'’\s]\d{{3}}{0}\d+"
    r"|\d+({1}\d{{3}}){{2,}})([^\d.,]{{0,3}}|[eE].*)$"
)
_PROOFS = {",": _PROOF.format(",", r"\."), ".": _PROOF.format(r"\.", ",")}
_THOUSANDS = {",": r"^-?[1-9]\d{0,2}\.\d{3}$", ".": r"^-?[1-9]\d{0,2},\d{3}$"}
_SAMPLE = 2000
# A unit, but no compass point or half of the day, which would change what the number means.
_UNIT = r"^[-+]?[\d.,]*\d(\s*[°℃][CF]?|\s+[\p{L}µ][\p{L}/²³]{0,7})$"
_NO_UNITS = {"n", "s", "e", "w", "am", "pm"}
# Statistics mark single values as provisional, estimated, revised and so on.
_FLAG = r"^(:|[-+]?[\d.,]*\d)(?:\s+[bcdeprsu]{1,2}|\s*\([a-zA-Z]\)|\s*[*#]+|[prs])$"


def decimal_mark(columns: Iterable[pl.Series]) -> str | None:
    """The decimal mark that these columns prove, if any."""
    votes = dict.fromkeys(_PROOFS, 0)
    for column in columns:
        if column.dtype == pl.String:
            cells = column.gather_every(len(column) // _SAMPLE + 1).str.strip_chars()
            proved = {mark: int(cells.str.contains(proof).sum()) for mark, proof in _PROOFS.items()}
            # Beside 980 and 995, 1.020 is a thousand and twenty.
            if not any(proved.values()) and cells.filter(cells.str.contains(r"^[1-9]\d\d$")).n_unique() > 2:
                proved = {mark: int(cells.str.contains(form).sum()) for mark, form in _THOUSANDS.items()}
            votes = {mark: votes[mark] + proved[mark] for mark in votes}
        elif column.dtype.is_float():
            votes["."] += 1
    return max(votes, key=lambda mark: votes[mark]) if any(votes.values()) else None


def check_points(columns: Iterable[pl.Series]) -> None:
    """Where dates are written 15.01.2024, an unproved 1.234 may as well be a thousand and more."""
    texts = [column.head(_SAMPLE) for column in columns if column.dtype == pl.String]
    if any(text.head(1).str.contains(r"^\d\d?\.\d\d?\.\d\d").any() for text in texts):
        for text in texts:
            if len(unclear := text.filter(text.str.contains(_THOUSANDS[","]))):
                raise _unsettled(unclear, "point")


def _unsettled(unclear: pl.Series, mark: str) -> InputError:
    return InputError(
        f"{unclear[0]!r} in the column {unclear.name!r} can have a decimal {mark} or a thousands mark, and "
        "no other number settles it. Save the file with commas between its cells, and no thousands marks."
    )


def clean_text(column: pl.Series) -> pl.Series:
    """Text without padding or a spreadsheet's guards, with one form of each accent, and null if empty."""
    distinct = column.unique().drop_nulls()
    clean = (
        distinct.str.normalize("NFC")
        .str.strip_chars()
        .str.replace(r'^="(.*)"$', "$1")
        .str.replace(rf"^'({FORMULA_START})", "$1")
    )
    changed = (clean != distinct) | (clean == "")
    return (
        column.replace(distinct.filter(changed), clean.replace("", None).filter(changed)) if changed.any() else column
    )


def type_column(column: pl.Series, marks: Marks, decimal: str | None, repairs: ColumnRepairs) -> pl.Series:
    """A column of text as Int64, Float64 or clean text, with missing marks null.

    `decimal` is the mark to assume where the column itself proves neither. Without it, 1,234 is an error.
    """
    if not marks.missing and (plain := _plain_numbers(column, decimal)) is not None:
        return plain
    if _is_plain_stamp(column):
        return column
    text = without_marks(_without_suffixes(column), marks, repairs)
    numbers = _plain_numbers(text, decimal)
    if numbers is None and not _is_code(text):
        numbers = _mostly_numbers(text, decimal)
    if numbers is None:
        return text
    count_unreadable(text, numbers, repairs)
    return numbers


def _without_suffixes(column: pl.Series) -> pl.Series:
    """Numbers without a unit that all of them have, or without the flags that some have."""
    cells = column.gather_every(len(column) // _SAMPLE + 1).str.strip_chars()
    cells = cells.filter(cells.str.contains(r"\d"))
    units = cells.str.extract(_UNIT).unique()
    if len(units) == 1 and (unit := units[0]) and unit.strip().lower() not in _NO_UNITS | set(_EXPONENTS):
        return column.str.strip_chars().str.strip_suffix(unit)
    if cells.str.contains(r"^[-+]?[\d.,]+$").sum() * 4 > len(cells):
        return column.str.strip_chars().str.replace(_FLAG, "$1")
    return column


def without_marks(column: pl.Series, marks: Marks, repairs: ColumnRepairs) -> pl.Series:
    text = clean_text(column)
    short = text.filter(text.str.len_bytes() <= max(map(len, marks.words)) * 3).unique()
    found = sorted(short.filter(short.str.to_lowercase().is_in(marks.words)))
    if not found:
        return text
    marked = text.is_in(found).fill_null(False)
    repairs.add(marked.sum(), f"cell(s) of {' or '.join(map(repr, found[:3]))}", column.name)
    return text.set(marked, None)


def count_unreadable(text: pl.Series, numbers: pl.Series, repairs: ColumnRepairs) -> None:
    if lost := text.count() - numbers.count():
        example = text.filter(numbers.is_null()).drop_nulls()[0][:40]
        repairs.add(lost, f"cell(s) with no number, such as {example!r},", text.name)


def _is_plain_stamp(column: pl.Series) -> bool:
    """ISO stamps are left for the date parser, which spares a pass over a long column."""
    head = column.head(20)
    return len(column) > 10_000 and bool(head.str.contains(r"^\d{4}-\d\d-\d\d[ T\d:.+Z-]*$").fill_null(False).all())


def _is_code(text: pl.Series) -> bool:
    """Digits that a number would not keep: leading zeros, or too many."""
    if not all(cells.str.contains("^[0-9]+$").all() for cells in (text.head(_SAMPLE), text)):
        return False
    return bool((text.str.starts_with("0") & (text.str.len_bytes() > 1)).any() or (text.str.len_bytes() > 18).any())


def _plain_numbers(text: pl.Series, decimal: str | None) -> pl.Series | None:
    if not text.head(20).str.contains(r"^[-+\d.,eE]+$").all():
        return None
    whole = text.cast(pl.Int64, strict=False) if not text.head(20).str.contains("[.,]").any() else None
    if whole is not None and whole.null_count() == text.null_count() < len(text):
        return None if (text.str.starts_with("0") & (text.str.len_bytes() > 1)).any() else whole
    if _is_code(text):
        return None
    if decimal == "," and decimal_mark([text]) != ".":
        # Under a decimal comma, a point is a thousands mark.
        if text.str.contains(".", literal=True).any():
            return None
        text = text.str.replace(",", ".", literal=True)
    numbers = text.cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == text.null_count() and numbers.is_finite().all() else None


def _mostly_numbers(text: pl.Series, decimal: str | None) -> pl.Series | None:
    cells = text.drop_nulls()
    if cells.is_empty():
        return text.cast(pl.Float64)
    sample = cells.gather_every(len(cells) // 200 + 1)
    if _narrow_digits(sample).str.contains(_DRESSED).sum() * 2 < len(sample):
        return None
    numbers = parse_numbers(text, decimal)
    lost = text.filter(numbers.is_null()).drop_nulls()
    # Levels such as 0, a and b, or 1, 2 and many, are categories.
    if len(lost) > 2 and numbers.drop_nulls().n_unique() <= 5 and (numbers % 1 == 0).all():
        return None
    # A few words among numbers are faults. Cells like 12A show that the column is made of names.
    allowed = 0.02 if lost.str.contains(r"^[^<>≤≥]*\d").any() else 0.2 if lost.n_unique() > 2 else 0.5
    return numbers if len(lost) <= allowed * len(cells) else None


def _narrow_digits(text: pl.Series) -> pl.Series:
    """Digits and signs that were typed at full width."""
    return text.str.replace_many(list("０１２３４５６７８９．，－＋"), list("0123456789.,-+"))


def parse_numbers(text: pl.Series, decimal: str | None) -> pl.Series:
    """Float64, and null where a cell is no number. A percentage stays as it is written."""
    mark = decimal_mark([text]) or decimal
    if mark is None and (unclear := text.filter(text.str.contains(r"^\D{0,2}\d{1,3},\d{3}\D{0,2}$"))).len():
        raise _unsettled(unclear, "comma")
    point, group = (",", r"\.") if mark == "," else (r"\.", ",")
    digits = pl.col("digits")
    grouped = digits.str.contains(rf"^(\d*|[1-9]\d{{0,2}}([{group}'’\s]\d{{2,3}})*[{group}'’\s]\d{{3}})({point}\d*)?$")
    negative = pl.col("sign").is_in(["-", "−", "–"]) | pl.any_horizontal(pl.col("inner", "close").is_not_null())
    power = pl.col("power").cast(pl.Int64).fill_null(0) + pl.col("scale").str.to_lowercase().replace_strict(
        _EXPONENTS, default=0, return_dtype=pl.Int64
    )
    # Built as text, so that 7.70B is exactly 7.7e9.
    spelled = pl.concat_str(
        pl.when(negative).then(pl.lit("-")).otherwise(pl.lit("")),
        digits.str.replace_all(rf"[{group}'’\s]", "").str.replace(",", "."),
        pl.lit("e"),
        power,
    )
    balanced = pl.col("open").is_null() == pl.col("close").ne_missing(")")
    number = pl.when(grouped & balanced).then(spelled).cast(pl.Float64, strict=False)
    parts = _narrow_digits(text).str.extract_groups(_DRESSED).struct.unnest()
    numbers = parts.select(number.alias(text.name)).to_series()
    return numbers.set(numbers.is_infinite().fill_null(False), None)

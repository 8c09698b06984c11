"""Labels as text, whatever type they came in, and back."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from seqcast.errors import InputError, unknown_name
from seqcast.tables.marks import Marks
from seqcast.tables.names import fold
from seqcast.tracks.ragged import Array

MOST_CLASSES = 100
UNLABELLED = -1
_TYPES = {"text": pl.String, "whole": pl.Int64, "number": pl.Float64, "truth": pl.Boolean}


def as_text(labels: pl.Series) -> pl.Series:
    """1.0 is 1, since a column of whole numbers with a gap is often saved so."""
    return labels.cast(pl.String).str.replace(r"^(-?\d+)\.0+$", "$1")


def as_category(values: pl.Series) -> pl.Series:
    """Text that is the same for `iOS` and `ios`, and for 3 and 3.0."""
    return as_text(values).str.to_lowercase()


def without_blanks(labels: pl.Series, marks: Marks) -> pl.Series:
    """Null where a mark stands for no label."""
    distinct = labels.drop_nulls().unique()
    found = distinct.filter(as_category(distinct).is_in(marks.blanks)).to_list()
    return labels.set(labels.is_in(found).fill_null(False), None) if found else labels


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]
    kind: str
    """The type that predictions are given in."""

    @classmethod
    def of(cls, labels: pl.Series, column: str) -> Self:
        """Spellings that differ only in case are one class, under the commonest."""
        counts = (
            as_text(labels).drop_nulls().alias("label").value_counts().sort("count", "label", descending=[False, True])
        )
        spellings = {fold(name): name for name in counts["label"]}
        if all(_is_number(name) for key, name in spellings.items() if key not in ("none", "-")):
            names = sorted(filter(_is_number, spellings.values()), key=float)
        else:
            names = sorted(spellings.values())
        if len(names) < 2:
            held = f"only the class {names[0]!r}" if names else "no labels"
            raise InputError(
                f"The column {column!r} holds {held}, and there must be two classes or more to tell apart. "
                "Label tracks of another class, or name another column with --label."
            )
        if len(names) > MOST_CLASSES:
            raise InputError(
                f"The column {column!r} holds {len(names):,} classes, and the limit is {MOST_CLASSES}. "
                "Merge some, or name another column with --label."
            )
        if labels.dtype.is_numeric():
            return cls(tuple(names), "whole" if all(name.lstrip("-").isdigit() for name in names) else "number")
        return cls(tuple(names), "truth" if labels.dtype == pl.Boolean else "text")

    def __len__(self) -> int:
        return len(self.names)

    def numbers(self, labels: pl.Series) -> Array:
        """Each label's place among the classes, or UNLABELLED."""
        text, by_key = as_text(labels), {fold(name): number for number, name in enumerate(self.names)}
        places = {name: by_key.get(fold(name), UNLABELLED) for name in text.drop_nulls().unique()}
        return text.replace_strict(places, default=UNLABELLED, return_dtype=pl.Int64).to_numpy()

    def number(self, label: object) -> int:
        number = int(self.numbers(pl.Series([str(label).strip()]))[0])
        if number == UNLABELLED:
            raise unknown_name("class", str(label), self.names)
        return number

    def typed(self, text: pl.Series) -> pl.Series:
        if self.kind == "truth":
            return text.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)
        return text.cast(_TYPES[self.kind], strict=False)

    def spelled(self, labels: pl.Series) -> pl.Series:
        """The labels as the classes are spelled and typed. One not seen in training stays as it is."""
        known = pl.Series([*self.names, None], dtype=pl.String).gather(self.numbers(labels))
        return self.typed(known.fill_null(as_text(labels)))


def _is_number(text: str) -> bool:
    return pl.Series([text]).cast(pl.Float64, strict=False).count() == 1

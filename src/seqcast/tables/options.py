"""What a caller may say about a file, and what the reader says back."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, SupportsInt

import polars as pl

from seqcast.errors import InputError, unknown_name
from seqcast.tables.dates import DATE_ORDERS

if TYPE_CHECKING:
    import pandas

type Source = str | os.PathLike[str] | pl.DataFrame | pandas.DataFrame

AGGREGATES = ("mean", "sum", "last")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. An ordinary one needs none of these.

    Entries of `missing` and `not_missing` are `VALUE` or `COLUMN=VALUE`.
    """

    time: str | None = None
    id: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    resample: str | None = None
    aggregate: str = "mean"
    holidays: str | None = None
    angle: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # Callers of `seqcast.read` write id="store", missing=-1 or a list.
        for name in ("id", "missing", "not_missing", "angle"):
            given = getattr(self, name)
            entries = () if given is None else (given,) if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, tuple(dict.fromkeys(map(str, entries))))
        if self.date_order is not None and self.date_order not in DATE_ORDERS:
            raise unknown_name("date order", self.date_order, DATE_ORDERS)
        if self.aggregate not in AGGREGATES:
            raise unknown_name("aggregate", self.aggregate, AGGREGATES)
        if self.aggregate != "mean" and self.resample is None:
            raise InputError(f"--aggregate {self.aggregate} needs a step to gather by: add --resample 1d.")


@dataclass(frozen=True)
class Repair:
    """One kind of change made to the data. `what` is the rest of a sentence that starts with the count."""

    count: int
    what: str

    def __str__(self) -> str:
        return f"{self.count:,} {self.what}."


def repaired(count: SupportsInt, what: str) -> list[Repair]:
    """The repair as a list to add to others, which is empty if nothing changed. `row(s)` fits the count."""
    count = int(count)
    return [Repair(count, what.replace("(s)", "" if count == 1 else "s", 1))] if count else []


class ColumnRepairs:
    """Gathers a repair that was made in many columns into one sentence."""

    def __init__(self) -> None:
        self._counts: dict[str, dict[str, int]] = {}

    def add(self, count: SupportsInt, what: str, column: str) -> None:
        if int(count):
            self._counts.setdefault(what, {})[column] = int(count)

    def __iter__(self) -> Iterator[Repair]:
        for what, counts in self._counts.items():
            names = ", ".join(map(repr, list(counts)[:6]))
            more = f" and {len(counts) - 6} more" if len(counts) > 6 else ""
            yield from repaired(sum(counts.values()), f"{what} read as missing, in {names}{more}")


@dataclass(frozen=True)
class Origin:
    """Where a table came from. Rows count from 1, and `path` is None for a table in memory."""

    name: str
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    path: str | None = None

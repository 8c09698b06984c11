"""A Spark frame as seqcast handles it. Users' column names never reach Spark's parser."""

import re
import zoneinfo
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import polars as pl
import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import BooleanType, DateType, DecimalType, IntegralType, StringType, TimestampType

from seqcast.errors import InputError
from seqcast.tables import find_column, limits, match_column
from seqcast.tables.names import clean_names, free_name, list_columns

KEY = "key"
_PADDING = " \t\r\n\u00a0\u3000"
_WHOLE_HOURS = re.compile(r"(?:GMT|UTC|UT)?([-+]\d\d?)(?::?00){0,2}")


@dataclass(frozen=True)
class Header:
    """What turns Spark's Arrow data into the table that a local call would be given."""

    names: tuple[str, ...]
    zone: str
    """The session's, in which Spark shows a TIMESTAMP."""

    def table(self, arrow: pa.Table) -> pl.DataFrame:
        fields = [
            field.with_type(pa.timestamp("us", self.zone)) if getattr(field.type, "tz", None) else field
            for field in arrow.schema
        ]
        return pl.DataFrame(arrow.cast(pa.schema(fields)).rename_columns(list(self.names))).rechunk()


@dataclass(frozen=True)
class Rows:
    frame: DataFrame
    """Its columns are called c0, c1 and so on."""
    header: Header
    ids: tuple[str, ...] = ()

    @classmethod
    def of(cls, frame: DataFrame) -> Self:
        if not isinstance(frame, DataFrame):
            raise InputError(f"A {type(frame).__name__} is not a Spark frame. Open one with spark.table or spark.read.")
        limits.check_columns(len(frame.columns))
        return cls(numbered(frame), Header(tuple(clean_names(frame.columns)), _zone(frame)))

    @property
    def names(self) -> tuple[str, ...]:
        return self.header.names

    @property
    def listed(self) -> str:
        return list_columns(self.names)

    @property
    def schema(self) -> pl.Schema:
        return self.header.table(to_arrow_schema(self.frame.schema, timezone="UTC").empty_table()).schema

    @property
    def key(self) -> Column:
        """A number that all the rows of a track or series share, padding or no padding."""
        ids = [
            functions.btrim(self[name], functions.lit(_PADDING)) if self._holds(name, StringType) else self[name]
            for name in self.ids
        ]
        return functions.xxhash64(*ids or [functions.lit(0)])

    @property
    def possible_ids(self) -> list[str]:
        kinds = (StringType, IntegralType, DecimalType, BooleanType, DateType)
        return [name for name in self.names if self._holds(name, *kinds)]

    def __getitem__(self, name: str) -> Column:
        return self.frame[self.names.index(name)]

    def has(self, names: Iterable[str]) -> bool:
        return all(find_column(name, self.names) for name in names)

    def by(self, ids: Iterable[str]) -> Self:
        """With these id columns. Decimal ids become text, because as floats two long ones could merge."""
        found = tuple(match_column(name, self.names) for name in ids)
        columns = [
            self[name].cast("string") if name in found and self._holds(name, DecimalType) else self[name]
            for name in self.names
        ]
        return replace(self, frame=numbered(self.frame.select(columns)), ids=found)

    def only(self, names: Iterable[str]) -> Self:
        """The ids and these columns, so that no others are read or shuffled."""
        wanted = {*self.ids, *(match_column(name, self.names) for name in names)}
        kept = tuple(name for name in self.names if name in wanted)
        frame = numbered(self.frame.select([self[name] for name in kept]))
        return replace(self, frame=frame, header=replace(self.header, names=kept))

    def among(self, keys: DataFrame) -> Self:
        """The whole tracks or series whose key is in a small frame."""
        keys = functions.broadcast(keys.select(KEY))
        return replace(self, frame=self.frame.join(keys, self.key == keys[KEY], "semi"))

    def joined(self, orders: Rows) -> Self:
        """With the columns of a table that has one row an order. A name that both have gets a number."""
        orders = orders.by(self.ids)
        other = replace(orders, frame=numbered(orders.frame.distinct(), "o"))
        matches = []
        for ours, theirs in zip(self.ids, other.ids, strict=True):
            left, right = self[ours], other[theirs]
            if self.schema[ours] != orders.schema[theirs] or self._holds(ours, StringType):
                left, right = (functions.btrim(id.cast("string"), functions.lit(_PADDING)) for id in (left, right))
            matches.append(left == right)
        added, taken = [name for name in other.names if name not in other.ids], {*self.names, *other.names}
        names = (*self.names, *(free_name(name, taken) if self.has([name]) else name for name in added))
        frame = self.frame.join(other.frame, matches, "left").select(*self.frame.columns, *(other[n] for n in added))
        return replace(
            self,
            frame=numbered(frame),
            header=Header(names, self.header.zone if _has_instants(self.frame) else other.header.zone),
        )

    def head(self, count: int) -> pl.DataFrame:
        # In one task, which stops early. Otherwise every partition would give that many rows.
        head = self.collect(self.frame.coalesce(1).limit(count))
        if head.is_empty():
            raise InputError("The table has no rows. Check its name, and any filter on it.")
        return head

    def collect(self, bounded: DataFrame) -> pl.DataFrame:
        """A frame with these columns, on the driver."""
        return self.header.table(bounded.toArrow())

    def _holds(self, name: str, *kinds: type) -> bool:
        return isinstance(self.frame.schema[self.names.index(name)].dataType, kinds)


def numbered(frame: DataFrame, prefix: str = "c") -> DataFrame:
    return frame.toDF(*places(frame.columns, prefix))


def places(columns: Sequence[object], prefix: str = "c") -> list[str]:
    return [f"{prefix}{place}" for place in range(len(columns))]


def _has_instants(frame: DataFrame) -> bool:
    return any(isinstance(field.dataType, TimestampType) for field in frame.schema)


def _zone(frame: DataFrame) -> str:
    """Java's name for the session's time zone, as Polars spells it."""
    name = str(frame.sparkSession.conf.get("spark.sql.session.timeZone"))
    if not _has_instants(frame) or name in ("Z", "Etc/UTC"):
        return "UTC"
    if offset := _WHOLE_HOURS.fullmatch(name):
        return f"Etc/GMT{-int(offset[1]):+}"
    try:
        return zoneinfo.ZoneInfo(name).key
    except zoneinfo.ZoneInfoNotFoundError:
        raise InputError(
            f"Cannot use the time zone {name!r}. Set spark.sql.session.timeZone to a name such as Asia/Kolkata."
        ) from None

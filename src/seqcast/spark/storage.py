"""Tables and paths by name. A result is written beside its place, and takes it only when it is whole."""

import io
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StringType, StructField, StructType

from seqcast.errors import InputError
from seqcast.spark.frames import Header, Rows
from seqcast.spark.worker import Batches, on_partitions
from seqcast.store.atomic import PathLike
from seqcast.tables import write_csv

_SEPARATORS = {".csv": ",", ".tsv": "\t"}

type Check = Callable[[DataFrame], None]


def is_path(name: str) -> bool:
    return "/" in name or "\\" in name or name.lower().endswith((".parquet", *_SEPARATORS))


def read(spark: SparkSession, name: str) -> DataFrame:
    """Text files stay text, so that `007` stays an id and seqcast's own reader types the rest."""
    try:
        if not is_path(name):
            return spark.table(name)
        if separator := _separator(name):
            return spark.read.csv(name, sep=separator, header=True, escape='"')
        return spark.read.parquet(name)
    except AnalysisException as error:
        raise _unusable(name, error) from None


def save(frame: DataFrame, target: PathLike, *, overwrite: bool = False, check: Check | None = None) -> None:
    """Write a table, a folder of Parquet files, or one .csv or .tsv file.

    `check` sees what was written, and may raise to keep the earlier result.
    """
    name = target if isinstance(target, str) else str(Path(target).absolute())
    check_target(frame.sparkSession, name, overwrite, frame.inputFiles() if overwrite else ())
    (_save_path if is_path(name) else _save_table)(frame, name, overwrite, check)


def check_target(spark: SparkSession, target: str, overwrite: bool, inputs: Sequence[str]) -> None:
    """Refuse a target that exists, unless it may be replaced. An input never may."""
    tables = [one for one in inputs if not is_path(one)]
    paths = [one if "://" in one else str(_Place.of(spark, one).path) for one in inputs if is_path(one)]
    # A view has no place of its own, only the files that it reads.
    paths += [file for one in tables if _table(spark, one) for file in spark.table(one).inputFiles()]
    if is_path(target):
        place = _Place.of(spark, target)
        exists, homes, is_input = place.system.exists(place.path), [str(place.path)], False
    else:
        table = _table(spark, target)
        exists = table is not None
        homes = _locations(spark, target) if exists else []
        is_input = exists and any(_table(spark, one) == table for one in tables)
    if is_input or any(_overlap(home, path) for home in homes for path in paths):
        raise InputError(f"{target} is an input of this job, or shares its folder. Choose another --out.")
    if exists and not overwrite:
        raise InputError(f"{target} exists already. Choose another --out, or replace it with --overwrite.")
    if exists and is_path(target) and not place.is_result(is_file=_separator(target) is not None):
        raise InputError(f"{target} is not a result that Spark wrote, so it is not replaced. Choose another --out.")


def _save_table(frame: DataFrame, name: str, overwrite: bool, check: Check | None) -> None:
    spark = frame.sparkSession
    staging, earlier = _beside(name), _beside(name)
    try:
        frame.write.saveAsTable(staging, format="parquet")
        if check:
            check(spark.table(staging))
        if overwrite and spark.catalog.tableExists(name):
            _rename(spark, name, earlier)
        _rename(spark, staging, name)
    except BaseException:
        if spark.catalog.tableExists(earlier) and not spark.catalog.tableExists(name):
            _rename(spark, earlier, name)
        spark.catalog.dropTable(staging, ifExists=True)
        raise
    spark.catalog.dropTable(earlier, ifExists=True)


def _beside(table: str) -> str:
    suffix = f"_seqcast_{secrets.token_hex(4)}"
    return f"{table[:-1]}{suffix}`" if table.endswith("`") else table + suffix


def _rename(spark: SparkSession, old: str, new: str) -> None:
    spark.sql("ALTER TABLE IDENTIFIER(:old) RENAME TO IDENTIFIER(:new)", {"old": old, "new": new})


def _locations(spark: SparkSession, table: str) -> list[str]:
    """Where a table's files lie, as the catalog spells it and with links followed."""
    facts = spark.sql("DESCRIBE TABLE EXTENDED IDENTIFIER(:table)", {"table": table}).collect()
    spelled = [fact[1] for fact in facts if fact[0] == "Location" and "/" in fact[1]]
    return [*spelled, *(str(_Place.of(spark, one).path) for one in spelled)]


def _save_path(frame: DataFrame, name: str, overwrite: bool, check: Check | None) -> None:
    spark, separator = frame.sparkSession, _separator(name)
    place = _Place.of(spark, name)
    system, scratch = place.system, f"{place.path.getParent()}/seqcast-{secrets.token_hex(4)}"
    new, earlier = (_Place.of(spark, f"{scratch}/{part}").path for part in ("new", "earlier"))
    try:
        frame.write.parquet(str(new))
        written = spark.read.parquet(str(new))
        if check:
            check(written)
        if separator:
            _lines(written, separator).write.text(f"{scratch}/text")
            parts = system.listStatus(_Place.of(spark, f"{scratch}/text").path)
            new = next(part.getPath() for part in parts if part.getPath().getName().startswith("part-"))
        if overwrite and system.exists(place.path):
            system.rename(place.path, earlier)
        if system.exists(place.path) or not system.rename(new, place.path):
            raise InputError(f"Cannot put the result at {name}. Choose another --out.")
    finally:
        if system.exists(earlier) and not system.exists(place.path):
            system.rename(earlier, place.path)
        system.delete(earlier.getParent(), True)


def _lines(frame: DataFrame, separator: str) -> DataFrame:
    """One file is written by one task, a batch at a time."""
    rows = Rows.of(frame)
    return on_partitions(
        rows.frame.coalesce(1),
        _AsText(rows.header, separator),
        StructType([StructField("text", StringType())]),
    )


@dataclass(frozen=True)
class _AsText:
    header: Header
    separator: str

    def __call__(self, batches: Batches) -> Batches:
        for number, batch in enumerate(filter(len, batches)):
            table, file = self.header.table(pa.table(batch)), io.StringIO()
            write_csv(table, file, self.separator)
            header, _, rows = file.getvalue().removesuffix("\n").partition("\n")
            # A later batch may hold names that Excel reads only with the mark.
            mark = "\ufeff" if self.separator == "," else ""
            yield pa.record_batch({"text": [rows] if number else [mark + header, rows]})


@dataclass(frozen=True)
class _Place:
    """A path in any file system that Hadoop knows."""

    system: Any
    path: Any

    @classmethod
    def of(cls, spark: SparkSession, name: str) -> _Place:
        context: Any = spark.sparkContext
        path = context._jvm.org.apache.hadoop.fs.Path(name)
        system = path.getFileSystem(context._jsc.hadoopConfiguration())
        path = system.makeQualified(path)
        if path.toUri().getScheme() != "file":
            return cls(system, path)
        # The raw file system leaves no checksum file beside the result.
        real = context._jvm.org.apache.hadoop.fs.Path(f"file:{Path(path.toUri().getPath()).resolve()}")
        return cls(system.getRawFileSystem(), real)

    def is_result(self, is_file: bool) -> bool:
        if self.system.getFileStatus(self.path).isFile():
            return is_file
        names = (status.getPath().getName() for status in self.system.listStatus(self.path))
        return not is_file and all(name.startswith(("part-", ".part-", "_SUCCESS", "._SUCCESS")) for name in names)


def _separator(path: str) -> str | None:
    return _SEPARATORS.get(Path(path).suffix.lower())


def _overlap(one: str, other: str) -> bool:
    first, second = (Path(unquote(name)) for name in (one, other))
    return first.is_relative_to(second) or second.is_relative_to(first)


def _table(spark: SparkSession, name: str) -> str | None:
    """The full name of a table that exists."""
    try:
        if not spark.catalog.tableExists(name):
            return None
        table = spark.catalog.getTable(name)
    except AnalysisException as error:
        raise _unusable(name, error) from None
    return str((table.catalog, table.namespace, table.name)).lower()


def _unusable(name: str, error: AnalysisException) -> InputError:
    cause = str(error).strip().splitlines()[0].partition(" SQLSTATE")[0]
    return InputError(f"Cannot use {name!r}: {cause} A table is named like db.orders, and a path like ./orders.")

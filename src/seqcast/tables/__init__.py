"""A file to a typed table, with its repairs. Knows nothing of models."""

from seqcast.tables.cells import Cells, read_cells
from seqcast.tables.frames import like
from seqcast.tables.ids import SeveralSeriesError, is_row_counter
from seqcast.tables.names import find_column, match_column
from seqcast.tables.options import Origin, ReadOptions, Repair, Source
from seqcast.tables.pipeline import Table
from seqcast.tables.reading import Reading
from seqcast.tables.stamps import DateHint, Stamps, parse_stamps
from seqcast.tables.table import apply_reading, read, read_table
from seqcast.tables.time_columns import TimeSpec, find_time, parse_time
from seqcast.tables.timeline import Timeline
from seqcast.tables.writing import write_csv

__all__ = [
    "Cells",
    "DateHint",
    "Origin",
    "ReadOptions",
    "Reading",
    "Repair",
    "SeveralSeriesError",
    "Source",
    "Stamps",
    "Table",
    "TimeSpec",
    "Timeline",
    "apply_reading",
    "find_column",
    "find_time",
    "is_row_counter",
    "like",
    "match_column",
    "parse_stamps",
    "parse_time",
    "read",
    "read_cells",
    "read_table",
    "write_csv",
]

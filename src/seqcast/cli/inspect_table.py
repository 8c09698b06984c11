"""What `seqcast inspect` shows of a table of series."""

import shlex
from typing import Any

import numpy as np
import polars as pl
from rich.console import Console

from seqcast.cli.terminal import grid, show_findings
from seqcast.tables import ReadOptions, Table

_MOST_COLUMNS = 60
_SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "spaces"}
_LIKELY_TARGETS = ("close", "收盘价", "收盘", "price", "target", "y", "value", "sales", "load", "power")


def describe_table(table: Table) -> dict[str, Any]:
    """What was understood, as plain data for `--json`."""
    origin, frame = table.origin, table.frame
    return {
        "file": origin.name,
        "encoding": origin.encoding,
        "separator": origin.separator,
        "sheet": origin.sheet,
        "header_row": origin.header_row,
        "time_columns": list(table.reading.time.values()),
        "date_order": table.reading.date_order,
        "step": table.timeline.describe(),
        "first": str(frame["time"].min()),
        "last": str(frame["time"].max()),
        "rows": len(frame),
        "series": len(table.series_starts) - 1,
        "id": list(table.reading.id),
        "columns": [_describe_column(column, table) for column in frame.drop("time")],
        "repairs": [str(repair) for repair in table.repairs],
        "notices": list(table.notices),
        "command": _command(table),
    }


def show_table(table: Table, console: Console) -> None:
    facts = describe_table(table)
    console.print(_overview(facts))
    console.print()
    console.print(_columns(facts["columns"]))
    show_findings(console, facts, "forecast")


def _overview(facts: dict[str, Any]) -> object:
    order = {"dmy": " (day first)", "mdy": " (month first)"}.get(facts["date_order"], "")
    series = f" in {facts['series']:,} series, by {', '.join(facts['id'])}" if facts["id"] else ""
    lines = {
        "File": facts["file"],
        "Encoding": facts["encoding"],
        "Separator": _SEPARATOR_NAMES.get(facts["separator"]),
        "Sheet": facts["sheet"],
        "Header row": facts["header_row"],
        "Time": " + ".join(facts["time_columns"]) + order or "none",
        "Step": facts["step"],
        "Span": f"{facts['first']} to {facts['last']}",
        "Rows": f"{facts['rows']:,}{series}",
    }
    return grid(None, ([label, value] for label, value in lines.items() if value is not None), text_columns=2)


def _columns(columns: list[dict[str, Any]]) -> object:
    rows = []
    for column in columns[:_MOST_COLUMNS]:
        if "distinct" in column:
            span = f"{column['distinct']:,} different: {', '.join(column['examples'])}"
        else:
            span = "empty" if column["min"] is None else f"{column['min']:.6g} to {column['max']:.6g}"
        share = column["missing_share"]
        missing = "0" if share == 0 else "<0.1%" if share < 0.001 else f"{share:.1%}"
        rows.append([column["name"], column["type"], span, missing])
    if len(columns) > _MOST_COLUMNS:
        rows.append([f"and {len(columns) - _MOST_COLUMNS:,} more", "", "--json lists them all"])
    return grid(["Column", "Type", "Range", "Missing"], rows, text_columns=3)


def _describe_column(column: pl.Series, table: Table) -> dict[str, Any]:
    kind = "row counter" if column.name in table.row_counters else table.reading.columns.get(column.name, "id")
    facts = {"name": column.name, "type": kind, "missing_share": column.null_count() / len(column)}
    if kind in ("id", "text"):
        distinct = column.drop_nulls().unique(maintain_order=True)
        return facts | {"distinct": len(distinct), "examples": [str(cell)[:20] for cell in distinct.head(3)]}
    return facts | {"min": column.min(), "max": column.max()}


def _command(table: Table) -> str | None:
    """A forecast of the likeliest target, with the flags that this reading needed."""
    ranges = table.reading.ranges
    moving = [name for name, (low, high) in ranges.items() if low < high and name not in table.row_counters]
    filled = [name for name in moving if table.frame[name].count() * 2 > len(table.frame)] or moving or list(ranges)
    if not filled:
        return None
    by_folded = {name.casefold(): name for name in reversed(filled)}
    target = next((by_folded[name] for name in _LIKELY_TARGETS if name in by_folded), filled[0])
    seasons, longest = table.timeline.seasons, int(np.diff(table.series_starts).max())
    horizon = max(1, min(seasons[0] if seasons else 1, longest // 10))
    flags = [("target", target), ("horizon", horizon)]
    defaults = vars(ReadOptions())
    for name, value in vars(table.reading.options).items():
        if value != defaults[name]:
            flags += [(name.replace("_", "-"), each) for each in (value if isinstance(value, tuple) else (value,))]
    path = table.origin.path or "FILE"
    words = ["seqcast", "forecast", f"./{path}" if path.startswith("-") else path]
    for name, value in flags:
        words += [f"--{name}={value}"] if str(value).startswith("-") else [f"--{name}", str(value)]
    return shlex.join(words)

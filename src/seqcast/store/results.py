"""The names in a results folder."""

from pathlib import Path

SERIES_TABLES = ("forecast.csv", "backtest.csv")
TRACK_TABLES = ("predictions.csv", "unlabelled.csv")
RESULTS = (*SERIES_TABLES, *TRACK_TABLES, "scores.json", "report.html", "model.seqcast")
"""Of `forecast` and `classify` alike, so that one's folder holds nothing left over from the other."""


def is_result(path: Path) -> bool:
    return path.name in RESULTS and path.with_name("model.seqcast").is_file()

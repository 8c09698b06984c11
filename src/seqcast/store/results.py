"""The names in a results folder."""

from pathlib import Path

RESULTS = (
    "forecast.csv",
    "backtest.csv",
    "predictions.csv",
    "unlabelled.csv",
    "scores.json",
    "report.html",
    "model.seqcast",
)
"""Of `forecast` and `classify` alike, so that one's folder holds nothing left over from the other."""


def is_result(path: Path) -> bool:
    return path.name in RESULTS and path.with_name("model.seqcast").is_file()

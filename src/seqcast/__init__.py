"""Forecast series and classify GPS tracks straight from a file, with an honest verdict."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seqcast.errors import InputError

if TYPE_CHECKING:
    from seqcast.arrays.estimators import SequenceClassifier, SequenceRegressor
    from seqcast.export.writing import export_onnx
    from seqcast.forecasting.backtesting import backtest
    from seqcast.forecasting.forecaster import Forecaster
    from seqcast.loading import load
    from seqcast.report.page import write_report
    from seqcast.tables import read
    from seqcast.tracks.classifier import TrackClassifier
    from seqcast.tracks.evaluation import evaluate
    from seqcast.tracks.packing import write_packed
    from seqcast.tracks.reading import read_tracks

# Imported on first use, so that `seqcast --help` and `seqcast.read` never wait for torch.
_HOMES = {
    "Forecaster": "forecasting.forecaster",
    "SequenceClassifier": "arrays.estimators",
    "SequenceRegressor": "arrays.estimators",
    "TrackClassifier": "tracks.classifier",
    "backtest": "forecasting.backtesting",
    "evaluate": "tracks.evaluation",
    "export_onnx": "export.writing",
    "load": "loading",
    "read": "tables",
    "read_tracks": "tracks.reading",
    "write_packed": "tracks.packing",
    "write_report": "report.page",
}
_PUBLIC_MODULES = {"charts": "report.charts", "generated": "generated", "spark": "spark"}

__all__ = [
    "Forecaster",
    "InputError",
    "SequenceClassifier",
    "SequenceRegressor",
    "TrackClassifier",
    "backtest",
    "evaluate",
    "export_onnx",
    "load",
    "read",
    "read_tracks",
    "write_packed",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"seqcast.{_HOMES[name]}"), name)
    if name in _PUBLIC_MODULES:
        return import_module(f"seqcast.{_PUBLIC_MODULES[name]}")
    raise AttributeError(f"module 'seqcast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_PUBLIC_MODULES]

"""Everything that a backtest found. A report only draws it."""

from dataclasses import dataclass
from html import escape
from typing import Any

import polars as pl

from seqcast.forecasting.explaining import Attention
from seqcast.forecasting.forecaster import Forecaster
from seqcast.forecasting.metrics import Scores
from seqcast.tables import Table
from seqcast.verdict import Verdict


@dataclass(frozen=True, repr=False)
class Backtest:
    name: str
    """The chosen model's key in `scores`."""
    scores: dict[str, Scores]
    """For the chosen model, each member and each baseline."""
    baselines: list[str]
    verdict: Verdict
    predictions: pl.DataFrame
    """Every test forecast beside what was measured: backtest.csv."""
    forecast: pl.DataFrame
    """The steps after the data ends: forecast.csv. It is empty if the known columns have no future rows."""
    model: Forecaster
    """Learnt from all the data. It made `forecast`."""
    tested: Forecaster
    """Learnt from the data before the test period. The scores and explanations describe it."""
    by_step: pl.DataFrame
    """`step`, and the MAE of the chosen model and of each baseline."""
    by_series: pl.DataFrame
    """The id columns, `target`, `mae` and `baseline_mae` in the file's units, and `skill`."""
    importance: dict[str, float]
    """The share by which the error rises when an input is shuffled, largest first."""
    attention: Attention | None
    echoes_last_value: bool
    is_pooled: bool
    """With several targets or series, MAE and RMSE are in units of each one's spread."""
    table: Table
    notices: list[str]
    seconds: dict[str, float]

    @property
    def repairs(self) -> list[str]:
        return [str(repair) for repair in self.table.repairs]

    @property
    def sentence(self) -> str:
        return self.verdict.sentence(self.name, "mean absolute error")

    def to_json(self) -> dict[str, Any]:
        """The content of scores.json."""
        return {
            "model": self.name,
            "scores": self.scores,
            "verdict": self.verdict.to_json(),
            "weights": self.tested.weights,
            "lookback": self.tested.lookback,
            "repairs": self.repairs,
            "notices": self.notices,
            "seconds": self.seconds,
        }

    def __repr__(self) -> str:
        rows = [f"{name:<12} {one['mae']:>11.5g} {one['rmse']:>11.5g}" for name, one in self.scores.items()]
        return "\n".join([f"{'model':<12} {'MAE':>11} {'RMSE':>11}", *rows, "", self.sentence])

    def _repr_html_(self) -> str:
        return f"<pre style='white-space: pre-wrap'>{escape(repr(self))}</pre>"

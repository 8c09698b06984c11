"""What an evaluation found. Everything that the report shows is here, already computed."""

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from seqcast.tables import Repair
from seqcast.tracks.ragged import Array
from seqcast.training.history import History
from seqcast.verdict import Verdict

if TYPE_CHECKING:
    from seqcast.nets.probe import Summary
    from seqcast.tracks.classifier import TrackClassifier

MAJORITY = "majority"
HEADINGS = {
    "accuracy": "accuracy",
    "macro_f1": "macro F1",
    "roc_auc": "ROC AUC",
    "average_precision": "average precision",
    "log_loss": "log loss",
}


def thinned(count: int, most: int) -> Array:
    """At most so many of a line's points, evenly spread, with both ends."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


@dataclass(frozen=True)
class Drawing:
    """One test track, thinned, in metres east (`x`) and north (`y`) of its first point."""

    id: str
    label: str
    predicted: str
    probability: float
    """Of the predicted class."""
    path: pl.DataFrame
    """`x`, `y`, `lat`, `lng`, `seconds`, `speed` (m/s) and `attention`. The last two may be null."""
    places: dict[str, tuple[float, float]]


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Scores and explanations describe the tested model. `model` then learnt from the test tracks too."""

    name: str
    source: str
    classes: tuple[str, ...]
    positive: str | None
    threshold: float | None
    scores: dict[str, dict[str, float | None]]
    """For the model, each member and each baseline."""
    baselines: tuple[str, ...]
    verdict: Verdict
    """Against the best baseline."""
    majority_verdict: Verdict
    split: str
    """How the test tracks were chosen, in a sentence."""
    test_start: str | None
    counts: dict[str, int]
    """Of `training`, `test` and `unlabelled` tracks, and of `points`."""
    confusion: list[list[int]]
    """A row for each true class, a column for each predicted one."""
    roc: pl.DataFrame
    """`class`, `false_positive_rate`, `true_positive_rate`."""
    precision_recall: pl.DataFrame
    """`class`, `recall`, `precision`."""
    calibration: pl.DataFrame
    """`promised`, `actual`, `tracks`: for the positive class, or else for the predicted one."""
    thresholds: pl.DataFrame | None
    """With two classes: `threshold`, `precision`, `recall`, `f1`, `flagged`, `chosen`."""
    importance: pl.DataFrame
    """`feature`, `importance`: the rise in log loss when it is shuffled in the test, largest first."""
    hits: list[Drawing]
    misses: list[Drawing]
    weights: dict[str, float]
    histories: dict[str, History]
    summaries: dict[str, Summary]
    """The layers of each network."""
    predictions: pl.DataFrame
    unlabelled: pl.DataFrame
    model: TrackClassifier
    repairs: tuple[Repair, ...]
    notices: tuple[str, ...]
    seconds: dict[str, float]

    @property
    def error_name(self) -> str:
        return f"error (1 − {'macro F1' if self.positive is None else 'average precision'})"

    @property
    def sentence(self) -> str:
        """The verdict. Where the trees are the baseline to beat, the plainer guess comes first."""
        verdicts = dict.fromkeys([self.majority_verdict, self.verdict])
        if [*self.weights] == ["trees"] and self.verdict.baseline == "trees":
            return f"{self._said(self.majority_verdict)} No network helped, so it is the trees alone."
        return " ".join(map(self._said, verdicts))

    def _said(self, verdict: Verdict) -> str:
        baseline = (
            "always guessing the commonest class" if verdict.baseline == MAJORITY else "trees on summary features"
        )
        return verdict.sentence(self.name, self.error_name).replace(f"the {verdict.baseline}:", f"{baseline}:")

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.name,
            "scores": self.scores,
            "verdict": self.verdict.to_json(),
            "majority_verdict": self.majority_verdict.to_json(),
            "classes": self.classes,
            "positive": self.positive,
            "threshold": self.threshold,
            "confusion": self.confusion,
            "weights": self.weights,
            "counts": self.counts,
            "repairs": [*map(str, self.repairs)],
            "notices": self.notices,
            "seconds": self.seconds,
        }

    def __repr__(self) -> str:
        rows = [("model", *HEADINGS.values())]
        for name, scores in self.scores.items():
            rows.append((name, *("" if scores[key] is None else f"{scores[key]:.3f}" for key in HEADINGS)))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = (
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)]) for row in rows
        )
        return "\n".join([*lines, "", self.split, self.sentence])

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'

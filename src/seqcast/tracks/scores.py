"""Scores and curves on the test tracks, and the verdict with its interval."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn import metrics

from seqcast.tracks.blend import LOWEST_LOG
from seqcast.tracks.examples import FEWEST_UNITS_FOR_INTERVAL, Examples
from seqcast.tracks.ragged import Array
from seqcast.tracks.result import thinned
from seqcast.verdict import Verdict

RESAMPLES = 1000
MOST_CURVE_POINTS = 400
CALIBRATION_BINS = 10
THRESHOLDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class Answers:
    """What one model said of the test tracks, beside the truth."""

    truth: Array
    probabilities: Array
    decided: Array
    positive: int | None

    @property
    def classes(self) -> int:
        return self.probabilities.shape[1]

    @property
    def scored_classes(self) -> list[int]:
        """Those with a curve: the positive one, or else each that the test holds beside others."""
        wanted = range(self.classes) if self.positive is None else [self.positive]
        return [number for number in wanted if 0 < (self.truth == number).sum() < len(self.truth)]

    def confusion(self, weights: Array | None = None) -> Array:
        """(true class, predicted class)"""
        return np.bincount(self.truth * self.classes + self.decided, weights, self.classes**2).reshape(self.classes, -1)

    def macro_f1(self, weights: Array | None = None) -> float:
        confusion = self.confusion(weights)
        either = confusion.sum(axis=0) + confusion.sum(axis=1)
        return float(np.mean(2 * confusion.diagonal()[either > 0] / either[either > 0]))

    def error_under(self) -> Callable[[Array], float]:
        """The verdict's error for any weighting of the tracks, quick enough to resample."""
        if self.positive is None:
            return lambda weights: 1 - self.macro_f1(weights)
        level = np.unique(-self.probabilities[:, self.positive], return_inverse=True)[1]
        is_positive = self.truth == self.positive

        def one_less_average_precision(weights: Array) -> float:
            caught = np.bincount(level, weights * is_positive)
            precision = np.cumsum(caught) / np.maximum(np.cumsum(np.bincount(level, weights)), 1)
            return float((caught * (1 - precision)).sum() / caught.sum()) if caught.any() else np.nan

        return one_less_average_precision


def score(answers: Answers) -> dict[str, float | None]:
    truth, confusion = answers.truth, answers.confusion()

    def over_classes(metric: Callable[[Array, Array], float]) -> float | None:
        each = [metric(truth == number, answers.probabilities[:, number]) for number in answers.scored_classes]
        return float(np.mean(each)) if each else None

    chances = np.maximum(answers.probabilities[np.arange(len(truth)), truth], np.exp(LOWEST_LOG))
    scores = {
        "accuracy": float(confusion.trace() / len(truth)),
        "macro_f1": answers.macro_f1(),
        "roc_auc": over_classes(metrics.roc_auc_score),
        "average_precision": over_classes(metrics.average_precision_score),
        "log_loss": float(-np.log(chances).mean()),
    }
    if answers.positive is not None:
        flagged = _flagging(answers.decided == answers.positive, truth == answers.positive)
        scores |= {name: flagged[name] for name in ("precision", "recall", "f1")}
    return scores


def judge(ours: Answers, baselines: dict[str, Answers], test: Examples, seed: int) -> Verdict:
    """Against the best of `baselines`. Whole groups are resampled, since their tracks are not independent."""
    even = np.ones(len(test))
    errors = {name: answers.error_under() for name, answers in baselines.items()}
    baseline = min(errors, key=lambda name: errors[name](even))
    our_error, their_error = ours.error_under(), errors[baseline]
    # A baseline without a fault leaves nothing to divide by: one track's worth stands in.
    scale = their_error(even) or 1 / len(test)
    skill = (their_error(even) - our_error(even)) / scale
    if test.unit_count < FEWEST_UNITS_FOR_INTERVAL:
        return Verdict(baseline, skill, None, None)
    units, count = np.unique(test.units, return_inverse=True)[1], test.unit_count
    random = np.random.default_rng(seed)
    drawn = (np.bincount(random.integers(count, size=count), minlength=count)[units] for _ in range(RESAMPLES))
    their_errors, our_errors = np.array([(their_error(weights), our_error(weights)) for weights in drawn]).T
    skills = (their_errors - our_errors) / np.where(their_errors > 0, their_errors, scale)
    low, high = np.nanquantile(skills, [0.025, 0.975])
    if our_error(even) == 0:
        # Resampling finds no fault where there was none. By the rule of three, 3 in n may still fail.
        tried = len(test) if ours.positive is None else (ours.truth == ours.positive).sum()
        low = min(low, (their_error(even) - min(3 / tried, 1)) / scale)
    return Verdict(baseline, skill, min(float(low), skill), max(float(high), skill))


def roc_points(answers: Answers, names: tuple[str, ...]) -> pl.DataFrame:
    def curve(is_it: Array, chances: Array) -> tuple[Array, Array]:
        return metrics.roc_curve(is_it, chances)[:2]

    return _curves(answers, names, curve, ("false_positive_rate", "true_positive_rate"))


def precision_recall_points(answers: Answers, names: tuple[str, ...]) -> pl.DataFrame:
    def curve(is_it: Array, chances: Array) -> tuple[Array, Array]:
        precision, recall, _ = metrics.precision_recall_curve(is_it, chances, drop_intermediate=True)
        return recall[::-1], precision[::-1]

    return _curves(answers, names, curve, ("recall", "precision"))


def calibration_points(answers: Answers) -> pl.DataFrame:
    """How often what was given each probability came true: the positive class, or else the predicted one."""
    said = answers.decided if answers.positive is None else np.full(len(answers.truth), answers.positive)
    table = pl.DataFrame(
        {"promised": answers.probabilities[np.arange(len(said)), said], "actual": said == answers.truth}
    )
    bins = table.group_by((pl.col("promised") * CALIBRATION_BINS).floor().clip(0, CALIBRATION_BINS - 1).alias("bin"))
    return bins.agg(pl.all().mean(), tracks=pl.len()).sort("bin").drop("bin")


def threshold_table(answers: Answers, chosen: float) -> pl.DataFrame:
    chances, is_positive = answers.probabilities[:, answers.positive], answers.truth == answers.positive
    return pl.DataFrame(
        {
            "threshold": threshold,
            **_flagging(chances >= threshold, is_positive),
            "chosen": threshold == chosen,
        }
        for threshold in sorted({*THRESHOLDS, chosen})
    ).cast({"precision": pl.Float64, "flagged": pl.Int64})


def _flagging(flagged: Array, is_positive: Array) -> dict[str, float | None]:
    caught, count, positives = int((flagged & is_positive).sum()), int(flagged.sum()), int(is_positive.sum())
    return {
        "precision": caught / count if count else None,
        "recall": caught / positives,
        "f1": 2 * caught / (count + positives),
        "flagged": count,
    }


def _curves(
    answers: Answers,
    names: tuple[str, ...],
    curve: Callable[[Array, Array], tuple[Array, Array]],
    axes: tuple[str, str],
) -> pl.DataFrame:
    schema = pl.Schema({"class": pl.String} | dict.fromkeys(axes, pl.Float64))
    parts = [pl.DataFrame(schema=schema)]
    for number in answers.scored_classes:
        x, y = curve(answers.truth == number, answers.probabilities[:, number])
        kept = thinned(len(x), MOST_CURVE_POINTS)
        parts.append(pl.DataFrame([[names[number]] * len(kept), x[kept], y[kept]], schema, orient="col"))
    return pl.concat(parts)

"""Members' opinions to calibrated probabilities and a decision, all chosen on held-out tracks."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, log_softmax, logit

from seqcast.tracks.ragged import Array

LOWEST_LOG = -20.0
PULL_TO_EQUAL = 20.0
"""How hard, in tracks' worth of log loss, the weights are held to equal shares."""
LEAST_WEIGHT = 0.02
NEAR_BEST = 0.99
SHARPNESSES = (0.6, 0.7, 0.85, 1.0)


@dataclass(frozen=True)
class Aim:
    positive: int | None
    threshold: float | None
    stands_for: Array
    """For each class, how many tracks of a larger set each of its tracks was sampled from."""


@dataclass(frozen=True)
class Blend:
    """A weighted sum of log probabilities. The weights' total and the bias calibrate it."""

    weights: dict[str, float]
    bias: list[float]
    positive: int | None = None
    """With two classes, the one that is flagged from `threshold` up."""
    threshold: float | None = None

    @classmethod
    def choose(cls, opinions: Mapping[str, Array], truth: Array, aim: Aim) -> Self:
        weights, bias = _fit_weights(opinions, truth)
        blend = cls(weights, (bias + np.log(aim.stands_for)).tolist())
        if aim.positive is None:
            return blend
        threshold = aim.threshold
        if threshold is None:
            scores = blend.probabilities(opinions)[:, aim.positive]
            threshold = best_threshold(scores, truth == aim.positive, aim.stands_for[truth])
        return replace(blend, positive=aim.positive, threshold=threshold)

    @property
    def shares(self) -> dict[str, float]:
        return {name: weight / sum(self.weights.values()) for name, weight in self.weights.items()}

    def probabilities(self, opinions: Mapping[str, Array]) -> Array:
        pooled = sum(weight * np.maximum(opinions[name], LOWEST_LOG) for name, weight in self.weights.items())
        return np.exp(log_softmax(pooled + np.array(self.bias), axis=1))

    def decide(self, probabilities: Array) -> Array:
        if self.positive is None or self.threshold is None:
            return probabilities.argmax(axis=1)
        return np.where(probabilities[:, self.positive] >= self.threshold, self.positive, 1 - self.positive)


def log_loss(log_probabilities: Array, truth: Array) -> Array:
    """Of each track."""
    return -np.maximum(log_probabilities[np.arange(len(truth)), truth], LOWEST_LOG)


def tempered_loss(log_probabilities: Array, truth: Array) -> float:
    """The log loss once overconfidence is taken out, as calibration will take it out."""
    tempered = (log_softmax(log_probabilities * sharpness, axis=1) for sharpness in SHARPNESSES)
    return float(np.min([log_loss(one, truth).mean() for one in tempered]))


def best_threshold(scores: Array, is_positive: Array, weights: Array) -> float:
    """The cut with the best F1, clear of the last flagged track and the next."""
    if is_positive.all() or not is_positive.any():
        return 0.5
    levels, level = np.unique(-scores, return_inverse=True)
    caught, flagged = (
        np.cumsum(np.bincount(level, weights * is_positive)),
        np.cumsum(np.bincount(level, weights)),
    )
    f1 = 2 * caught / (flagged + caught[-1])
    best = np.argmax(f1)
    # For calibrated probabilities the best cut is half the best F1. A peak that barely beats it is noise.
    above_half = np.count_nonzero(-levels >= f1[best] / 2)
    if above_half and f1[above_half - 1] >= NEAR_BEST * f1[best]:
        return float(f1[best] / 2)
    if best == len(levels) - 1:
        return float(-levels[best] / 2)
    return float(expit(logit(np.clip(-levels[best : best + 2], 1e-15, 1 - 1e-15)).mean()))


def _fit_weights(opinions: Mapping[str, Array], truth: Array) -> tuple[dict[str, float], Array]:
    from scipy.optimize import minimize

    losses = {name: tempered_loss(opinion, truth) for name, opinion in opinions.items()}
    names = [name for name, loss in losses.items() if loss <= 1.5 * min(losses.values())]
    stacked = np.maximum(np.stack([opinions[name] for name in names], axis=-1), LOWEST_LOG)
    members, classes = len(names), stacked.shape[1]
    wanted = np.eye(classes)[truth]

    def loss_and_gradient(values: Array) -> tuple[float, Array]:
        weights, bias = values[:members], values[members:]
        pooled = log_softmax((stacked * weights).sum(axis=-1) + bias, axis=1)
        error = np.exp(pooled) - wanted
        uneven, excess = weights - weights.mean(), weights.sum() - 1
        # Held-out people differ in what they do, so with many classes a bias would mostly learn them.
        stiffness = 1 if classes == 2 else len(truth)
        penalty = PULL_TO_EQUAL * (uneven**2).sum() + excess**2 + stiffness * (bias**2).sum()
        by_weight = np.einsum("tc,tcm->m", error, stacked) + 2 * PULL_TO_EQUAL * uneven + 2 * excess
        return penalty - (pooled * wanted).sum(), np.concatenate([by_weight, error.sum(axis=0) + 2 * stiffness * bias])

    start = np.concatenate([np.full(members, 1 / members), np.zeros(classes)])
    bounds = [(LEAST_WEIGHT, None)] * members + [(None, None)] * classes
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return dict(zip(names, best[:members].tolist(), strict=True)), best[members:]

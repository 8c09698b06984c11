"""Boosted trees on the summaries: a member of `auto`, and the baseline that every network must beat."""

from dataclasses import dataclass
from typing import Any, Self

import lightgbm
import numpy as np
import torch
from scipy.special import log_softmax

from seqcast.tracks.examples import Examples
from seqcast.tracks.features import Features
from seqcast.tracks.ragged import Array
from seqcast.tracks.settings import TreeSettings
from seqcast.tracks.summaries import LOCATION


@dataclass(frozen=True)
class Trees:
    booster: lightgbm.Booster
    location: bool

    @classmethod
    def grow(cls, examples: Examples, held_out: Examples | None, settings: TreeSettings, seed: int) -> Self:
        """Stops early on `held_out`, if there is one."""
        location = bool(settings.location)
        parameters = _parameters(examples, settings, seed)
        training, *validation = (
            lightgbm.Dataset(_columns(some.features, some.rows, location), some.truth, params=parameters)
            for some in (examples, held_out)
            if some is not None
        )
        booster = lightgbm.train(
            parameters,
            training,
            settings.rounds,
            valid_sets=validation,
            callbacks=[lightgbm.early_stopping(settings.patience, verbose=False, min_delta=1e-4)] if validation else [],
        )
        return cls(booster, location)

    def log_probabilities(self, features: Features, rows: Array) -> Array:
        columns = _columns(features, rows, self.location)
        scores = np.asarray(self.booster.predict(columns, raw_score=True, num_threads=torch.get_num_threads()))
        return log_softmax(np.column_stack([np.zeros(len(rows)), scores]) if scores.ndim == 1 else scores, axis=1)

    def to_saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        # The text ends with the training parameters, thread count included, which prediction does not need.
        text = self.booster.model_to_string().partition("\nparameters:")[0]
        return {"location": self.location}, {"text": np.frombuffer(text.encode(), dtype=np.uint8)}

    @classmethod
    def from_saved(cls, state: dict[str, Any], arrays: dict[str, Array]) -> Self:
        try:
            return cls(lightgbm.Booster(model_str=arrays["text"].tobytes().decode()), state["location"])
        except lightgbm.basic.LightGBMError as error:
            raise ValueError(error) from None


def _columns(features: Features, rows: Array, location: bool) -> Array:
    columns = features.summaries[rows]
    if not location:
        columns[:, np.equal(features.summary_families, LOCATION)] = 0
    return columns


def _parameters(examples: Examples, settings: TreeSettings, seed: int) -> dict[str, Any]:
    task = (
        {"objective": "multiclass", "num_class": examples.classes} if examples.classes > 2 else {"objective": "binary"}
    )
    return task | {
        "learning_rate": settings.learning_rate,
        "num_leaves": settings.leaves,
        "min_data_in_leaf": int(np.clip(examples.class_counts.min() // 4, 2, 10)),
        "min_data_in_bin": 1,
        "max_bin": 63 if settings.random_splits else 127,
        "feature_fraction": 0.2,
        "feature_pre_filter": False,
        "extra_trees": bool(settings.random_splits),
        "lambda_l2": 1,
        "seed": seed,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": torch.get_num_threads(),
        "verbosity": -1,
    }

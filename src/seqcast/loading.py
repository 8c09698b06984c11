"""Open a model file of any kind."""

from importlib import import_module
from typing import Any

from seqcast.errors import InputError
from seqcast.migrations import migrated
from seqcast.store.atomic import PathLike
from seqcast.store.model_file import Saved, damaged, read_model

_CLASS_OF_KIND = {
    "forecaster": "Forecaster",
    "track_classifier": "TrackClassifier",
    "sequence_regressor": "SequenceRegressor",
    "sequence_classifier": "SequenceClassifier",
}


def load(path: PathLike) -> Any:
    """The fitted model that `save` wrote to `path`."""
    saved = read_model(path)
    try:
        return restore(saved)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RuntimeError) as error:
        raise damaged(path) from error


def restore(saved: Saved) -> Any:
    """The fitted model whose `to_saved()` gave `saved`."""
    return getattr(import_module("seqcast"), _CLASS_OF_KIND[saved.kind]).from_saved(migrated(saved))

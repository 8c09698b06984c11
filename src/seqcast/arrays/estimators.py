"""`SequenceRegressor` and `SequenceClassifier`: scikit-learn estimators for sequences."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError

from seqcast.arrays.learning import ArraySettings, Learnt, defaults_for, learn
from seqcast.arrays.model import ArrayModel, Outline
from seqcast.arrays.samples import Samples, numbers
from seqcast.errors import InputError
from seqcast.nets.probe import Summary
from seqcast.settings import configure, flatten
from seqcast.store.atomic import PathLike
from seqcast.store.model_file import Saved, write_model
from seqcast.training.history import History


class UnfittedError(InputError, NotFittedError):
    """Caught by those who expect either seqcast's error or scikit-learn's."""


@dataclass(eq=False, repr=False)
class SequenceEstimator(BaseEstimator):
    """A parameter that is None follows the size of the data. `settings_` holds what a fit used."""

    kind: ClassVar[str]

    model: str = "lstm"
    _: KW_ONLY
    layers: int | Sequence[int] = (64,)
    dense: int = 64
    activation: str = "gelu"
    dropout: float = 0.0
    input_dropout: float = 0.0
    patch: int | None = None
    heads: int = 4
    optimizer: str = "adamw"
    learning_rate: float = 0.003
    weight_decay: float = 0.01
    batch: int | None = None
    steps: int | None = None
    epochs: int | None = None
    patience: int | None = None
    averaging: float = 0.98
    validation_share: float | None = None
    seed: int = 0
    device: str = "auto"

    @property
    def fitted(self) -> ArrayModel:
        return self._learnt.model

    @property
    def history(self) -> History:
        """The loss curves. A regressor's are in units of each target's spread."""
        return self._learnt.history

    @property
    def settings_(self) -> dict[str, Any]:
        return flatten(self._learnt.settings)

    def summary(self) -> Summary:
        """The network's layers, with their shapes and parameter counts."""
        return self.fitted.summary()

    def attention(self, data: Any) -> NDArray[np.float32]:
        """Weights (sample, step) that sum to one over each sample's own steps."""
        return self.fitted.attention(self._samples(data))

    def activations(self, data: Any, layer: str) -> NDArray[np.float32]:
        """The named layer's output, with a row for each sample."""
        return self.fitted.activations(self._samples(data), layer)

    def describe(self) -> dict[str, str]:
        """What the model is, and what it was trained on."""
        outline = self.fitted.outline
        steps = " to ".join(f"{steps:,}" for steps in sorted({outline.shortest, outline.longest}))
        return {
            "model": f"{self.fitted.net.kind} {self.kind.replace('_', ' ')}",
            "trained on": f"{outline.samples:,} samples",
            "steps": steps,
            "features": str(outline.features),
            "outputs": str(outline.outputs),
        }

    def save(self, path: PathLike) -> None:
        write_model(self.to_saved(), path)

    def to_saved(self) -> Saved:
        state = {
            "outline": asdict(self.fitted.outline),
            "settings": self.settings_,
            "asked": self.asked_,
            "history": self.history.to_json(),
            "answers": self._answers(),
        }
        return Saved(self.kind, state, {name: one.numpy() for name, one in self.fitted.state_dict().items()})

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        state = saved.state
        settings = configure(ArraySettings(), state["settings"])
        # On the meta device nothing is allocated or drawn, whatever sizes the file claims.
        with torch.device("meta"):
            model = ArrayModel(settings.model, Outline(**state["outline"]), settings.net)
        model.load_state_dict({name: torch.tensor(one) for name, one in saved.arrays.items()}, assign=True)
        estimator = cls(**{name: flatten(settings)[name] for name in state["asked"]})
        estimator._keep(Learnt(model.eval(), History.from_json(state["history"]), settings))
        estimator._take_answers(state["answers"])
        return estimator

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags

    def _answers(self) -> Any:
        """What turns the network's outputs into answers of the form that `fit` was given, as JSON."""
        raise NotImplementedError

    def _take_answers(self, answers: Any) -> None:
        raise NotImplementedError

    def _learn(self, data: Any, targets: NDArray[Any]) -> None:
        samples = Samples.of(data)
        if len(samples) != len(targets):
            raise InputError(f"X has {len(samples):,} samples, but y has {len(targets):,}. Give one a sample.")
        self._keep(learn(samples, targets, configure(defaults_for(samples), self._given())))

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if value is not None}

    def _keep(self, learnt: Learnt) -> None:
        self.learnt_, self.asked_ = learnt, list(self._given())

    @property
    def _learnt(self) -> Learnt:
        if not hasattr(self, "learnt_"):
            raise UnfittedError(f"This {type(self).__name__} is not fitted yet. Call fit(X, y).")
        return self.learnt_

    def _samples(self, data: Any) -> Samples:
        features, samples = self.fitted.outline.features, Samples.of(data)
        if samples.values.shape[1] != features:
            raise InputError(
                f"The model learnt from {features} features a step, and X has {samples.values.shape[1]}. "
                f"Give (sample, step, {features}), also for one sample."
            )
        return samples


@dataclass(eq=False, repr=False, kw_only=True)
class SequenceRegressor(RegressorMixin, SequenceEstimator):
    """Learns numbers from sequences: an array (sample, step, feature), or a list of any lengths."""

    kind = "sequence_regressor"

    loss: str = "mse"

    def fit(self, X: Any, y: Any) -> Self:
        """`y` is (sample), (sample, output), or any other shape for each sample."""
        targets = numbers(y, "y")
        if not targets.ndim or not targets.size:
            raise InputError("y is empty. Give one number, or one row of numbers, for each sample.")
        rows = targets.reshape(len(targets), -1).copy()  # Torch refuses a reversed view.
        if (unusable := ~np.isfinite(rows).all(axis=1)).any():
            raise InputError(f"y is missing or infinite for sample {unusable.argmax()}. Leave that sample out.")
        self._learn(X, rows)
        self._take_answers(targets.shape[1:])
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        """In the units and the shape of the `y` that was learnt."""
        return self.fitted.predict(self._samples(X)).reshape(-1, *self.target_shape_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _answers(self) -> Any:
        return list(self.target_shape_)

    def _take_answers(self, answers: Any) -> None:
        self.target_shape_ = tuple(answers)


class SequenceClassifier(ClassifierMixin, SequenceEstimator):
    """Learns labels from sequences: an array (sample, step, feature), or a list of any lengths."""

    kind = "sequence_classifier"

    def fit(self, X: Any, y: Any) -> Self:
        """`y` holds one label for each sample, as text or as a whole number."""
        classes, codes = np.unique(_labels(y), return_inverse=True)
        if len(classes) < 2:
            raise InputError(f"y holds only {classes.tolist()}. A classifier needs two classes or more.")
        self._learn(X, codes)
        self._take_answers(classes)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """(sample, class), in the order of `classes_`."""
        return self.fitted.predict(self._samples(X))

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def describe(self) -> dict[str, str]:
        return super().describe() | {"classes": ", ".join(map(str, self.classes_))}

    def _answers(self) -> Any:
        return self.classes_.tolist()

    def _take_answers(self, answers: Any) -> None:
        self.classes_ = np.array(answers)


def _labels(y: Any) -> NDArray[Any]:
    given = np.asarray(y, dtype=object)
    if given.shape[1:] not in ((), (1,)) or not given.ndim:
        raise InputError(f"y has the shape {given.shape}. Give one label a sample; for one-hot rows, y.argmax(axis=1).")
    labels = given.ravel().tolist()
    is_text = any(isinstance(label, str) for label in labels)
    for index, label in enumerate(labels):
        is_whole = isinstance(label, int | float | np.number | np.bool_) and float(label).is_integer()
        if not (isinstance(label, str) if is_text else is_whole):
            raise InputError(
                f"The label of sample {index} is {label!r}. Labels are all text or all whole numbers, with "
                "none missing. To learn amounts, use SequenceRegressor."
            )
    return np.array(labels)

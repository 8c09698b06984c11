"""What each kind of model looks like from outside: its inputs, its outputs, and windows to try it on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from seqcast.arrays.estimators import SequenceClassifier, SequenceEstimator, SequenceRegressor
from seqcast.errors import InputError
from seqcast.export import trials
from seqcast.forecasting.forecaster import Forecaster
from seqcast.forecasting.predictor import OUTPUTS


class Wrapper(nn.Module):
    """Takes the inputs that a model needs, in order, and gives its outputs in float32."""

    def __init__(self, model: nn.Module, names: list[str], call: Callable[..., tuple[Tensor, ...]]) -> None:
        super().__init__()
        self.model, self.names, self.call = model, names, call

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        outputs = self.call(self.model, **dict(zip(self.names, inputs, strict=True)))
        return tuple(output.float() for output in outputs)


@dataclass(frozen=True)
class Graph:
    module: Wrapper
    inputs: dict[str, Tensor]
    """Generated batches that resemble the training data."""
    outputs: tuple[str, ...]
    scale: Tensor
    """The size of a usual change in the outputs for those inputs, against which a difference is judged."""
    metadata: dict[str, Any]


def graph_of(model: object) -> Graph:
    if isinstance(model, Forecaster):
        return _of_forecaster(model)
    if isinstance(model, SequenceRegressor | SequenceClassifier):
        return _of_estimator(model)
    if type(model).__name__ == "TrackClassifier":
        raise InputError(
            "A track classifier cannot be exported: its features are worked out on tables of points, outside "
            "the network. Serve it with `seqcast predict`, seqcast.load or seqcast.spark.predict."
        )
    raise InputError(
        f"A {type(model).__name__} cannot be exported. Give a fitted Forecaster, SequenceRegressor or "
        "SequenceClassifier, as seqcast.load returns one."
    )


def _of_forecaster(forecaster: Forecaster) -> Graph:
    fitted = forecaster.fitted
    predictor, layout = fitted.predictor, fitted.predictor.layout
    if "pretrained" in predictor.in_use:
        raise InputError(
            "This forecaster uses a pretrained model, which runs in its own library and cannot be exported. "
            "Train with --model auto, and export that."
        )
    raw = trials.windows(predictor, fitted.trained_on["last_clock"], with_unseen=bool(fitted.reading.id))
    needed = {"history": True, "times": True, "known": layout.known, "series": fitted.reading.id}
    inputs = {name: tensor for name, tensor in raw._asdict().items() if needed[name]}
    metadata = {
        "kind": "forecaster",
        "targets": layout.targets,
        "history_columns": layout.targets + layout.past,
        "known_columns": layout.known,
        "angles": layout.angles,
        "categories": layout.categories,
        "holiday_column": layout.holiday,
        "holidays": forecaster.spec.options.holidays,
        "id_columns": fitted.reading.id,
        "series": fitted.series if fitted.reading.id else [],
        "lookback": layout.reach,
        "gap": layout.gap,
        "horizon": layout.horizon,
        "step": fitted.trained_on["step"],
        "step_seconds": layout.step_seconds,
    }
    scale = predictor.open(raw)[1].spread.mT
    return Graph(Wrapper(predictor, list(inputs), _forecast), inputs, OUTPUTS, scale, metadata)


def _forecast(
    predictor: nn.Module, history: Tensor, times: Tensor, known: Tensor | None = None, series: Tensor | None = None
) -> tuple[Tensor, ...]:
    return predictor(history, times, known, torch.zeros_like(times[:, 0]) if series is None else series)


def _of_estimator(estimator: SequenceEstimator) -> Graph:
    model, outline = estimator.fitted, estimator.fitted.outline
    inputs = trials.sequences(model)
    metadata: dict[str, Any] = {"kind": estimator.kind, "steps": outline.longest, "features": outline.features}
    if isinstance(estimator, SequenceClassifier):
        output, metadata["classes"] = "probabilities", estimator.classes_.tolist()
    else:
        output = "prediction"
    return Graph(Wrapper(model, list(inputs), _answer), inputs, (output,), model.target_spread, metadata)


def _answer(model: nn.Module, sequences: Tensor, lengths: Tensor | None = None) -> tuple[Tensor, ...]:
    if lengths is None:
        lengths = torch.full((sequences.shape[0],), sequences.shape[1])
    return (model(sequences, lengths),)

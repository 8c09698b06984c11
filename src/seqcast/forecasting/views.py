"""Look inside a fitted forecaster's networks."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from numpy.typing import NDArray

from seqcast.errors import InputError, unknown_name
from seqcast.forecasting.members.networks import Network
from seqcast.forecasting.predictor import Predictor, RawWindows
from seqcast.nets import probe


def networks(predictor: Predictor) -> dict[str, Network]:
    """The heaviest in the blend comes first."""
    found = {name: member for name, member in predictor.members.items() if isinstance(member, Network)}
    return dict(sorted(found.items(), key=lambda item: -predictor.weights.get(item[0], 0)))


def pick_network(predictor: Predictor, member: str | None) -> str:
    names = list(networks(predictor))
    if not names:
        raise InputError("This model has no network to look into. Fit auto, lstm, attention, seq2seq or transformer.")
    if member is not None and member not in names:
        raise unknown_name("network", member, names)
    return member or names[0]


def summary(predictor: Predictor, name: str) -> probe.Summary:
    layout = predictor.layout
    span = layout.reach + layout.ahead
    blank = RawWindows(
        torch.zeros(1, layout.reach, len(layout.targets + layout.past)),
        torch.zeros(1, span, dtype=torch.int64),
        torch.zeros(1, span, len(layout.known)),
        torch.zeros(1, dtype=torch.int64),
    )
    return probe.summarize(networks(predictor)[name].net, _runner(predictor, name, [blank]))


def activations(predictor: Predictor, name: str, windows: Iterable[RawWindows], layer: str) -> NDArray[np.float32]:
    return probe.activations(networks(predictor)[name].net, _runner(predictor, name, windows), layer).numpy()


def attention_by_patch(predictor: Predictor, name: str, windows: Iterable[RawWindows]) -> NDArray[np.float32]:
    """(sample, output patch, input patch), oldest input first."""
    return probe.attention(networks(predictor)[name].net, _runner(predictor, name, windows)).numpy()


def attention(predictor: Predictor, name: str, windows: Iterable[RawWindows]) -> NDArray[np.float32]:
    """(sample, forecast step, lookback step), oldest first. A patch's weight is shared among its steps."""
    network, layout = networks(predictor)[name], predictor.layout
    weights = attention_by_patch(predictor, name, windows)
    patch_of = weights.shape[2] - 1 - np.arange(layout.lookback)[::-1] // network.patch
    by_step = (weights / np.bincount(patch_of).astype(np.float32))[..., patch_of]
    return by_step[:, np.arange(layout.horizon) // network.output_patch]


def _runner(predictor: Predictor, name: str, windows: Iterable[RawWindows]) -> Callable[[], None]:
    def run() -> None:
        for raw in windows:
            predictor.forecasts(predictor.open(raw)[0], [name])

    return run

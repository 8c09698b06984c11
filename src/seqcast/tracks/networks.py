"""The networks as members: scaling by the training set, batches of cut and padded tracks, and training."""

import copy
import math
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from seqcast.nets import probe
from seqcast.nets.classic import ClassicNet
from seqcast.nets.sequence import SequenceNet
from seqcast.settings import configure, flatten
from seqcast.tracks.blend import tempered_loss
from seqcast.tracks.examples import Examples
from seqcast.tracks.features import Features
from seqcast.tracks.ragged import Array
from seqcast.tracks.scaling import Scaling
from seqcast.tracks.settings import DEFAULTS, ClassicSettings, NetworkSettings
from seqcast.training.device import seeded
from seqcast.training.history import History
from seqcast.training.loop import Lesson, train
from seqcast.training.settings import TrainingSettings

PATCHES = 12
"""Unless a patch length is set, a long track is read in about this many."""
BATCH_POINTS, CLASSIC_BATCH = 65_536, 8
LEAST_SAMPLED_SHARE = 0.2
"""A rare class is repeated until it is drawn at least this often, relative to the commonest."""
FURTHER_SHARE = 0.25
"""On more data, a network trains for this share of the steps that validation chose."""


def kept_points(counts: Array, points: int, slots: int) -> Array:
    """(track, slot): which of a track's points fills each slot. Both ends stay; -1 is padding."""
    slot, counts = np.arange(slots), counts[:, None]
    return np.where(slot < counts, slot + (slot >= points // 2) * np.maximum(counts - points, 0), -1)


@dataclass(frozen=True)
class Network:
    name: str
    settings: NetworkSettings | ClassicSettings
    scaling: Scaling
    net: nn.Module
    log_shares: Array
    """Of the classes. The network learns what to add to them."""
    history: History = field(default_factory=History)

    @classmethod
    def learn(
        cls,
        name: str,
        settings: NetworkSettings | ClassicSettings,
        examples: Examples,
        held_out: Examples,
        location: bool,
        seed: int,
        device: torch.device,
    ) -> Self:
        if isinstance(settings, NetworkSettings) and settings.net.patch is None:
            long = min(np.quantile(examples.features.counts[examples.rows], 0.9), settings.points)
            settings = replace(settings, net=replace(settings.net, patch=math.ceil(long / PATCHES)))
        scaling = Scaling.of(examples, location)
        with seeded(seed, device):
            net = _build(name, settings, scaling, examples.classes)
            network = cls(name, settings, scaling, net, _log_shares(examples.class_counts))
            return replace(network, history=network._train(examples, held_out, settings.training, device))

    def learn_further(self, examples: Examples, seed: int, device: torch.device) -> Self:
        """A copy that has gone on training, now on `examples`."""
        network = replace(self, net=copy.deepcopy(self.net), log_shares=_log_shares(examples.class_counts))
        if steps := math.ceil(self.history.best_step * FURTHER_SHARE):
            with seeded(seed, device):
                network._train(examples, None, replace(self.settings.training, steps=steps, epochs=None), device)
        return network

    def log_probabilities(self, features: Features, rows: Array) -> Array:
        # Tracks of like length share a batch, so that little of it is padding.
        order = np.argsort(features.counts[rows], kind="stable")
        logits = self._run(features, rows[order])[np.argsort(order)].double()
        return functional.log_softmax(logits + torch.tensor(self.log_shares), dim=1).numpy()

    @torch.no_grad()
    def _run(self, features: Features, rows: Array, slots: int | None = None) -> Tensor:
        """The output for these tracks, in batches padded to `slots`, or else to their longest track."""
        if isinstance(self.settings, ClassicSettings):
            batch_of = np.arange(len(rows)) // CLASSIC_BATCH
        else:
            lengths = np.clip(features.counts[rows], slots or 32, slots or self.settings.points)
            batch_of = np.cumsum(lengths) // BATCH_POINTS
        batches = np.split(rows, np.flatnonzero(np.diff(batch_of)) + 1)
        return torch.cat(
            [self._forward(features, batch, self._context(features, batch), slots).cpu() for batch in batches]
        )

    def summary(self) -> probe.Summary:
        points, summaries, channels = (
            self.settings.points,
            len(self.scaling.summary_quantiles),
            len(self.scaling.step_mean),
        )
        blank = Features(
            np.zeros((1, summaries), np.float32),
            ("",) * summaries,
            np.zeros((points, channels), np.float32),
            (),
            np.array([points]),
        )
        return probe.summarize(self.net, lambda: self._run_all(blank))

    def activations(self, features: Features, layer: str) -> Array:
        return probe.activations(self.net, lambda: self._run_all(features), layer).numpy()

    def attention(self, features: Features) -> Array:
        """(track, slot), as `kept_points` lays them out. The points of a patch share its weight."""
        by_patch = probe.attention(self.net, lambda: self._run_all(features))[:, 0].numpy()
        assert isinstance(self.net, SequenceNet)
        read = np.minimum(features.counts, self.settings.points)[:, None]
        slot = np.arange(read.max())
        patch = slot // self.net.patch
        in_patch = np.clip(read - patch * self.net.patch, 1, self.net.patch)
        return np.where(slot < read, by_patch[:, patch] / in_patch, 0).astype(np.float32)

    def _run_all(self, features: Features) -> None:
        self._run(features, np.arange(len(features)), min(features.counts.max(), self.settings.points))

    def _context(self, features: Features, rows: Array) -> Tensor | None:
        if isinstance(self.settings, NetworkSettings) and self.settings.summaries:
            return self.scaling.summaries(features, rows)
        return None

    def _forward(self, features: Features, rows: Array, context: Tensor | None, slots: int | None = None) -> Tensor:
        settings, device = self.settings, next(self.net.parameters()).device
        first, counts = features.ragged.first[rows], features.counts[rows]
        if isinstance(settings, ClassicSettings):
            steps, mask = _gathered(features, first, _padded_in_the_middle(counts, settings.points))
            return self.net((steps * mask[..., None]).to(device))
        if self.net.training:
            cut = torch.rand(len(rows)).numpy() * settings.crop * np.minimum(counts, settings.points)
            first, counts = first + cut.astype(np.int64), counts - cut.astype(np.int64)
        kept = kept_points(counts, settings.points, slots or min(counts.max(), settings.points))
        steps, mask = _gathered(features, first, kept)
        if context is not None:
            context = functional.dropout(context.to(device), settings.summary_dropout, self.net.training)
        return self.net(self.scaling.steps(steps).to(device), mask.to(device), context)

    def _train(
        self, examples: Examples, held_out: Examples | None, training: TrainingSettings, device: torch.device
    ) -> History:
        features, counts = examples.features, examples.class_counts
        repeats = np.ceil(LEAST_SAMPLED_SHARE * counts.max() / np.maximum(counts, 1)).astype(np.int64)
        drawn = np.repeat(np.arange(len(examples)), repeats[examples.truth])
        # Adding the shares as drawn keeps the repeats from tilting what the network learns.
        drawn_shares = torch.tensor(_log_shares(counts * repeats), dtype=torch.float32, device=device)
        truth, context = torch.tensor(examples.truth, device=device), self._context(features, examples.rows)

        def batch_loss(batch: Tensor) -> Tensor:
            chosen = drawn[batch.cpu().numpy()]
            logits = self._forward(features, examples.rows[chosen], None if context is None else context[chosen])
            return functional.cross_entropy(logits + drawn_shares, truth[chosen])

        def validation_loss() -> float:
            assert held_out is not None
            return tempered_loss(self.log_probabilities(features, held_out.rows), held_out.truth)

        lesson = Lesson(self.name, len(drawn), batch_loss, None if held_out is None else validation_loss)
        history = train(self.net.to(device), lesson, training)
        self.net.cpu()
        return history

    def to_saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = {f"net.{name}": weights.numpy() for name, weights in self.net.state_dict().items()}
        arrays |= vars(self.scaling) | {"log_shares": self.log_shares}
        return {"settings": flatten(self.settings), "history": self.history.to_json()}, arrays

    @classmethod
    def from_saved(cls, name: str, state: dict[str, Any], arrays: dict[str, Array]) -> Self:
        settings: Any = configure(DEFAULTS[name], state["settings"])
        scaling = Scaling(**{part.name: arrays[part.name] for part in fields(Scaling)})
        with torch.device("meta"):
            net = _build(name, settings, scaling, len(arrays["log_shares"]))
        weights = {key[4:]: torch.tensor(array) for key, array in arrays.items() if key.startswith("net.")}
        net.load_state_dict(weights, assign=True)
        return cls(name, settings, scaling, net.eval(), arrays["log_shares"], History.from_json(state["history"]))


def _build(name: Any, settings: NetworkSettings | ClassicSettings, scaling: Scaling, classes: int) -> nn.Module:
    channels = len(scaling.step_mean)
    if isinstance(settings, ClassicSettings):
        return ClassicNet(channels, settings.points, classes, settings.net)
    context = len(scaling.summary_quantiles) if settings.summaries else 0
    return SequenceNet(name, channels, classes, settings.net, context)


def _gathered(features: Features, first: Array, kept: Array) -> tuple[Tensor, Tensor]:
    steps = features.steps.take(first[:, None] + np.maximum(kept, 0), axis=0)
    return torch.from_numpy(steps), torch.from_numpy(kept >= 0)


def _padded_in_the_middle(counts: Array, points: int) -> Array:
    slot, counts = np.arange(points), counts[:, None]
    head = np.minimum(counts, points) // 2
    from_end = slot - points + counts
    return np.where(slot < head, slot, np.where(from_end >= head, from_end, -1))


def _log_shares(counts: Array) -> Array:
    return np.log((counts + 0.5) / (counts + 0.5).sum())

"""From samples and their targets to a trained model, with defaults that follow the size of the data."""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from seqcast.arrays.model import ArrayModel, Outline
from seqcast.arrays.samples import Samples, center_and_spread
from seqcast.errors import InputError
from seqcast.nets.settings import NetSettings
from seqcast.settings import Between
from seqcast.training.device import Seed, choose_device, seeded
from seqcast.training.history import History
from seqcast.training.loop import Lesson, train
from seqcast.training.losses import LOSSES, LossName
from seqcast.training.settings import TrainingSettings

FINE_PATCHES = {"lstm": 64, "attention": 64, "transformer": 32}
COARSE_PATCHES = 8
MOST_PATCHES = 512
SOLVED = 0.01
"""At this validation loss, finer patches have too little left to gain."""
FEW_SAMPLES = 40
"""Below this, a validation set would be too small to choose by, and nothing is held out."""
MOST_HELD_OUT = 4000
BLOCKS = 4
FURTHER_TRAINING = 0.2
"""The held-out samples are learnt too, by going on for this share of the steps that validation chose."""


@dataclass(frozen=True)
class ArraySettings:
    model: Literal["lstm", "attention", "transformer"] = "lstm"
    net: NetSettings = field(default_factory=NetSettings)
    training: TrainingSettings = field(default_factory=TrainingSettings)
    loss: LossName = "mse"
    validation_share: Annotated[float, Between(0, 0.5)] = 0.15
    seed: Seed = 0
    device: str = "auto"


def defaults_for(samples: Samples) -> ArraySettings:
    count = len(samples)
    batch = int(np.clip(count // 32, 32, 128))
    epoch = math.ceil(count / batch)
    training = TrainingSettings(
        batch=batch,
        steps=300 if count < FEW_SAMPLES else int(np.clip(10 * epoch, 1500, 10_000)),
        check_every=int(np.clip(epoch, 25, 100)),
        patience=15,
    )
    share = 0.0 if count < FEW_SAMPLES else min(0.15, MOST_HELD_OUT / count)
    return ArraySettings(training=training, validation_share=share)


class Learnt(NamedTuple):
    model: ArrayModel
    history: History
    settings: ArraySettings

    @property
    def validation_loss(self) -> float:
        losses = dict(zip(self.history.steps, self.history.validation_loss, strict=False))
        return losses.get(self.history.best_step, math.inf)


def learn(samples: Samples, targets: NDArray[np.number], settings: ArraySettings) -> Learnt:
    """`targets` are class numbers (sample), or values (sample, output).

    Long patches learn fast and reach far back. Short ones see that a peak is the same wherever it falls.
    Unless the patch is set, validation chooses between the two.
    """
    lengths, tried = samples.lengths, list[Learnt]()
    counts = [COARSE_PATCHES] * (settings.validation_share > 0) + [FINE_PATCHES[settings.model]]
    sizes = [math.ceil(max(np.median(lengths) / count, lengths.max() / MOST_PATCHES)) for count in counts]
    for patch in dict.fromkeys(settings.net.patch or min(size, 4096) for size in sizes):
        tried.append(_train(samples, targets, replace(settings, net=replace(settings.net, patch=patch))))
        if tried[-1].validation_loss < SOLVED:
            break
    return min(tried, key=lambda learnt: learnt.validation_loss)


def _train(samples: Samples, targets: NDArray[np.number], settings: ArraySettings) -> Learnt:
    device, classifies = choose_device(settings.device), targets.ndim == 1
    held_out = hold_out(targets if classifies else np.zeros(len(targets)), settings.validation_share)
    with seeded(settings.seed, device):
        model = _untrained(samples, targets, settings)
        labels = torch.tensor(targets)
        if not classifies:
            labels = ((labels - model.target_center) / model.target_spread).nan_to_num(0, 0, 0).float()
        model.net.to(device)

        def loss(rows: NDArray[np.int64]) -> Tensor:
            outputs = model.net(*(part.to(device) for part in model.prepare(*samples.padded(rows))))
            if classifies:
                return functional.cross_entropy(outputs, labels[rows].to(device))
            return LOSSES[settings.loss](outputs - labels[rows].to(device)).mean()

        def lesson(rows: NDArray[np.int64]) -> Lesson:
            return Lesson(f"training {settings.model}", len(rows), lambda some: loss(rows[some.cpu().numpy()]))

        def validation_loss() -> float:
            return float(sum(loss(rows).item() * len(rows) for rows in checks) / held_out.sum())

        checks, training = list(samples.batches(np.flatnonzero(held_out))), settings.training
        first = replace(lesson(np.flatnonzero(~held_out)), validation_loss=validation_loss if checks else None)
        history = train(model.net, first, training)
        if history.diverged and not history.best_step:
            raise InputError(f"Training diverged at a learning_rate of {training.learning_rate}. Lower it.")
        if checks and training.patience and (steps := math.ceil(FURTHER_TRAINING * history.best_step)):
            gentler = replace(training, steps=steps, epochs=None, learning_rate=training.learning_rate / 3)
            train(model.net, lesson(np.arange(len(samples))), gentler)
    return Learnt(model.cpu(), history, settings)


def hold_out(classes: NDArray[np.number], share: float) -> NDArray[np.bool_]:
    """A few runs of neighbours from each class, because neighbours are often overlapping windows."""
    held_out = np.zeros(len(classes), dtype=bool)
    for one in np.unique(classes):
        rows = np.flatnonzero(classes == one)
        count = min(math.ceil(share * len(rows)), len(rows) // 2)
        for block, stretch in enumerate(np.array_split(rows, BLOCKS)):
            size = count // BLOCKS + (block < count % BLOCKS)
            held_out[stretch[(len(stretch) - size) // 2 :][:size]] = True
    return held_out


def _untrained(samples: Samples, targets: NDArray[np.number], settings: ArraySettings) -> ArrayModel:
    """A model that answers the mean or the classes' shares, so that noise ends training at once."""
    classifies = targets.ndim == 1
    outline = Outline(
        samples=len(samples),
        shortest=int(samples.lengths.min()),
        longest=samples.longest,
        features=samples.values.shape[1],
        outputs=int(targets.max()) + 1 if classifies else targets.shape[1],
        has_gaps=bool(np.isnan(samples.values).any()),
        classifies=classifies,
    )
    model = ArrayModel(settings.model, outline, settings.net)
    model.center, model.spread = center_and_spread(samples.values)
    _spread_memory(model.net, np.median(samples.lengths) / model.net.patch)
    nn.init.zeros_(model.net.output.weight)
    nn.init.zeros_(model.net.output.bias)
    if classifies:
        model.net.output.bias.data = (torch.tensor(targets).bincount() / len(targets)).log()
    else:
        model.target_center, model.target_spread = center_and_spread(targets.astype(np.float64))
    return model


@torch.no_grad()
def _spread_memory(net: nn.Module, patches: float) -> None:
    """Start an LSTM's cells with memories of all lengths, from one patch to a whole sample.

    Left alone they all forget within a few steps, and training can stop before it finds an early signal.
    """
    for name, bias in net.named_parameters():
        if "bias_ih" in name:
            forget_gate = bias.chunk(4)[1]
            forget_gate.uniform_(1, max(patches - 1, 1)).log_()

"""The loop that trains every network. It stops by counts and validation, never by the clock."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from seqcast.training import progress
from seqcast.training.history import History
from seqcast.training.optimizers import make_optimizer
from seqcast.training.settings import TrainingSettings

LEAST_GAIN = 0.001
"""A check must lower the validation loss by this share to buy more training."""


@dataclass(frozen=True)
class Lesson:
    """What a network learns from."""

    name: str
    samples: int
    batch_loss: Callable[[Tensor], Tensor]
    """Sample numbers, on the network's device, to their mean loss."""
    validation_loss: Callable[[], float] | None = None
    """Called in evaluation mode, without gradients."""


def train(net: nn.Module, lesson: Lesson, settings: TrainingSettings) -> History:
    """Train in place, and leave `net` in evaluation mode with its best weights. Call it inside `seeded`."""
    weights: list[Tensor] = list(net.parameters())
    update = make_optimizer(weights, settings)
    average, best = _copy(weights), _copy(weights)
    epoch = math.ceil(lesson.samples / settings.batch)
    total = settings.epochs * epoch if settings.epochs else settings.steps
    check_every = epoch if settings.epochs else settings.check_every
    stops_early = lesson.validation_loss is not None and settings.patience > 0
    best_loss = _validate(net, lesson) if stops_early else math.inf
    best_step, stale, diverged = 0, 0, False
    steps, losses, validation_losses, recent = [], [], [], []

    net.train()
    for step, batch in enumerate(_batches(lesson.samples, settings.batch, total, weights[0].device), start=1):
        loss = lesson.batch_loss(batch)
        update(_clipped([*torch.autograd.grad(loss, weights, materialize_grads=True)]))
        with torch.no_grad():
            # The average forgets fast at first, so that the untrained weights do not linger in it.
            torch._foreach_lerp_(average, weights, 1 - min(settings.averaging, step / (step + 9)))
        recent.append(loss.detach())
        if step % 10 == 0:
            progress.report(lesson.name, step, total)
        if step % check_every and step < total:
            continue

        training_loss, recent = torch.stack(recent).mean().item(), []
        raw = _copy(weights)
        _assign(weights, average)
        validation_loss = _validate(net, lesson)
        _assign(weights, raw)
        net.train()
        if not (math.isfinite(training_loss + validation_loss) and all(w.isfinite().all() for w in average)):
            diverged = True
            break
        steps.append(step)
        losses.append(training_loss)
        validation_losses.append(validation_loss)
        stale = 0 if validation_loss < best_loss * (1 - LEAST_GAIN) else stale + 1
        if validation_loss < best_loss or not stops_early:
            best, best_loss, best_step = _copy(average), validation_loss, step
        if stops_early and stale >= settings.patience:
            break

    _assign(weights, best)
    net.eval()
    checked = tuple(validation_losses) if lesson.validation_loss else ()
    return History(tuple(steps), tuple(losses), checked, best_step, diverged)


def _batches(samples: int, size: int, total: int, device: torch.device) -> Iterator[Tensor]:
    while total > 0:
        batches = torch.randperm(samples)[: total * size].to(device).split(size)
        yield from batches
        total -= len(batches)


def _clipped(gradients: list[Tensor]) -> list[Tensor]:
    """Scaled down to a norm of one where it is above, which keeps one wild batch from undoing the rest."""
    norm = torch.stack(torch._foreach_norm(gradients)).norm()
    return [gradient.contiguous() for gradient in torch._foreach_div(gradients, norm.clamp(min=1))]


@torch.no_grad()
def _validate(net: nn.Module, lesson: Lesson) -> float:
    net.eval()
    return lesson.validation_loss() if lesson.validation_loss else 0.0


def _copy(weights: list[Tensor]) -> list[Tensor]:
    return [weight.detach().clone() for weight in weights]


@torch.no_grad()
def _assign(weights: list[Tensor], values: list[Tensor]) -> None:
    torch._foreach_copy_(weights, values)

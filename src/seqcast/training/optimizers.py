"""Torch's functional optimizers. Its optimizer classes import the compiler, which costs over a second."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop
from torch.optim.sgd import sgd

from seqcast.training.settings import TrainingSettings


def make_optimizer(weights: list[Tensor], settings: TrainingSettings) -> Callable[[list[Tensor]], None]:
    """A function that takes the gradients of `weights`, and updates them in place."""
    first = [torch.zeros_like(weight) for weight in weights]
    second = [torch.zeros_like(weight) for weight in weights]
    counts = [weight.new_zeros(()) for weight in weights]
    rate = settings.learning_rate
    decay = settings.weight_decay if settings.optimizer == "adamw" else 0.0

    @torch.no_grad()
    def update(gradients: list[Tensor]) -> None:
        # fmt: off
        if settings.optimizer == "rmsprop":
            rmsprop(weights, gradients, second, [], [], counts, foreach=False, lr=rate, alpha=0.9, eps=1e-7,
                    weight_decay=0, momentum=0, centered=False)
        elif settings.optimizer == "sgd":
            sgd(weights, gradients, list(first), foreach=False, lr=rate, momentum=0.9, weight_decay=0,
                dampening=0, nesterov=False, maximize=False)
        else:
            adam(weights, gradients, first, second, [], counts, fused=True, lr=rate, beta1=0.9, beta2=0.999,
                 eps=1e-8, weight_decay=decay, decoupled_weight_decay=True, amsgrad=False, maximize=False)
        # fmt: on

    return update

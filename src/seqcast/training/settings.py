"""How a network is trained."""

from dataclasses import dataclass
from typing import Annotated, Literal

from seqcast.settings import Between, Count


@dataclass(frozen=True)
class TrainingSettings:
    optimizer: Literal["adamw", "adam", "rmsprop", "sgd"] = "adamw"
    learning_rate: Annotated[float, Between(1e-8, 1000)] = 0.003
    weight_decay: Annotated[float, Between(0, 10)] = 0.01
    """Used by adamw alone."""
    batch: Annotated[int, Between(1, 65536)] = 128
    steps: Count = 1000
    """The most batches to train on, unless `epochs` is given."""
    epochs: Count | None = None
    check_every: Count = 50
    """Steps between validation checks. With `epochs`, each epoch ends in one."""
    patience: Annotated[int, Between(0, 10**6)] = 3
    """Checks without a gain before training stops. 0 trains to the end and keeps the last weights."""
    averaging: Annotated[float, Between(0, 0.9999)] = 0.98
    """The decay of the running average of weights that is checked and kept. 0 keeps the raw weights."""

"""The shape of a network."""

from dataclasses import dataclass
from typing import Annotated, Literal

from seqcast.settings import Between, Share, Width


@dataclass(frozen=True)
class NetSettings:
    layers: tuple[Width, ...] = (64,)
    """The width of each recurrent or transformer layer."""
    dense: Annotated[int, Between(0, 4096)] = 64
    """The width of the layer before the output; 0 leaves it out where the network can do without."""
    activation: Literal["relu", "swish", "gelu", "tanh"] = "gelu"
    dropout: Share = 0.0
    input_dropout: Share = 0.0
    patch: Width | None = None
    """Steps read at once. None lets the model choose from the length of its input."""
    heads: Annotated[int, Between(1, 64)] = 4

"""The models that classify tracks, and their settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from seqcast.errors import unknown_name
from seqcast.nets.classic import ClassicShape
from seqcast.nets.settings import NetSettings
from seqcast.settings import Between, Share, by_member, configure
from seqcast.training.settings import TrainingSettings

type Points = Annotated[int, Between(2, 8192)]


@dataclass(frozen=True)
class TreeSettings:
    rounds: Annotated[int, Between(1, 100_000)] = 500
    learning_rate: Annotated[float, Between(0.0001, 1)] = 0.1
    leaves: Annotated[int, Between(2, 4096)] = 15
    patience: Annotated[int, Between(1, 100_000)] = 20
    random_splits: bool | None = None
    """Random cut points suit smooth differences, and exact ones sharp rules. None lets validation decide."""
    location: bool | None = None
    """Whether the trees, and with them the networks, see where a track lies. None lets validation decide."""


@dataclass(frozen=True)
class NetworkSettings:
    net: NetSettings
    training: TrainingSettings
    points: Points = 256
    """A longer track loses its middle."""
    summaries: bool = True
    """Whether the track's summaries join what the network reads from its points."""
    summary_dropout: Share = 0.2
    crop: Share = 0.2
    """In training, up to this share of the points read is cut from the start, so no patch is seen twice."""


@dataclass(frozen=True)
class ClassicSettings:
    net: ClassicShape
    training: TrainingSettings
    points: Points = 512


type MemberSettings = TreeSettings | NetworkSettings | ClassicSettings

_TRAINING = TrainingSettings(batch=64, steps=500, check_every=25, patience=3)
_CLASSIC_TRAINING = TrainingSettings(
    "adam", learning_rate=0.0003, batch=16, steps=10_000, check_every=250, patience=0, averaging=0
)
DEFAULTS: dict[str, MemberSettings] = {
    "trees": TreeSettings(),
    "transformer": NetworkSettings(NetSettings(layers=(32,), dense=128, heads=2), _TRAINING),
    "lstm": NetworkSettings(NetSettings(layers=(32,), dense=128), _TRAINING),
    "classic": ClassicSettings(ClassicShape(), _CLASSIC_TRAINING),
}
MODELS = {"auto": ("trees", "transformer", "lstm")} | {name: (name,) for name in DEFAULTS}


def member_settings(model: str, changes: Mapping[str, object]) -> dict[str, MemberSettings]:
    """The settings of the model's members, after those of the trees, which stand beside every model."""
    if model not in MODELS:
        raise unknown_name("track model", model, MODELS)
    sorted_changes = by_member(changes, dict.fromkeys(("trees", *MODELS[model])), model)
    return {name: configure(DEFAULTS[name], changed) for name, changed in sorted_changes.items()}

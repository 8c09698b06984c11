"""The members by name with their default settings, and the models that blend them."""

from typing import Any

from seqcast.errors import unknown_name
from seqcast.forecasting.members.baselines import LastSeason, LastValue, LastWeek, UsualValue
from seqcast.forecasting.members.correctors import CorrectorSettings, Seq2Seq, Transformer
from seqcast.forecasting.members.linear import Linear
from seqcast.forecasting.members.member import Member, NoSettings
from seqcast.forecasting.members.pretrained import Pretrained, PretrainedSettings
from seqcast.forecasting.members.recurrent import Attention, Lstm, RecurrentSettings
from seqcast.forecasting.members.trees import Trees, TreeSettings
from seqcast.nets.settings import NetSettings
from seqcast.training.settings import TrainingSettings

_CORRECTOR = TrainingSettings(steps=400, patience=2)
_ALONE = TrainingSettings(steps=1500, patience=4)

MEMBERS: dict[str, tuple[type[Member], Any]] = {
    "last_value": (LastValue, NoSettings()),
    "last_season": (LastSeason, NoSettings()),
    "last_week": (LastWeek, NoSettings()),
    "usual_value": (UsualValue, NoSettings()),
    "linear": (Linear, NoSettings()),
    "trees": (Trees, TreeSettings()),
    "lstm": (Lstm, RecurrentSettings(NetSettings(layers=(64, 32)), _ALONE, "huber")),
    "attention": (Attention, RecurrentSettings(NetSettings(), _ALONE, "huber")),
    "seq2seq": (
        Seq2Seq,
        CorrectorSettings(NetSettings(layers=(32,), dense=96, activation="relu"), _CORRECTOR),
    ),
    "transformer": (
        Transformer,
        CorrectorSettings(NetSettings(layers=(32,), dense=96, activation="relu", heads=2), _CORRECTOR),
    ),
    "pretrained": (Pretrained, PretrainedSettings()),
}
_AUTO = ("last_value", "last_season", "usual_value", "linear", "trees", "seq2seq", "transformer")
BLENDS = {"auto": _AUTO, "best": (*_AUTO, "pretrained")}


def members_of(model: str) -> tuple[str, ...]:
    if model not in BLENDS and model not in MEMBERS:
        raise unknown_name("model", model, [*BLENDS, *MEMBERS])
    return BLENDS.get(model, (model,))

"""Choose everything on validation folds, then let the members learn from all the tracks."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import torch

from seqcast.errors import InputError
from seqcast.tracks.blend import Aim, Blend, log_loss
from seqcast.tracks.examples import Examples, folds
from seqcast.tracks.networks import Network
from seqcast.tracks.ragged import Array
from seqcast.tracks.settings import MODELS, MemberSettings, TreeSettings
from seqcast.tracks.trees import Trees
from seqcast.training.progress import stage

type Member = Trees | Network
type Splits = list[tuple[Examples, Examples]]

PLENTY_OF_TRACKS, PLENTY_OF_A_CLASS = 4000, 200
"""With both, one fold in five is enough to choose on. Otherwise three folds hold out every track once."""
MOST_CHECKED = 2000
"""Held-out tracks that a network's early stopping looks at, unless a class would get too few."""
LOCATION_GAIN, LEAST_LOCATION_GAIN = 0.02, 0.002
"""Location does not carry over to other towns, so it must lower the loss by this share, and this much."""


@dataclass(frozen=True)
class Plan:
    model: str
    settings: dict[str, MemberSettings]
    aim: Aim
    seed: int
    device: torch.device


@dataclass(frozen=True)
class Choices:
    """What validation decided."""

    trees: TreeSettings
    networks: dict[str, Network]
    blends: dict[str, Blend]
    """For the model, and for each member on its own."""
    notices: tuple[str, ...]


def choose(examples: Examples, plan: Plan, seconds: dict[str, float]) -> Choices:
    splits = _splits(examples, plan)
    truth = np.concatenate([held_out.truth for _, held_out in splits])
    opinions, networks, notices = {}, {}, []
    for name, settings in plan.settings.items():
        with stage(name, seconds):
            if isinstance(settings, TreeSettings):
                trees, opinions[name] = _choose_trees(splits, truth, settings, plan.seed)
                continue
            learnt = [
                Network.learn(name, settings, training, _capped(held_out), bool(trees.location), plan.seed, plan.device)
                for training, held_out in splits
            ]
            opinion = _held_out_opinions(learnt, splits)
        if any(one.history.diverged for one in learnt) or not np.isfinite(opinion).all():
            notices.append(f"Training {name} diverged, so it is left out. Try a lower {name}.learning_rate.")
        else:
            networks[name], opinions[name] = learnt[0], opinion
    sound = [name for name in MODELS[plan.model] if name in opinions] or ["trees"]
    blends = {
        name: Blend.choose({member: opinions[member] for member in members}, truth, plan.aim)
        for name, members in ({name: [name] for name in opinions} | {plan.model: sound}).items()
    }
    return Choices(trees, networks, blends, tuple(notices))


def learn(examples: Examples, choices: Choices, names: Iterable[str], plan: Plan) -> dict[str, Member]:
    """The named members, once they have learnt from all of `examples`."""
    return {
        name: choices.networks[name].learn_further(examples, plan.seed, plan.device)
        if name in choices.networks
        else Trees.grow(examples, None, choices.trees, plan.seed)
        for name in names
    }


def members_of(choices: Choices, plan: Plan) -> list[str]:
    """Those that a fitted model keeps. A network without weight in the blend can still be looked into."""
    return list(dict.fromkeys([*choices.blends[plan.model].weights, *choices.networks]))


def _splits(examples: Examples, plan: Plan) -> Splits:
    if examples.unit_count < 2:
        raise InputError(
            "All the training tracks are one group, or copies of one track, so none can be held out. "
            "Add tracks of other groups, or leave out --group."
        )
    plenty = len(examples) >= PLENTY_OF_TRACKS and examples.class_counts.min() >= PLENTY_OF_A_CLASS
    held = folds(examples, 5, plan.seed)[:1] if plenty or plan.model == "classic" else folds(examples, 3, plan.seed)
    return [(examples.take(~mask), examples.take(mask)) for mask in held]


def _capped(held_out: Examples) -> Examples:
    every = min(len(held_out) // MOST_CHECKED, held_out.class_counts.min() // PLENTY_OF_A_CLASS) or 1
    return held_out.take(np.argsort(held_out.truth, kind="stable")[::every])


def _held_out_opinions(members: Iterable[Member], splits: Splits) -> Array:
    return np.concatenate(
        [
            member.log_probabilities(held_out.features, held_out.rows)
            for member, (_, held_out) in zip(members, splits, strict=True)
        ]
    )


def _choose_trees(splits: Splits, truth: Array, settings: TreeSettings, seed: int) -> tuple[TreeSettings, Array]:
    """Starts from random splits without location, and tries the other way of each that was left open."""

    def attempt(tried: TreeSettings) -> tuple[TreeSettings, Array]:
        grown = [Trees.grow(training, held_out, tried, seed) for training, held_out in splits]
        rounds = round(np.mean([trees.booster.current_iteration() for trees in grown]))
        return replace(tried, rounds=max(rounds, 1)), _held_out_opinions(grown, splits)

    def gains(rival: tuple[TreeSettings, Array], share: float, least: float) -> bool:
        loss = log_loss(best[1], truth)
        gain = loss - log_loss(rival[1], truth)
        return gain.mean() > max(share * loss.mean(), least, gain.std() / len(gain) ** 0.5)

    best = attempt(
        replace(settings, random_splits=settings.random_splits is not False, location=bool(settings.location))
    )
    if settings.random_splits is None:
        rival = attempt(replace(best[0], random_splits=False, rounds=settings.rounds))
        best = rival if gains(rival, 0, 0) else best
    if settings.location is None:
        rival = attempt(replace(best[0], location=True, rounds=settings.rounds))
        best = rival if gains(rival, LOCATION_GAIN, LEAST_LOCATION_GAIN) else best
    return best

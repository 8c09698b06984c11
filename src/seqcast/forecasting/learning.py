"""Fitting: choose everything on validation data, then learn from all the data with those choices."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from seqcast.errors import InputError
from seqcast.forecasting import lookbacks
from seqcast.forecasting.bands import conditions_of
from seqcast.forecasting.blend import blend_weights, lean_to_last
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.members.catalog import BLENDS, MEMBERS
from seqcast.forecasting.members.linear import Linear
from seqcast.forecasting.members.member import Member, NoSettings
from seqcast.forecasting.members.networks import Network
from seqcast.forecasting.panel import Panel, reading_span
from seqcast.forecasting.predictor import Predictor
from seqcast.forecasting.scaling import Scaling
from seqcast.forecasting.spec import Spec
from seqcast.forecasting.splits import split, spread_evenly
from seqcast.forecasting.study import Study
from seqcast.tables import Table
from seqcast.tables.durations import Ints
from seqcast.training import progress
from seqcast.training.device import choose_device, seeded

SIMPLE = ("last_value", "linear")
FEWEST_WINDOWS_TO_CORRECT = 150
"""With fewer, what trees and networks gain in validation is chance."""
GAIN_FOR_SECOND_NETWORK = 0.03
"""Where one network finds less than this to add to `linear`, or less than the trees, another seldom finds more."""


def choose(spec: Spec, table: Table, end: int) -> tuple[Predictor, dict[str, float], list[str]]:
    """A predictor from the steps up to position `end`, its members' validation errors, and notices."""
    data, settings = spec.resolve_settings()
    layout = spec.layout(table, end)
    first, last = reading_span(table, layout.targets)
    lengths = np.sort((np.minimum(last, end) - first + 1).clip(min=0))
    options = _lookback_options(spec, layout, table, lengths)
    if spec.model in ("last_season", "last_week"):
        options = _with_room_for_season(options, layout, spec)
    context = min(settings["pretrained"].context, int(lengths[-1])) if "pretrained" in settings else 0
    layout = replace(layout, lookback=options[-1], context=context)
    scaling = Scaling(layout, len(table.series_starts) - 1)
    study = _study(spec, table, end, layout, scaling, data.validation_share)

    progress.report("choosing the lookback")
    linear = Linear(layout, NoSettings()).to(study.device)
    layout = replace(layout, lookback=linear.choose(study, options))
    study = replace(study, layout=layout)
    members: dict[str, Member] = {"linear": linear.shortened(layout)}
    for name in dict.fromkeys(["usual_value", *settings]):
        if name not in members and (name == spec.model or _is_worth_trying(name, members, study, spec)):
            members[name] = _fit_new(name, settings.get(name, NoSettings()), study, members["linear"])

    predictor = Predictor(layout, scaling, members, spec.capacity)
    named = [name for name in settings if name in members]
    errors, notices = _blend_and_calibrate(predictor, study, named, spec.model in BLENDS)
    return predictor.cpu().eval(), errors, notices


def learn_from_all(predictor: Predictor, spec: Spec, table: Table, end: int) -> None:
    """Bring `predictor` up to position `end`, with its lookback, step counts, blend weights and band widths."""
    study = _study(spec, table, end, predictor.layout, predictor.scaling, validation_share=0)
    for name in dict.fromkeys(["linear", "usual_value", *predictor.in_use]):
        progress.report(f"updating {name}")
        with seeded(spec.seed, study.device):
            predictor.members[name].to(study.device).fit(study, predictor.members["linear"])
    predictor.cpu().eval()


def _lookback_options(spec: Spec, layout: Layout, table: Table, lengths: Ints) -> list[int]:
    """`lengths` are the series' steps to learn from, shortest first."""
    if (fixed := spec.fixed_lookback(table)) is None:
        # The length of the series that the middle row belongs to.
        return lookbacks.candidates(layout, int(lengths[np.searchsorted(lengths.cumsum(), lengths.sum() / 2)]))
    if fixed >= lengths[-1]:
        raise InputError(f"A lookback of {fixed:,} needs more than the {lengths[-1]:,} steps there are to learn from.")
    return [fixed]


def _with_room_for_season(options: list[int], layout: Layout, spec: Spec) -> list[int]:
    needed = 1 + (spec.model == "last_week")
    if len(layout.seasons) < needed:
        raise InputError(f"This series has no such season for {spec.model}. Use --model last_value.")
    season = layout.seasons[needed - 1]
    if spec.lookback is not None and options[0] < season:
        raise InputError(f"{spec.model} needs a --lookback of at least {season}.")
    return [max(options[0], season)]


def _study(spec: Spec, table: Table, end: int, layout: Layout, scaling: Scaling, validation_share: float) -> Study:
    first, last = reading_span(table, layout.targets)
    panel = Panel.of(table, layout, first, np.minimum(last, end))
    scaling.learn(panel, layout)
    panel = replace(panel, values=scaling.scale_panel(panel, layout))
    scaling.learn_volatility(panel, layout)
    cutoffs = split(panel, layout, validation_share, spec.resolve_settings()[0].window_stride)
    device = choose_device(spec.device)
    return Study(layout, panel.to(device), cutoffs, scaling.usual_change.to(device), spec.seed)


def _is_worth_trying(name: str, members: dict[str, Member], study: Study, spec: Spec) -> bool:
    layout = study.layout
    if name == "last_season":
        return 1 < layout.season <= layout.lookback
    if MEMBERS[name][0].corrects_linear and len(study.split.train) < FEWEST_WINDOWS_TO_CORRECT:
        return False
    if name == "transformer" and spec.resolve_settings()[1][name] == MEMBERS[name][1]:
        by_trees = members["trees"].choices["gain"]
        return members["seq2seq"].choices["gain"] > max(GAIN_FOR_SECOND_NETWORK, by_trees)
    return True


def _fit_new(name: str, settings: Any, study: Study, linear: Member) -> Member:
    progress.report(f"training {name}")
    with seeded(study.seed, study.device):
        member = MEMBERS[name][0](study.layout, settings).to(study.device)
        member.fit(study, linear)
    return member


def _blend_and_calibrate(
    predictor: Predictor, study: Study, names: list[str], blends: bool
) -> tuple[dict[str, float], list[str]]:
    progress.report("blending")
    quick = [name for name in dict.fromkeys([*names, "linear"]) if name != "pretrained"]
    stacked = study.over(
        study.validation, lambda window: torch.stack([*predictor.forecasts(window, quick).values()], 1)
    )
    forecasts, labels = dict(zip(quick, stacked.unbind(1), strict=True)), study.validation_labels
    unsound = [name for name in quick if _diverged(predictor.members[name]) or not forecasts[name].isfinite().all()]
    sound = {name: forecasts[name] for name in names if name in quick and name not in unsound}
    predictor.weights = dict.fromkeys(names, 0.0)
    predictor.weights |= (
        blend_weights(sound, labels, SIMPLE, study.seed) if blends else {next(iter(sound), "linear"): 1.0}
    )
    notices = [f"Training {name} diverged, so the forecast is from {', '.join(predictor.in_use)}." for name in unsound]
    errors = {name: study.error(forecast) for name, forecast in forecasts.items() if name not in unsound}

    cutoffs, last = study.validation, study.over(study.validation, lambda window: window.target[..., -1:])
    predictor.lean = predictor.lean.to(study.device)
    if blends and study.layout.horizon > 1 and len(study.split.train) >= FEWEST_WINDOWS_TO_CORRECT:
        predictor.lean = lean_to_last(predictor.blend(last, forecasts), last, labels)
    blended = predictor.blend(last, forecasts)
    if "pretrained" in names:
        cutoffs, labels, blended = _add_pretrained(predictor, study, blended, alone=not blends)
    places = np.unique(cutoffs.cpu().numpy() // study.layout.ahead)
    predictor.bands.fit(blended.cpu(), labels.cpu(), study.over(cutoffs, conditions_of).cpu(), len(places))
    return errors, notices


def _add_pretrained(predictor: Predictor, study: Study, blended: Tensor, alone: bool) -> tuple[Tensor, Tensor, Tensor]:
    """Weigh the slow member against the blend on a few cutoffs. Returns the bands' cutoffs, labels and forecast."""
    member = predictor.members["pretrained"]
    most = max(member.settings.validation_cutoffs // max(1, len(study.layout.targets) // 3), 4)
    few = spread_evenly(np.arange(len(study.validation)), most, study.seed)
    cutoffs, labels = study.validation[few], study.validation_labels[few]
    forecast = study.over(cutoffs, lambda window: member(window, window.target))
    if alone:
        predictor.weights = {"pretrained": 1.0}
        return cutoffs, labels, forecast
    # So few cutoffs favour either side by chance, so the pretrained model must gain more than their noise.
    shares = blend_weights({"blend": blended[few], "pretrained": forecast}, labels, ["blend"], study.seed)
    predictor.weights = {name: weight * shares["blend"] for name, weight in predictor.weights.items()}
    predictor.weights["pretrained"] = shares["pretrained"]
    # The quick blend's errors on every cutoff give steadier bands than the full blend's on a few.
    return study.validation, study.validation_labels, blended


def _diverged(member: Member) -> bool:
    return isinstance(member, Network) and member.history.diverged

"""`pretrained`: a Chronos model, used as it comes. The model file holds its name and revision, not its weights."""

from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import torch
from torch import Tensor

from seqcast.errors import InputError, missing_extra
from seqcast.forecasting.members.member import Base, Member
from seqcast.forecasting.study import Study
from seqcast.forecasting.window import Window
from seqcast.settings import Between
from seqcast.training import progress

CHANNELS_AT_ONCE = 32


@dataclass(frozen=True)
class PretrainedSettings:
    model: str = "amazon/chronos-2"
    """A name on the Hugging Face hub, or a folder."""
    revision: str | None = None
    context: Annotated[int, Between(8, 8192)] = 1024
    validation_cutoffs: Annotated[int, Between(4, 10_000)] = 96


class Pretrained(Member):
    settings: PretrainedSettings

    def fit(self, study: Study, base: Base) -> None:
        if study.validates:
            name, revision = locate(self.settings.model, self.settings.revision)
            self.choices = {"model": name, "revision": revision}
            _pipeline(name, revision).inner_model.to(study.device)

    def forward(self, window: Window, base: Tensor) -> Tensor:
        pipeline = _pipeline(self.choices["model"], self.choices["revision"])
        layout, targets = self.layout, len(self.layout.targets)
        history = window.history[..., -layout.context :].cpu()
        known = window.known_span[..., -layout.context - layout.ahead :].cpu()
        # An empty window is given the level that every member falls back on.
        empty = history[:, :targets].isnan().all(-1)
        history = history.clone()
        history[:, :targets, -1][empty] = 0.0
        size = max(1, CHANNELS_AT_ONCE // (history.shape[1] + known.shape[1]))
        medians = []
        for start in range(0, len(history), size):
            progress.report("running the pretrained model", start, len(history))
            medians.append(self._medians(pipeline, history[start : start + size], known[start : start + size]))
        return torch.cat(medians)[..., layout.gap :].float().to(window.target.device)

    def _medians(self, pipeline: Any, history: Tensor, known: Tensor) -> Tensor:
        from chronos import ChronosBoltPipeline, ChronosPipeline

        ahead, targets = self.layout.ahead, len(self.layout.targets)
        if isinstance(pipeline, ChronosPipeline):
            raise InputError(
                "The first Chronos models draw at random, so their forecasts do not repeat. Name a later one."
            )
        if isinstance(pipeline, ChronosBoltPipeline):  # It reads one column at a time.
            quantiles, _ = pipeline.predict_quantiles(history[:, :targets].flatten(0, 1), ahead, [0.5])
            return quantiles.view(len(history), targets, ahead)
        inputs = [
            {
                "target": past[:targets],
                "past_covariates": _named("past", past[targets:]) | _named("known", span[:, :-ahead]),
                "future_covariates": _named("known", span[:, -ahead:]),
            }
            for past, span in zip(history, known, strict=True)
        ]
        quantiles, _ = pipeline.predict_quantiles(inputs, ahead, [0.5])
        return torch.stack(quantiles)[..., 0]


def locate(name: str, revision: str | None) -> tuple[str, str | None]:
    """A folder's full path, or a hub name with the commit that `revision` now means."""
    _require_chronos()
    from huggingface_hub import hf_hub_download

    if Path(name).is_dir():
        return str(Path(name).resolve()), None
    try:
        return name, Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
    except (OSError, ValueError) as error:
        raise _unavailable(name, error) from None


@lru_cache(maxsize=1)
def _pipeline(name: str, revision: str | None) -> Any:
    _require_chronos()
    from chronos import BaseChronosPipeline
    from transformers.utils import logging

    if "://" in name:
        raise _unavailable(name, ValueError("it is neither a hub name nor a folder"))
    showed_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        with torch.random.fork_rng(devices=[]):
            return BaseChronosPipeline.from_pretrained(
                name, revision=revision, trust_remote_code=False, dtype=torch.float32
            )
    except (OSError, ValueError) as error:
        raise _unavailable(name, error) from None
    finally:
        if showed_bars:
            logging.enable_progress_bar()


def _require_chronos() -> None:
    if find_spec("chronos") is None:
        raise missing_extra("pretrained", "A pretrained model")


def _unavailable(name: str, error: Exception) -> InputError:
    reason = str(error).strip().splitlines()[0]
    return InputError(
        f"The pretrained model {name!r} could not be loaded: {reason} Check the name and the network, "
        "give a folder with --set pretrained.model=FOLDER, or use --model auto."
    )


def _named(prefix: str, channels: Tensor) -> dict[str, Tensor]:
    return {f"{prefix}{index}": channel for index, channel in enumerate(channels)}

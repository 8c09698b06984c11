"""The forecaster that users hold."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from seqcast.errors import InputError, unknown_name
from seqcast.forecasting import learning, views
from seqcast.forecasting.fitted import Fitted, remember
from seqcast.forecasting.panel import reading_span
from seqcast.forecasting.predictor import Predictor, RawWindows
from seqcast.forecasting.spec import Spec
from seqcast.nets.probe import Summary
from seqcast.settings import flatten
from seqcast.store.atomic import PathLike
from seqcast.store.model_file import Saved, write_model
from seqcast.tables import Reading, ReadOptions, Source, Table, apply_reading, like
from seqcast.training.history import History

type Names = str | Iterable[str]


class Forecaster:
    """Forecasts the `target` columns `horizon` steps ahead, or over a duration such as "1d".

    `past` columns are known up to the cutoff, and `known` ones over the horizon too. `settings` maps
    "member.name" to a value. Other keywords say how to read the table, as for `seqcast.read`: `id` names
    the columns that tell series apart, and `angle` those that are in degrees.
    """

    def __init__(
        self,
        target: Names,
        horizon: int | str,
        *,
        past: Names = (),
        past_all: bool = False,
        known: Names = (),
        lookback: int | str | None = None,
        gap: int | str = 0,
        capacity: float | None = None,
        model: str = "auto",
        settings: Mapping[str, object] | None = None,
        seed: int = 0,
        device: str = "auto",
        **read_options: Any,
    ) -> None:
        self.spec = Spec(
            target=_names(target),
            horizon=horizon if isinstance(horizon, str) else str(horizon),
            past=_names(past),
            past_all=past_all,
            known=_names(known),
            lookback=None if lookback is None else str(lookback),
            gap=str(gap),
            capacity=None if capacity is None else float(capacity),
            model=model,
            settings=dict(settings or {}),
            seed=seed,
            device=device,
            options=_read_options(read_options),
        )
        self._fitted: Fitted | None = None
        self.notices: list[str] = []
        """What `fit` repaired in the table, and anything else worth knowing of it."""

    def fit(self, source: Source) -> Self:
        """Learn from a file or a pandas or Polars table."""
        table = self.spec.read(source)
        end = int(reading_span(table, self.spec.outline(table).targets)[1].max())
        predictor, errors, notices = learning.choose(self.spec, table, end)
        learning.learn_from_all(predictor, self.spec, table, end)
        self._fitted = remember(predictor, table, end, errors)
        self.notices = [*map(str, table.repairs), *table.notices, *notices]
        return self

    def predict(self, source: Source) -> Any:
        """The steps after each series' last reading, as a table of the kind given (Polars for a file)."""
        return like(self.fitted.forecast(self.read(source))[0], source)

    def predict_with_notices(self, source: Source, **reading: str | None) -> tuple[pl.DataFrame, list[str]]:
        """The forecast, with the table's repairs and whatever in it the model was not trained for."""
        table = self.read(source, **reading)
        forecast, notices = self.fitted.forecast(table)
        return forecast, [*map(str, table.repairs), *table.notices, *notices]

    def read(self, source: Source, **reading: str | None) -> Table:
        """`source`, read as the training file was, except for any `sheet`, `encoding` or `time` given."""
        if extra := reading.keys() - {"sheet", "encoding", "time"}:
            raise InputError(f"This model forecasts series, not tracks, and takes no {' or '.join(sorted(extra))}.")
        return apply_reading(source, self.fitted.reading, **reading)

    @property
    def fitted(self) -> Fitted:
        if self._fitted is None:
            raise InputError("This forecaster is not fitted yet. Call fit(table), or use backtest(...).model.")
        return self._fitted

    def with_fit(self, fitted: Fitted) -> Self:
        twin = object.__new__(type(self))
        twin.spec, twin._fitted, twin.notices = self.spec, fitted, []
        return twin

    @property
    def lookback(self) -> int:
        """The steps of history that a forecast reads."""
        return self.fitted.predictor.layout.reach

    @property
    def weights(self) -> dict[str, float]:
        """Each member's share of the forecast."""
        return dict(self.fitted.predictor.weights)

    @property
    def histories(self) -> dict[str, History]:
        return {name: network.history for name, network in views.networks(self.fitted.predictor).items()}

    @property
    def history(self) -> History:
        """The loss curves of the network with the most weight."""
        return self.histories[self._network(None)]

    def summary(self, member: str | None = None) -> Summary:
        """A network's layers, with their shapes and parameter counts."""
        return views.summary(self.fitted.predictor, self._network(member))

    def attention(self, data: Source, member: str | None = None) -> NDArray[np.float32]:
        """Weights (series × target, forecast step, lookback step) for the coming forecast, oldest step first."""
        return views.attention(self.fitted.predictor, self._network(member), self._latest_windows(data))

    def activations(self, data: Source, layer: str, member: str | None = None) -> NDArray[np.float32]:
        """A layer's output for the coming forecast, with a row for each series and target."""
        return views.activations(self.fitted.predictor, self._network(member), self._latest_windows(data), layer)

    def describe(self) -> dict[str, str]:
        """What the model is, and what it was trained on."""
        predictor, seen = self.fitted.predictor, self.fitted.trained_on
        layout, ids = predictor.layout, self.fitted.reading.id
        pretrained = predictor.members["pretrained"].choices if "pretrained" in predictor.members else {}
        facts = {
            "model": f"{self.spec.model} forecaster",
            "blend": ", ".join(f"{name} {predictor.weights[name]:.0%}" for name in predictor.in_use),
            "pretrained": " at revision ".join(filter(None, pretrained.values())),
            "trained on": f"{seen['file']}: {seen['rows']:,} rows from {seen['first']} to {seen['last']}",
            "step": seen["step"],
            "series": f"{len(self.fitted.series):,}, by {', '.join(ids)}" if ids else "",
            "targets": ", ".join(layout.targets),
            "past columns": ", ".join(layout.past),
            "known columns": ", ".join(layout.known),
            "steps": f"lookback {layout.reach}, gap {layout.gap}, horizon {layout.horizon}",
            "capacity": f"{predictor.capacity:g}" if predictor.capacity else "",
        }
        return {name: fact for name, fact in facts.items() if fact}

    def save(self, path: PathLike) -> None:
        write_model(self.to_saved(), path)

    def to_saved(self) -> Saved:
        fitted, (data, members) = self.fitted, self.spec.resolve_settings()
        settings = flatten(data) | {
            f"{member}.{name}": value for member, own in members.items() for name, value in flatten(own).items()
        }
        asked = asdict(replace(self.spec, settings=settings, seed=int(self.spec.seed)))
        predictor, arrays = fitted.predictor.to_plain()
        state = {"asked": asked, "predictor": predictor, "reading": fitted.reading.to_json()}
        return Saved("forecaster", state | {"series": fitted.series, "trained_on": fitted.trained_on}, arrays)

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        state, asked = saved.state, dict(saved.state["asked"])
        options = asked.pop("options")
        predictor = Predictor.from_plain(state["predictor"], saved.arrays)
        fitted = Fitted(predictor, Reading.from_json(state["reading"]), state["series"], state["trained_on"])
        return cls(**asked, **options).with_fit(fitted)

    def __repr__(self) -> str:
        if self._fitted is None:
            return f"Forecaster({list(self.spec.target)}, horizon={self.spec.horizon}, model={self.spec.model!r})"
        return "\n".join(f"{name}: {fact}" for name, fact in self.describe().items())

    def _network(self, member: str | None) -> str:
        return views.pick_network(self.fitted.predictor, member)

    def _latest_windows(self, data: Source) -> list[RawWindows]:
        table = self.read(data)
        return [raw for _, raw in self.fitted.windows(table, *self.fitted.latest(table)[:3])]


def _names(names: Names | None) -> tuple[str, ...]:
    if names is None:
        return ()
    return tuple(map(str, names)) if isinstance(names, Iterable) and not isinstance(names, str) else (str(names),)


def _read_options(given: dict[str, Any]) -> ReadOptions:
    names = [field.name for field in fields(ReadOptions)]
    for name in given.keys() - set(names):
        raise unknown_name("keyword for reading called", name, names)
    return ReadOptions(**given)

"""The track classifier."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
import polars as pl

from seqcast.errors import InputError, unknown_name
from seqcast.nets import probe
from seqcast.settings import Between, checked
from seqcast.store.atomic import PathLike
from seqcast.store.model_file import Saved, write_model
from seqcast.tables import ReadOptions, Source, like
from seqcast.tracks import learning
from seqcast.tracks.blend import Aim
from seqcast.tracks.checks import check_training
from seqcast.tracks.clocks import Clock
from seqcast.tracks.course import Course, prepare
from seqcast.tracks.examples import Examples
from seqcast.tracks.features import Features
from seqcast.tracks.fitted import Fitted
from seqcast.tracks.learning import Choices, Plan
from seqcast.tracks.networks import Network
from seqcast.tracks.points import Tracks
from seqcast.tracks.ragged import Array
from seqcast.tracks.reading import Understood, apply_reading, require_points, understand
from seqcast.tracks.roles import USUAL_INTERVAL, Names, Places, Roles
from seqcast.tracks.settings import member_settings
from seqcast.training.device import Seed, choose_device
from seqcast.training.history import History
from seqcast.training.progress import stage


class TrackClassifier:
    """Learns a label for each GPS track, from a file, a folder, or a pandas or Polars table.

    Columns that are not named are found by their names. `places` is {"shop": ("shop_lat", "shop_lng")}, and
    `settings` is {"member.name": value}.
    """

    def __init__(
        self,
        id: Names = None,
        label: str | None = None,
        *,
        group: str | None = None,
        features: Names = None,
        places: Places = None,
        checkpoints: Names = None,
        positive: object = None,
        threshold: float | None = None,
        model: str = "auto",
        settings: Mapping[str, object] | None = None,
        seed: int = 0,
        device: str = "auto",
        time: str | None = None,
        lat: str | None = None,
        lng: str | None = None,
        interval: float = USUAL_INTERVAL,
        **reading: Any,
    ) -> None:
        """`reading` takes `sheet`, `encoding`, `date_order`, `missing` and `not_missing`."""
        for name in reading:
            if name not in ("sheet", "encoding", "date_order", "missing", "not_missing"):
                raise TypeError(f"TrackClassifier has no argument {name!r}.")
        self.roles = Roles.of(
            id, features, places, checkpoints, interval, label=label, group=group, time=time, lat=lat, lng=lng
        )
        self.options = ReadOptions(**reading)
        self.model, self.settings, self.device, self.positive = model, dict(settings or {}), device, positive
        self.threshold: float | None = checked("threshold", threshold, Annotated[float, Between(0, 1)] | None)
        self.seed: int = checked("seed", seed, Seed)
        member_settings(model, self.settings)
        self.notices: list[str] = []
        """The repairs and warnings of the last `fit`."""
        self._fitted: Fitted | None = None

    def __repr__(self) -> str:
        if self._fitted is None:
            return f"TrackClassifier(model={self.model!r}), not fitted"
        return "\n".join(["TrackClassifier", *(f"  {name}: {text}" for name, text in self.describe().items())])

    @property
    def fitted(self) -> Fitted:
        if self._fitted is None:
            raise InputError(
                "This TrackClassifier has not learnt anything yet. Call fit first, or open one with seqcast.load."
            )
        return self._fitted

    @property
    def classes(self) -> tuple[str, ...]:
        return self.fitted.classes.names

    def fit(self, source: Source, class_weights: Mapping[Any, float] | None = None) -> Self:
        """Learn from the labelled tracks.

        If they are a sample that thinned some classes, `class_weights` says how many tracks each one of a
        class stands for. The probabilities and the threshold then suit the whole.
        """
        course, plan = self.prepare(source, {}, class_weights)
        choices = learning.choose(course.examples, plan, {})
        self._fitted = fit_on(course, course.examples, choices, plan)
        self.notices = [*map(str, course.repairs), *course.notices, *choices.notices]
        if len(course.unlabelled):
            self.notices.append(
                f"{len(course.unlabelled):,} tracks have no label and were not learnt from. `predict` labels them."
            )
        return self

    def prepare(
        self, source: Source, seconds: dict[str, float], class_weights: Mapping[Any, float] | None = None
    ) -> tuple[Course, Plan]:
        """The first stage of fitting: the tracks with their features, and what to do with them."""
        device = choose_device(self.device)
        with stage("read", seconds):
            understood = understand(source, self.roles, self.options)
            check_training(understood, self.roles, self.options)
        with stage("features", seconds):
            course = prepare(understood, classic=self.model == "classic")
        settings = member_settings(self.model, self.settings)
        return course, Plan(self.model, settings, self._aim(course, class_weights or {}), self.seed, device)

    def _aim(self, course: Course, class_weights: Mapping[Any, float]) -> Aim:
        classes, stands_for = course.classes, np.ones(len(course.classes))
        for label, weight in class_weights.items():
            stands_for[classes.number(label)] = checked("A class weight", weight, Annotated[float, Between(1e-9, 1e12)])
        if len(classes) == 2:
            counts = course.examples.class_counts * stands_for
            positive = int(counts[1] <= counts[0]) if self.positive is None else classes.number(self.positive)
            return Aim(positive, self.threshold, stands_for)
        if self.positive is not None or self.threshold is not None:
            raise InputError(
                f"--positive and --threshold are for two classes, and there are {len(classes)}: "
                f"{', '.join(classes.names)}. Leave them out."
            )
        return Aim(None, None, stands_for)

    def with_fitted(self, fitted: Fitted) -> Self:
        twin = copy.copy(self)
        twin._fitted = fitted
        return twin

    def predict(self, source: Source) -> Any:
        """One row a track: the ids, `label`, `predicted` and `p_<class>`. Pandas in gives pandas out."""
        return like(self.predict_with_notices(source)[0], source)

    def predict_with_notices(self, source: Source, **reading: str | None) -> tuple[pl.DataFrame, list[str]]:
        """`sheet`, `encoding`, `time`, `lat` and `lng` overrule how the training file was read."""
        understood = self._read(source, **reading)
        return self.fitted.predict(understood.tracks), [*map(str, understood.repairs)]

    def save(self, path: PathLike) -> None:
        write_model(self.to_saved(), path)

    def to_saved(self) -> Saved:
        saved = self.fitted.to_saved()
        asked = {
            "roles": vars(self.roles),
            "options": {name: getattr(self.options, name) for name in ("date_order", "missing", "not_missing")}
            | ({"sheet": self.options.sheet} if self.options.sheet else {}),
            "settings": {name: str(value) for name, value in self.settings.items()},
            "positive": None if self.positive is None else str(self.positive),
            "threshold": self.threshold,
            "seed": self.seed,
        }
        return replace(saved, state=saved.state | {"asked": asked})

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        asked = dict(saved.state["asked"])
        roles, options = dict(asked.pop("roles")), asked.pop("options")
        return cls(roles.pop("ids"), model=saved.state["model"], **roles, **options, **asked).with_fitted(
            Fitted.from_saved(saved)
        )

    def describe(self) -> dict[str, str]:
        """What the model is, and what it was trained on."""
        fitted = self.fitted
        reading, blend = fitted.reading, fitted.blend
        facts = {
            "model": fitted.model,
            "blend": ", ".join(f"{name} {share:.0%}" for name, share in blend.shares.items()),
            **fitted.trained_on,
            "id": ", ".join(reading.ids),
            "label": reading.label,
            "group": reading.group,
            "feature columns": ", ".join(column.name for column in reading.columns),
            "places": ", ".join(reading.places),
            "checkpoints": ", ".join(reading.checkpoints),
        }
        if blend.positive is not None:
            facts["flags"] = f"{fitted.classes.names[blend.positive]}, from a probability of {blend.threshold:.3g}"
        return {name: text for name, text in facts.items() if text}

    @property
    def histories(self) -> dict[str, History]:
        return {name: network.history for name, network in self.fitted.networks.items()}

    @property
    def history(self) -> History:
        return self._network(None).history

    def summary(self, member: str | None = None) -> probe.Summary:
        """The layers of the main network, or of the named one."""
        return self._network(member).summary()

    def attention(self, data: Source, member: str | None = None) -> Array:
        """(track, point), in the order of `predict`. A row sums to one over the points that the network read.

        Those are a track's first and last ones; a short track's row ends in zeros. The transformer is the default.
        """
        member = member or ("transformer" if "transformer" in self.fitted.networks else None)
        network, (tracks, features) = self._network(member), self._features(data)
        return _with_gaps(network.attention(features), tracks)

    def activations(self, data: Source, layer: str, member: str | None = None) -> Array:
        """The named layer's output for each track, in the order of `predict`."""
        network, (tracks, features) = self._network(member), self._features(data)
        return _with_gaps(network.activations(features, layer), tracks)

    def _network(self, member: str | None) -> Network:
        networks = self.fitted.networks
        if not networks:
            raise InputError("This model is trees alone, with no network to look into. Fit auto, transformer or lstm.")
        if member is not None and member not in networks:
            raise unknown_name("network", member, networks)
        return networks[member or next(iter(networks))]

    def _features(self, source: Source) -> tuple[Tracks, Features]:
        tracks = self._read(source).tracks
        return tracks, self.fitted.features(tracks.usable())

    def _read(
        self,
        source: Source,
        sheet: str | None = None,
        encoding: str | None = None,
        time: str | None = None,
        lat: str | None = None,
        lng: str | None = None,
    ) -> Understood:
        reading = self.fitted.reading
        clock = replace(reading.time or Clock({}), columns={"stamp": time}) if time else reading.time
        reading = replace(reading, time=clock, lat=lat or reading.lat, lng=lng or reading.lng)
        understood = apply_reading(
            source, reading, replace(self.options, sheet=sheet, encoding=encoding), self.options.sheet
        )
        require_points(understood)
        return understood


def fit_on(course: Course, examples: Examples, choices: Choices, plan: Plan) -> Fitted:
    """The model that validation chose, once it has learnt from `examples`."""
    members = learning.learn(examples, choices, learning.members_of(choices, plan), plan)
    counts = zip(course.classes.names, examples.class_counts, strict=True)
    points = examples.features.counts[examples.rows].sum()
    trained_on = {
        "trained on": f"{len(examples):,} tracks, {points:,} points, from {course.source}",
        "classes": ", ".join(f"{name} ({count:,})" for name, count in counts),
        "uses location": "yes" if choices.trees.location else "no",
    }
    return Fitted(plan.model, course.reading, course.classes, members, choices.blends[plan.model], trained_on)


def _with_gaps(values: Array, tracks: Tracks) -> Array:
    """NaN for the tracks that have no usable point."""
    padded = np.full((len(tracks), *values.shape[1:]), np.nan, dtype=values.dtype)
    padded[tracks.counts > 0] = values
    return padded

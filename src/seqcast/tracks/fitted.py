"""A fitted track model: small, saved whole, and the same for a file, ten rows or a Spark partition."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
import polars as pl

from seqcast.store.model_file import Saved
from seqcast.tables.names import id_name
from seqcast.tracks.blend import Blend
from seqcast.tracks.features import Features, features_of
from seqcast.tracks.labels import Classes
from seqcast.tracks.learning import Member
from seqcast.tracks.networks import Network
from seqcast.tracks.points import Tracks
from seqcast.tracks.ragged import Array
from seqcast.tracks.roles import Reading
from seqcast.tracks.trees import Trees

KIND = "track_classifier"
BATCH_POINTS = 1_000_000


@dataclass(frozen=True)
class Fitted:
    model: str
    reading: Reading
    classes: Classes
    members: dict[str, Member]
    blend: Blend
    trained_on: dict[str, str]

    @property
    def networks(self) -> dict[str, Network]:
        return {name: member for name, member in self.members.items() if isinstance(member, Network)}

    def features(self, tracks: Tracks) -> Features:
        return features_of(tracks, self.reading, classic=self.model == "classic")

    def probabilities(self, features: Features, rows: Array | None = None) -> Array:
        rows = np.arange(len(features)) if rows is None else rows
        return self.blend.probabilities(
            {name: self.members[name].log_probabilities(features, rows) for name in self.blend.weights}
        )

    def predict(self, tracks: Tracks) -> pl.DataFrame:
        """One row a track. A track without a usable point has a row, but no prediction."""
        probabilities, usable = np.full((len(tracks), len(self.classes)), np.nan), tracks.usable()
        if len(usable):
            batches = map(usable.take, usable.ragged.chunks(BATCH_POINTS))
            probabilities[tracks.counts > 0] = np.concatenate(
                [self.probabilities(self.features(batch)) for batch in batches]
            )
        return self.table(tracks, probabilities)

    def table(self, tracks: Tracks, probabilities: Array) -> pl.DataFrame:
        decided = pl.Series(self.classes.names).gather(self.blend.decide(probabilities))
        columns = [
            self.classes.spelled(tracks.facts["label"]).alias("label"),
            self.classes.typed(decided.set(pl.Series(np.isnan(probabilities[:, 0])), None)).alias("predicted"),
            *(
                pl.Series(f"p_{name}", column, nan_to_null=True)
                for name, column in zip(self.classes.names, probabilities.T, strict=True)
            ),
        ]
        taken = {column.name for column in columns}
        return pl.DataFrame([*tracks.ids.rename(lambda name: id_name(name, taken)), *columns])

    def to_saved(self) -> Saved:
        parts = {name: member.to_saved() for name, member in self.members.items()}
        state = {
            "model": self.model,
            "reading": self.reading.to_json(),
            "classes": asdict(self.classes),
            "members": {name: part[0] for name, part in parts.items()},
            "blend": asdict(self.blend),
            "trained_on": self.trained_on,
        }
        return Saved(
            KIND,
            state,
            {f"{name}/{key}": array for name, part in parts.items() for key, array in part[1].items()},
        )

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        state, members = saved.state, dict[str, Member]()
        for name, part in state["members"].items():
            arrays = {
                key.removeprefix(f"{name}/"): array for key, array in saved.arrays.items() if key.startswith(f"{name}/")
            }
            members[name] = (
                Trees.from_saved(part, arrays) if name == "trees" else Network.from_saved(name, part, arrays)
            )
        classes = Classes(tuple(state["classes"]["names"]), state["classes"]["kind"])
        return cls(
            state["model"],
            Reading.from_json(state["reading"]),
            classes,
            members,
            Blend(**state["blend"]),
            state["trained_on"],
        )

"""What a person says about a table's columns, and the saved reading that is detected from the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Self

from seqcast.errors import InputError
from seqcast.settings import Between, checked
from seqcast.tracks.clocks import Clock

type Names = str | Sequence[str] | None
type Places = Mapping[str, Sequence[str]] | Sequence[str] | None

USUAL_INTERVAL = 15.0
MOST_PLACES = 16
MOST_CHECKPOINTS = 16


@dataclass(frozen=True)
class Roles:
    """Columns named by the user. What is left out is found by name."""

    ids: tuple[str, ...] = ()
    label: str | None = None
    group: str | None = None
    features: tuple[str, ...] = ()
    places: dict[str, tuple[str, str]] = field(default_factory=dict)
    checkpoints: tuple[str, ...] = ()
    time: str | None = None
    lat: str | None = None
    lng: str | None = None
    interval: float = USUAL_INTERVAL
    """Seconds between the points of a JSON list that holds no times."""

    @classmethod
    def of(
        cls,
        id: Names = None,
        features: Names = None,
        places: Places = None,
        checkpoints: Names = None,
        interval: float = USUAL_INTERVAL,
        **single: str | None,
    ) -> Self:
        interval = checked("interval", interval, Annotated[float, Between(0.001, 10**6)])
        roles = cls(
            _names(id),
            features=_names(features),
            places=_places(places),
            checkpoints=_names(checkpoints),
            interval=interval,
            **single,
        )
        if len(roles.places) > MOST_PLACES or len(roles.checkpoints) > MOST_CHECKPOINTS:
            raise InputError(f"The limits are {MOST_PLACES} places and {MOST_CHECKPOINTS} checkpoints. Name fewer.")
        return roles


@dataclass(frozen=True)
class Column:
    """One of the file's own columns that is a feature."""

    name: str
    per_point: bool
    categories: tuple[str, ...] | None = None
    """None for a number."""

    @property
    def key(self) -> str:
        """Its name in a standard table, where it cannot meet another."""
        return f"{'point' if self.per_point else 'track'}:{self.name}"


@dataclass(frozen=True)
class Reading:
    """How a table of points is read. Applying it guesses nothing, so a part reads as the whole."""

    ids: tuple[str, ...]
    by_file: bool
    """Whether the first id is a file's name."""
    time: Clock | None
    interval: float
    lat: str
    lng: str
    label: str | None
    group: str | None
    columns: tuple[Column, ...]
    places: dict[str, tuple[str, str]]
    checkpoints: dict[str, Clock]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        columns = tuple(
            Column(one["name"], one["per_point"], None if one["categories"] is None else tuple(one["categories"]))
            for one in saved["columns"]
        )
        typed: dict[str, Any] = {
            "ids": tuple(saved["ids"]),
            "time": saved["time"] and Clock(**saved["time"]),
            "columns": columns,
            "places": _places(saved["places"]),
            "checkpoints": {name: Clock(**clock) for name, clock in saved["checkpoints"].items()},
        }
        return cls(**saved | typed)


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(dict.fromkeys(names or ()))


def _places(places: Places) -> dict[str, tuple[str, str]]:
    """From {"shop": ("shop_lat", "shop_lng")} or ["shop=shop_lat:shop_lng"]."""
    pairs = places.items() if isinstance(places, Mapping) else (text.partition("=")[::2] for text in _names(places))
    parsed = {}
    for name, given in pairs:
        columns = given.split(":") if isinstance(given, str) else given
        if not name or len(columns) != 2 or not all(columns):
            raise InputError(
                f"Cannot read the place {name!r}. Give it as NAME=LAT_COL:LNG_COL, such as shop=shop_lat:shop_lng."
            )
        parsed[name] = (columns[0], columns[1])
    return parsed

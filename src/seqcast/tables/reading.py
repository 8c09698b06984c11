"""What was learnt from looking at a file, kept so that later files are read the same way."""

from dataclasses import asdict, dataclass, field
from typing import Any

from seqcast.errors import InputError
from seqcast.tables.calendars import Calendar, frozen
from seqcast.tables.codes import Range
from seqcast.tables.options import ReadOptions


@dataclass(frozen=True)
class Reading:
    """`columns` maps each value column to "number" or "text", and `time` each role to a column of the file.

    `order` has the id and value columns as the file had them. `id_widths` has the ids that are text, with
    their length if they are all digits, and otherwise 0. `codes` are the numbers that meant missing, and
    `ranges` the real values. `percents` are the columns that had a percent sign.
    """

    options: ReadOptions
    time: dict[str, str]
    columns: dict[str, str]
    order: tuple[str, ...]
    calendar: Calendar
    id_widths: dict[str, int] = field(default_factory=dict)
    codes: dict[str, tuple[float, ...]] = field(default_factory=dict)
    ranges: dict[str, Range] = field(default_factory=dict)
    date_order: str | None = None
    sheet: str | None = None
    percents: tuple[str, ...] = ()

    @property
    def id(self) -> tuple[str, ...]:
        return self.options.id

    def to_json(self) -> dict[str, Any]:
        # Pairs keep their order in a writer that sorts keys.
        return asdict(self) | {"calendar": self.calendar.to_json(), "columns": list(self.columns.items())}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Reading:
        try:
            parts = {
                "options": ReadOptions(**saved["options"]),
                "calendar": Calendar.from_json(saved["calendar"]),
                "columns": dict(saved["columns"]),
            }
            return cls(**frozen(saved) | parts)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"The model's record of its file is damaged ({error!r}). Train it again.") from None

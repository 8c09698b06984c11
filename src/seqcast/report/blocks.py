"""What a page is made of. The template draws each block by the name of its class."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from seqcast.report.style import Figure


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Note(Text):
    """Something that the reader must not miss."""


@dataclass(frozen=True)
class Small(Text):
    pass


@dataclass(frozen=True)
class Code(Text):
    pass


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]


@dataclass(frozen=True)
class Facts:
    facts: dict[str, str]


@dataclass(frozen=True)
class Grid:
    """A table. Its first `words` columns hold text, and the rest numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1
    marked: int | None = None


@dataclass(frozen=True)
class Chart:
    name: str
    figure: Figure
    title: str = ""
    caption: str = ""


@dataclass(frozen=True)
class SeriesChart:
    """A chart that follows the page's series picker."""

    name: str
    view_label: str = ""


@dataclass(frozen=True)
class Row:
    """Charts side by side, where there is room."""

    charts: Sequence[Chart]
    is_narrow: bool = False


@dataclass(frozen=True)
class Folded:
    title: str
    blocks: Sequence[Block]


type Block = Text | Bullets | Facts | Grid | Chart | SeriesChart | Row | Folded


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class View:
    """One thing that a `SeriesChart` can show."""

    label: str
    figure: Figure
    caption: str = ""


@dataclass(frozen=True)
class Tile:
    value: str
    meaning: str


@dataclass(frozen=True)
class Opening:
    """The answer, before any detail. `tone` is good, plain or bad."""

    headline: str
    tone: str
    blocks: Sequence[Block]
    tiles: Sequence[Tile] = ()


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    sections: Sequence[Section]
    opening: Opening | None = None
    series: list[dict[str, object]] = field(default_factory=list)
    """The picker's entries, with their figures already packed."""

"""Write a result as one page that needs no network."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from seqcast.errors import InputError
from seqcast.report.blocks import Page
from seqcast.report.packing import Packer
from seqcast.report.style import THEME
from seqcast.store.atomic import PathLike, atomic_file
from seqcast.tables import Source

_TEMPLATES = Environment(
    loader=PackageLoader("seqcast.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_report(result: Any, path: PathLike, command: str | None = None) -> None:
    """Write the page of what `backtest` or `evaluate` returned. `command` is what repeats the run."""
    packer = Packer()
    # Each kind is imported only for its own page: the other's libraries take seconds to load.
    if hasattr(result, "by_step"):
        from seqcast.report.forecast_page import backtest_page

        page = backtest_page(result, command, packer)
    elif hasattr(result, "confusion"):
        from seqcast.report.track_page import evaluation_page

        page = evaluation_page(result, command)
    else:
        kind = type(result).__name__
        raise InputError(f"A report needs the result of seqcast.backtest or seqcast.evaluate, not a {kind}.")
    _write(page, packer, path)


def write_prediction_report(
    model: Any,
    source: Source,
    predicted: pl.DataFrame,
    path: PathLike,
    notices: Sequence[str] = (),
    **reading_flags: Any,
) -> None:
    """Write the page of what a saved model `predicted` from `source`."""
    packer = Packer()
    if hasattr(model, "spec"):
        from seqcast.report.forecast_page import prediction_page

        page = prediction_page(model, model.read(source, **reading_flags), predicted, notices, packer)
    else:
        from seqcast.report.track_page import classes_page

        page = classes_page(model, predicted, notices)
    _write(page, packer, path)


def _write(page: Page, packer: Packer, path: PathLike) -> None:
    figures: dict[str, Any] = {}

    def register(name: str, figure: Any) -> str:
        figures[name] = packer.pack(figure)
        return name

    html = _TEMPLATES.get_template("page.html").render(
        page=page,
        register=register,
        figures=lambda: packer.to_json(theme=THEME, charts=figures, series=page.series),
        plotly=_plotly_script(),
    )
    with atomic_file(path) as scratch:
        scratch.write_text(html, encoding="utf-8", errors="replace")


def _plotly_script() -> str:
    """Found without importing Plotly, which would take longer than the rest of the page."""
    package = find_spec("plotly")
    assert package and package.origin
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_text(encoding="utf-8")

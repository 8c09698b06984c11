"""Flags that several commands share."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

type Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def columns(flag: str, meaning: str, name: str | None = None, required: bool = False) -> Decorator:
    """A flag that is repeated, once for each column: real names hold commas."""
    names = (flag, name) if name else (flag,)
    return click.option(*names, multiple=True, required=required, metavar="COL", help=f"{meaning} Repeatable.")


def _settings(_context: click.Context, _flag: click.Parameter, entries: tuple[str, ...]) -> dict[str, str]:
    for entry in entries:
        if "=" not in entry:
            raise click.BadParameter(f"{entry!r} is not NAME=VALUE, as in --set seq2seq.dropout=0.1")
    return {name.strip(): value for name, _, value in (entry.partition("=") for entry in entries)}


class _Path(click.Path):
    """Shells leave the ~ of --out=~/x alone. Readers expand it, so every check and write must see the same path."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(os.path.expanduser(value), param, ctx)  # noqa: PTH111 (Path's raises for ~$book.xlsx)


PATH = _Path(path_type=Path)

file_flags = together(
    click.option("--time", metavar="COL", help="The time column, if it is not found."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet, if not the one with the data."),
    click.option("--encoding", metavar="NAME", help="The text encoding, if it is not found."),
)
value_flags = together(
    click.option("--date-order", metavar="dmy|mdy|ymd", help="For dates that can be read both ways."),
    click.option("--missing", multiple=True, metavar="[COL=]VALUE", help="A value that means missing. Repeatable."),
    click.option("--not-missing", multiple=True, metavar="[COL=]VALUE", help="A value to keep as real. Repeatable."),
)
series_flags = together(
    columns("--angle", "An input in degrees, such as a wind direction."),
    click.option("--resample", metavar="STEP", help="Gather the rows into longer steps, such as 1h."),
    click.option("--aggregate", default="mean", metavar="mean|sum|last", help="How --resample gathers them."),
    click.option("--holidays", metavar="CODE", help="A country or an exchange, such as CN or XNYS."),
)
coordinate_flags = together(
    click.option("--lat", metavar="COL", help="The latitude column of tracks, if it is not found."),
    click.option("--lng", metavar="COL", help="The longitude column of tracks, if it is not found."),
)
training_flags = together(
    click.option(
        "--set",
        "settings",
        multiple=True,
        callback=_settings,
        metavar="NAME=VALUE",
        help="A setting, as member.name=value, or by its bare name when one model is named. Repeatable.",
    ),
    click.option("--seed", type=int, default=0, help="The same seed gives the same numbers."),
    click.option("--device", default="auto", metavar="NAME", help="auto, cpu, cuda or mps."),
)
out_folder = click.option(
    "--out", type=PATH, default="seqcast-out", show_default=True, metavar="DIR", help="The folder for the results."
)
script_flags = together(
    click.option("--quiet", is_flag=True, help="Print no progress, notices or summary."),
    click.option("--json", "as_json", is_flag=True, help="Print the result as JSON."),
)

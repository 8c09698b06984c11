"""`seqcast inspect`."""

from pathlib import Path
from typing import Any

import click

from seqcast.cli import flags
from seqcast.cli.results import protect, write_table
from seqcast.cli.terminal import Terminal, console, grid
from seqcast.errors import InputError

EXAMPLE = """\b
Examples:
  seqcast inspect wind.csv --out clean.csv
  seqcast inspect seqcast-out/model.seqcast"""


@click.command(epilog=EXAMPLE)
@click.argument("path", metavar="FILE_OR_MODEL", type=flags.PATH)
@flags.columns("--id", "A column that tells series or tracks apart.")
@click.option("--out", type=flags.PATH, metavar="CLEAN.csv", help="Write the table as it was understood.")
@flags.together(flags.file_flags, flags.coordinate_flags, flags.value_flags, flags.series_flags, flags.script_flags)
def inspect(
    path: Path, out: Path | None, lat: str | None, lng: str | None, quiet: bool, as_json: bool, **reading: Any
) -> None:
    """Show how a file is understood, or what a model is and what it was trained on."""
    from seqcast.store.model_file import looks_like_model

    protect([path], out)
    terminal = Terminal(quiet, as_json)
    if looks_like_model(path):
        if out:
            raise InputError(f"{path} is a model, and holds no table to write. Drop --out.")
        return _inspect_model(path, terminal)

    from seqcast.cli import inspect_table
    from seqcast.tables import ReadOptions, read_table
    from seqcast.tracks.sniffing import holds_tracks

    options, shows = ReadOptions(**reading), not (quiet or as_json)
    if lat or lng or holds_tracks(path, options):
        from seqcast.cli import inspect_tracks

        tracks = inspect_tracks.inspect_tracks(path, options, lat, lng)
        if out:
            write_table(tracks.table(), out)
        if shows:
            return inspect_tracks.show_tracks(tracks, path, console())
        return terminal.finish(inspect_tracks.describe_tracks(tracks, path))
    table = read_table(path, options)
    if out:
        write_table(table.frame.sort("time", maintain_order=True), out)
    if shows:
        return inspect_table.show_table(table, console())
    return terminal.finish(inspect_table.describe_table(table))


def _inspect_model(path: Path, terminal: Terminal) -> None:
    from seqcast.loading import load

    model = load(path)
    facts = model.describe()
    lines = [grid(None, facts.items(), text_columns=2)]
    try:
        header, *layers = model.summary().rows()
    except InputError:  # It has no network.
        return terminal.finish(facts, *lines)
    as_json = facts | {"layers": [dict(zip(header, layer, strict=True)) for layer in layers]}
    return terminal.finish(as_json, *lines, "", grid(header, layers, text_columns=3))

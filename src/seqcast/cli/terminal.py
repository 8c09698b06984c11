"""Results go to standard output; progress and notices go to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from seqcast.training import progress

if TYPE_CHECKING:
    from rich.console import Console


def console(stderr: bool = False) -> Console:
    """One that reads no markup in users' text, and folds no lines in a pipe."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 10_000
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


@dataclass(frozen=True)
class Terminal:
    quiet: bool = False
    as_json: bool = False

    @contextmanager
    def progress(self) -> Iterator[None]:
        if self.quiet or not sys.stderr.isatty():
            yield
            return
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        parts = TextColumn("{task.description:<30}"), BarColumn(), TimeElapsedColumn()
        with Progress(*parts, console=console(stderr=True), transient=True, refresh_per_second=5) as bar:
            task = bar.add_task("starting", total=1)

            def show(name: str, done: int, total: int) -> None:
                bar.update(task, description=name, completed=done, total=total + 1)

            with progress.listener.set(show):
                yield

    def notices(self, notices: Iterable[object]) -> None:
        for notice in () if self.quiet else notices:
            click.echo(f"Note: {notice}", err=True)

    def finish(self, as_json: object, *lines: object) -> None:
        """End a command with `as_json` if that was asked for, and otherwise with text or Rich tables."""
        if self.as_json:
            click.echo(json.dumps(as_json, ensure_ascii=False, indent=2, default=str))
        elif not self.quiet:
            screen = console()
            for line in lines:
                screen.print(line, soft_wrap=isinstance(line, str))


def grid(header: Sequence[str] | None, rows: Iterable[Sequence[str]], text_columns: int = 1) -> object:
    """A table whose columns after the first `text_columns` hold numbers."""
    from rich import box
    from rich.table import Table

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD if header else None, show_header=bool(header), show_edge=False, pad_edge=False)
    for index, name in enumerate(header or [""] * len(rows[0])):
        table.add_column(name, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    return table


def printable(text: object) -> str:
    """Text from a file, without a terminal's escape codes."""
    return "".join(letter if letter.isprintable() or letter.isspace() else "?" for letter in str(text))


def show_findings(screen: Console, facts: Mapping[str, Any], verb: str) -> None:
    """The `repairs`, `notices` and suggested `command` that end an inspection."""
    sections = {
        "Repairs": facts["repairs"] or ["None."],
        "Notices": facts["notices"],
        f"To {verb}, start from": [*filter(None, [facts["command"]])],
    }
    for title, lines in sections.items():
        if lines:
            screen.print(f"\n{title}", style="bold")
        for line in lines:
            screen.print(f"  {printable(line)}", soft_wrap=True)


def score_table(scores: Mapping[str, Mapping[str, Any]], columns: Mapping[str, tuple[str, str]]) -> object:
    """`columns` maps a metric's key to its heading and its format."""
    rows = (
        [name, *("" if one.get(key) is None else format(one[key], form) for key, (_, form) in columns.items())]
        for name, one in scores.items()
    )
    return grid(["model", *(heading for heading, _ in columns.values())], rows)

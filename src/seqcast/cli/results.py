"""The files that a command leaves behind."""

import json
import os
import shlex
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqcast.errors import InputError
from seqcast.store.atomic import atomic_file, atomic_folder
from seqcast.store.results import RESULTS, is_result
from seqcast.training.progress import stage

if TYPE_CHECKING:
    import polars as pl


def protect(inputs: list[Path], *outputs: Path | None) -> None:
    """Refuse to write over an input or another output, under whatever name."""
    taken = set[Path]()
    for output in filter(None, outputs):
        # Resolved as the write will be: absent/../data.csv does not exist, and yet leads to data.csv.
        target = output.resolve()
        if target.exists() and any(_is_part_of(one, output) for one in inputs if one.exists()):
            raise InputError(f"{output} is an input of this command, and would be overwritten. Choose another --out.")
        if target in taken:
            raise InputError(f"Two results would go to {output}. Give each a name of its own.")
        taken.add(target)


def _is_part_of(source: Path, output: Path) -> bool:
    target, folder = output.resolve(), output.parent.resolve()
    is_inside = target.is_file() and any(place.is_relative_to(source.resolve()) for place in (target, folder))
    return source.samefile(target) or (is_inside and not is_result(folder / output.name))


def check_folder(out: Path, source: Path, others: Collection[str]) -> None:
    """Fail before the training, not after it. `others` are the other command's tables, which a run clears away."""
    protect([source], *(out / name for name in RESULTS))
    nearest = next(folder for folder in (out, *out.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that can be written to. Choose another --out.")
    for name in RESULTS:
        if (out / name).is_dir():
            raise InputError(f"{out / name} is a folder, where a result would go. Choose another --out.")
    holds_a_run = (out / "model.seqcast").exists() or (out / "scores.json").exists()
    for name in others:
        if (out / name).exists() and not holds_a_run:
            raise InputError(f"{out / name} would be deleted as a stale result. Move it, or choose another --out.")


def write_results(out: Path, result: Any, tables: Mapping[str, pl.DataFrame], command: str | None = None) -> list[str]:
    """Write a `Backtest` or an `Evaluation` with its tables, all or nothing. Returns the files' names."""
    from seqcast.report.page import write_report
    from seqcast.tables import write_csv

    with atomic_folder(out, RESULTS) as scratch:
        with stage("write", result.seconds):
            for name, table in tables.items():
                write_csv(table, scratch / name)
            result.model.save(scratch / "model.seqcast")
        with stage("report", result.seconds):
            write_report(result, scratch / "report.html", command=command or shlex.join(["seqcast", *sys.argv[1:]]))
        scores = json.dumps(result.to_json(), ensure_ascii=False, indent=2, allow_nan=False)
        (scratch / "scores.json").write_text(scores + "\n", encoding="utf-8")
        return [name for name in RESULTS if (scratch / name).exists()]


def write_table(table: pl.DataFrame, out: Path) -> None:
    from seqcast.tables import write_csv

    with atomic_file(out) as scratch:
        write_csv(table, scratch)

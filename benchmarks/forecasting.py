"""seqcast and its peers on the same cutoffs, in one run: error, band coverage, seconds and peak memory.

seqcast's seconds are its whole command's. A peer's leave out imports and reading. Each job is TASK:CONTENDER,
where either may be a list joined by commas, and the tasks may be `main`, `more` or `all`.
"""

import argparse
import runpy
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import polars as pl
from measure import SEQCAST, header, measure, row
from tasks import DATA, MAIN, MORE, TASKS

import seqcast
from seqcast.forecasting.panel import Panel, reading_span
from seqcast.forecasting.period import Period

HERE = Path(__file__).parent
PEERS = ("ridge", "chronos-2", "nhits", "lstm")
RECIPES = {"index": "next_day_index.py", "wind": "day_ahead_wind.py"}
GROUPS = {"main": MAIN, "more": MORE, "all": TASKS}


class Bench:
    """One task's test forecasts, as seqcast defines them, and the runs on them."""

    def __init__(self, name, folder):
        self.name, self.task, self.folder = name, TASKS[name], folder
        task = self.task
        spec = seqcast.Forecaster(task.target, task.horizon, known=task.known, id=task.id).spec
        self.table = table = spec.read(DATA / task.file)
        layout = spec.layout(table, table.positions.max())
        period = Period.of(table, layout, task.test_start, task.test_end, task.stride)
        self.truth, self.baselines = period.truth(table, layout, None)
        first, last = reading_span(table, layout.targets)
        panel = Panel.of(table, layout, np.full_like(first, first.min()), np.full_like(last, last.max()))
        values = np.stack([panel.values[:, start : start + panel.lengths[0]] for start in panel.starts])
        windows = np.stack([period.series, period.cutoffs - first.min()], axis=1)
        np.savez(
            folder / "task.npz",
            values=values,
            windows=windows,
            targets=len(task.target),
            horizon=task.horizon,
        )

    def run(self, contender):
        """Forecasts by column name, seconds, peak MB, and the seconds of one predict."""
        if contender in self.baselines:
            return {"forecast": self.baselines[contender]}, None, None, None
        if contender in PEERS:
            _, memory = measure(sys.executable, HERE / "peers.py", contender, "task.npz", "peer.npz", cwd=self.folder)
            outputs = dict(np.load(self.folder / "peer.npz"))
            return outputs, float(outputs["seconds"]), memory, np.median(outputs.get("predictions", 0))
        flags = self._recipe_flags() if contender == "recipe" else ["--model", contender]
        seconds, memory = measure(SEQCAST, *self.task.command(), *flags, "--out", self.folder)
        written = pl.read_csv(self.folder / "backtest.csv", infer_schema_length=None)
        shape = self.truth.actual.shape
        np.testing.assert_allclose(written["actual"].to_numpy().reshape(shape), self.truth.actual)
        outputs = {name: written[name].to_numpy().reshape(shape) for name in ("forecast", "lower_80", "upper_80")}
        return outputs, seconds, memory, self._time_predict() if contender == "auto" else None

    def _recipe_flags(self):
        recipe = runpy.run_path(HERE.parent / "examples" / RECIPES[self.name])
        settings = [part for name, value in recipe["SETTINGS"].items() for part in ("--set", f"{name}={value}")]
        inputs = ["--past-all"] if self.name == "index" else []
        return ["--model", recipe["MODEL"], "--lookback", recipe["LOOKBACK"], *settings, *inputs]

    def _time_predict(self):
        model, frame = seqcast.load(self.folder / "model.seqcast"), self.table.frame
        if self.task.known:
            measured = pl.int_range(pl.len()) < pl.len() - self.task.horizon
            frame = frame.with_columns(pl.when(measured).then(name).alias(name) for name in self.task.target)
        return np.median(timeit.repeat(lambda: model.predict(frame), number=1, repeat=30))


def compare(name, contenders):
    """Print a task's rows, and return each seqcast model's error over the best rival's."""
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(name, Path(folder))
        runs = {one: bench.run(one) for one in [*contenders, *bench.baselines] if one != "recipe" or name in RECIPES}
    errors = {one: bench.truth.score(outputs["forecast"])["mae"] for one, (outputs, *_) in runs.items()}
    rival = min(error for one, error in errors.items() if one in PEERS or one in bench.baselines)
    for one, (outputs, seconds, memory, predict) in runs.items():
        band = bench.truth.coverage(outputs["lower_80"], outputs["upper_80"]) if "lower_80" in outputs else None
        figures = [(errors[one], ".5g"), (errors[one] / rival, ".3f"), (band, ".0%"), (seconds, ".1f")]
        figures += [
            (seconds and seconds / runs["auto"][1], ".1f"),
            (memory, ".0f"),
            (predict and 1000 * predict, ".1f"),
        ]
        row(name, one, *(format(value, form) if value else "" for value, form in figures))
    return {one: errors[one] / rival for one in ("auto", "best") if one in errors}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=[f"all:best,recipe,{','.join(PEERS)}"], metavar="TASK:CONTENDER")
    plan = {}
    for job in parser.parse_args().jobs:
        tasks, _, contenders = job.partition(":")
        for name in (name for group in tasks.split(",") for name in GROUPS.get(group, [group])):
            plan.setdefault(name, {"auto": None}).update(dict.fromkeys(filter(None, contenders.split(","))))
    header(
        "task",
        "model",
        "MAE",
        "over best rival",
        "80% band",
        "seconds",
        "over auto's",
        "peak MB",
        "predict ms",
    )
    ratios = {name: compare(name, list(contenders)) for name, contenders in plan.items()}
    header("tasks", "model", "geometric mean of MAE over the best rival's")
    for group in ("main", "more"):
        for model in ("auto", "best"):
            if found := [ratios[name][model] for name in GROUPS[group] if model in ratios.get(name, {})]:
                row(f"{len(found)} {group}", model, f"{np.exp(np.log(found).mean()):.3f}")


if __name__ == "__main__":
    main()

"""The parts that the forecast and track pages share."""

from collections.abc import Mapping, Sequence
from typing import Any

from seqcast.nets.probe import Summary
from seqcast.report import learning_charts, words
from seqcast.report.blocks import Block, Bullets, Chart, Code, Facts, Folded, Grid, Row, Section, Small, Text
from seqcast.report.style import Figure
from seqcast.training.history import History
from seqcast.verdict import Verdict

LITTLE_WEIGHT = 0.15
"""A network with less of the blend than this explains little of the result."""

type Columns = Mapping[str, tuple[str, str]]
"""For each score, its heading and its format."""


def headline(verdict: Verdict, subject: str) -> tuple[str, str]:
    """The verdict in a few words, and its tone."""
    if verdict.skill_high is None:
        return f"The test is too small to judge {subject}.", "plain"
    if verdict.beats_baseline:
        return f"{subject.capitalize()} beat the obvious guess.", "good"
    if verdict.skill_high < 0:
        return f"{subject.capitalize()} did worse than the obvious guess.", "bad"
    return f"{subject.capitalize()} did no better than the obvious guess.", "plain"


def score_grid(
    scores: Mapping[str, Mapping[str, Any]],
    roles: Mapping[str, str],
    weights: Mapping[str, float],
    columns: Columns,
) -> Grid:
    """A row for each name in `roles`, of which the first is the chosen model."""
    ours = scores[next(iter(roles))]
    shown = {key: column for key, column in columns.items() if ours.get(key) is not None}
    is_blend = next(iter(roles)) not in weights
    rows = [
        [
            words.spaced(name),
            role,
            *([words.formatted(weights.get(name), ".0%")] if is_blend else []),
            *(words.formatted(scores[name].get(key), spec) for key, (_, spec) in shown.items()),
        ]
        for name, role in roles.items()
    ]
    header = [
        "Model",
        "What it is",
        *(["Weight"] if is_blend else []),
        *(title for title, _ in shown.values()),
    ]
    return Grid(header, rows, words=2, marked=0)


def importance(figure: Figure, inputs: int, explanation: str) -> list[Block]:
    if not inputs:
        return []
    blocks: list[Block] = [Text(explanation), Chart("importance", figure)]
    if inputs > learning_charts.MOST_INPUTS:
        blocks.append(Small(f"These are the first {learning_charts.MOST_INPUTS} of {inputs:,}."))
    return blocks


def training(histories: Mapping[str, History], summaries: Mapping[str, Summary]) -> Section:
    charts = [
        Chart(f"loss-{name}", learning_charts.loss(history), name, _stop(history))
        for name, history in histories.items()
        if history.steps
    ]
    layers = [_layers(name, summary.rows()) for name, summary in summaries.items()]
    explanation = Text(
        "Loss is a network's error as it learns. Validation loss is measured on data that it does not learn "
        "from, so it shows when more training stops helping."
    )
    return Section("How the networks learnt", [explanation, Row(charts), *layers] if charts else layers)


def data(facts: dict[str, str], repairs: Sequence[str], notices: Sequence[str]) -> Section:
    blocks: list[Block] = [Facts({name.capitalize(): fact for name, fact in facts.items()})]
    blocks += [Text("These repairs were made:"), Bullets(repairs)] if repairs else [Text("The data needed no repairs.")]
    if notices:
        blocks += [Text("Also worth knowing:"), Bullets(notices)]
    return Section("The data and the model", blocks)


def repeat(command: str) -> Section:
    return Section("To repeat this run", [Code(command)])


def _stop(history: History) -> str:
    if history.diverged:
        return "Training broke down, so this network is not used."
    if history.best_step == 0:
        return "Training never improved on the start, so none of it was kept."
    return f"Kept as it was at step {history.best_step:,} of {history.steps[-1]:,}."


def _layers(name: str, rows: list[tuple[str, str, str, str]]) -> Folded:
    grid = Grid([title.capitalize() for title in rows[0]], rows[1:], words=2, marked=len(rows) - 2)
    return Folded(f"The layers of {name} ({rows[-1][-1]} parameters)", [grid])

"""The page of a track classifier's test, and of new tracks that it labelled."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from seqcast.report import path_chart, repeating, sections, style, track_charts, words
from seqcast.report.blocks import Block, Chart, Grid, Note, Opening, Page, Row, Section, Small, Text, Tile
from seqcast.tracks.result import Drawing, Evaluation

if TYPE_CHECKING:
    from seqcast.tracks.classifier import TrackClassifier

SUREST = 20
ROLES = {
    "auto": "a blend of the models below",
    "trees": "boosted trees",
    "transformer": "a transformer network",
    "lstm": "an LSTM network",
    "classic": "the classic transformer",
    "majority": "the commonest class",
}
LEADS = {
    "hit": "These test tracks got the right class with the most confidence.",
    "miss": "These test tracks were judged most wrongly. Their labels may be worth a second look.",
}
SCORES = {
    "accuracy": ("Accuracy", ".1%"),
    "macro_f1": ("Macro F1", ".3f"),
    "roc_auc": ("ROC AUC", ".3f"),
    "average_precision": ("Average precision", ".3f"),
    "log_loss": ("Log loss", ".3f"),
}


def evaluation_page(result: Evaluation, command: str | None) -> Page:
    parts = [
        _answers(result),
        _thresholds(result),
        _scores(result),
        _curves(result),
        _features(result),
        _paths(result, "hit", "The surest hits", result.hits),
        _paths(result, "miss", "The worst misses", result.misses),
        sections.training(result.histories, result.summaries),
        sections.data(result.model.describe(), [*map(str, result.repairs)], result.notices),
        sections.repeat(command or _python_call(result)),
    ]
    kinds = words.listed([f"“{name}”" for name in result.classes], 5)
    title = "Telling tracks apart" if result.positive is None else f"Finding “{result.positive}” tracks"
    return Page(title, f"Classes {kinds} · from {result.source}", parts, _opening(result))


def classes_page(model: TrackClassifier, predicted: pl.DataFrame, notices: Sequence[str]) -> Page:
    """`predicted` has the ids, `label`, `predicted`, and then a probability for each class."""
    names, positive = model.classes, model.fitted.blend.positive
    ids, chances = predicted.columns[: -len(names) - 2], predicted.columns[-len(names) :]
    judged = predicted.drop_nulls("predicted")
    counts = judged["predicted"].cast(pl.String).value_counts(sort=True, name="tracks")
    blocks: list[Block] = [Chart("classes", style.ranking(dict(counts.head(30).iter_rows()), "Tracks", ",d"))]
    if skipped := len(predicted) - len(judged):
        blocks.append(Note(f"{words.counted(skipped, 'track')} had no usable point, and got no class."))
    chance = pl.max_horizontal(chances) if positive is None else pl.col(chances[positive])
    surest = judged.sort(chance, descending=True, maintain_order=True).head(SUREST)
    rows = [
        [" · ".join(map(str, key)), str(said), f"{probability:.1%}"]
        for key, said, probability in zip(
            surest[ids].iter_rows(), surest["predicted"], surest.select(chance).to_series(), strict=True
        )
    ]
    title = "The surest tracks" if positive is None else f"The tracks most likely to be “{names[positive]}”"
    parts = [
        Section("Tracks by class", blocks),
        Section(title, [Grid(["Track", "Class", "Probability"], rows)]),
        sections.data(model.describe(), notices, ()),
    ]
    return Page(f"Classes for {words.counted(len(predicted), 'track')}", "Given by a saved model", parts)


def _opening(result: Evaluation) -> Opening:
    ours, majority = result.scores[result.name], result.scores[result.majority_verdict.baseline]
    headline, tone = sections.headline(result.majority_verdict, "the classifier")
    if tone == "good" and not result.verdict.beats_baseline and [*result.weights] != ["trees"]:
        headline, tone = "The classifier beat the obvious guess, but not a simpler model.", "plain"
    tiles = [
        Tile(words.formatted(ours["accuracy"], ".1%"), "of test tracks got the right class"),
        Tile(words.formatted(majority["accuracy"], ".1%"), "right by always guessing the commonest class"),
    ]
    if result.positive is None:
        tiles.append(Tile(words.formatted(ours["macro_f1"], ".2f"), "macro F1, in which all classes count alike"))
    else:
        tiles[:0] = [
            Tile(words.formatted(ours["recall"], ".0%"), f"of “{result.positive}” tracks were caught"),
            Tile(words.formatted(ours["precision"], ".0%"), "of its flags were right"),
        ]
    return Opening(headline, tone, [Text(result.sentence), Small(result.split)], tiles)


def _answers(result: Evaluation) -> Section:
    right = sum(row[number] for number, row in enumerate(result.confusion))
    text = (
        f"It got {right:,} of {result.counts['test']:,} test tracks right. They lie on the diagonal of this "
        "confusion matrix, and every other cell counts one kind of mistake."
    )
    chart = Chart("confusion", track_charts.confusion(result), caption="Darker means more of that row's tracks.")
    return Section("Right and wrong answers", [Text(text), chart])


def _thresholds(result: Evaluation) -> Section:
    if (table := result.thresholds) is None:
        return Section("", [])
    rows = [
        [
            f"{row['threshold']:.3g}" + (" (in use)" if row["chosen"] else ""),
            f"{row['flagged']:,}",
            words.formatted(row["precision"], ".0%"),
            words.formatted(row["recall"], ".0%"),
        ]
        for row in table.iter_rows(named=True)
    ]
    text = (
        f"A track is flagged when its probability of being “{result.positive}” reaches the threshold. "
        "A lower one catches more, with more false alarms. "
        f"The counts are out of {result.counts['test']:,} test tracks."
    )
    header = ["Threshold", "Flagged", "Flags that were right (precision)", "Caught (recall)"]
    return Section("How many to flag", [Text(text), Grid(header, rows, marked=table["chosen"].arg_max())])


def _scores(result: Evaluation) -> Section:
    order = sorted(result.scores, key=lambda name: (name != result.name, name in result.baselines))
    roles = {name: ("baseline: " if name in result.baselines else "") + ROLES.get(name, "") for name in order}
    weights = dict.fromkeys(order[1:-1], 0.0) | result.weights
    note = (
        "Macro F1 counts a rare class as much as a common one. ROC AUC and average precision say how well "
        "the tracks are ranked, whatever the threshold. Log loss punishes confident mistakes."
    )
    blocks: list[Block] = [
        Text("Higher is better, except for log loss."),
        sections.score_grid(result.scores, roles, weights, SCORES),
        Small(note),
    ]
    return Section("Every model and baseline", blocks)


def _curves(result: Evaluation) -> Section:
    each = "" if result.positive is not None else " Each class is set against all the others."
    subject = "the class that it chose" if result.positive is None else f"“{result.positive}”"
    curves = [
        Chart("roc", track_charts.roc(result), "ROC curve", f"Nearer the top left is better.{each}"),
        Chart(
            "precision",
            track_charts.precision_recall(result),
            "Precision and recall",
            "Nearer the top right is better.",
        ),
    ]
    calibration = Chart(
        "calibration",
        track_charts.calibration(result),
        "Do the probabilities mean what they say?",
        f"Tracks are grouped by the probability of {subject}. Dots on the line kept their promise. "
        "A small dot holds few tracks, and may stray by chance.",
    )
    return Section("How far to trust it", [Row(curves), calibration])


def _features(result: Evaluation) -> Section:
    text = (
        "Each kind of feature was shuffled among the test tracks in turn. The more the error rose, the more "
        "the classifier relies on it. Features that say the same thing can cover for each other."
    )
    blocks = sections.importance(track_charts.importance(result), len(result.importance), text)
    return Section("Which features mattered", blocks)


def _paths(result: Evaluation, kind: str, title: str, drawings: Sequence[Drawing]) -> Section:
    if not drawings:
        return Section(title, [Text("There were none in the test.")])
    # The attention of a network that had little say would explain nothing.
    has_say = result.weights.get("transformer", 0) >= sections.LITTLE_WEIGHT
    by_attention = has_say and path_chart.has_attention(drawings[0])
    charts = [
        Chart(
            f"{kind}-{number}",
            path_chart.path(one, by_attention),
            f"Track {one.id}",
            f"Truth: {one.label}. Said: {one.predicted} "
            f"({'over 99%' if one.probability > 0.99 else format(one.probability, '.0%')}).",
        )
        for number, one in enumerate(drawings)
    ]
    shade = "got more of the transformer's attention" if by_attention else "are faster, in km/h"
    text = f"{LEADS[kind]} Each is drawn to scale, with north at the top. Darker points {shade}."
    return Section(title, [Text(text), Row(charts, is_narrow=True)])


def _python_call(result: Evaluation) -> str:
    model = result.model
    roles = {"id" if name == "ids" else name: one for name, one in repeating.changed(model.roles).items()}
    own = {name: getattr(model, name) for name in ("positive", "threshold", "model", "seed")}
    asked = roles | own | {"settings": model.settings or None} | repeating.changed(model.options)
    return repeating.python_call("TrackClassifier", asked, "evaluate", None, {"test_start": result.test_start})

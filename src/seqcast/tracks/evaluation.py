"""Test a classifier on tracks that it has never seen, beside the baselines."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from seqcast.errors import InputError
from seqcast.tables import DateHint, Source, parse_stamps
from seqcast.tracks import explaining, learning, scores
from seqcast.tracks.classifier import TrackClassifier, fit_on
from seqcast.tracks.course import Course
from seqcast.tracks.examples import Examples, folds
from seqcast.tracks.fitted import Fitted
from seqcast.tracks.learning import Choices, Plan
from seqcast.tracks.result import MAJORITY, Evaluation
from seqcast.tracks.scores import Answers
from seqcast.training.progress import stage

TEST_FOLDS = 5
FEW_TO_SCORE = 10


def evaluate(classifier: TrackClassifier, source: Source, test_start: str | date | None = None) -> Evaluation:
    """Hold out about a fifth of the labelled tracks, or those from `test_start` on, and score them once.

    `classifier` only says what to fit, and stays as it is. The fitted one is the result's `model`.
    """
    seconds: dict[str, float] = {}
    course, plan = classifier.prepare(source, seconds)
    training, test, split = _split_at_random(course, plan) if test_start is None else _split_by_time(course, test_start)
    _check_split(course, training, test)
    choices = learning.choose(training, plan, seconds)
    with stage("test", seconds):
        tested = fit_on(course, training, choices, plan)
        answers = _answers(tested, training, test, choices, plan)
        ours = answers[plan.model]
        baselines = {name: answers[name] for name in (MAJORITY, "trees") if name != plan.model}
    with stage("explain", seconds):
        importance = explaining.importance(tested, test, plan.seed)
        hits, misses = explaining.drawings(tested, course.usable, test, ours)
    with stage("final fit", seconds):
        final = fit_on(course, course.examples, replace(choices, networks=tested.networks), plan)
        unlabelled = final.predict(course.tracks.take(course.unlabelled))
    names, blend = course.classes.names, tested.blend
    return Evaluation(
        name=plan.model,
        source=course.source,
        classes=names,
        positive=None if plan.aim.positive is None else names[plan.aim.positive],
        threshold=blend.threshold,
        scores={name: scores.score(one) for name, one in answers.items()},
        baselines=tuple(baselines),
        verdict=scores.judge(ours, baselines, test, plan.seed),
        majority_verdict=scores.judge(ours, {MAJORITY: answers[MAJORITY]}, test, plan.seed),
        split=split,
        test_start=None if test_start is None else str(test_start),
        counts={
            "training": len(training),
            "test": len(test),
            "unlabelled": len(unlabelled),
            "points": len(course.tracks.points),
        },
        confusion=ours.confusion().tolist(),
        roc=scores.roc_points(ours, names),
        precision_recall=scores.precision_recall_points(ours, names),
        calibration=scores.calibration_points(ours),
        thresholds=None if blend.threshold is None else scores.threshold_table(ours, blend.threshold),
        importance=importance,
        hits=hits,
        misses=misses,
        weights=blend.shares,
        histories={name: network.history for name, network in tested.networks.items()},
        summaries={name: network.summary() for name, network in tested.networks.items()},
        predictions=tested.table(course.usable.take(test.rows), ours.probabilities),
        unlabelled=unlabelled,
        model=classifier.with_fitted(final),
        repairs=course.repairs,
        notices=(*course.notices, *choices.notices, *_doubts(course, test, choices)),
        seconds=seconds,
    )


def _answers(tested: Fitted, training: Examples, test: Examples, choices: Choices, plan: Plan) -> dict[str, Answers]:
    """Of the model first, then of each member alone, and of the commonest class."""
    members = (
        tested.members
        if "trees" in tested.members
        else learning.learn(training, choices, ["trees"], plan) | tested.members
    )
    opinions = {name: member.log_probabilities(test.features, test.rows) for name, member in members.items()}
    answers = {}
    for name in (plan.model, *opinions):
        probabilities = choices.blends[name].probabilities(opinions)
        answers[name] = Answers(
            test.truth, probabilities, choices.blends[name].decide(probabilities), plan.aim.positive
        )
    shares = np.tile(training.class_counts / len(training), (len(test), 1))
    return answers | {MAJORITY: Answers(test.truth, shares, shares.argmax(axis=1), plan.aim.positive)}


def _split_at_random(course: Course, plan: Plan) -> tuple[Examples, Examples, str]:
    examples, group = course.examples, course.reading.group
    if examples.unit_count < 3:
        kind = "different tracks" if group is None else f"groups in {group!r}, counting those that share a track as one"
        raise InputError(
            f"There are only {examples.unit_count} {kind}, and training, validation and test need one each. "
            f"Add more{', or leave out --group' if group else ''}."
        )
    held = folds(examples, TEST_FOLDS, plan.seed)[0]
    training, test = examples.take(~held), examples.take(held)
    how = (
        "drawn at random within each class"
        if group is None
        else f"from {test.unit_count:,} groups of {group!r} that training never saw"
    )
    return training, test, f"Trained on {len(training):,} tracks, and tested on {len(test):,} others {how}."


def _split_by_time(course: Course, test_start: str | date) -> tuple[Examples, Examples, str]:
    examples, clock, text = course.examples, course.reading.time, str(test_start).strip()
    given = pl.Series([int(text) if text.isdigit() and len(text) < 19 else text])
    moment = parse_stamps(given, DateHint(earlier_order=clock.date_order if clock else None)).values.dt.epoch("us")[0]
    if moment is None:
        raise InputError(
            f"Cannot read --test-start {text!r} as a time. Write it like 2024-01-05 or '2024-01-05 13:30'."
        )
    starts = course.usable.facts["start"].gather(examples.rows)
    held = (starts >= moment).to_numpy()
    if held.all() or not held.any():
        first, last = starts.cast(pl.Datetime("us")).sort().gather([0, -1])
        raise InputError(
            f"--test-start {text} leaves no tracks on one side: they start from {first} to {last}. "
            "Choose a time between."
        )
    straddling = ~held & np.isin(examples.units, examples.units[held])
    training, test = examples.take(~held & ~straddling), examples.take(held)
    if training.unit_count < 2 and straddling.any():
        raise InputError(
            f"Nearly every group has tracks on both sides of --test-start {text}, and a group may not lie "
            "on both sides of a split. "
            "Leave out --group to test on later tracks, or --test-start to test on other groups."
        )
    split = f"Trained on {len(training):,} tracks, and tested on the {len(test):,} that start from {text} on."
    if straddling.any():
        split += f" {straddling.sum():,} earlier tracks were set aside: they share a group or path with those."
    return training, test, split


def _check_split(course: Course, training: Examples, test: Examples) -> None:
    for side, examples in (("training", training), ("test", test)):
        present = np.flatnonzero(examples.class_counts)
        if len(present) < 2 and (side == "training" or examples.classes == 2):
            counts = ", ".join(
                f"{name!r} has {count:,}"
                for name, count in zip(course.classes.names, course.examples.class_counts, strict=True)
            )
            raise InputError(
                f"The {side} tracks are all of the class {course.classes.names[present[0]]!r}, so nothing "
                f"can be scored. Of all the tracks, {counts}. "
                "Label more of the rarer class, in several groups and on both sides of any --test-start."
            )


def _doubts(course: Course, test: Examples, choices: Choices) -> list[str]:
    few = [
        f"{name} ({count})"
        for name, count in zip(course.classes.names, test.class_counts, strict=True)
        if count < FEW_TO_SCORE
    ]
    doubts = [f"The test holds few tracks of {', '.join(few)}, so the scores are rough."] if few else []
    if choices.trees.location:
        doubts.append(
            "Where a track lies helped in validation, so the model suits this region. "
            "To leave that out, add --set trees.location=no."
        )
    return doubts

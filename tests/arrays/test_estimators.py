import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score

import seqcast
from seqcast import InputError, SequenceClassifier, SequenceRegressor
from seqcast.arrays.learning import hold_out

KINDS = ["lstm", "attention", "transformer"]
SMALL = {"layers": 16, "dense": 16, "learning_rate": 0.01}


def ragged(count, seed=0):
    """The target is the first feature's last value, in units far from one."""
    rng = np.random.default_rng(seed)
    x = [rng.normal(1e6, 1e3, (steps, 2)) for steps in rng.integers(1, 14, count)]
    return x, np.array([one[-1, 0] for one in x])


@pytest.fixture(scope="module", params=KINDS)
def classifier(request):
    x, _ = ragged(200)
    labels = ["high" if one[:, 0].mean() > 1e6 else "低" for one in x]
    return SequenceClassifier(request.param, patch=3, steps=100, **SMALL).fit(x, labels)


def test_it_learns_text_labels_from_unequal_lengths(classifier):
    x, _ = ragged(200, seed=1)
    assert classifier.score(x, ["high" if one[:, 0].mean() > 1e6 else "低" for one in x]) > 0.85
    np.testing.assert_allclose(classifier.predict_proba(x).sum(axis=1), 1)
    assert classifier.describe()["classes"] == "high, 低"


def test_a_prediction_does_not_depend_on_the_rest_of_its_batch(classifier):
    x = [*ragged(12, seed=2)[0], np.full((100, 2), 1e6)]
    alone = np.concatenate([classifier.predict_proba([one]) for one in x])
    np.testing.assert_allclose(classifier.predict_proba(x), alone, atol=1e-5)


def test_saved_and_pickled_models_predict_the_same(classifier, tmp_path):
    x, _ = ragged(9)
    classifier.save(tmp_path / "model.seqcast")
    for twin in (seqcast.load(tmp_path / "model.seqcast"), pickle.loads(pickle.dumps(classifier))):
        np.testing.assert_array_equal(twin.predict_proba(x), classifier.predict_proba(x))
        np.testing.assert_array_equal(twin.predict(x), classifier.predict(x))
        assert twin.history == classifier.history
        assert (twin.model, twin.steps, twin.batch) == (classifier.model, 100, None)


def test_views_repeat_and_cover_only_real_steps(classifier):
    x, _ = ragged(9)
    assert classifier.activations(x, layer="output").shape == (9, 2)
    np.testing.assert_array_equal(classifier.activations(x, "encoder"), classifier.activations(x, "encoder"))
    with pytest.raises(InputError, match="'output'"):
        classifier.activations(x, layer="last")
    if classifier.model == "lstm":
        with pytest.raises(InputError, match="no attention"):
            classifier.attention(x)
    else:
        weights = classifier.attention(x)
        np.testing.assert_allclose(weights.sum(axis=1), 1, rtol=1e-5)
        assert (weights > 0).sum(axis=1).tolist() == [len(one) for one in x]


def test_attention_finds_a_signal_planted_at_one_step():
    x = np.random.default_rng(0).normal(size=(600, 8, 1))
    model = SequenceRegressor("transformer", steps=200, **SMALL).fit(x, x[:, 2, 0])
    assert model.attention(x).mean(axis=0).argmax() == 2


def test_three_samples_are_learnt_with_the_defaults():
    x = np.array([1, 2, 3]).reshape(3, 1, 1)
    np.testing.assert_allclose(SequenceRegressor().fit(x, [2, 4, 6]).predict(x), [2, 4, 6], atol=0.05)


def test_outputs_keep_their_shape_and_units_through_a_file(tmp_path):
    (x, y), (new_x, new_y) = ragged(300), ragged(50, seed=1)
    targets = np.stack([y, y * -1e-9, np.full(300, 7.0)], axis=1)[..., None]
    SequenceRegressor(patch=2, steps=np.int64(150), **SMALL).fit(x, targets).save(tmp_path / "model.seqcast")
    found = seqcast.load(tmp_path / "model.seqcast").predict(new_x)
    assert found.shape == (50, 3, 1)
    assert np.abs(found[:, :2, 0] / [1, -1e-9] - new_y[:, None]).mean(axis=0).max() < 150
    assert (found[:, 2] == 7).all()


def test_a_missing_value_can_be_the_signal():
    x, labels = np.random.default_rng(0).normal(size=(80, 4)), np.arange(80) % 2 * 5
    x[labels == 5, 1] = np.nan
    model = SequenceClassifier(steps=80, **SMALL).fit(pd.DataFrame(x), pd.Series(labels))
    assert model.predict(x).tolist() == labels.tolist()


def test_validation_chooses_short_patches_for_a_peak_that_falls_anywhere():
    x = np.random.default_rng(0).normal(size=(500, 40))
    model = SequenceRegressor(steps=300, **SMALL).fit(x[:400], x[:400].max(axis=1))
    assert model.settings_["patch"] == 1
    assert model.score(x[400:], x[400:].max(axis=1)) > 0.7


def test_noise_is_not_learnt():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(600, 5, 2)), rng.normal(size=600)
    model = SequenceRegressor(**SMALL).fit(x[:300], y[:300])
    assert model.score(x[300:], y[300:]) > -0.1
    assert model.history.steps[-1] < model.settings_["steps"]


def test_it_works_with_scikit_learn():
    x, y = ragged(90)
    regressor = SequenceRegressor(steps=60, **SMALL)
    assert is_regressor(regressor) and is_classifier(SequenceClassifier())
    assert clone(regressor).get_params() == regressor.get_params()
    assert cross_val_score(regressor, x, y, cv=2).min() > 0.5
    grid = {"learning_rate": np.array([1e-8, 0.01])}
    search = GridSearchCV(SequenceClassifier(steps=60, **SMALL), grid, cv=2, scoring="roc_auc").fit(x, y > 1e6)
    assert search.best_params_ == {"learning_rate": 0.01}
    assert search.predict(x).dtype == bool
    with pytest.raises(NotFittedError):
        regressor.predict(x)


def test_the_seed_decides_and_the_caller_is_left_alone(capfd):
    x, state = np.random.default_rng(0).normal(size=(50, 4, 2)), torch.get_rng_state()
    x.flags.writeable = False
    first, again, other = (
        SequenceRegressor(steps=20, dropout=0.2, seed=seed, **SMALL).fit(x, x[:, -1]).predict(x) for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any()
    assert torch.equal(state, torch.get_rng_state())
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("share", [0, 0.15, 0.5])
def test_each_class_keeps_samples_to_learn_from(share):
    classes = np.repeat(np.arange(6), [1, 2, 3, 7, 10, 200])
    held = np.bincount(classes, hold_out(classes, share))
    assert held.tolist() == [min(np.ceil(share * size), size // 2) for size in np.bincount(classes)]


X = np.arange(12.0).reshape(3, 2, 2)


@pytest.mark.parametrize(
    ("model", "x", "y", "cause"),
    [
        (SequenceRegressor(), [], [1], "shape"),
        (SequenceRegressor(), np.zeros((3, 2, 0)), [1, 2, 3], "empty"),
        (SequenceRegressor(), [1, 2, 3], [1, 2, 3], "Sample 0 has the shape"),
        (SequenceRegressor(), [X[0], [], X[1]], [1, 2, 3], "Sample 1 has no steps"),
        (SequenceRegressor(), [X[0], X[1, :, :1]], [1, 2], "not in their features"),
        (SequenceRegressor(), [["a"], ["b"]], [1, 2], "real numbers"),
        (SequenceRegressor(), np.where(X == 9, np.inf, X), [1, 2, 3], "Sample 2 holds an infinite"),
        (SequenceRegressor(), X * 1e300, [1, 2, 3], "too large"),
        (SequenceRegressor(), np.zeros((1, 100_001)), [1], "past the limit"),
        (SequenceRegressor(), X, [1, 2], "3 samples, but y has 2"),
        (SequenceRegressor(), X, [1, None, 3], "missing or infinite for sample 1"),
        (SequenceRegressor("gru"), X, [1, 2, 3], "one of lstm, attention, transformer"),
        (SequenceRegressor(dropout=2), X, [1, 2, 3], "dropout must be"),
        (SequenceRegressor("transformer", layers=30), X, [1, 2, 3], "heads divide"),
        (SequenceRegressor(device="tpu"), X, [1, 2, 3], "no device 'tpu'"),
        (SequenceClassifier(), X, ["a"] * 3, "two classes"),
        (SequenceClassifier(), X, pd.Series(["a", None, "b"]), "label of sample 1"),
        (SequenceClassifier(), X, [1, 2, 0.5], "SequenceRegressor"),
        (SequenceClassifier(), X, np.eye(3), "argmax"),
    ],
)
def test_bad_input_names_its_cause(model, x, y, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(x, y)


def test_other_features_are_refused_and_wild_values_give_finite_answers(classifier):
    with pytest.raises(InputError, match="2 features a step, and X has 3"):
        classifier.predict(np.zeros((1, 4, 3)))
    assert np.isfinite(classifier.predict_proba([[[1e300, np.nan]]])).all()


def test_reversed_views_are_learnt_from():
    x = np.random.default_rng(0).normal(size=(40, 4, 1))
    y = x[:, -1, 0].copy()
    assert SequenceRegressor(steps=2).fit(x[::-1], y[::-1]).predict(x[::-1]).shape == (40,)

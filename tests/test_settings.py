import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings, strategies

from seqcast import InputError
from seqcast.forecasting.members.networks import NetworkSettings
from seqcast.settings import by_member, configure, flatten

DEFAULTS = NetworkSettings()


@pytest.mark.parametrize(
    ("name", "given_value", "wanted"),
    [
        ("layers", "100, 20", (100, 20)),
        ("layers", "[100,20]", (100, 20)),
        ("layers", "(100,)", (100,)),
        ("layers", 32, (32,)),
        ("layers", np.array([100, 20]), (100, 20)),
        ("batch", np.int64(16), 16),
        ("dropout", " 0.2", 0.2),
        ("optimizer", "RMSprop", "rmsprop"),
        ("epochs", "None", None),
        ("difference", "yes", True),
        ("difference", False, False),
    ],
)
def test_text_and_typed_values_are_read(name, given_value, wanted):
    values = flatten(configure(DEFAULTS, {name: given_value}))
    assert values == flatten(DEFAULTS) | {name: wanted}
    assert type(values[name]) is type(wanted)


@pytest.mark.parametrize(
    ("name", "value", "allowed"),
    [
        ("batch", 0, "a whole number from 1 to 65,536"),
        ("batch", 2.5, "a whole number"),
        ("batch", True, "a whole number"),
        ("dropout", "nan", "a number from 0 to 0.95"),
        ("layers", "", "joined by commas"),
        ("layers", [8] * 17, "up to 16"),
        ("loss", "l3", "one of mae, mse, huber"),
        ("epochs", -1, "or none"),
        ("difference", "maybe", "true or false"),
    ],
)
def test_a_bad_value_is_told_what_is_allowed(name, value, allowed):
    with pytest.raises(InputError, match=f"{name} must be .*{allowed}"):
        configure(DEFAULTS, {name: value})


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'dropout'"):
        configure(DEFAULTS, {"drop_out": 0.1})


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    strategies.sampled_from(list(flatten(DEFAULTS))),
    strategies.text("0129.,e-[]none") | strategies.integers(-1, 70) | strategies.floats() | strategies.none(),
)
def test_any_value_is_refused_or_survives_json(name, value):
    changed = DEFAULTS
    with suppress(InputError):
        changed = configure(DEFAULTS, {name: value})
    assert configure(DEFAULTS, json.loads(json.dumps(flatten(changed), allow_nan=False))) == changed


def test_settings_go_to_their_members():
    assert by_member({"batch": 8, "lstm.dense": 4}, ["lstm"], "lstm") == {"lstm": {"batch": 8, "dense": 4}}
    assert by_member({"trees.rounds": 5}, ["linear", "trees"], "auto") == {
        "linear": {},
        "trees": {"rounds": 5},
    }
    with pytest.raises(InputError, match=r"as MEMBER\.batch"):
        by_member({"batch": 8}, ["linear", "trees"], "auto")
    with pytest.raises(InputError, match="Did you mean 'trees'"):
        by_member({"tree.rounds": 5}, ["linear", "trees"], "auto")

"""Rules that the tensor parts must always keep."""

import lightgbm
import numpy as np
import pytest
import torch

from seqcast.forecasting.blend import blend_weights
from seqcast.forecasting.members.forest import Forest
from seqcast.forecasting.members.lags import Lags
from seqcast.forecasting.window import fill


@pytest.mark.parametrize("seed", range(5))
def test_fill_interpolates_as_numpy_does(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(20, 2, 12)).astype(np.float32)
    values[rng.random(values.shape) < rng.random((20, 2, 1)) * 1.2] = np.nan
    for row, filled in zip(values.reshape(-1, 12), fill(torch.tensor(values)).flatten(0, 1), strict=True):
        seen = np.flatnonzero(~np.isnan(row))
        np.testing.assert_allclose(filled, np.interp(np.arange(12), seen, row[seen]) if len(seen) else 0, atol=1e-6)


def test_the_forest_predicts_as_lightgbm_does():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(5000, 4)).round(1).astype(np.float32)
    data = lightgbm.Dataset(rows, rows[:, 0] * rows[:, 1] + (rows[:, 2] > 0))
    booster = lightgbm.train({"verbosity": -1, "use_missing": False}, data, 20)
    forest = Forest()
    forest.plant([tree["tree_structure"] for tree in booster.dump_model()["tree_info"]])
    np.testing.assert_allclose(forest(torch.tensor(rows)), booster.predict(rows), atol=1e-5)


@pytest.mark.parametrize("short", [3, 10, 11, 40, 200])
def test_a_shorter_lookback_has_the_newest_features_of_a_longer_one(short):
    values, long = torch.randn(2, 300, generator=torch.Generator().manual_seed(0)), Lags(300, 10)
    torch.testing.assert_close(Lags(short, 10)(values[:, -short:]), long(values)[:, torch.tensor(long.ages) <= short])


def test_the_blend_mixes_what_helps_and_drops_what_does_not():
    noise = torch.randn(3, 500, 1, 4, generator=torch.Generator().manual_seed(0))
    forecasts = {"simple": noise[0], "other": noise[1], "useless": 3 + noise[2]}
    weights = blend_weights(forecasts, torch.zeros(500, 1, 4), ["simple"], seed=0)
    assert sum(weights.values()) == pytest.approx(1)
    assert 0.3 < weights["other"] < 0.7
    assert weights["useless"] == 0

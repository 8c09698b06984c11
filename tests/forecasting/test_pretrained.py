"""The pretrained member, on the smallest Chronos model."""

import numpy as np
import pytest
from polars.testing import assert_frame_equal
from series import brief, daily_cycle, hourly

import seqcast

chronos = pytest.importorskip("chronos")
SMALLEST = "amazon/chronos-bolt-tiny"
DATA = hourly(y=daily_cycle(800), z=daily_cycle(800, seed=1), weather=daily_cycle(800, seed=2))


def test_it_forecasts_the_right_steps_and_its_file_names_the_revision(tmp_path):
    asked = seqcast.Forecaster(["y", "z"], 12, gap=5, model="pretrained", settings={"model": SMALLEST, "context": 256})
    result = seqcast.backtest(asked, DATA)
    assert result.scores["pretrained"]["mae"] < 0.25 * result.scores["last_value"]["mae"]
    result.model.save(tmp_path / "model")
    loaded = seqcast.load(tmp_path / "model")
    assert_frame_equal(loaded.predict(DATA), result.forecast)
    name, revision = loaded.describe()["pretrained"].split(" at revision ")
    assert (name, len(revision)) == (SMALLEST, 40)


def test_best_blends_it_and_sees_nothing_after_the_cutoff():
    settings = brief("auto") | {"pretrained.model": SMALLEST, "pretrained.context": 128}
    asked = seqcast.Forecaster("y", 12, model="best", settings=settings)
    results = [seqcast.backtest(asked, hourly(y=daily_cycle(800) + jump * (np.arange(800) >= 720))) for jump in (0, 50)]
    assert sum(results[0].model.weights.values()) == pytest.approx(1)
    assert "pretrained" in results[0].scores
    assert_frame_equal(*(result.predictions.head(12).drop("actual") for result in results), abs_tol=1e-5)


def test_a_folder_with_a_model_that_reads_other_columns(tmp_path):
    shape = {"context_length": 64, "input_patch_size": 8, "input_patch_stride": 8, "output_patch_size": 8}
    config = chronos.chronos2.config.Chronos2CoreConfig(
        d_model=16,
        d_kv=8,
        d_ff=16,
        num_layers=1,
        num_heads=2,
        chronos_config=shape
        | {"quantiles": [tenth / 10 for tenth in range(1, 10)], "max_output_patches": 2, "use_reg_token": True},
        chronos_pipeline_class="Chronos2Pipeline",
    )
    chronos.Chronos2Model(config).save_pretrained(tmp_path)
    settings = {"model": str(tmp_path), "context": 64, "validation_cutoffs": 4}
    fitted = seqcast.Forecaster("y", 4, past="z", known="weather", model="pretrained", settings=settings).fit(DATA)
    data = DATA.with_columns(DATA["y"].clone().scatter(range(796, 800), None))
    stormy = data.with_columns(data["weather"].clone().scatter(range(796, 800), 30.0))
    assert not fitted.predict(data).equals(fitted.predict(stormy))


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(seqcast.InputError, match="could not be loaded"):
        seqcast.Forecaster("y", 4, model="pretrained", settings={"model": str(tmp_path)}).fit(DATA)

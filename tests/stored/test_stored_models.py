"""A model file from any release opens whole. These were made once, on generated data: never make them again."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import seqcast
from seqcast.store.model_file import FORMAT_VERSION

HERE = Path(__file__).parent
KINDS = {"forecaster", "track_classifier", "sequence_regressor", "sequence_classifier"}


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("format-*/*.seqcast")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_it_predicts_as_it_did_and_survives_saving_again(path, tmp_path):
    seqcast.load(path).save(tmp_path / "again.seqcast")
    expected = json.loads(path.with_suffix(".json").read_text())
    source = path.parent / expected["input"]
    for model in (seqcast.load(path), seqcast.load(tmp_path / "again.seqcast")):
        assert model.summary().parameters == expected["parameters"]
        if source.suffix == ".npy":
            predict = getattr(model, "predict_proba", model.predict)
            np.testing.assert_allclose(predict(np.load(source)), expected["predicted"], rtol=1e-3, atol=1e-4)
        else:
            predicted = model.predict(source).with_columns(pl.selectors.temporal().cast(pl.String))
            assert_frame_equal(
                predicted, pl.DataFrame(expected["predicted"]), check_dtypes=False, rel_tol=1e-3, abs_tol=2e-3
            )


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_has_a_file_of_each_kind(version):
    assert {path.stem.partition("-")[0] for path in (HERE / f"format-{version}").glob("*.seqcast")} == KINDS

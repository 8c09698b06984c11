import json

import numpy as np
import onnxruntime
import pytest
import torch

import seqcast


def test_a_regressor_takes_raw_values_with_gaps(tmp_path):
    x = np.random.default_rng(0).normal(500, 20, (30, 7, 2)).astype(np.float32)
    y = x[:, -1] * 3
    x[::3, 2, 1] = np.nan
    model = seqcast.SequenceRegressor(layers=(8, 6), patch=2, steps=20).fit(x, y)
    state = torch.get_rng_state()
    seqcast.export_onnx(model, tmp_path / "model.onnx")
    assert torch.equal(state, torch.get_rng_state())
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for rows in (1, 30):
        (found,) = session.run(["prediction"], {"sequences": x[:rows]})
        np.testing.assert_allclose(found, model.predict(x[:rows]), rtol=1e-5)


@pytest.mark.parametrize("kind", ["attention", "transformer"])
def test_a_classifier_of_unequal_lengths_ignores_the_padding(kind, tmp_path):
    rng = np.random.default_rng(0)
    x = [rng.normal(size=(steps, 1)).astype(np.float32) for steps in [*range(1, 11)] * 2]
    model = seqcast.SequenceClassifier(kind, layers=8, patch=3, steps=20).fit(x, ["up", "下"] * 10)
    seqcast.export_onnx(model, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    padded = np.stack([np.pad(one, ((0, 10 - len(one)), (0, 0)), constant_values=99) for one in x])
    (found,) = session.run(["probabilities"], {"sequences": padded, "lengths": np.array([*map(len, x)])})
    np.testing.assert_allclose(found, model.predict_proba(x), atol=1e-5)
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["up", "下"]

"""What must hold of a model trained on a GPU. Skipped without one."""

import numpy as np
import pytest
import torch
from polars.testing import assert_frame_equal
from series import MODELS, brief, daily_cycle, hourly

import seqcast
from seqcast.cli.main import run
from seqcast.generated.couriers import courier_orders

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
DATA = hourly(y=daily_cycle(), z=daily_cycle(seed=1), past=daily_cycle(seed=2), weather=daily_cycle(seed=3))
DATA = DATA.with_columns(DATA["y"].clone().scatter([*range(300, 320), *range(1188, 1200)], None))
DATA = DATA.with_columns(DATA["z"].clone().scatter(range(1188, 1200), None))


def allocations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0)


def forecaster(model, device):
    columns = {"past": "past", "known": "weather"}
    return seqcast.Forecaster(["y", "z"], 12, **columns, model=model, settings=brief(model), device=device)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", MODELS)
def test_a_forecaster_is_as_good_as_on_the_cpu_and_predicts_without_the_gpu(model, tmp_path):
    before, state = allocations(), torch.cuda.get_rng_state()
    on_cpu = seqcast.backtest(forecaster(model, "cpu"), DATA)
    assert allocations() == before
    on_gpu = seqcast.backtest(forecaster(model, "cuda"), DATA)
    assert (after := allocations()) > before
    assert on_gpu.scores[model]["mae"] == pytest.approx(on_cpu.scores[model]["mae"], rel=0.05)
    assert torch.equal(torch.cuda.get_rng_state(), state)
    on_gpu.model.save(tmp_path / "model")
    assert_frame_equal(seqcast.load(tmp_path / "model").predict(DATA), on_gpu.forecast)
    assert allocations() == after


@pytest.mark.parametrize("model", ["auto", "lstm", "transformer"])
def test_a_seed_repeats(model):
    assert_frame_equal(*(forecaster(model, "cuda").fit(DATA).predict(DATA) for _ in range(2)), check_exact=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", ["lstm", "transformer", "classic"])
def test_a_track_network_trains_and_its_file_predicts_the_same(model, tmp_path):
    points, before = courier_orders(300), allocations()
    fitted = seqcast.TrackClassifier(model=model, settings={"steps": 50}, device="cuda").fit(points)
    assert allocations() > before
    fitted.save(tmp_path / "model")
    assert_frame_equal(seqcast.load(tmp_path / "model").predict(points), fitted.predict(points))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", ["lstm", "attention", "transformer"])
def test_an_array_network_learns_from_unequal_lengths(model):
    random, before = np.random.default_rng(0), allocations()
    x = [random.normal(size=(steps, 2)) for steps in random.integers(1, 14, 600)]
    y = [one[:, 0].mean() > 0 for one in x]
    fitted = seqcast.SequenceClassifier(model, steps=200, device="cuda").fit(x[:400], y[:400])
    assert allocations() > before
    assert fitted.score(x[400:], y[400:]) > 0.85


def test_a_full_gpu_gets_advice(tmp_path, capfd):
    DATA.write_csv(tmp_path / "data.csv")
    command = ["forecast", str(tmp_path / "data.csv"), "--target", "past", "--horizon", "6", "--device", "cuda"]
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(1e-9)
    try:
        assert run([*command, "--model", "lstm", "--set", "layers=2048", "--out", str(tmp_path / "out")]) == 2
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert "--device cpu" in capfd.readouterr().err

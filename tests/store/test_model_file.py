import pickle
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

import seqcast
from seqcast.generated.wind import wind_farm
from seqcast.store import model_file
from seqcast.store.model_file import Saved, looks_like_model, read_model, write_model

ARRAYS = {"turned": np.arange(6.0).reshape(2, 3).T, "none": np.zeros((0, 2), np.int64), "one": np.array(True)}
SAVED = Saved("forecaster", {"name": "收盘价", "steps": [1, 2.5, None]}, ARRAYS)


@pytest.fixture
def path(tmp_path):
    write_model(SAVED, tmp_path / "model.seqcast")
    return tmp_path / "model.seqcast"


def assert_is_the_saved(found):
    assert (found.kind, found.state, found.arrays.keys()) == (SAVED.kind, SAVED.state, ARRAYS.keys())
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(found.arrays[name], array, strict=True)


def test_it_reads_back_equal_and_writes_the_same_bytes(path, tmp_path):
    assert_is_the_saved(read_model(path))
    write_model(read_model(path), tmp_path / "again.bin")
    assert (tmp_path / "again.bin").read_bytes() == path.read_bytes()
    (tmp_path / "table.csv").write_text("time,value\n")
    assert looks_like_model(tmp_path / "again.bin") and not looks_like_model(tmp_path / "table.csv")


def test_a_file_cut_anywhere_is_refused(path):
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(seqcast.InputError, match="cut short or altered"):
            read_model(path)


@pytest.mark.parametrize("bit", [1, 128])
def test_a_file_altered_anywhere_is_refused(path, bit):
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ bit]) + whole[place + 1 :])
        with pytest.raises(seqcast.InputError):
            read_model(path)


def test_a_newer_format_asks_for_an_upgrade(path):
    write_model(replace(SAVED, format=model_file.FORMAT_VERSION + 1), path)
    with pytest.raises(seqcast.InputError, match="Upgrade seqcast"):
        seqcast.load(path)


def test_a_pickle_is_not_run(path, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    path.write_bytes(pickle.dumps(Trap()))
    with pytest.raises(seqcast.InputError, match="not a seqcast model"):
        seqcast.load(path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("metadata", [None, {"format": "pt"}, {"seqcast": "[" * 100_000}, {"seqcast": "7"}])
def test_another_programs_safetensors_are_refused(path, metadata):
    safetensors.numpy.save_file({"weight": np.ones(3)}, path, metadata)
    with pytest.raises(seqcast.InputError, match="not a seqcast model"):
        seqcast.load(path)


@pytest.mark.parametrize("kind", ["forecaster", "track_classifier", "sequence_regressor", "os.system"])
def test_a_sound_file_with_the_wrong_content_is_refused(path, kind):
    write_model(Saved(kind, SAVED.state, ARRAYS), path)
    with pytest.raises(seqcast.InputError, match="not a seqcast model"):
        seqcast.load(path)


def test_a_missing_or_oversized_file_is_named(path, tmp_path, monkeypatch):
    with pytest.raises(seqcast.InputError, match="no model file"):
        seqcast.load(tmp_path)
    monkeypatch.setattr(model_file, "MOST_BYTES", 100)
    with pytest.raises(seqcast.InputError, match="over the limit"):
        seqcast.load(path)


def test_an_infinite_horizon_that_fuzzing_found_is_refused(path):
    saved = seqcast.Forecaster("power", 2, model="linear").fit(wind_farm(5)).to_saved()
    saved.state["predictor"]["layout"]["horizon"] = float("inf")
    write_model(saved, path)
    with pytest.raises(seqcast.InputError, match="altered"):
        seqcast.load(path)


def test_a_model_too_large_to_load_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr("seqcast.store.model_file.MOST_BYTES", 1000)
    with pytest.raises(seqcast.InputError, match="over the limit"):
        write_model(Saved("kind", {}, {"weights": np.zeros(200)}), tmp_path / "model.seqcast")
    assert not list(tmp_path.iterdir())

"""An exported forecaster, fed from the file and its own metadata alone, gives what `predict` gives."""

import copy
import json
import subprocess
import sys
from datetime import date

import holidays
import numpy as np
import onnx
import onnxruntime
import polars as pl
import pytest

import seqcast
from seqcast.cli.main import run
from seqcast.export import checking, translating
from seqcast.export.graphs import graph_of
from seqcast.forecasting.members.catalog import BLENDS, MEMBERS
from seqcast.generated.wind import wind_farm

OUTPUTS = ["forecast", "lower_80", "upper_80", "lower_95", "upper_95"]
EXPORTABLE = tuple(name for name in MEMBERS if name != "pretrained")
CAPACITY = 1500


def farm(site, seed):
    table = wind_farm(40, seed)
    sky = np.random.default_rng(seed).choice(["clear", "rain", "雪"], len(table))
    return table.with_columns(site=pl.lit(site), sky=sky, power=pl.col("power") * (1 - seed / 8))


@pytest.fixture(scope="module")
def everything():
    """Every member with an equal weight, and every kind of column."""
    networks = ("lstm", "attention", "seq2seq", "transformer")
    settings = {f"{name}.{key}": value for name in networks for key, value in (("steps", 12), ("patience", 0))}
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(BLENDS, "auto", EXPORTABLE)
        forecaster = seqcast.Forecaster(
            ["wind_speed", "power"],
            12,
            id="site",
            known=["forecast_speed", "sky"],
            angle="direction",
            holidays="US",
            lookback=170,
            gap=3,
            capacity=CAPACITY,
            settings=settings | {"trees.rows": 5000, "trees.rounds": 30},
        ).fit(pl.concat([farm("north", 0), farm("南", 1)]))
    predictor = forecaster.fitted.predictor
    assert set(predictor.members) == set(EXPORTABLE)
    predictor.weights = dict.fromkeys(EXPORTABLE, 1 / len(EXPORTABLE))
    return forecaster


@pytest.fixture(scope="module")
def exported(everything, tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "model.onnx"
    seqcast.export_onnx(everything, path)
    return path


@pytest.fixture(scope="module")
def session(exported):
    return onnxruntime.InferenceSession(exported)


def facts(session):
    return {name: json.loads(text) for name, text in session.get_modelmeta().custom_metadata_map.items()}


def inputs_for(session, tables):
    """Each table ends at the last step to forecast."""
    about = facts(session)
    span = about["lookback"] + about["gap"] + about["horizon"]

    def column(table, name):
        if name == about["holiday_column"]:
            days = holidays.country_holidays(about["holidays"])
            return [day in days for day in table["time"].dt.date()]
        if codes := about["categories"].get(name):
            return [codes.index(value) if value in codes else len(codes) for value in table[name]]
        return table[name].to_numpy()

    def stack(names):
        return np.array([[column(one.tail(span), name) for name in names] for one in tables], np.float32).mT

    ids = [[table["site"][0]] for table in tables]
    return {
        "history": stack(about["history_columns"])[:, : about["lookback"]],
        "times": np.array([table["time"].tail(span).dt.epoch("s") for table in tables]),
        "known": stack(about["known_columns"]),
        "series": np.array([about["series"].index(one) if one in about["series"] else -1 for one in ids]),
    }


def cut(table, rows, holes=0.0):
    row, lots = pl.int_range(pl.len()), pl.Series(np.random.default_rng(rows).random(rows))
    measured = (row < rows - 15) & ((lots >= holes) | (row == rows - 16))
    return table.head(rows).with_columns(pl.when(measured).then(pl.col("wind_speed", "power", "direction")))


def test_inputs_outputs_and_metadata_follow_the_contract(session, exported):
    assert [(one.name, one.type, one.shape) for one in session.get_inputs()] == [
        ("history", "tensor(float)", ["batch", 170, 3]),
        ("times", "tensor(int64)", ["batch", 185]),
        ("known", "tensor(float)", ["batch", 185, 3]),
        ("series", "tensor(int64)", ["batch"]),
    ]
    assert [(one.name, one.shape) for one in session.get_outputs()] == [(n, ["batch", 12, 2]) for n in OUTPUTS]
    about = facts(session)
    assert about["history_columns"] == ["wind_speed", "power", "direction"]
    assert about["series"] == [["north"], ["南"]]
    assert sorted(about["categories"]["sky"]) == ["clear", "rain", "雪"]
    onnx.checker.check_model(exported, full_check=True)
    assert seqcast.__path__[0].encode() not in exported.read_bytes()


def test_it_agrees_with_predict_on_tables(everything, session):
    strange_sky = farm("north", 0).with_columns(sky=pl.lit("fog"))
    tables = [
        cut(table, rows, holes)
        for table in (farm("north", 0), farm("南", 1), farm("new", 2), strange_sky)
        for rows, holes in ((445, 0.0), (700, 0.3), (903, 0.9))
    ]
    assert date(2026, 1, 19) in tables[0]["time"].tail(12).dt.date(), "one horizon lies on a holiday"
    found = np.array(session.run(None, inputs_for(session, tables)))
    wanted = [everything.predict(one).select(OUTPUTS).to_numpy().reshape(2, 12, 5).T for one in tables]
    error = np.abs(found - np.stack(wanted, axis=1)) / [3, 500]
    # Rounding sends a few values down another branch of one tree.
    assert np.mean(error > 1e-4) < 0.03
    assert error.max() < 0.02
    assert found.min() == 0 and found.max() == CAPACITY


def test_a_window_is_forecast_alike_alone_and_in_a_batch(session):
    inputs = inputs_for(session, [cut(farm("north", 0), rows, 0.2) for rows in (300, 500, 700)])
    inputs["history"][1] = np.nan
    together = np.array(session.run(None, inputs))
    assert np.isfinite(together).all()
    for row in range(3):
        alone = session.run(None, {name: array[row : row + 1] for name, array in inputs.items()})
        np.testing.assert_allclose(np.array(alone)[:, 0], together[:, row], rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize("part", ["trees.forest.value", "trees.forest.threshold", "seq2seq.net.output.bias"])
def test_the_check_sees_a_small_difference_in_one_member(everything, exported, part):
    changed = copy.deepcopy(everything)
    changed.fitted.predictor.parts.state_dict()[part].add_(0.2)
    with pytest.raises(seqcast.InputError, match="does not agree"):
        checking.check(onnx.load(exported), graph_of(changed))


@pytest.fixture(scope="module")
def plain():
    return seqcast.Forecaster("wind_speed", 1, model="last_value", lookback=5).fit(wind_farm(10))


def test_a_graph_that_fills_gaps_wrongly_is_not_written(plain, tmp_path, monkeypatch):
    monkeypatch.setattr(translating, "_cummax", lambda values, dim: (translating.op.Identity(values),) * 2)
    (tmp_path / "model.onnx").write_text("earlier")
    with pytest.raises(seqcast.InputError, match="Nothing was written"):
        seqcast.export_onnx(plain, tmp_path / "model.onnx")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_the_command_is_silent_and_keeps_times_though_nothing_reads_them(plain, tmp_path):
    plain.save(tmp_path / "model.seqcast")
    command = [sys.executable, "-c", "from seqcast.cli.main import main; main()", "export", "model.seqcast"]
    done = subprocess.run([*command, "--out", "model.onnx"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout.count("\n")) == (0, "", 1)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    history = np.array([3, 4, 9.5, np.nan, np.nan], np.float32).reshape(1, 5, 1)
    forecast = session.run(["forecast"], {"history": history, "times": np.arange(6)[None] * 3600})
    np.testing.assert_allclose(forecast, [[[[9.5]]]], rtol=1e-6)


def test_the_command_does_not_write_over_the_model(plain, tmp_path, capsys):
    plain.save(path := tmp_path / "model.seqcast")
    assert run(["export", str(path), "--out", str(path)]) == 2
    assert "would be overwritten" in capsys.readouterr().err
    assert seqcast.load(path).lookback == 5


def test_what_cannot_be_exported_is_refused_with_the_reason(plain, tmp_path):
    pretrained = copy.deepcopy(plain)
    pretrained.fitted.predictor.weights["pretrained"] = 0.5
    for model, reason in [
        (pretrained, "pretrained model"),
        (seqcast.TrackClassifier(), "tables of points"),
        (seqcast.Forecaster("power", 3), "not fitted"),
        ("model.seqcast", "seqcast.load"),
    ]:
        with pytest.raises(seqcast.InputError, match=reason):
            seqcast.export_onnx(model, tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_without_the_extra_it_says_what_to_install(plain, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    with pytest.raises(seqcast.InputError, match=r"\.\[onnx\]"):
        seqcast.export_onnx(plain, tmp_path / "model.onnx")

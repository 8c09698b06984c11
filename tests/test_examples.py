"""The four classic recipes, shortened."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from seqcast.generated.index import stock_index
from seqcast.generated.wind import wind_farm

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run_example(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run_example


def has_layer(output, name, shape, parameters):
    return re.search(rf"^{name} +\w+ +{shape} +{parameters:,}$", output, re.MULTILINE)


def test_next_day_index(run, tmp_path):
    output = run("next_day_index.py", "--quick")
    assert has_layer(output, "encoder.lstm1", "10 × 32", 4 * 32 * (9 + 32 + 2))
    assert has_layer(output, "attention.score", "1 × 32", 32 * 32)
    assert has_layer(output, "attention.combine", "1 × 128", 64 * 128)
    assert has_layer(output, "attention.weights", "5 × 10", 0), "the sequel attends at each output step"
    assert len(list((tmp_path / "next-day-index").glob("*.html"))) == 6


def test_next_day_index_on_a_file_that_runs_backwards(run):
    stock_index(300).rename({"change": "涨跌额"}).reverse().write_csv("index.csv")
    output = run("next_day_index.py", "index.csv", "--target", "涨跌额", "--past", "volume", "--quick")
    assert has_layer(output, "encoder.lstm1", "10 × 32", 4 * 32 * (2 + 32 + 2))


def test_stacked_lstm_learns_to_double(run):
    output = run("stacked_lstm.py")
    assert re.search("total +50,981", output)
    predicted = re.search(r"predicted \[(.*)\]", output)[1].split()
    np.testing.assert_allclose(np.array(predicted, dtype=float), [2, 4, 6], atol=0.3)


def test_stacked_lstm_on_a_file(run):
    np.savez("arrays.npz", x=np.arange(24).reshape(4, 3, 2), total=np.arange(4))
    assert has_layer(run("stacked_lstm.py", "arrays.npz", "--y", "total", "--quick"), "encoder.lstm2", "3 × 20", 9760)


def test_day_ahead_wind(run, tmp_path):
    output = run("day_ahead_wind.py", "--quick")
    assert has_layer(output, "encoder.lstm1", "24 × 100", 4 * 100 * (1 + 100 + 2))
    assert "MAPE of the same time yesterday" in output
    assert (tmp_path / "day-ahead-wind.html").is_file()


def test_day_ahead_wind_on_a_workbook_with_repeated_and_missing_stamps(run):
    farm = wind_farm(120).drop_nulls()
    farm = farm.with_columns(time=pl.col("time").min() + (pl.col("time") - pl.col("time").min()) / 4)
    pl.concat([farm[:500], farm[495:]]).write_excel("farm.xlsx")
    options = "--past power --whole-day --difference --activation swish --quick"
    output = run("day_ahead_wind.py", "farm.xlsx", *options.split())
    assert has_layer(output, "encoder.lstm1", "1 × 100", 4 * 100 * (2 * 96 + 100 + 2))
    assert has_layer(output, "output", "96", 101 * 96)
    assert "SiLU" in output and re.search("^5 ", output, re.MULTILINE)


def test_courier_tracks(run):
    assert re.search(r"classic: AUC [01]\.\d+", run("courier_tracks.py", "--quick"))

"""The commands, as a user runs them."""

import errno
import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import pytest
import torch
from series import daily_cycle, hourly

from seqcast.cli.main import run, seqcast

COMMAND = Path(sys.executable).with_name("seqcast")
FORECAST = ["forecast", "load.csv", "--target", "负荷, MW", "--horizon", "6h", "--model", "linear"]
FILES = {"forecast.csv", "backtest.csv", "scores.json", "report.html", "model.seqcast"}
COLUMNS = ["target", "cutoff", "time", "step", "forecast", "lower_80", "upper_80", "lower_95", "upper_95"]


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    hourly(**{"负荷, MW": daily_cycle(500), "note": ["a", "b"] * 250}).reverse().write_csv(folder / "load.csv")
    return folder, subprocess.run([COMMAND, *FORECAST], cwd=folder, capture_output=True, text=True, check=True)


@pytest.fixture
def out(finished, tmp_path, monkeypatch):
    """The results of one good run, in a working folder of the test's own."""
    shutil.copytree(finished[0], tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return Path("seqcast-out")


def test_forecast_writes_its_files_and_ends_with_the_verdict(finished, out):
    assert set(contents(out)) == FILES
    assert pl.read_csv(out / "forecast.csv").columns == COLUMNS
    assert pl.read_csv(out / "backtest.csv").columns == [*COLUMNS, "actual"]
    scores = json.loads((out / "scores.json").read_text())
    assert set(scores["verdict"]) == {"baseline", "skill", "skill_low", "skill_high", "beats_baseline"}
    assert {"linear", "last_value", "last_season", "usual_value"} <= set(scores["scores"])
    assert {"read", "fit", "backtest", "report"} <= set(scores["seconds"])
    verdict, where = finished[1].stdout.splitlines()[-2:]
    assert verdict.startswith("The linear model") and "seqcast-out" in where


def test_a_pipe_gets_notices_but_no_progress_bar(finished):
    assert [line.split()[0] for line in finished[1].stderr.splitlines()] == ["Note:"]
    assert "\x1b" not in finished[1].stdout


def test_predict_repeats_the_forecast(out, capfdbinary):
    assert run(["predict", str(out / "model.seqcast"), "load.csv"]) == 0
    assert capfdbinary.readouterr().out == (out / "forecast.csv").read_bytes()
    assert (
        run(["predict", str(out / "model.seqcast"), "load.csv", "--out", "new/again.csv", "--report", "again.html"])
        == 0
    )
    assert Path("new/again.csv").read_bytes() == (out / "forecast.csv").read_bytes()
    assert "负荷" in Path("again.html").read_text()


def test_json_and_quiet_suit_scripts(out, capfd):
    assert run([*FORECAST, "--json", "--quiet"]) == 0
    printed = capfd.readouterr()
    assert (json.loads(printed.out), printed.err) == (json.loads((out / "scores.json").read_text()), "")
    assert run([*FORECAST, "--quiet"]) == 0
    assert capfd.readouterr() == ("", "")
    assert run(["inspect", str(out / "model.seqcast"), "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["targets"] == "负荷, MW"


def test_ids_are_asked_for_and_cannot_run_as_formulas(out, capfd):
    pl.concat(hourly(y=daily_cycle(200)).with_columns(shop=pl.lit(name)) for name in ("=1+1", "北京")).write_csv(
        "shops.csv"
    )
    asked = ["forecast", "shops.csv", "--target", "y", "--horizon", "2", "--model", "linear"]
    assert run(asked) == 2
    assert "--id shop" in capfd.readouterr().err
    assert run([*asked, "--id", "shop"]) == 0
    written = (out / "forecast.csv").read_bytes()
    assert written.startswith(b"\xef\xbb\xbfshop,") and b"=1+1" in written and b"\n=1+1" not in written


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([*FORECAST, "--target", "notes"], "Did you mean 'note'"),
        ([*FORECAST, "--target", "note"], "no numbers"),
        ([*FORECAST, "--horizon", "400"], "Too few rows"),
        ([*FORECAST, "--horizon", "900"], "Too few rows"),
        ([*FORECAST, "--test-start", "2030-01-01"], "Move --test-start"),
        ([*FORECAST, "--test-start", "soon"], "soon"),
        ([*FORECAST, "--stride", "0"], "stride"),
        ([*FORECAST, "--set", "dropout"], "NAME=VALUE"),
        ([*FORECAST, "--out", "load.csv"], "not a folder"),
        (["forecast", "absent.csv", *FORECAST[2:]], "absent.csv"),
        (["forecast", "seqcast-out/backtest.csv", *FORECAST[2:]], "would be overwritten"),
        (["predict", "seqcast-out/model.seqcast", "load.csv", "--out", "./load.csv"], "would be overwritten"),
        (["predict", "seqcast-out/model.seqcast", "load.csv", "--lat", "note"], "tracks"),
        (["predict", "load.csv", "load.csv"], "not a seqcast model"),
        (["inspect", "load.csv", "--out", "load.csv"], "would be overwritten"),
        (["inspect", "load.csv", "--out", "absent/../load.csv"], "would be overwritten"),
        (["inspect", "~/load.csv", "--out", "load.csv"], "would be overwritten"),
        (["predict", "seqcast-out/model.seqcast", "load.csv", "--out", "x", "--report", "x"], "name of its own"),
        (["demo", "--out", "seqcast-out"], "real run"),
    ],
)
def test_a_mistake_gets_status_2_and_leaves_the_results_whole(out, capfd, arguments, words):
    before = contents(out), Path("load.csv").read_bytes()
    assert run(arguments) == 2
    printed = capfd.readouterr()
    assert words in printed.err and not printed.out
    assert (contents(out), Path("load.csv").read_bytes()) == before


def test_a_file_that_is_only_named_like_a_result_is_not_deleted(out, capfd):
    Path("predictions.csv").write_text("mine")
    assert run([*FORECAST, "--out", "."]) == 2
    assert "would be deleted" in capfd.readouterr().err and Path("predictions.csv").exists()


def failed_allocation():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(2**58)
    return caught.value


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "No space left"),
        (MemoryError(), "Out of memory"),
        (failed_allocation(), "Out of memory"),
    ],
)
def test_a_full_disk_or_memory_leaves_the_results_whole(out, capfd, monkeypatch, error, words):
    def fail(*_, **__):
        raise error

    before = contents(out)
    monkeypatch.setattr("seqcast.report.page.write_report", fail)
    assert run([*FORECAST, "--horizon", "3"]) == 2
    assert words in capfd.readouterr().err
    assert contents(out) == before


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_while_writing_leaves_the_results_whole(out, how):
    before = contents(out)
    stall = (
        "import seqcast.report.page as p, seqcast.cli.main as m, time; p.write_report = lambda *a, **k: time.sleep(99)"
    )
    with subprocess.Popen([sys.executable, "-c", f"{stall}; m.main()", *FORECAST, "--horizon", "3"]) as process:
        while not list(out.glob(".seqcast-*/model.seqcast")) and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(how)
    assert process.returncode in (130, -signal.SIGKILL)
    assert {name: (out / name).read_bytes() for name in FILES} == before


@pytest.mark.parametrize("name", sorted(seqcast.commands))
def test_help_has_an_example(name, capfd):
    assert run([name, "--help"]) == 0
    assert f"  seqcast {name} " in capfd.readouterr().out.partition("Example")[2]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "polars", "rich"}),
        (["inspect", "load.csv"], {"torch", "sklearn", "pandas"}),
        (["predict", "seqcast-out/model.seqcast", "load.csv"], {"lightgbm", "sklearn", "onnx", "pyspark", "chronos"}),
    ],
)
def test_commands_import_only_what_they_need(out, arguments, unwanted):
    script = f"import sys; from seqcast.cli.main import run; print(run({arguments}), *sys.modules)"
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    status, *modules = printed.splitlines()[-1].split()
    assert status == "0" and not unwanted & set(modules)


def test_the_demo_says_that_its_data_is_generated(tmp_path, capfd):
    assert run(["demo", "--out", str(tmp_path)]) == 0
    assert capfd.readouterr().out.count("is generated data") == 2
    assert json.loads((tmp_path / "scores.json").read_text())["verdict"]["beats_baseline"]
    assert len(pl.read_csv(tmp_path / "forecast.csv")) == 24
    assert (tmp_path / "couriers" / "unlabelled.csv").exists()

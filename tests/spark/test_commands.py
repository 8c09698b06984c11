import json
import os
import subprocess
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import seqcast
from seqcast.cli.main import run

POINT_COLUMNS = ["time", "lat", "lng", "speed", "accuracy", "provider"]


def spark_command(*arguments):
    return run(["spark", *map(str, arguments)])


@pytest.fixture(scope="module")
def hive(spark, points, tmp_path_factory):
    """The points and their orders, as tables in Hive's own format."""
    folder = tmp_path_factory.mktemp("tables")
    spark.catalog.createDatabase("depot")
    table = points.with_columns(pl.selectors.datetime().dt.epoch("s"))
    parts = {"points": table.select("order_id", *POINT_COLUMNS), "orders": table.drop(POINT_COLUMNS).unique()}
    for name, part in parts.items():
        part.write_parquet(folder / name)
        spark.read.parquet(str(folder / name)).write.saveAsTable(f"depot.{name}", format="hive")
    return table


@pytest.fixture
def files(forecaster, meters, tmp_path):
    forecaster.save(tmp_path / "model.seqcast")
    (tmp_path / "in").mkdir()
    meters.write_parquet(tmp_path / "in" / "meters.parquet")
    return tmp_path / "model.seqcast", tmp_path / "in"


def test_pack_fit_and_predict_on_hive_tables(spark, hive, tmp_path, capsys):
    roles = [
        "--group",
        "rider",
        "--place",
        "customer=customer_lat:customer_lng",
        "--checkpoint",
        "delivered_at",
    ]
    inputs, model = ["depot.points", "--orders", "depot.orders"], tmp_path / "model.seqcast"
    assert spark_command("pack", *inputs, *roles, "--out", "depot.packed") == 0
    read_back = seqcast.read_tracks(pl.DataFrame(spark.table("depot.packed").toArrow()))
    assert read_back["lng"].to_list() == hive["lng"].to_list()
    assert read_back["label"].to_list() == hive["label"].to_list()

    assert spark_command("fit", *inputs, *roles, "--model", "trees", "--out", model) == 0
    assert "Learnt from" in capsys.readouterr().err
    predict = ["predict", model, *inputs, "--out", "depot.packed"]
    assert spark_command(*predict) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert "points" in spark.table("depot.packed").columns

    assert spark_command(*predict, "--overwrite", "--json") == 0
    assert json.loads(capsys.readouterr().out)["rows"] == 80
    scores = pl.DataFrame(spark.table("depot.packed").toArrow())
    assert_frame_equal(scores, seqcast.load(model).predict(hive), check_row_order=False)
    assert {table.name for table in spark.catalog.listTables("depot")} == {"points", "orders", "packed"}


@pytest.mark.parametrize(
    ("source", "out", "message"),
    [
        ("depot.points; DROP TABLE depot.orders", "depot.new", "Cannot use"),
        ("depot.points", "depot.new; DROP TABLE depot.orders", "Cannot use"),
        ("depot.absent", "depot.new", "cannot be found"),
        ("depot.points", "DEPOT.`Points`", "is an input"),
    ],
)
def test_a_bad_name_is_refused_and_harms_no_table(source, out, message, spark, hive, capsys):
    assert spark_command("pack", source, "--out", out, "--overwrite") == 2
    assert message in capsys.readouterr().err
    assert spark.catalog.tableExists("depot.orders")


def test_overwrite_never_takes_an_input_or_a_folder_of_other_files(spark, files, tmp_path, capsys):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine.txt").write_text("mine")
    (tmp_path / "link").symlink_to(files[1])
    before = sorted(tmp_path.rglob("*"))
    for out in (*files, files[1] / "inside", tmp_path / "link", tmp_path, tmp_path / "notes"):
        assert spark_command("predict", *files, "--out", out, "--overwrite") == 2
        assert "Choose another --out" in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == before


def test_a_run_without_any_result_keeps_the_earlier_one(spark, files, tmp_path, capsys):
    out = tmp_path / "out"
    for _ in range(2):
        assert spark_command("predict", *files, "--out", out, "--overwrite") == 0
    assert spark_command("predict", *files, "--out", out, "--overwrite", "--most-rows", 10) == 2
    assert "12 of the series got no result" in capsys.readouterr().err
    assert pl.read_parquet(out / "*.parquet")["forecast"].count() == 72
    assert {path.name for path in tmp_path.iterdir()} == {"in", "out", "model.seqcast"}


def test_a_csv_result_holds_no_formula(spark, meters, files, tmp_path):
    meters.with_columns(("=" + pl.col("meter.id")).alias("meter.id")).write_csv(tmp_path / "new.csv")
    assert spark_command("predict", files[0], tmp_path / "new.csv", "--out", tmp_path / "out.csv") == 0
    written = pl.read_csv(tmp_path / "out.csv")
    assert len(written) == 72
    assert written["meter.id"].str.starts_with("'=").all()


def test_flags_of_series_and_tracks_do_not_mix(capsys):
    assert spark_command("fit", "points", "--target", "load", "--horizon", 3, "--group", "rider") == 2
    assert "--group is for tracks" in capsys.readouterr().err


def test_spark_submit_to_two_executor_processes(classifier, points, spark_environment, loopback, tmp_path):
    import pyspark

    classifier.save(tmp_path / "model.seqcast")
    points.sample(fraction=1, shuffle=True, seed=0).write_parquet(tmp_path / "points.parquet")
    (tmp_path / "job.py").write_text("from seqcast.cli.main import main\nmain()\n")
    # A local cluster keeps its executors' files in SPARK_HOME.
    home = tmp_path / "home"
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).with_name(name))
    (tmp_path / "events").mkdir()
    settings = loopback | {
        "spark.executor.extraJavaOptions": loopback["spark.driver.extraJavaOptions"],
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.cores.max": "2",
        "spark.sql.adaptive.enabled": "false",
        "spark.locality.wait": "0",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.compress": "false",
        "spark.eventLog.dir": str(tmp_path / "events"),
    }
    submit = [home / "bin" / "spark-submit", "--master", "local-cluster[2,1,1024]"]
    submit += [part for name, value in settings.items() for part in ("--conf", f"{name}={value}")]
    done = subprocess.run(
        [*submit, "job.py", "spark", "predict", "model.seqcast", "points.parquet", "--out", "./scores"],
        cwd=tmp_path,
        env=os.environ | spark_environment | {"SPARK_HOME": str(home), "SPARK_LOCAL_HOSTNAME": "127.0.0.1"},
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    scores = pl.read_parquet(tmp_path / "scores" / "*.parquet")
    assert_frame_equal(scores, classifier.predict(points), check_row_order=False, abs_tol=1e-5)
    events = [json.loads(line) for log in tmp_path.glob("events/*/events_*") for line in log.open()]
    ended = [event for event in events if event["Event"] == "SparkListenerTaskEnd"]
    wrote = [task for task in ended if task["Task Metrics"]["Output Metrics"]["Records Written"]]
    assert {task["Task Info"]["Executor ID"] for task in wrote} == {"0", "1"}

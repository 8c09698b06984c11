import os
import shutil
import sys
from datetime import datetime

import numpy as np
import polars as pl
import pytest

import seqcast
from seqcast.generated.couriers import CHECKPOINTS, PLACES, courier_orders

LOOPBACK = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    # These jobs end before the optimizing compiler would pay.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}


@pytest.fixture(scope="session")
def java():
    if not shutil.which("java") and os.environ.get("CI") != "true":
        pytest.skip("Spark needs Java")


@pytest.fixture(scope="session")
def spark_environment(java):
    return {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}


@pytest.fixture(scope="session")
def loopback():
    return LOOPBACK


@pytest.fixture(scope="session")
def spark(spark_environment, tmp_path_factory):
    """With a Hive metastore, tiny Arrow batches, and a time zone that is not UTC."""
    from pyspark.sql import SparkSession

    home = tmp_path_factory.mktemp("hive")
    settings = LOOPBACK | {
        "spark.master": "local[1]",
        "spark.sql.warehouse.dir": str(home / "warehouse"),
        "spark.hadoop.javax.jdo.option.ConnectionURL": f"jdbc:derby:{home / 'metastore'};create=true",
        "spark.hadoop.hive.exec.scratchdir": str(home / "scratch"),
        "spark.sql.execution.arrow.maxRecordsPerBatch": "37",
        "spark.sql.adaptive.coalescePartitions.enabled": "false",
        "spark.sql.session.timeZone": "Asia/Shanghai",
    }
    settings["spark.driver.extraJavaOptions"] += f" -Dderby.stream.error.file={home / 'derby.log'}"
    with pytest.MonkeyPatch.context() as patch:
        for name, value in spark_environment.items():
            patch.setenv(name, value)
        session = SparkSession.builder.config(map=settings).enableHiveSupport().getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def shuffled(spark, tmp_path):
    """A Polars table as a Spark frame, its rows in no order."""

    def load(table):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.parquet"
        table.sample(fraction=1, shuffle=True, seed=0).write_parquet(path)
        return spark.read.parquet(str(path))

    return load


@pytest.fixture(scope="session")
def points():
    return courier_orders(80, fraud=0.3)


@pytest.fixture(scope="session")
def classifier(points):
    """A network as well as trees, whatever weight each gets."""
    settings = {"trees.rounds": 20, "lstm.steps": 10, "transformer.steps": 10}
    model = seqcast.TrackClassifier(group="rider", places=PLACES, checkpoints=CHECKPOINTS, settings=settings)
    return model.fit(points)


@pytest.fixture(scope="session")
def meters():
    hours, random = np.arange(24 * 12), np.random.default_rng(0)
    time = pl.datetime_range(datetime(2026, 3, 1), datetime(2026, 3, 12, 23), "1h", eager=True)
    return pl.concat(
        pl.DataFrame(
            {
                "meter.id": f"{number:03}",
                "time": time,
                "load `kW`": (number + 1) * (5 + np.sin(hours * np.pi / 12) + random.normal(0, 0.1, len(hours))),
            }
        )
        for number in range(12)
    )


@pytest.fixture(scope="session")
def forecaster(meters):
    return seqcast.Forecaster("load `kW`", 6, id="meter.id", model="linear").fit(meters)

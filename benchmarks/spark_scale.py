"""Score generated GPS points on Spark, at sizes that the driver cannot hold, beside the local rate.

    python benchmarks/spark_scale.py [MILLIONS_OF_POINTS ...]

The executor is a process of its own with all the cores, so the driver's memory is the driver's alone. Points
arrive in the order of time, all tracks mixed. Spark's seconds include generating, shuffling and writing.
Memory is read from /proc, so this runs on Linux.
"""

import argparse
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import pyspark
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import seqcast

TRACK_POINTS = 100
DRIVER_MB, EXECUTOR_MB = 512, 2048
LOCAL_POINTS = 2_000_000


def start(folder):
    # A local cluster keeps its executors' files in SPARK_HOME.
    for name in ("bin", "jars", "python"):
        (folder / name).symlink_to(Path(pyspark.__file__).with_name(name))
    os.environ.update(SPARK_HOME=str(folder), PYSPARK_PYTHON=sys.executable)
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_HOSTNAME="127.0.0.1")
    cores = os.process_cpu_count()
    settings = {
        "spark.master": f"local-cluster[1,{cores},{EXECUTOR_MB}]",
        "spark.driver.memory": f"{DRIVER_MB}m",
        "spark.executor.memory": f"{EXECUTOR_MB}m",
        "spark.sql.shuffle.partitions": 8 * cores,
        "spark.default.parallelism": cores,
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.log.level": "ERROR",
    }
    return SparkSession.builder.config(map=settings).getOrCreate()


def generated_points(spark, count):
    """Riders head east at their own pace. One in five stops short of the customer."""
    tracks = count // TRACK_POINTS
    row = F.col("id")
    order, step = row % tracks, F.floor(row / tracks)

    def draw(source, seed):
        return F.pmod(F.hash(source, F.lit(seed)), F.lit(10_000)) / 10_000

    lat, lng, pace = 31 + draw(order, 1) / 5, 121 + draw(order, 2) / 5, 4 + 3 * draw(order, 3)
    is_short = draw(order, 4) < 0.2
    reach = pace * TRACK_POINTS + F.when(is_short, 60 * draw(order, 5)).otherwise(8 * draw(order, 5))
    return spark.range(tracks * TRACK_POINTS).select(
        order.alias("order_id"),
        (1_750_000_000 + order + 10 * step).alias("time"),
        (lat + draw(row, 6) / 1e4).alias("lat"),
        (lng + (pace * step + draw(row, 7)) / 1e4).alias("lng"),
        (pace + draw(row, 8)).alias("speed"),
        (5 + 20 * draw(row, 9)).alias("accuracy"),
        F.when(draw(row, 10) < 0.9, "gps").otherwise("network").alias("provider"),
        lat.alias("customer_lat"),
        (lng + reach / 1e4).alias("customer_lng"),
        is_short.cast("int").alias("label"),
    )


def score(spark, model, count, folder):
    started = time.perf_counter()
    seqcast.spark.predict(model, generated_points(spark, count)).write.parquet(str(folder), mode="overwrite")
    seconds = time.perf_counter() - started
    scored = pl.scan_parquet(folder / "*.parquet").select(pl.col("predicted").count()).collect().item()
    assert scored == count // TRACK_POINTS, scored
    return seconds


def peak_megabytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) // 1024


def local_rate(model, points):
    def seconds():
        started = time.perf_counter()
        model.predict(points)
        return time.perf_counter() - started

    return len(points) / min(seconds(), seconds())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("millions", nargs="*", type=float, default=[5, 50])
    counts = sorted(round(millions * 1e6) for millions in parser.parse_args().millions)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        spark = start(folder)
        try:
            classifier = seqcast.TrackClassifier(places={"customer": ("customer_lat", "customer_lng")})
            model = classifier.fit(pl.DataFrame(generated_points(spark, 30_000).toArrow()))
            # Start the workers and warm the JVM, as any long job has.
            score(spark, model, min(counts[0], 1_000_000), folder / "scores")
            jvm, runs = spark.sparkContext._jvm.ProcessHandle.current().pid(), []
            for count in counts:
                seconds = score(spark, model, count, folder / "scores")
                runs.append((count, seconds, peak_megabytes(jvm), peak_megabytes("self")))
            generated_points(spark, min(counts[-1], LOCAL_POINTS)).write.parquet(str(folder / "points"))
        finally:
            spark.stop()
        # Last, so that it adds nothing to the driver's peak.
        points = pl.read_parquet(folder / "points" / "*.parquet").rechunk()
    local, point_bytes = local_rate(model, points), points.estimated_size() / len(points)
    print(f"{os.process_cpu_count()} cores; driver heap {DRIVER_MB} MB; blend: {model.describe()['blend']}")
    print(f"local predict, from memory: {local:,.0f} points a second on {len(points):,} points")
    print("    points  data MB  seconds  points/s  of local  driver peak MB: JVM  Python")
    for count, seconds, java, python in runs:
        print(
            f"{count:10,} {count * point_bytes / 2**20:8,.0f} {seconds:8.1f} {count / seconds:9,.0f} "
            f"{count / seconds / local:9.2f} {java:20,} {python:7,}"
        )


if __name__ == "__main__":
    main()

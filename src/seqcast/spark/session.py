"""The Spark session of a command."""

import os
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from seqcast.errors import InputError

_SIGNS_OF_A_SETUP = ("PYSPARK_GATEWAY_PORT", "SPARK_HOME", "SPARK_CONF_DIR")


@contextmanager
def session(hive: bool, progress: bool) -> Iterator[SparkSession]:
    """The running one, or the one that spark-submit or Spark's files set up, or else a local one."""
    running = SparkSession.getActiveSession()
    spark = running or _start(hive, progress)
    try:
        yield spark
    except (AnalysisException, Py4JJavaError) as error:
        cause = error.java_exception.getMessage() if isinstance(error, Py4JJavaError) else error
        raise InputError(f"Spark stopped: {str(cause).strip().splitlines()[0]}") from None
    finally:
        if running is None:
            spark.stop()


def _start(hive: bool, progress: bool) -> SparkSession:
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise InputError("Spark needs Java 17. Install it, or set JAVA_HOME.")
    builder = SparkSession.builder.config("spark.ui.showConsoleProgress", progress)
    if not any(map(os.environ.get, _SIGNS_OF_A_SETUP)):
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        builder = builder.config("spark.ui.enabled", False).config("spark.log.level", "ERROR")
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return (builder.enableHiveSupport() if hive else builder).getOrCreate()

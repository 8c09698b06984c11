"""The same reading, feature and model code, on Spark's partitions."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from seqcast.errors import missing_extra

if TYPE_CHECKING:
    from seqcast.spark.api import fit, pack, pack_with_notices, predict, predict_with_notices
    from seqcast.spark.storage import save

if not all(map(find_spec, ("pyspark", "pandas"))):
    raise missing_extra("spark", "Running on Spark")

__all__ = ["fit", "pack", "pack_with_notices", "predict", "predict_with_notices", "save"]


def __getattr__(name: str) -> Any:
    # Imported on first use: a worker must set its threads before Polars loads.
    if name in __all__:
        return getattr(import_module("seqcast.spark.storage" if name == "save" else "seqcast.spark.api"), name)
    raise AttributeError(f"module 'seqcast.spark' has no attribute {name!r}")

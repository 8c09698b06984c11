"""Unix time, whose size tells its unit."""

import polars as pl

LEAST_UNIX = 1e8
"""Seconds, in 1973. A smaller number is rarely a Unix time."""
FARTHEST_TICK = 2.5e17
"""About the year 9999."""


def ticks_per_unit(size: pl.Expr) -> pl.Expr:
    """For seconds, milliseconds, microseconds or nanoseconds."""
    return pl.when(size < 1e11).then(1e6).when(size < 1e14).then(1e3).when(size < 1e17).then(1.0).otherwise(1e-3)

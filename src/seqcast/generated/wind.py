"""A generated wind farm."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

RATED_POWER = 2000.0


def wind_farm(days: int = 240, seed: int = 0) -> pl.DataFrame:
    """Hourly wind speed, power and direction, with a weather forecast that runs one day past the last reading."""
    rng, hours = np.random.default_rng(seed), 24 * (days + 1)

    def weather(memory: float) -> np.ndarray:
        kernel = np.exp(-np.arange(8 * memory) / memory)
        return np.convolve(rng.normal(size=hours + len(kernel) - 1), kernel / np.linalg.norm(kernel), "valid")

    fronts, afternoons = weather(30), np.sin((np.arange(hours) - 9) * np.pi / 12)
    speed = (7.5 + 2.6 * fronts + 1.1 * afternoons + 0.9 * weather(3)).clip(min=0)
    power = RATED_POWER * ((speed - 3) / 9).clip(0, 1) ** 2 * rng.uniform(0.94, 1, hours)
    unmeasured = (np.arange(hours) >= 24 * days) | ((weather(4) > 2.6) & (np.arange(hours) < 24 * (days - 1)))
    start = datetime(2026, 1, 1)
    return pl.DataFrame(
        {
            "time": pl.datetime_range(start, start + timedelta(hours=hours - 1), "1h", eager=True),
            "wind_speed": np.where(unmeasured, np.nan, speed.round(2)),
            "power": np.where(unmeasured, np.nan, power.round(1)),
            "forecast_speed": (7 + 2.3 * fronts + 0.8 * weather(8)).clip(min=0).round(1),
            "direction": np.where(unmeasured, np.nan, (330 + 45 * weather(20)).round() % 360),
        },
        nan_to_null=True,
    )

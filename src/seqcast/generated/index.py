"""A generated stock index."""

from datetime import date, timedelta

import numpy as np
import polars as pl


def stock_index(days: int = 2500, seed: int = 0) -> pl.DataFrame:
    """Nine columns for each weekday, as a broker gives them. The close is a random walk."""
    rng = np.random.default_rng(seed)
    unrest = np.convolve(rng.normal(size=days + 59), np.full(60, 60**-0.5), "valid")
    size = 0.01 * np.exp(0.35 * unrest)
    returns = size * rng.normal(size=days)
    close = 3000 * np.exp(returns.cumsum())
    previous = close * np.exp(-returns)
    opening = previous * np.exp(0.3 * returns + 0.3 * size * rng.normal(size=days))
    above, below = np.exp(0.5 * size * np.abs(rng.normal(size=(2, days))))
    volume = 1e8 * np.exp(0.4 * unrest + 15 * np.abs(returns) + 0.15 * rng.normal(size=days))
    start = date(2016, 1, 4)
    dates = pl.date_range(start, start + timedelta(days=2 * days), eager=True)
    values = {
        "close": close,
        "high": np.maximum(opening, close) * above,
        "low": np.minimum(opening, close) / below,
        "open": opening,
        "previous_close": previous,
        "change": close - previous,
        "change_percent": 100 * np.expm1(returns),
        "volume": volume.round(),
        "turnover": (volume * close / 300).round(),
    }
    weekdays = dates.filter(dates.dt.weekday() <= 5).head(days)
    return pl.DataFrame({"date": weekdays} | {name: column.round(2) for name, column in values.items()})

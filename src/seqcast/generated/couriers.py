"""Generated delivery orders, a few of them not ridden as reported."""

from datetime import datetime
from typing import Any

import numpy as np
import polars as pl

CENTRE = (31.23, 121.47)
METRES_A_DEGREE = 111_195.0
FIRST_DAY = datetime(2025, 3, 3)
PROVIDERS = ("gps", "iOS", "network", "fail")
CHECKPOINTS = ("picked_up_at", "delivered_at")
PLACES = {name: (f"{name}_lat", f"{name}_lng") for name in ("pickup", "arrival", "shop", "customer")}
"""Where the rider reported the pick-up and the arrival, and where the shop and the customer are."""


def courier_orders(orders: int = 600, seed: int = 0, fraud: float = 0.15, unlabelled: float = 0.1) -> pl.DataFrame:
    """One row a GPS point. Each rider goes to a shop, waits, and rides on along a grid of streets.

    A `fraud` either reports the delivery well short of the customer, or fakes a track that is too smooth.
    """
    random = np.random.default_rng(seed)
    is_fraud = random.random(orders) < fraud
    is_faked = is_fraud & (random.random(orders) < 0.35)
    shop = random.normal(0, 3000, (orders, 2))
    customer = shop + _offsets(random, orders, 600, 2500)
    # Some honest riders hand over at a gate, and so stop short too.
    short = np.where(is_fraud & ~is_faked, random.uniform(120, 900, orders), random.lognormal(3.3, 0.8, orders))
    arrival = customer + _offsets(random, orders, 1, 1) * short[:, None]
    start = shop + _offsets(random, orders, 200, 1200)
    rider = random.integers(max(orders // 15, 5), size=orders)
    waypoints = [start, _corner(start, shop), shop, shop, _corner(shop, arrival), arrival, arrival]
    route = np.stack(waypoints, axis=1)
    legs = np.linalg.norm(np.diff(route, axis=1), axis=2) / random.uniform(4, 7.5, (orders, 1)) + 1
    legs[:, [2, 5]] = random.uniform(40, 200, (orders, 2))
    reached = np.pad(legs.cumsum(axis=1), ((0, 0), (1, 0)))
    began = random.integers(28, size=orders) * 86_400 + random.integers(10 * 3600, 21 * 3600, orders)
    label = pl.Series(np.where(is_fraud, "fraud", "ok")).set(pl.Series(random.random(orders) < unlabelled), None)
    reported = (spot + random.normal(0, 15, spot.shape) for spot in (shop, arrival))
    facts = pl.DataFrame(
        {
            "rider": [f"R{number:03}" for number in rider],
            **{
                column: values
                for columns, spot in zip(PLACES.values(), (*reported, shop, customer), strict=True)
                for column, values in zip(columns, _degrees(spot), strict=True)
            },
            "picked_up_at": _times(began + reached[:, 3]),
            "delivered_at": _times(began + reached[:, 6] - 20),
            "label": label,
        }
    )
    order, points = _points(random, route, reached, began, is_faked, rider)
    return pl.DataFrame({"order_id": 100_001 + order, "rider": facts["rider"].gather(order), **points}).hstack(
        facts.drop("rider")[order]
    )


def _points(
    random: np.random.Generator, route: Any, reached: Any, began: Any, is_faked: Any, rider: Any
) -> tuple[Any, dict[str, Any]]:
    every = random.integers(10, 21, len(route))
    counts = (reached[:, -1] // every).astype(np.int64)
    order = np.repeat(np.arange(len(route)), counts)
    number = np.arange(len(order)) - np.repeat(counts.cumsum() - counts, counts)
    real = ~is_faked[order]
    seconds = number * every[order] + random.integers(4, size=len(order)) * real
    # Traffic puts a real rider a little ahead of an even pace, or behind it.
    progress = np.clip(seconds + real * random.normal(0, 3, len(order)), 0, reached[order, -1] - 1)
    leg = (reached[order, 1:] <= progress[:, None]).sum(axis=1)
    velocity = (route[order, leg + 1] - route[order, leg]) / np.diff(reached)[order, leg, None]
    provider = np.where(
        random.random(len(order)) < 0.06 * real, random.choice([2, 2, 2, 3], len(order)), rider[order] % 3 == 0
    )
    accuracy = np.where(provider >= 2, 60, np.where(real, 8, 5)) * random.lognormal(0, 0.35, len(order))
    position = route[order, leg] + velocity * (progress - reached[order, leg])[:, None]
    lat, lng = _degrees(position + random.normal(0, 0.6, position.shape) * accuracy[:, None])
    speed = np.abs(np.linalg.norm(velocity, axis=1) * random.normal(1, np.where(real, 0.2, 0.08)))
    return order, {
        "time": _times(began[order] + seconds),
        "lat": lat,
        "lng": lng,
        "speed": speed.round(1),
        "accuracy": accuracy.round(1),
        "provider": pl.Series(PROVIDERS).gather(provider),
    }


def _offsets(random: np.random.Generator, count: int, nearest: float, farthest: float) -> Any:
    angle = random.uniform(0, 2 * np.pi, count)
    return np.column_stack([np.cos(angle), np.sin(angle)]) * random.uniform(nearest, farthest, (count, 1))


def _corner(start: Any, end: Any) -> Any:
    return np.column_stack([end[:, 0], start[:, 1]])


def _degrees(metres: Any) -> tuple[Any, Any]:
    lat = CENTRE[0] + metres[:, 1] / METRES_A_DEGREE
    lng = CENTRE[1] + metres[:, 0] / METRES_A_DEGREE / np.cos(np.radians(CENTRE[0]))
    return lat.round(6), lng.round(6)


def _times(seconds: Any) -> pl.Series:
    return pl.Series(np.datetime64(FIRST_DAY, "us") + seconds.astype(np.int64).astype("timedelta64[s]"))

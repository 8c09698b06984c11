import os
import shutil
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest

import seqcast
from seqcast.generated.couriers import CHECKPOINTS, PLACES, courier_orders

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def markup():
    return "</script><b>销量</b>&amp;<!--"


@pytest.fixture(scope="session")
def sales(markup):
    """Three shops with a weekly cycle, in a year that nanosecond stamps cannot hold."""
    rng, days = np.random.default_rng(0), np.arange(300)
    return pl.concat(
        pl.DataFrame(
            {
                "day": np.datetime64("3912-01-01") + days.astype("m8[D]"),
                "shop": shop,
                markup: level * (1 + 0.3 * np.sin(days * 2 * np.pi / 7) + rng.normal(0, 0.05, len(days))),
            }
        )
        for shop, level in (("北京", 10), ("<img src=x>", 100), ("west", 1000))
    )


@pytest.fixture(scope="session")
def shops(sales, markup):
    model = seqcast.Forecaster(markup, 7, id="shop", model="seq2seq", settings={"steps": 20})
    return seqcast.backtest(model, sales)


@pytest.fixture(scope="session")
def orders(markup):
    return courier_orders(150, fraud=0.3).with_columns(pl.col("label").replace("fraud", markup))


@pytest.fixture(scope="session")
def couriers(orders):
    model = seqcast.TrackClassifier(
        places=PLACES, checkpoints=CHECKPOINTS, model="transformer", settings={"transformer.steps": 10}
    )
    return seqcast.evaluate(model, orders)


@pytest.fixture(scope="session")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        assert os.environ.get("CI") != "true", "CI must have Chromium"
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def opened(browser):
    """Opens a page and waits for its charts. Any error or request, then or later, fails the test."""

    @contextmanager
    def open_page(path, **options):
        faults = []
        with browser.new_context(timezone_id="Pacific/Auckland", **options) as context:
            page = context.new_page()
            page.on("console", lambda line: line.type in ("error", "warning") and faults.append(line.text))
            page.on("pageerror", lambda error: faults.append(str(error)))
            page.on("request", lambda one: one.url.startswith("data:") or faults.append(one.url))
            page.goto(path.as_uri())
            page.wait_for_selector("body[data-drawn]", timeout=90_000)
            yield page
        assert faults == [path.as_uri()]

    return open_page

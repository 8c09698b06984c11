"""The short waits: --help and inspect, and writing and opening a report. Each is the median of five tries.

The pages are of generated data. They open in headless Chromium, which must be on the path.
"""

import shutil
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from growth import series_file
from measure import SEQCAST, header, measure, row
from playwright.sync_api import sync_playwright
from tasks import DATA, MAIN

import seqcast
from seqcast.generated.couriers import CHECKPOINTS, PLACES, courier_orders

TRIES = 5
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
WATCH = """new MutationObserver(() => {
  if (document.querySelector(".js-line, .heatmaplayer image")) window.firstChart ??= performance.now();
  if (document.body?.dataset.drawn) window.allCharts ??= performance.now();
}).observe(document, { subtree: true, attributes: true, attributeFilter: ["data-drawn", "style"] })"""


def commands():
    timed = {
        "Python, doing nothing": (sys.executable, "-c", "pass"),
        "seqcast --help": (SEQCAST, "--help"),
        "seqcast inspect, on the wind workbook": (SEQCAST, "inspect", DATA / MAIN["wind"].file),
    }
    seconds = {name: np.median([measure(*command)[0] for _ in range(TRIES)]) for name, command in timed.items()}
    header("command", "seconds", "over Python's start")
    for name, took in seconds.items():
        row(name, f"{took:.2f}", f"{took / min(seconds.values()):.0f}")


def results(folder):
    for rows, series in ((10_000, 1), (1_000_000, 1), (1_000, 1_000)):
        series_file(file := folder / "series.csv", rows, series, columns=0)
        yield f"{rows:,} rows × {series:,} series", seqcast.backtest(seqcast.Forecaster("y", 24, id="site"), file)
    classifier = seqcast.TrackClassifier(places=PLACES, checkpoints=CHECKPOINTS)
    yield "1,000 tracks", seqcast.evaluate(classifier, courier_orders(1000))


def opening(browser, path):
    """Seconds until the text shows, the first chart is drawn, and all are."""
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script(WATCH)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        text = "performance.getEntriesByName('first-contentful-paint')[0].startTime"
        return np.array(page.evaluate(f"[{text}, firstChart, allCharts]")) / 1000


def pages():
    header("page", "MB", "seconds to write", "to show the text", "the first chart", "the last")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        path = Path(folder) / "report.html"
        for name, result in results(path.parent):
            writing = timeit.repeat(lambda: seqcast.write_report(result, path), number=1, repeat=TRIES)  # noqa: B023
            seconds = np.median(writing), *np.median([opening(browser, path) for _ in range(TRIES)], axis=0)
            row(name, f"{path.stat().st_size / 1e6:.1f}", *(f"{one:.2f}" for one in seconds))


if __name__ == "__main__":
    commands()
    pages()

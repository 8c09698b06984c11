import numpy as np
import polars as pl
import pytest

import seqcast
from seqcast.report.page import write_prediction_report

MARKS = ".scatterlayer .js-line, .scatterlayer .point, .barlayer .point, .heatmaplayer image"


def drawn(page):
    """The page's charts, each of which must show some data."""
    counts = page.eval_on_selector_all(
        ".chart", "(all, marks) => all.map((one) => [one.id, one.querySelectorAll(marks).length])", MARKS
    )
    assert all(count for _, count in counts), counts
    return {name.removeprefix("chart-") for name, _ in counts}


def trace(page, chart, name):
    return page.eval_on_selector(
        f"#chart-{chart}",
        "(chart, name) => chart.data.filter((one) => one.name == name).map(({x, y}) => [[...x], [...y]])[0]",
        name,
    )


def test_a_forecast_page_draws_every_chart_and_its_pickers_work(shops, markup, opened, tmp_path):
    seqcast.write_report(shops, tmp_path / "report.html")
    with opened(tmp_path / "report.html") as page:
        assert drawn(page) == {
            *("forecast", "backtest", "steps", "coverage", "importance", "lags", "attention", "loss-seq2seq")
        }
        assert page.inner_text("h1") == f"Forecast of {markup}"
        assert page.text_content("#chart-forecast .ytitle") == markup
        assert page.locator("main img, main b").count() == 0

        for shop in ("北京", "<img src=x>"):
            page.locator("select.series").first.select_option(label=shop)
            times, values = trace(page, "forecast", "Forecast")
            coming = shops.forecast.filter(shop=shop)
            assert values == pytest.approx(coming["forecast"].to_list(), rel=1e-6)
            assert times == [f"{day}T00:00:00.000" for day in coming["time"]]

        cutoff = shops.predictions["cutoff"].unique().sort()[1]
        page.select_option("select.view", label=f"Cutoff {cutoff}")
        tested = shops.predictions.filter(shop=shop, cutoff=cutoff)
        assert trace(page, "backtest", "Forecast")[1] == pytest.approx(tested["forecast"].to_list(), rel=1e-6)
        assert trace(page, "backtest", "Measured")[1][-7:] == pytest.approx(tested["actual"].to_list(), rel=1e-6)

        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.wait_for_function("[...document.querySelectorAll('.main-svg')].every((one) => one.clientWidth <= 680)")


def test_a_track_page_draws_every_chart_and_fits_a_phone(couriers, markup, opened, tmp_path):
    seqcast.write_report(couriers, tmp_path / "report.html")
    with opened(tmp_path / "report.html", viewport={"width": 360, "height": 700}, has_touch=True) as page:
        assert drawn(page) == {
            *("confusion", "roc", "precision", "calibration", "importance", "loss-transformer"),
            *(f"hit-{number}" for number in range(len(couriers.hits))),
            *(f"miss-{number}" for number in range(len(couriers.misses))),
        }
        assert markup in page.inner_text("h1")
        assert page.text_content("#chart-roc .legendtext") == markup[:23] + "…"
        assert {"shop", "customer", "start", "end"} <= set(page.locator("#chart-hit-0 text").all_text_contents())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        east, north = page.eval_on_selector("#chart-hit-0", "({_fullLayout: a}) => [a.xaxis._m, a.yaxis._m]")
        assert east == pytest.approx(-north, rel=1e-3)


def test_one_step_without_dates_a_network_or_a_coming_forecast(opened, tmp_path):
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"level": 1e9 + rng.normal(size=200).cumsum(), "price": rng.normal(size=200)})
    result = seqcast.backtest(seqcast.Forecaster("level", 1, known="price", model="linear"), table, stride=3)
    seqcast.write_report(result, tmp_path / "report.html")
    with opened(tmp_path / "report.html") as page:
        assert drawn(page) == {"backtest", "steps", "coverage", "importance"}
        assert "There is no coming forecast" in page.inner_text(".note >> nth=-1")
        steps, values = trace(page, "backtest", "Measured")
        measured = dict(zip(steps, values, strict=True))
        assert [measured[step] for step in result.predictions["time"]] == result.predictions["actual"].to_list()


def test_a_new_forecast_is_drawn(shops, sales, opened, tmp_path):
    recent = sales.filter(shop="北京")[:-20]
    predicted, notices = shops.model.predict_with_notices(recent)
    write_prediction_report(shops.model, recent, predicted, tmp_path / "new.html", notices=notices)
    with opened(tmp_path / "new.html") as page:
        assert drawn(page) == {"forecast"}
        assert trace(page, "forecast", "Forecast")[1] == pytest.approx(predicted["forecast"].to_list(), rel=1e-6)
        assert "is this the newest file?" in page.inner_text(".note")


def test_the_chart_of_a_long_test_fits_what_is_in_view(opened, tmp_path):
    days = pl.date_range(pl.date(2020, 1, 1), pl.date(2023, 12, 31), eager=True)
    table = pl.DataFrame({"day": days, "level": np.arange(len(days)) + np.random.default_rng(0).normal(size=len(days))})
    result = seqcast.backtest(seqcast.Forecaster("level", 1, model="linear"), table, test_start="2022-09-27")
    seqcast.write_report(result, tmp_path / "report.html")
    with opened(tmp_path / "report.html") as page:
        chart = page.locator("#chart-backtest")
        assert chart.evaluate("(chart) => chart.layout.yaxis.range") == pytest.approx([1340, 1460], abs=20)
        chart.evaluate("(chart) => Plotly.relayout(chart, {'xaxis.range': ['2022-09-27', '2022-10-27']})")
        assert chart.evaluate("(chart) => chart.layout.yaxis.range") == pytest.approx([1000, 1030], abs=10)

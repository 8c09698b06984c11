"""Public files, against figures from readers that were each written for one file."""

import json

import numpy as np
import polars as pl
import pytest

from seqcast.errors import InputError
from seqcast.tables import Reading, apply_reading, read, read_table, write_csv

FIGURES = """
series/sse_netease163_raw.csv|收盘价|6680|1990-12-19|2018-04-13|1893.1656
series/longyuan_20_15min_nwp.csv|ROUND(A.WS,1)|37083|2020-10-01T00:00|2021-10-31T23:45|7.0240
files/pingan_netease163_suspensions.csv|收盘价|4439|2000-01-04|2018-12-26|14.2155
files/sse_investing.csv|Price|4999|1990-12-20|2011-05-19|1598.3598
files/sse_tushare.csv|close|5430|1998-01-05|2020-06-02|2367.5583
files/sse_yahoo.csv|Close|4856|2003-04-28|2023-04-27|2711.5403
files/longyuan_03_15min_nwp.csv|ROUND(A.WS,1)|34569|2021-11-02T00:00|2022-10-31T23:45|5.8433
files/uci_air_quality.csv|CO(GT)|7674|2004-03-10T18:00|2005-04-04T14:00|2.1527
files/uci_air_quality.xlsx|CO(GT)|7674|2004-03-10T18:00|2005-04-04T14:00|2.1527
files/beijing_pm25.csv|pm2.5|41757|2010-01-02T00:00|2014-12-31T23:00|98.6132
files/pjm_deok_hourly_dst.csv|DEOK_MW|57735|2012-01-01T01:00|2018-08-03T00:00|3105.1630
files/campbell_toa5.csv|Spd80mN|188|2016-01-09T15:30|2016-01-10T23:50|9.5648
files/eia_brent_daily.xls|Europe Brent Spot Price FOB (Dollars per Barrel)|8542|1987-05-20|2021-01-11|46.3359
files/nbs_money_supply_monthly_gbk.csv|货币(M1)供应量期末值(亿元)|258|1999-12|2021-05|265614.4361
files/ndbc_46097_realtime.txt|WSPD|6490|2019-02-16T00:00|2019-04-02T13:50|4.8022
"""


@pytest.mark.parametrize("line", FIGURES.split("\n")[1:-1], ids=lambda line: line.split("|")[0])
def test_the_clean_file_has_the_known_figures_and_reads_as_the_raw_one(line, shared_data, tmp_path):
    name, column, count, first, last, mean = line.split("|")
    table = read_table(shared_data / name)
    write_csv(table.frame, tmp_path / "clean.csv")

    clean = pl.read_csv(tmp_path / "clean.csv", infer_schema=False).drop_nulls(column)
    assert len(clean) == int(count)
    assert clean["time"][0].startswith(first) and clean["time"][-1].startswith(last)
    assert clean[column].cast(pl.Float64).mean() == pytest.approx(float(mean), abs=1e-4)

    reading = Reading.from_json(json.loads(json.dumps(table.reading.to_json(), sort_keys=True)))
    for source in (shared_data / name, tmp_path / "clean.csv"):
        again = apply_reading(source, reading)
        assert again.frame.equals(table.frame)
        assert np.array_equal(again.positions, table.positions)


def test_the_index_runs_on_trading_days(shared_data):
    table = read_table(shared_data / "series/sse_netease163_raw.csv")
    end = table.positions[-1]
    assert end - table.timeline.first_at_or_after("2016-01-01") + 1 == 555
    assert [str(day) for day in table.timeline.stamps(np.array([end, end + 1]))] == [
        "2018-04-13",
        "2018-04-16",
    ]


def test_the_wind_workbook_keeps_its_year_and_its_repeated_names(shared_data):
    table = read_table(shared_data / "series/china_shuanglong_15min.xlsx")
    assert {"ws10m", "ws10m_2", "ws10m_3"} <= set(table.frame.columns)
    assert table.row_counters == ("序号",)
    assert table.positions[-1] + 1 - table.timeline.first_at_or_after("3912-10-20") == 73 * 96
    assert table.timeline.clock(np.array([0]))[0] == np.datetime64("3912-01-01", "s").astype(int)


def test_tourism_is_many_series(shared_data):
    path = shared_data / "series/australia_tourism_long.csv"
    with pytest.raises(InputError, match="--id Region --id State --id Purpose"):
        read_table(path)
    assert len(read(path)) == 304 * 80

"""The forecasting tasks. Paths are under the folder of real files."""

from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@dataclass(frozen=True)
class Task:
    file: str
    target: tuple[str, ...]
    horizon: int
    test_start: str
    stride: int
    known: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    test_end: str | None = None

    def command(self):
        repeated = [("--target", self.target), ("--known", self.known), ("--id", self.id)]
        flags = [part for flag, names in repeated for name in names for part in (flag, name)]
        flags += [
            "--horizon",
            str(self.horizon),
            "--test-start",
            self.test_start,
            "--stride",
            str(self.stride),
        ]
        flags += ["--test-end", self.test_end] if self.test_end else []
        return ["forecast", DATA / self.file, *flags]


WEATHER = ("WINDSPEED", "WINDDIRECTION", "TEMPERATURE", "HUMIDITY", "PRESSURE")
ETT = ("HUFL", "HULL", "MUFL", "MULL", "LUFL", "LULL", "OT")
GRID = ("Grid load forecast", "Wind power forecast")

MAIN = {
    "index": Task("series/sse_netease163_raw.csv", ("收盘价",), 1, "2016-01-01", 1),
    "wind": Task("series/china_shuanglong_15min.xlsx", ("ws80m",), 96, "3912-10-20", 40),
    "wind-nwp": Task("series/longyuan_20_15min_nwp.csv", ("ROUND(A.WS,1)",), 96, "2021-08-15", 40, WEATHER),
    "etth1": Task("series/ETTh1.csv", ETT, 96, "2017-10-24", 49, test_end="2018-02-20 23:00"),
    "price": Task("series/epf_NP.csv", ("OT",), 24, "2017-12-26", 48, GRID),
}
MORE = {
    "load": Task("files/pjm_deok_hourly_dst.csv", ("DEOK_MW",), 24, "2017-08-01", 73),
    "pm25": Task("files/beijing_pm25.csv", ("pm2.5",), 24, "2014-03-01", 61),
    "co": Task("files/uci_air_quality.csv", ("CO(GT)",), 24, "2005-01-15", 17),
    "brent": Task(
        "files/eia_brent_daily.xls", ("Europe Brent Spot Price FOB (Dollars per Barrel)",), 5, "2018-01-01", 5
    ),
    "money": Task("files/nbs_money_supply_monthly_gbk.csv", ("货币(M1)供应量期末值(亿元)",), 6, "2017-01-01", 1),
    "buoy": Task("files/ndbc_46097_realtime.txt", ("WSPD",), 36, "2019-03-24", 13),
    "tourism": Task(
        "series/australia_tourism_long.csv", ("Trips",), 4, "2016-01-01", 4, id=("Region", "State", "Purpose")
    ),
}
TASKS = MAIN | MORE

"""Tables written in random dialects read back equal."""

import csv
import datetime as dt
import io
import random

import pytest

from seqcast.tables import read_table

NAMES = ["wind speed", "Power (kW)", "ROUND(A.WS,1)", "Temperatur °C", "a;b", "price"]
CHINESE_NAMES = ["风速", "功率", "收盘价", "成交量"]
DATES = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%m/%d/%y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%Y%m%d",
]
CLOCKS = ["%H:%M", "%H:%M:%S", "%I:%M %p"]


def spell_number(value, decimal, is_grouped):
    return f"{value:{',' * is_grouped}.2f}".translate(str.maketrans(",.", ".,") if decimal == "," else {})


def write_dialect(choose, path):
    """Write a random table in a random dialect, and give its names and rows."""
    encoding = choose.choice(["utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"])
    names = choose.sample(CHINESE_NAMES if encoding == "gb18030" else NAMES, choose.randint(2, 4))
    step = choose.choice([dt.timedelta(hours=6), dt.timedelta(days=1)])
    start = dt.datetime(choose.randint(1990, 2030), choose.randint(1, 12), choose.randint(1, 28))
    rows = [
        (
            start + step * row,
            *(None if choose.random() < 0.05 else round(choose.uniform(-50, 3000), 2) for _ in names),
        )
        for row in range(choose.randint(70, 120))
    ]
    date, clock = choose.choice(DATES), choose.choice(CLOCKS)
    forms = {"Date": date} if step.days else choose.choice([{"Date": date, "Time": clock}, {"Time": f"{date} {clock}"}])
    decimal, is_grouped, mark = (
        choose.choice(".,"),
        choose.random() < 0.5,
        choose.choice(["", "NA", "null", "--", "None"]),
    )
    lines = [
        [
            *(time.strftime(form) for form in forms.values()),
            *(mark if value is None else spell_number(value, decimal, is_grouped) for value in values),
        ]
        for time, *values in rows
    ]
    choose.choice([list.reverse, choose.shuffle, list.copy])(lines)
    lines.insert(choose.randrange(len(lines)), [])
    above = choose.choice([[], [["Site report"], []], [["Exported", "2031-01-05"]]])
    units = choose.choice([[], [[""] * len(forms) + ["m/s"] * len(names)]])
    below = choose.choice([[], [[], ["Source: generated"]]])
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=choose.choice(",;\t|"),
        lineterminator=choose.choice(["\n", "\r\n"]),
        quoting=choose.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows([*above, [*forms, *names], *units, *lines, *below])
    path.write_bytes(text.getvalue().encode(encoding))
    return names, [(time.date() if step.days else time, *values) for time, *values in rows]


@pytest.mark.parametrize("seed", range(120))
def test_any_dialect_reads_back_equal(seed, tmp_path):
    names, rows = write_dialect(random.Random(seed), tmp_path / "table.csv")
    frame = read_table(tmp_path / "table.csv").frame
    assert frame.columns == ["time", *names]
    assert frame.rows() == rows

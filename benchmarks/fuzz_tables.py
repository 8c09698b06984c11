"""Fuzz the table reader with damaged generated files. Any outcome but a table or an InputError is a finding.

python benchmarks/fuzz_tables.py [--seconds 60] [--seed 0] [--out FOLDER]
"""

import argparse
import datetime as dt
import io
import json
import random
import re
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import numpy as np

from seqcast.cli.inspect_table import describe_table
from seqcast.errors import InputError
from seqcast.tables import Reading, ReadOptions, apply_reading, read_table, write_csv

STAMPS = [
    *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M+01:00", "%d/%m/%Y|%H.%M.%S", "%m/%d/%y %I:%M %p", "%Y%m%d|%H%M"),
    *("%Y|%m|%d|%H", "%Y年%m月%d日 %H时", "%d %b %Y", "%Y-%m", "%Y%m%d", "%Y", "%s", "%j"),
]
TIME_NAMES = {1: ["time"], 2: ["Date", "Time"], 4: ["year", "month", "day", "hour"]}
STEPS = [dt.timedelta(minutes=minutes) for minutes in (1, 15, 60, 360, 1440, 10_080, 43_830, 525_960)]
CELLS = [
    *(
        "",
        " ",
        '"',
        '""',
        "\n",
        "\r",
        "\0",
        ",",
        ";",
        "\t",
        "NA",
        "-",
        "inf",
        "nan",
        "1e999",
        "-0",
        "0",
        "-999",
        "1e308",
    ),
    *(
        "1,234",
        "1.234,5",
        "7.7B",
        "(1)",
        "9" * 19,
        "9" * 30,
        "007",
        "٣",
        "²",
        "true",
        "time",
        "=1",
        "万",
        "24:00",
        "99:99",
    ),
    *(
        "0001-01-01",
        "9999-12-31",
        "2024-02-30",
        "2024 Q5",
        "2024-W54",
        "1/2/03",
        "2024-01-01 00:00+99:99",
        "x" * 300,
    ),
]
OPTIONS = [
    *({}, {}, {}, {"id": "site"}, {"time": "x"}, {"time": "site"}, {"date_order": "ymd"}, {"holidays": "US"}),
    *(
        {"resample": "1d", "aggregate": "sum"},
        {"resample": "1mo", "angle": "x"},
        {"resample": "7min"},
        {"missing": "0"},
    ),
]


def generate(choose):
    form, step, separator = choose.choice(STAMPS), choose.choice(STEPS), choose.choice(",;\t ")
    times = [dt.datetime(2021, 3, 1) + step * row for row in range(choose.choice([1, 2, 3, 8, 40, 150]))]
    if choose.random() < 0.4:
        times = [each for each in times if each.weekday() < 5 and each.hour < 17]
    rows = [[*TIME_NAMES[form.count("|") + 1], "site", "x", "y"]]
    for site in choose.choice([["a"], ["a"], ["1", "2"]]):
        rows += [
            [*each.strftime(form).split("|"), site, f"{choose.random() * 9:.2f}", str(choose.randrange(99))]
            for each in times
        ]
    for _ in range(choose.choice([0, 1, 1, 2, 5, 20])):
        damage(rows, choose)
    text = "\n".join(separator.join(row) for row in rows)
    data = text.encode(choose.choice(["utf-8", "utf-8", "utf-16", "gb18030"]))
    return data[: choose.randrange(len(data) + 1)] if choose.random() < 0.1 else data


def damage(rows, choose):
    row = choose.choice(rows)
    place, cell = choose.randrange(len(row) or 1), choose.choice(CELLS)
    match choose.randrange(7):
        case 0:
            row[place : place + 1] = [cell]
        case 1:
            row[place:] = []
        case 2:
            rows.insert(choose.randrange(len(rows)), choose.choice([list(row), [cell]]))
        case 3:
            row[place : place + 1] = [
                re.sub(r"\d", lambda _: str(choose.randrange(10)), each, count=4) for each in row[place : place + 1]
            ]
        case 4:
            for each in rows[1:]:
                each[place : place + 1] = [cell]
        case 5:
            row[place : place + 1] = [each + cell for each in row[place : place + 1]]
        case 6:
            choose.shuffle(rows if choose.random() < 0.3 else row)


def exercise(path, options, earlier):
    """Read a file, check what must hold of any table, and give its reading."""
    table = read_table(path, options) if earlier is None else apply_reading(path, earlier)
    rises = np.diff(table.positions) > 0
    rises[table.series_starts[1:-1] - 1] = True
    assert rises.all() and len(table.positions) == len(table.frame) == table.series_starts[-1]
    coming = table.positions[-1] + np.arange(3)
    assert (np.diff(table.timeline.stamps(coming).to_physical().to_numpy()) > 0).all()
    table.timeline.holiday(coming)
    json.dumps(describe_table(table), allow_nan=False)
    write_csv(table.frame, io.BytesIO())
    return Reading.from_json(json.loads(json.dumps(table.reading.to_json())))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path)
    arguments = parser.parse_args()
    folder = arguments.out or Path(tempfile.mkdtemp())
    folder.mkdir(exist_ok=True)
    warnings.simplefilter("error")
    path, findings, seed, reading = folder / "case.csv", set(), arguments.seed, None
    end = time.monotonic() + arguments.seconds
    while time.monotonic() < end:
        choose = random.Random(seed := seed + 1)
        path.write_bytes(generate(choose))
        options = ReadOptions(**choose.choice(OPTIONS))
        for earlier in (None, reading)[: 1 + (reading is not None)]:
            try:
                reading = exercise(path, options, earlier)
            except InputError:
                continue
            except KeyboardInterrupt:
                raise
            # A panic in Polars is not an Exception.
            except BaseException as error:
                ours = [
                    frame
                    for frame in traceback.extract_tb(error.__traceback__)
                    if "site-packages" not in frame.filename
                ]
                if (where := f"{Path(ours[-1].filename).name}:{ours[-1].lineno}") not in findings:
                    findings.add(where)
                    path.copy(folder / f"{seed}.csv")
                    print(f"{folder}/{seed}.csv {'applied' if earlier else 'read'} at {where}: {error!r:.150}")
    print(f"{seed - arguments.seed:,} files, {len(findings)} findings")
    raise SystemExit(bool(findings))


if __name__ == "__main__":
    main()

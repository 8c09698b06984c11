import numpy as np
import polars as pl
import pytest

from seqcast.errors import InputError
from seqcast.tables import ReadOptions, apply_reading, read_cells, read_table


def cells(*texts, **options):
    return read_cells(pl.DataFrame({"row": range(len(texts)), "x": texts}), ReadOptions(**options)).frame["x"].to_list()


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("2,859.57", 2859.57), ("2.859,57", 2859.57), ("1 234,5", 1234.5), ("1'234.5", 1234.5),
        ("0,125", 0.125), ("12,34,567.5", 1234567.5), ("1.234.567", 1234567), ("-0.46%", -0.46),
        ("7.70B", 7.7e9), ("1.5K", 1500), ("3.2万", 32000), ("1.1亿", 1.1e8), ("$1,200", 1200),
        ("(1,200.50)", -1200.5), ("−3", -3), ("5-", -5), ("1,5E+3", 1500), ("３１．５", 31.5),
        ("12,50 €", 12.5), ('="12.5"', 12.5),
    ],
)  # fmt: skip
def test_spellings_of_a_number(text, number):
    assert cells(text, "None", " -- ", "MM", "#N/A") == [number, None, None, None, None]


def test_names_and_bearings_stay_text():
    assert cells("10.3N", "11.0N") == ["10.3N", "11.0N"]
    assert cells("12", "13", "12A", "14") == ["12", "13", "12A", "14"]


def test_a_word_among_numbers_is_counted():
    frame = pl.DataFrame({"row": range(10), "x": [*"123456789", "ERR"]})
    assert "1 cell with no number, such as 'ERR'" in str(read_cells(frame, ReadOptions()).repairs[0])


def test_another_column_settles_the_decimal_mark_or_reading_stops(saved):
    assert read_cells(saved(["a;b", "1,234;2,5", "5,678;3"]), ReadOptions()).frame["a"][0] == 1.234
    assert read_cells(saved(["a;b", "1.234;2,5", "5.678;3"]), ReadOptions()).frame["a"][0] == 1234
    assert read_cells(saved(["a;b", "1,234;2.5", "5,678;3"]), ReadOptions()).frame["a"][0] == 1234
    with pytest.raises(InputError, match="decimal comma or a thousands mark"):
        read_cells(saved(["a;b", "1,234;2", "5,678;3"]), ReadOptions())


def test_a_late_word_or_decimal_is_not_lost(saved):
    rows = [f"{row},{row}.5" for row in range(2000)]
    frame = read_cells(saved(["a,b", *rows, "0.25,NA"]), ReadOptions()).frame
    assert frame.row(-1) == (0.25, None) and frame.row(-2) == (1999, 1999.5)


def with_value(values, planted, other=None, **options):
    values = np.round(values, 1)
    values[::50] = planted
    frame = pl.DataFrame({"x": values})
    if other:
        frame = frame.with_columns(other=pl.when(pl.col("x") != planted).then(1.5), always=2.0)
    return read_table(frame, ReadOptions(**options))


RANDOM = np.random.default_rng(0)
WIND = RANDOM.weibull(2, 1000) * 6


@pytest.mark.parametrize("code", [-200, -999, -9999, 99, 99.9, 999, 9999])
def test_a_customary_code_far_from_the_values_is_missing(code):
    assert with_value(WIND, code).frame["x"].null_count() == 20


@pytest.mark.parametrize(
    ("values", "planted", "other"),
    [
        (WIND, 0, False),
        (WIND, 0, True),
        (RANDOM.uniform(200, 300, 1000), 0, False),
        (RANDOM.uniform(20, 98, 1000), 99, False),
        (RANDOM.uniform(0, 500, 1000), 99, False),
        (RANDOM.normal(30, 45, 1000), -200, False),
        (RANDOM.choice([39.0, 49.0], 1000), 99, False),
        (WIND, -123, False),
    ],
    ids=[
        "calm",
        "calm without a bearing",
        "no sales",
        "humidity",
        "smog",
        "power price",
        "list price",
        "odd",
    ],
)
def test_real_values_stay(values, planted, other):
    assert with_value(values, planted, other).frame["x"].null_count() == 0


def test_a_suspended_price_of_zero_is_missing():
    assert with_value(RANDOM.uniform(10, 20, 1000), 0, other=True).frame["x"].null_count() == 20


def test_the_user_overrules():
    assert with_value(WIND, -999, not_missing="x=-999").frame["x"].null_count() == 0
    assert with_value(WIND, -123, missing=-123).frame["x"].null_count() == 20
    assert cells("NA", "EU", "calm", not_missing="NA", missing="X=Calm") == ["NA", "EU", None]
    with pytest.raises(InputError, match="no column 'y'"):
        with_value(WIND, 1, missing="y=1")


def test_a_code_is_known_in_new_rows_whether_or_not_training_had_it():
    for planted in (-999, 5):
        reading = with_value(WIND, planted).reading
        assert apply_reading(pl.DataFrame({"x": [3.0, -999, 4]}), reading).frame["x"].to_list() == [
            3,
            None,
            4,
        ]


def test_a_stuck_run_is_pointed_out_and_kept():
    values = WIND.copy()
    values[100:200] = 4.2
    table = read_table(pl.DataFrame({"x": values}))
    assert "stays at 4.2 for 100 rows" in table.notices[-1]
    assert table.frame["x"].null_count() == 0


def test_a_fill_value_too_large_to_compute_with_is_missing():
    frame = pl.DataFrame({"date": ["2024-01-01", "2024-01-01", "2024-01-02"], "x": [1e308, 1e308, 2.0]})
    assert read_table(frame).frame["x"].to_list() == [None, 2]

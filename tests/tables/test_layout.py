import datetime as dt
import re
import zipfile

import pytest
import xlsxwriter

from seqcast.errors import InputError
from seqcast.tables import ReadOptions, read_cells, read_table

ROWS = ["2024-01-01,1.5,7", "2024-01-02,2.5,8", "2024-01-03,3.5,9"]
HEADER = "date,a,b"


@pytest.mark.parametrize(
    "lines",
    [
        ["Daily report", "", HEADER, *ROWS],
        ['A 5" gauge', HEADER, *ROWS],
        ["exported,2024-02-01", HEADER, *ROWS],
        ["lat,lon,height", "52.5,13.4,38", "", HEADER, *ROWS],
        ["# a note, with a comma"] * 70 + [HEADER, *ROWS],
        ["sep=,", HEADER, *ROWS],
        [HEADER, ",m/s,kW", *ROWS],
        [HEADER, "yyyy-mm-dd,[m/s],[kW]", *ROWS],
        [HEADER, ROWS[0], "", ",,", *ROWS[1:]],
        [HEADER, *ROWS, "Total,7.5,24", "", "Source: a survey, in part"],
        [HEADER, *ROWS[:2], HEADER, ROWS[2]],
        [f",{line},," for line in (HEADER, *ROWS)],
        [line.replace(",", " , ") for line in (HEADER, *ROWS)],
        [", ".join(f'"{cell}"' for cell in line.split(",")) for line in (HEADER, *ROWS)],
        [line.replace(",", "   ") for line in (HEADER, *ROWS)],
        [line.replace(",", " ") for line in (HEADER, *ROWS)],
        [line.replace(",", "|") for line in (HEADER, *ROWS)],
        [line.replace(",", ";").replace(".", ",") for line in (HEADER, *ROWS)],
        "\r".join([HEADER, *ROWS]),
        "\r\r\n".join([HEADER, *ROWS]),
    ],
)
def test_what_surrounds_the_data_changes_nothing(saved, lines):
    frame = read_table(saved(lines)).frame
    assert frame.columns == ["time", "a", "b"]
    assert frame.rows() == [(dt.date(2024, 1, day), day + 0.5, day + 6) for day in (1, 2, 3)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_chinese_names_in_any_encoding(saved, encoding):
    assert read_table(saved(["日期,收盘价,成交量", *ROWS], encoding)).frame.columns[1:] == [
        "收盘价",
        "成交量",
    ]


def test_other_encodings_are_named(saved):
    path = saved(["дата,цена,объём", *ROWS], "cp1251")
    assert read_table(path, ReadOptions(encoding="cp1251")).frame.columns[1] == "цена"
    with pytest.raises(InputError, match="--encoding"):
        read_table(path, ReadOptions(encoding="utf-8"))


def test_a_file_without_a_header_keeps_its_first_row(saved):
    frame = read_table(saved(ROWS)).frame
    assert frame.columns == ["time", "column_2", "column_3"] and len(frame) == 3


def test_one_column_with_decimal_commas_and_a_hole(saved):
    table = read_table(saved(["level", "1,5", "2,25", "", "3,5"]))
    assert table.frame.rows() == [(1, 1.5), (2, 2.25), (3, None), (4, 3.5)]
    assert "No time column" in table.notices[0]


def test_aligned_names_may_hold_spaces(saved):
    lines = ["Local time         Wind speed", "2024-01-01 00:00   1.5", "2024-01-01 01:00   2.5"]
    assert read_table(saved(lines)).frame["Wind speed"].to_list() == [1.5, 2.5]


def test_cells_under_the_wrong_names_are_refused(saved):
    with pytest.raises(InputError, match=r"Line 3 .* more cells"):
        read_table(saved([HEADER, ROWS[0], "2024-01-02,2,500.5,8", ROWS[2]]))
    with pytest.raises(InputError, match=r"Line 3 .* fewer cells"):
        read_table(saved(["date  a  b", "2024-01-01  1  2", "2024-01-02     3", "2024-01-03  4  5"]))


def test_long_cells_and_ids_lose_nothing(saved):
    points = "+".join(["1700000000,31.2,121.5,3.5,10,gps"] * 20_000)
    rows = [f"00{row}\t137263685862000058{row}\t1234567890123456789012{row}\t{points}" for row in range(3)]
    frame = read_cells(saved(["code\ttrip\torder\tpoints", *rows]), ReadOptions()).frame
    assert frame.row(1) == ("001", 1372636858620000581, "12345678901234567890121", points)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("date,a\n", "no rows"),
        ('[{"a": 1}]', "not a table"),
        ("PK\x03\x04junk", "workbook"),
        ("PAR1junk", "Parquet"),
    ],
)
def test_what_is_no_table_says_so(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(text))


def test_a_missing_file_says_so(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "absent.csv")


@pytest.fixture
def workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("About").write_column(0, 0, ["Contents", "Prices"])
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Prices")
        sheet.write(2, 1, "A title")
        sheet.write_row(4, 1, ["date", "price", "note"])
        for day in range(1, 9):
            sheet.write_row(4 + day, 1, [dt.date(2024, 1, day), day / 7])
    return tmp_path / "book.xlsx"


def test_the_sheet_with_the_data_is_read_to_the_last_digit(workbook, capfd):
    table = read_table(workbook)
    assert (table.origin.sheet, table.origin.header_row) == ("Prices", 5)
    assert table.frame["price"].to_list() == pytest.approx([day / 7 for day in range(1, 9)], rel=1e-14)
    assert capfd.readouterr() == ("", "")
    with pytest.raises(InputError, match="Did you mean 'Prices'"):
        read_table(workbook, ReadOptions(sheet="Price"))


def test_numbers_beside_words_in_a_sheet_are_not_rounded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 1.25e-12, "NA", 1 / 3, 2])
        sheet.write_column(0, 1, ["x", 1, 2, 3, 4])
    frame = read_table(tmp_path / "book.xlsx").frame
    assert frame["x"].to_list() == [1.25e-12, None, 1 / 3, 2] and frame.columns[-1] == "x_2"


def test_a_small_loggers_header_lines(saved):
    above = ["TOA5,site,CR300,12", "TIMESTAMP,RECORD,Batt,Temp", "TS,RN,Volts,Deg C", ",,Min,Avg"]
    rows = [f"2024-01-01 0{hour}:00:00,{hour},12.5,NAN" for hour in range(4)]
    assert read_table(saved([*above, *rows])).frame.columns == ["time", "RECORD", "Batt", "Temp"]


@pytest.mark.parametrize("form", ["{}", "{}年", "1/1/{}"])
def test_dates_along_the_header_become_rows(saved, form):
    header = ",".join(["region", *(form.format(year) for year in range(2020, 2014, -1))])
    path = saved(["A title", header, "north,6.5,5,4,3,2,1", "south,60,..,40,30,20,10"])
    table = read_table(path, ReadOptions(id=("region",)))
    assert table.frame["value"].to_list() == [1, 2, 3, 4, 5, 6.5, 10, 20, 30, 40, None, 60]
    assert table.frame["time"][0] == dt.date(2015, 1, 1)


def test_a_decimal_past_the_header_on_every_row_is_refused(saved):
    with pytest.raises(InputError, match="more cells"):
        read_table(saved([HEADER, *(f"{row},0.25" for row in ROWS)]))


def test_names_parted_by_tabs_above_data_parted_by_commas(saved):
    assert read_table(saved(["A share", "  date\t  a\t  b", *ROWS])).frame.columns == ["time", "a", "b"]


def test_a_damaged_workbook_says_so(workbook):
    with zipfile.ZipFile(workbook) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    whole = workbook.read_bytes()
    # The last bytes of a zip file say where its list of parts starts.
    workbook.write_bytes(whole[:-3] + b"\x07" + whole[-2:])
    with pytest.raises(InputError, match="not a workbook"):
        read_table(workbook)
    with zipfile.ZipFile(workbook, "w") as book:
        for name, part in parts.items():
            book.writestr(name, re.sub(b"<sheet .*?>", b"", part))
    with pytest.raises(InputError, match="without sheets"):
        read_table(workbook)

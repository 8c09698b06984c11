import datetime as dt
import zipfile

import polars as pl
import pytest
import xlsxwriter

from seqcast.errors import InputError
from seqcast.tables import limits, read_table, workbook


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(InputError, match=r"bytes in huge\.csv, and the limit"):
        read_table(tmp_path / "huge.csv")


def test_too_many_columns_are_refused(saved):
    names = [f"c{place}" for place in range(limits.COLUMNS + 1)]
    with pytest.raises(InputError, match="10,001 columns"):
        read_table(saved([",".join(names), *[",".join("1" * len(names))] * 3]))


def test_a_table_below_too_many_title_lines_is_refused(saved):
    rows = ["day,level", *(f"2024-01-{day:02},{day}.5" for day in range(1, 29))]
    assert len(read_table(saved(["note"] * 250 + rows)).frame) == 28
    with pytest.raises(InputError, match="Delete the lines above its header"):
        read_table(saved(["note"] * 400 + rows))


def test_a_workbook_that_unpacks_too_large_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_WORKBOOK_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", " " * 2000)
    with pytest.raises(InputError, match="unpacked workbook"):
        read_table(tmp_path / "book.xlsx")


def test_a_cell_in_a_sheets_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1048576", 1)
    with (
        zipfile.ZipFile(tmp_path / "book.xlsx") as true,
        zipfile.ZipFile(tmp_path / "false.xlsx", "w") as false,
    ):
        for name in true.namelist():
            false.writestr(name, true.read(name).replace(b"A1:XFD1048576", b"A1:B2"))
    with pytest.raises(InputError, match="row 1,048,576 and column 16,384"):
        read_table(tmp_path / "false.xlsx")
    with pytest.raises(InputError, match="row 1,048,576 and column 16,384"):
        read_table(tmp_path / "book.xlsx")


def test_a_link_is_not_taken_for_a_far_cell(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_url("A1", "https://example.com", string="x")
        sheet.write_column("A2", [3, 1, 4])
    monkeypatch.delattr(workbook, "_corner")
    assert read_table(tmp_path / "book.xlsx").frame["x"].to_list() == [3, 1, 4]


def test_a_calendar_of_almost_nothing_but_gaps_is_refused():
    times = [dt.datetime(year, 1, 1, 0, 0, second) for year in (1824, 2024) for second in range(30)]
    with pytest.raises(InputError, match=r"steps from 1824-01-01 to 2024.* stray"):
        read_table(pl.DataFrame({"time": times, "x": 1.0}))

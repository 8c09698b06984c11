import json
import shlex

from seqcast.cli.inspect_table import describe_table, show_table
from seqcast.cli.terminal import console
from seqcast.tables import ReadOptions, read_table


def test_inspect_shows_what_was_understood_and_a_command(saved, capsys):
    rows = [
        f"{day}.01.2024;it's;{day};{'NA' if day == 20 else day % 7},5".replace("NA,5", "NA")
        for day in range(30, 10, -1)
    ]
    path = saved(["A title", "Datum;[/bold] site;row;[red]风速\x1b[2J", *rows], name="my farm.csv")
    table = read_table(path, ReadOptions(id=("[/bold] site",), missing=("-1",)))
    show_table(table, console())

    shown = capsys.readouterr().out
    for fact in (
        "utf-8",
        "semicolon",
        "Datum (day first)",
        "1 day",
        "2024-01-11 to 2024-01-30",
        "[red]风速",
        "0.5 to 6.5",
        "5.0%",
        "row counter",
        "newest first",
    ):
        assert fact in shown
    assert "\x1b" not in shown
    facts = json.loads(json.dumps(describe_table(table)))
    assert facts["header_row"] == 2
    assert shlex.split(facts["command"])[2:] == [
        *(str(path), "--target", "[red]风速\x1b[2J", "--horizon", "2", "--id", "[/bold] site", "--missing=-1")
    ]

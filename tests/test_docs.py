"""Every shell and Python block in the README and the docs runs, in the order of its page."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from seqcast.generated.couriers import courier_orders
from seqcast.generated.wind import wind_farm
from seqcast.tables import write_csv

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def script(page):
    """One Python program, so that a page's blocks share their names and their files."""
    shell = "__import__('subprocess').run(['bash', '-ec', {!r}], check=True)"
    return "\n".join(shell.format(code) if kind == "sh" else code for kind, code in BLOCK.findall(page.read_text()))


@pytest.mark.parametrize("page", [page for page in PAGES if script(page)], ids=lambda page: page.name)
def test_the_blocks_run(page, tmp_path):
    write_csv(wind_farm(days=60), tmp_path / "wind.csv")
    write_csv(courier_orders(orders=300), tmp_path / "orders.csv")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "SPARK_LOCAL_IP": "127.0.0.1"}
    done = subprocess.run(
        [sys.executable, "-c", script(page)], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text())):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", linked.read_text())
            ]

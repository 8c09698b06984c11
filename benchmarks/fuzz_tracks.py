"""Damage small track files at random. Each must give sound tracks and features, or an InputError.

python benchmarks/fuzz_tracks.py [--runs 5000] [--seed 0] [--keep FOLDER]
"""

import argparse
import random
import re
import sys
import tempfile
import traceback
from pathlib import Path

import numpy as np

from seqcast.errors import InputError
from seqcast.generated.couriers import CHECKPOINTS, PLACES, courier_orders
from seqcast.tables import ReadOptions
from seqcast.tracks.features import features_of
from seqcast.tracks.packing import write_packed
from seqcast.tracks.reading import require_points, understand
from seqcast.tracks.roles import Roles

SCRAPS = [
    "",
    "+",
    "++",
    ",",
    ",,",
    "\t",
    "\n",
    '"',
    "0",
    "-",
    "nan",
    "inf",
    "1e400",
    "1e+30",
    "-1e18",
    "9" * 25,
]
SCRAPS += [
    "[",
    "]",
    "[]",
    "null",
    "\\N",
    "中",
    "\0",
    " ",
    "400",
    "<",
    "&x;",
    "0001-01-01",
    "9999-12-31",
    "1.2.3",
]


def samples(folder):
    points = courier_orders(3).group_by("order_id", maintain_order=True).head(3)
    write_packed(points, folder / "clean.tsv", places=PLACES, checkpoints=CHECKPOINTS)
    trkpt = '<trkpt lat="1.{0}" lon="2.5"><ele>{0}</ele><time>2024-01-01T00:00:0{0}Z</time></trkpt>'
    return {
        "packed.tsv": (folder / "clean.tsv").read_text(),
        "points.csv": points.select("order_id", "time", "lat", "lng", "speed", "provider", "label").write_csv(),
        "lists.csv": 'id,time,line\n1,1700000000,"[[8.5,41.1],[8.6,41.2]]"\n2,1700000100,"[[8.5,41.3]]"\n',
        "ride.gpx": f"<gpx><trk><trkseg>{''.join(map(trkpt.format, range(4)))}</trkseg></trk></gpx>",
    }


def damage(text, chance):
    tokens = re.findall(r"[\w.]+|\W", text)
    for _ in range(chance.choice([1, 1, 2, 5, 20])):
        tokens[chance.randrange(len(tokens))] = chance.choice([*SCRAPS, chance.choice(tokens)])
    return "".join(tokens[: chance.randrange(len(tokens))] if chance.random() < 0.1 else tokens)


def check(path):
    understood = understand(path, Roles(), ReadOptions())
    require_points(understood)
    tracks = understood.tracks.usable()
    assert len(understood.table()) == tracks.counts.sum()
    assert (tracks.points["lat"].abs() <= 90).all() and (tracks.points["lng"].abs() <= 180).all()
    assert (np.diff(tracks.points["time"].to_numpy())[tracks.ragged.position[1:] > 0] > 0).all()
    features = features_of(tracks, understood.reading)
    assert not np.isinf(features.summaries).any() and not np.isinf(features.steps).any()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=Path("fuzz-findings"))
    arguments = parser.parse_args()
    chance, found, refused = random.Random(arguments.seed), set(), 0
    with tempfile.TemporaryDirectory() as folder:
        texts = samples(Path(folder))
        for run in range(arguments.runs):
            name = chance.choice(["packed.tsv", "packed.tsv", *texts])
            path = Path(folder) / name
            path.write_text(damage(texts[name], chance))
            try:
                check(path)
            except InputError:
                refused += 1
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                frames = traceback.extract_tb(error.__traceback__)
                place = [
                    f"{Path(one.filename).name}:{one.lineno}" for one in frames if "site-packages" not in one.filename
                ][-1]
                if place not in found:
                    found.add(place)
                    arguments.keep.mkdir(parents=True, exist_ok=True)
                    path.copy(arguments.keep / f"{run}-{name}")
                    print(f"{run}-{name}: {place}: {error!r:.200}")
    print(f"{arguments.runs:,} files, {refused:,} refused with a message, {len(found)} faults")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()

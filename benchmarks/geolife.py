"""Turn Microsoft Research's GeoLife into a point table: python benchmarks/geolife.py DATA_FOLDER OUT.parquet

DATA_FOLDER holds one folder a user. GeoLife's licence forbids passing it on, so keep the result to yourself.
A track is one labelled interval of 20 points or more.
"""

import argparse
from pathlib import Path

import polars as pl

CLASSES = {"walk": "walk", "bike": "bike", "bus": "bus", "car": "car", "taxi": "car"}
CLASSES |= {"train": "train", "subway": "train"}
SHARED_RECORDINGS = [(112, 128, 153, 163), (69, 126, 129, 167), (84, 85), (81, 125), (89, 144), (108, 139)]
PERSON = {user: users[0] for users in SHARED_RECORDINGS for user in users}
FEWEST_POINTS = 20


def points_of(user):
    names = ["lat", "lng", "zero", "feet", "days", "date", "clock"]
    files = sorted((user / "Trajectory").glob("*.plt"))
    schema = dict.fromkeys(names, pl.String)
    return (
        pl.scan_csv(files, skip_lines=6, has_header=False, schema=schema)
        .select(
            time=(pl.col("date") + pl.col("clock")).str.to_datetime("%Y-%m-%d%H:%M:%S", time_zone="UTC"),
            lat=pl.col("lat").cast(pl.Float64),
            lng=pl.col("lng").cast(pl.Float64),
        )
        .sort("time", maintain_order=True)
        .collect()
    )


def tracks_of(user):
    points = points_of(user)
    intervals = pl.read_csv(user / "labels.txt", separator="\t", new_columns=["start", "end", "mode"])
    intervals = intervals.with_columns(
        pl.col("start", "end").str.to_datetime("%Y/%m/%d %H:%M:%S", time_zone="UTC")
    ).filter(pl.col("mode").is_in(list(CLASSES)))
    firsts = points["time"].search_sorted(intervals["start"], side="left")
    ends = points["time"].search_sorted(intervals["end"], side="right")
    for number, (first, end, mode) in enumerate(zip(firsts, ends, intervals["mode"], strict=True)):
        if end - first >= FEWEST_POINTS:
            yield points[first:end].with_columns(
                track_id=pl.lit(int(user.name) * 100_000 + number),
                label=pl.lit(CLASSES[mode]),
                person=pl.lit(PERSON.get(int(user.name), int(user.name))),
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    users = sorted(labels.parent for labels in arguments.folder.glob("*/labels.txt"))
    table = pl.concat([track for user in users for track in tracks_of(user)], rechunk=True)
    table.write_parquet(arguments.out)
    print(f"{table['track_id'].n_unique():,} tracks, {len(table):,} points, {table['person'].n_unique()} people")


if __name__ == "__main__":
    main()

"""The track goals. Accuracy over five folds by default; --speed measures time and memory.

python benchmarks/tracks.py --data FOLDER_OF_TRACK_SETS --geolife geolife.parquet [--speed]

benchmarks/geolife.py makes geolife.parquet. benchmarks/tracks_keras.py times the peer.
"""

import argparse
import tempfile
import time
from pathlib import Path

import polars as pl
from measure import SEQCAST, measure

import seqcast

FOLDS = 5


def tasks(data, geolife):
    """Name, file, group and goal."""
    if geolife:
        yield "GeoLife, by person", geolife, "person", 0.87
        yield "GeoLife, random", geolife, None, 0.92
    if data:
        yield "goal_segments, by chunk", data / "goal_segments.parquet", "chunk", 0.97
        yield "athens_vehicles", data / "athens_vehicles.parquet", None, 0.98


def held_out_ids(points, group):
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    tracks = points.unique("track_id").sort("track_id")
    splitter = (StratifiedGroupKFold if group else StratifiedKFold)(FOLDS, shuffle=True, random_state=0)
    splits = splitter.split(tracks["track_id"], tracks["label"], *([tracks[group]] if group else []))
    return [tracks["track_id"].gather(test).to_list() for _, test in splits]


def accuracy(points, group, model):
    right = []
    for ids in held_out_ids(points, group):
        is_test = pl.col("track_id").is_in(ids)
        classifier = seqcast.TrackClassifier(group=group, model=model).fit(points.filter(~is_test))
        predictions = classifier.predict(points.filter(is_test))
        right.append(predictions["predicted"].eq_missing(predictions["label"]))
    return pl.concat(right).mean()


def speed(geolife):
    with tempfile.TemporaryDirectory() as folder:
        seconds, memory = measure(SEQCAST, "classify", geolife, "--group", "person", "--out", folder)
        print(f"classify on GeoLife: {seconds:.1f} s (goal 30), {memory / 1024:.2f} GB (goal 3)")
        model, points = seqcast.load(Path(folder) / "model.seqcast"), pl.read_parquet(geolife)
    started = time.perf_counter()
    model.predict(points)
    rate = len(points) / (time.perf_counter() - started)
    print(f"predict from a table: {rate / 1e6:.2f} million points a second (goal 1)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--geolife", type=Path)
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    if not arguments.geolife and (arguments.speed or not arguments.data):
        parser.error("give --geolife, or --data for accuracy alone")
    if arguments.speed:
        return speed(arguments.geolife)
    print("| task | trees | auto | goal |\n|---|---|---|---|")
    for name, path, group, goal in tasks(arguments.data, arguments.geolife):
        points = pl.read_parquet(path)
        trees, auto = (accuracy(points, group, model) for model in ("trees", "auto"))
        print(f"| {name} | {trees:.4f} | {auto:.4f} | {goal} |", flush=True)
    return None


if __name__ == "__main__":
    main()

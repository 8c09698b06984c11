"""The peer: the classic courier recipe in Keras, on one split by person.

KERAS_BACKEND=torch python benchmarks/tracks_keras.py geolife.parquet [--steps 10000]

It is given seqcast's reading for free: only building its arrays, training and predicting are timed.
"""

import argparse
import time

import keras
import numpy as np
import polars as pl
from sklearn.model_selection import GroupShuffleSplit

import seqcast

POINTS, FEATURES, BATCH = 512, 14, 16


def as_array(track):
    """Scaled to the track's own range, and cut or padded in the middle. Absent features are zero."""
    values = track.select(pl.col("time").dt.epoch("s"), "lat", "lng").to_numpy()
    values = (values - values.min(axis=0)) / np.maximum(np.ptp(values, axis=0), 1e-12)
    head = min(len(values), POINTS) // 2
    tail = min(len(values), POINTS) - head
    array = np.zeros((POINTS, FEATURES), dtype=np.float32)
    array[:head, :3], array[-tail:, :3] = values[:head], values[-tail:]
    return array


def build(classes):
    layers = keras.layers
    steps = inputs = keras.Input((POINTS, FEATURES))
    for _ in range(3):
        mixed = layers.MultiHeadAttention(num_heads=2, key_dim=FEATURES // 2)(steps, steps)
        steps = layers.LayerNormalization()(steps + layers.Dropout(0.01)(mixed))
        fed = layers.Dense(FEATURES)(layers.Dense(256, activation="relu")(steps))
        steps = layers.LayerNormalization()(steps + layers.Dropout(0.01)(fed))
    model = keras.Model(inputs, layers.Dense(classes, activation="softmax")(layers.Flatten()(steps)))
    model.compile(keras.optimizers.Adam(0.0003), "sparse_categorical_crossentropy")
    return model


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--group", default="person")
    parser.add_argument("--steps", type=int, default=10_000)
    arguments = parser.parse_args()
    points = seqcast.read_tracks(arguments.file)
    keras.utils.set_random_seed(0)

    started = time.perf_counter()
    tracks = points.partition_by("track")
    x = np.stack([as_array(track) for track in tracks])
    names, y = np.unique([track["label"][0] for track in tracks], return_inverse=True)
    groups = [track[arguments.group][0] for track in tracks]
    training, test = next(GroupShuffleSplit(1, test_size=0.2, random_state=0).split(x, y, groups))
    model, random = build(len(names)), np.random.default_rng(0)
    for _ in range(arguments.steps):
        batch = random.choice(training, BATCH)
        model.train_on_batch(x[batch], y[batch])
    right = model.predict(x[test], batch_size=BATCH, verbose=0).argmax(axis=1) == y[test]
    print(f"{arguments.steps:,} steps: accuracy {right.mean():.3f}, {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()

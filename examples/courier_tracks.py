"""The classic courier recipe beside seqcast's default, on a packed file of orders.

The recipe scales each track to its own range, cuts or pads it in the middle to 512 points, and trains a
three-layer transformer encoder on 14 raw features. Its 10,000 steps take a long while on a CPU.
"""

import argparse
import tempfile
from pathlib import Path

import seqcast
from seqcast.generated.couriers import CHECKPOINTS, PLACES, courier_orders
from seqcast.tracks.packing import write_packed

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file", nargs="?", help="a packed file; by default, generated orders")
parser.add_argument("--steps", type=int, default=10_000)
parser.add_argument("--quick", action="store_true", help="a few steps on a few orders, to see that it runs")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    file = arguments.file or Path(folder) / "orders.tsv"
    if not arguments.file:
        print("These orders are generated.")
        write_packed(courier_orders(100 if arguments.quick else 2000), file, places=PLACES, checkpoints=CHECKPOINTS)

    recipe = seqcast.TrackClassifier(model="classic", settings={"steps": 4 if arguments.quick else arguments.steps})
    classic = seqcast.evaluate(recipe, file)
    default = seqcast.evaluate(seqcast.TrackClassifier(model="trees" if arguments.quick else "auto"), file)

print(classic.model.summary())
for result in (classic, default):
    print(f"{result.name}: AUC {result.scores[result.name]['roc_auc']:.3f}. {result.sentence}")

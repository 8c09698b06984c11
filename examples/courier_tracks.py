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
parser.add_argument("file", nargs="?", help="a packed file, or other tracks; by default, generated orders")
parser.add_argument("--group", help="the column, such as a rider, whose tracks stay on one side of the split")
parser.add_argument("--steps", type=int, default=10_000)
parser.add_argument("--quick", action="store_true", help="a few steps on a few orders, to see that it runs")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    file = arguments.file or Path(folder) / "orders.tsv"
    if not arguments.file:
        print("These orders are generated.")
        write_packed(courier_orders(100 if arguments.quick else 2000), file, places=PLACES, checkpoints=CHECKPOINTS)

    settings = {"steps": 4 if arguments.quick else arguments.steps}
    recipe = seqcast.TrackClassifier(group=arguments.group, model="classic", settings=settings)
    ours = seqcast.TrackClassifier(group=arguments.group, model="trees" if arguments.quick else "auto")
    classic, default = seqcast.evaluate(recipe, file), seqcast.evaluate(ours, file)

print(classic.model.summary())
for result in (classic, default):
    scores = result.scores[result.name]
    print(f"{result.name}: AUC {scores['roc_auc']:.3f}, accuracy {scores['accuracy']:.3f}. {result.sentence}")

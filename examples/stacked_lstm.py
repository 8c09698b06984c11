"""Two stacked LSTMs on plain arrays, which learn x = 1, 2, 3 to 2, 4, 6.

The summary counts 50,981 parameters. Keras shows 50,501, because it has one bias a gate and torch has two.
"""

import argparse

import numpy as np

import seqcast

MODEL = "lstm"
LOOKBACK = 1
SETTINGS = {
    "layers": (100, 20),
    "dense": 0,
    "dropout": 0.2,
    "patch": 1,
    "optimizer": "rmsprop",
    "learning_rate": 0.001,
    "loss": "mse",
    "batch": 1,
    "epochs": 200,
    "validation_share": 0,
    "averaging": 0,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="an .npz file with x (sample, step, feature) and y (sample)")
    parser.add_argument("--x", default="x", help="the name of the inputs in the file")
    parser.add_argument("--y", default="y", help="the name of the targets in the file")
    parser.add_argument("--quick", action="store_true", help="five epochs, to see that it runs")
    arguments = parser.parse_args()
    if arguments.file:
        with np.load(arguments.file) as arrays:
            x, y = arrays[arguments.x], arrays[arguments.y]
    else:
        x, y = np.array([1, 2, 3]).reshape(3, LOOKBACK, 1), np.array([2, 4, 6])

    settings = SETTINGS | ({"epochs": 5} if arguments.quick else {})
    recipe = seqcast.SequenceRegressor(MODEL, **settings).fit(x, y)
    print(recipe.summary())
    print("\nOn the samples that it learnt from, which says nothing of new ones:")
    print(f"wanted    {y[:5]}\npredicted {recipe.predict(x[:5]).round(2)}")


if __name__ == "__main__":
    main()

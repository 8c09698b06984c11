"""Tomorrow's wind from today's: an LSTM from 96 quarter-hours to the next 96.

Repeated and missing stamps are repaired and counted as the file is read. The generated farm is hourly, so its
day has 24 steps.
"""

import argparse
from pathlib import Path

import seqcast
from seqcast.generated.wind import wind_farm

MODEL = "lstm"
LOOKBACK = 96
SETTINGS = {
    "layers": 100,
    "dense": 100,
    "activation": "relu",
    "input_dropout": 0.1,
    "patch": 1,
    "context": False,
    "optimizer": "adam",
    "learning_rate": 0.001,
    "loss": "mse",
    "batch": 128,
    "epochs": 1000,
    "window_stride": 96,
    "patience": 0,
    "averaging": 0,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="a farm's workbook; by default, a generated farm")
    parser.add_argument("--target", default="wind_speed")
    parser.add_argument("--past", action="append", default=[], help="one more input column; repeatable")
    parser.add_argument("--day", type=int, help=f"the steps in a day; by default, {LOOKBACK} for a file")
    parser.add_argument("--activation", default="relu", choices=["relu", "swish"])
    parser.add_argument("--difference", action="store_true", help="read changes in place of values")
    parser.add_argument("--whole-day", action="store_true", help="read a whole day as one step's features")
    parser.add_argument("--test-start", help="by default, the last tenth is the test")
    parser.add_argument("--out", type=Path, default="day-ahead-wind.html", help="the report to write")
    parser.add_argument("--quick", action="store_true", help="two epochs, to see that it runs")
    arguments = parser.parse_args()
    if not arguments.file:
        print("This wind farm is generated.")
    day = arguments.day or (LOOKBACK if arguments.file else 24)

    settings = SETTINGS | {
        "window_stride": day,
        "patch": day if arguments.whole_day else 1,
        "activation": arguments.activation,
        "difference": arguments.difference,
        "epochs": 2 if arguments.quick else SETTINGS["epochs"],
    }
    recipe = seqcast.Forecaster(
        arguments.target, day, past=arguments.past, lookback=day, model=MODEL, settings=settings
    )
    result = seqcast.backtest(recipe, arguments.file or wind_farm(), test_start=arguments.test_start)

    print(*result.repairs, result.tested.summary(), result, sep="\n\n")
    for name, label in ((MODEL, MODEL), ("last_season", "the same time yesterday")):
        if (mape := result.scores.get(name, {}).get("mape")) is not None:
            print(f"MAPE of {label}: {mape:.1f}%")
    seqcast.write_report(result, arguments.out)
    print(f"The charts are in {arguments.out}.")


if __name__ == "__main__":
    main()

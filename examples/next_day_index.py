"""The next day's index from ten days of nine columns: an LSTM with Luong's attention, and its sequel.

The sequel is an encoder-decoder that attends to the past at each of the next five days. Expect "no better
than the last value" from both: that is the truth about prices.
"""

import argparse
from pathlib import Path

import seqcast
from seqcast.generated.index import stock_index

MODEL = "attention"
LOOKBACK = 10
SHARED = {
    "layers": 32,
    "dense": 128,
    "patch": 1,
    "optimizer": "rmsprop",
    "learning_rate": 0.001,
    "loss": "mse",
    "batch": 64,
    "epochs": 100,
    "validation_share": 0.15,
    "window_stride": 4,
    "patience": 0,
    "averaging": 0,
}
SETTINGS = SHARED | {"context": False}
SEQUEL = "seq2seq", 5, SHARED | {"output_patch": 1}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="a broker's file; by default, a generated index")
    parser.add_argument("--target", default="close", help="any column, such as the close or the change")
    parser.add_argument("--past", action="append", default=[], help="an input; by default, every number")
    parser.add_argument("--test-start", help="by default, the last tenth is the test")
    parser.add_argument("--layer", default="encoder.lstm1", help="the layer whose activations are shown")
    parser.add_argument("--out", type=Path, default="next-day-index", help="the folder for the charts")
    parser.add_argument("--quick", action="store_true", help="two epochs, to see that it runs")
    arguments = parser.parse_args()
    if not arguments.file:
        print("This index is generated.")
    table = seqcast.read(arguments.file) if arguments.file else stock_index(500 if arguments.quick else 2500)
    arguments.out.mkdir(parents=True, exist_ok=True)

    for model, horizon, settings in ((MODEL, 1, SETTINGS), SEQUEL):
        recipe = seqcast.Forecaster(
            arguments.target,
            horizon,
            past=arguments.past,
            past_all=not arguments.past,
            lookback=LOOKBACK,
            model=model,
            settings=settings | ({"epochs": 2} if arguments.quick else {}),
        )
        result = seqcast.backtest(recipe, table, test_start=arguments.test_start)
        activations = result.tested.activations(table, layer=arguments.layer)
        print(f"\n{model}, {horizon} ahead\n\n{result.tested.summary()}\n\n{result}\n")
        print(f"{arguments.layer} gives {activations.shape}: {activations.ravel()[:5]} ...")

        charts = seqcast.charts
        attention = charts.attention_by_lag if horizon == 1 else charts.attention_map
        for chart in (charts.loss, charts.backtest, attention):
            chart(result).write_html(arguments.out / f"{model}-{chart.__name__}.html", include_plotlyjs="directory")
    print(f"\nThe charts are in {arguments.out}.")


if __name__ == "__main__":
    main()

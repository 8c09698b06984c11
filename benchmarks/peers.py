"""Other forecasters, each run in a process of its own: peers.py NAME INPUT.npz OUTPUT.npz.

The input holds `values` (series, column, step) with the targets first, the test `windows` (series, cutoff), the
count of `targets` and the `horizon`. A peer learns from the steps up to the first cutoff, and returns forecasts
(window, target, step), with an 80% band if it has one. Its seconds leave out imports and reading.
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view


def carried(values):
    """Gaps hold the last value. Steps before the first reading hold the first."""
    flat = pd.DataFrame(values.reshape(-1, values.shape[-1]).T)
    return flat.ffill().bfill().to_numpy().T.reshape(values.shape)


def cut(values, windows, back, ahead):
    padded = np.pad(values, ((0, 0), (0, 0), (back, 0)), constant_values=np.nan)
    return np.stack([padded[series, :, cutoff + 1 : cutoff + 1 + back + ahead] for series, cutoff in windows])


def ridge():
    from sklearn.linear_model import RidgeCV

    def forecast(values, windows, targets, horizon):
        back, end = max(3 * horizon, 10), windows[:, 1].min() + 1
        center, spread = (find(values[..., :end], axis=-1, keepdims=True) for find in (np.nanmean, np.nanstd))
        raw = (values - center) / spread
        filled = carried(raw)

        def rows(spans):
            own = spans[:, :targets, :back]
            level = own.mean(-1, keepdims=True)
            known = spans[:, None, targets:, back:].reshape(len(spans), 1, -1).repeat(targets, 1)
            return np.concatenate([own - level, level, known], -1).reshape(len(spans) * targets, -1), level

        def spans(array):
            every = sliding_window_view(array[..., :end], back + horizon, axis=-1).swapaxes(1, 2)
            return every.reshape(-1, *every.shape[2:])[:: 1 + len(array) * end * targets // 40_000 | 1]

        x, level = rows(spans(filled))
        y = (spans(raw)[:, :targets, back:] - level).reshape(len(x), -1)
        complete = np.isfinite(y).all(1)
        model = RidgeCV(np.logspace(-1, 5, 7)).fit(x[complete], y[complete])
        x, level = rows(cut(filled, windows, back, horizon))
        scaled = model.predict(x).reshape(len(windows), targets, horizon) + level
        return {"forecast": scaled * spread[windows[:, 0], :targets] + center[windows[:, 0], :targets]}

    return forecast


def neural(name):
    from neuralforecast import NeuralForecast, models

    def long(spans, targets, first_step=0):
        """(series, column, step) as the long table that neuralforecast takes, a series for each target."""
        count, steps = len(spans) * targets, spans.shape[2]
        frame = {
            "unique_id": np.arange(count).repeat(steps),
            "ds": np.tile(np.arange(steps) + first_step, count),
        }
        frame["y"] = spans[:, :targets].ravel()
        for index in range(targets, spans.shape[1]):
            frame[f"known{index}"] = spans[:, index].repeat(targets, 0).ravel()
        return pd.DataFrame(frame)

    def forecast(values, windows, targets, horizon):
        back, filled = max(3 * horizon, 10), carried(values)
        known = [f"known{index}" for index in range(targets, values.shape[1])]
        model = getattr(models, name)(
            h=horizon, input_size=back, futr_exog_list=known or None, scaler_type="robust", logger=False,
            enable_progress_bar=False,
        )  # fmt: skip
        model.lr_decay_steps = int(model.lr_decay_steps)  # PyTorch 2.16 refuses its default, a float.
        peer = NeuralForecast([model], freq=1)
        peer.fit(long(filled[..., : windows[:, 1].min() + 1], targets))
        spans = cut(filled, windows, back, horizon)
        future = long(spans[..., back:], targets, back).drop(columns="y")
        result = peer.predict(long(spans[..., :back], targets), futr_df=future)[name].to_numpy()

        one = long(spans[:1, :, :back], targets), future[future["unique_id"] < targets]
        took = []
        for _ in range(5):
            started = time.perf_counter()
            peer.predict(one[0], futr_df=one[1])
            took.append(time.perf_counter() - started)
        return {"forecast": result.reshape(len(windows), targets, horizon), "predictions": np.array(took)}

    return forecast


def chronos():
    from chronos import BaseChronosPipeline

    pipeline = BaseChronosPipeline.from_pretrained("amazon/chronos-2")

    def forecast(values, windows, targets, horizon):
        back = min(1024, windows[:, 1].max() + 1)
        inputs = [
            {
                "target": span[:targets, :back],
                "past_covariates": {str(index): known[:back] for index, known in enumerate(span[targets:])},
                "future_covariates": {str(index): known[back:] for index, known in enumerate(span[targets:])},
            }
            for span in cut(values, windows, back, horizon).astype(np.float32)
        ]
        quantiles = np.stack(pipeline.predict_quantiles(inputs, horizon, [0.1, 0.5, 0.9], batch_size=32)[0])
        return dict(zip(("lower_80", "forecast", "upper_80"), np.moveaxis(quantiles, -1, 0), strict=True))

    return forecast


PEERS = {
    "ridge": ridge,
    "nhits": partial(neural, "NHITS"),
    "lstm": partial(neural, "LSTM"),
    "chronos-2": chronos,
}

if __name__ == "__main__":
    peer, given = PEERS[sys.argv[1]](), np.load(sys.argv[2])
    started = time.perf_counter()
    outputs = peer(given["values"], given["windows"], int(given["targets"]), int(given["horizon"]))
    np.savez(sys.argv[3], seconds=time.perf_counter() - started - np.sum(outputs.get("predictions", 0)), **outputs)

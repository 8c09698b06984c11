"""Time one forecast in onnxruntime on one thread, against the same model's tensors in torch.

    python benchmarks/onnx_latency.py [MODEL.seqcast]...

Without a model, it fits `auto` on generated data and gives every member a weight, which is the slowest case.
"""

import argparse
import statistics
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import onnxruntime
import torch

import seqcast
from seqcast.export.graphs import graph_of
from seqcast.generated.wind import wind_farm


def every_member():
    forecaster = seqcast.Forecaster("wind_speed", 96, known="forecast_speed", lookback=384).fit(wind_farm())
    predictor = forecaster.fitted.predictor
    predictor.weights = dict.fromkeys(predictor.members, 1 / len(predictor.members))
    return forecaster


def milliseconds(call):
    return 1000 * statistics.median(timeit.repeat(call, number=1, repeat=200))


def measure(name, model, path):
    started = time.perf_counter()
    seqcast.export_onnx(model, path)
    seconds = time.perf_counter() - started
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, graph = onnxruntime.InferenceSession(path, options), graph_of(model)
    one = {name: tensor[:1] for name, tensor in graph.inputs.items()}
    exported = milliseconds(partial(session.run, None, {name: tensor.numpy() for name, tensor in one.items()}))
    with torch.inference_mode():
        original = milliseconds(partial(graph.module, list(one.values())))
    print(
        f"{name}: {exported:.2f} ms a forecast, {original / exported:.1f} times as fast as torch; "
        f"{path.stat().st_size / 1e6:.1f} MB, exported in {seconds:.0f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    models = {path: seqcast.load(path) for path in parser.parse_args().models} or {"generated": every_member()}
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        for name, model in models.items():
            measure(name, model, Path(folder) / "model.onnx")


if __name__ == "__main__":
    main()

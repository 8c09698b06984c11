"""Run an exported graph in onnxruntime, and compare it with the model that it came from."""

import copy
from contextlib import ExitStack
from typing import Any

import onnx
import onnxruntime
import torch
from torch import Tensor

from seqcast.errors import InputError
from seqcast.export.graphs import Graph
from seqcast.export.translating import TREES
from seqcast.forecasting.members.forest import Forest

TOLERANCE = 1e-3
"""Of an output's usual spread."""
FLOAT32_ROUNDING = 1e-6


def check(exported: onnx.ModelProto, graph: Graph) -> None:
    """Raise unless the two agree on every trial, in one batch and in a batch of one.

    Rounding can put a value on the other side of a tree's threshold. So the trees' inputs are compared
    first, and the model's trees are then fed the graph's, which leaves no difference to excuse.
    """
    exposed = copy.deepcopy(exported)
    for node in exposed.graph.node:
        if node.op_type == TREES:
            exposed.graph.output.add(name=node.input[0])
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 3, 1
    session = onnxruntime.InferenceSession(exposed.SerializeToString(), options, ["CPUExecutionProvider"])
    for rows in (slice(None), slice(1)):
        inputs = {name: tensor[rows] for name, tensor in graph.inputs.items()}
        results = session.run(None, {name: tensor.numpy() for name, tensor in inputs.items()})
        theirs = [torch.from_numpy(result) for result in results]
        ours = _run(graph, list(inputs.values()), theirs[len(graph.outputs) :])
        scale = graph.scale[rows] if graph.scale.ndim > 1 else graph.scale
        for name, found, wanted in zip(graph.outputs, theirs, ours, strict=False):
            _compare(name, found, wanted, TOLERANCE * scale + FLOAT32_ROUNDING * wanted.abs())


def _run(graph: Graph, inputs: list[Tensor], tree_inputs: list[Tensor]) -> tuple[Tensor, ...]:
    def swap(_forest: Any, given: tuple[Tensor]) -> Tensor:
        found = tree_inputs.pop(0)
        _compare("the trees' inputs", found, given[0], 10 * TOLERANCE * (1 + given[0].abs()))
        return found

    with ExitStack() as hooks, torch.inference_mode():
        for part in graph.module.modules():
            if isinstance(part, Forest):
                hooks.enter_context(part.register_forward_pre_hook(swap))
        return graph.module(inputs)


def _compare(name: str, found: Tensor, wanted: Tensor, allowed: Tensor) -> None:
    if found.shape != wanted.shape:
        difference = f"the shape is {tuple(found.shape)}, not {tuple(wanted.shape)}"
    elif (wrong := ~((found - wanted).abs() <= allowed)).any():
        difference = f"{found[wrong][0]:.7g} should be {wanted[wrong][0]:.7g}"
    else:
        return
    raise InputError(
        f"The ONNX graph does not agree with the model in {name}: {difference}. Nothing was written. "
        "Upgrade onnxruntime and onnxscript, or train another --model."
    )

"""From torch to ONNX. Two things have no translation of their own: a running maximum, and the trees."""

import copy
import json
import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import onnx
import onnxscript.optimizer
import torch
from onnxscript import opset20 as op
from torch import Tensor, nn

from seqcast.export.graphs import Graph
from seqcast.forecasting.members.forest import Forest

OPSET = 20
TREES = "TreeEnsembleRegressor"
_TALKATIVE = ("torch.onnx", "torch.export", "torch._export", "onnxscript", "onnx_ir")


def translate(graph: Graph) -> onnx.ModelProto:
    module = copy.deepcopy(graph.module).eval()
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if isinstance(child, Forest):
                parent.add_module(name, _OnnxForest(child))
    batch = torch.export.Dim("batch")
    with _silence():
        program = torch.onnx.export(
            module,
            (list(graph.inputs.values()),),
            input_names=list(graph.inputs),
            output_names=list(graph.outputs),
            dynamic_shapes=([{0: batch}] * len(graph.inputs),),
            custom_translation_table={torch.ops.aten.cummax.default: _cummax},
            opset_version=OPSET,
            # The optimizer's rewrites take a tiny constant for zero, and so drop the guards against 0 / 0.
            optimize=False,
            verbose=False,
        )
        assert program is not None
        onnxscript.optimizer.fold_constants(program.model)
        onnxscript.optimizer.remove_unused_nodes(program.model)
    model = program.model_proto
    _describe(model, graph.metadata)
    return model


def _describe(model: onnx.ModelProto, metadata: dict[str, Any]) -> None:
    # The exporter's own notes hold stack traces, with the paths of this machine.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    model.producer_name, model.producer_version = "seqcast", version("seqcast")
    onnx.helper.set_model_props(
        model, {name: json.dumps(value, ensure_ascii=False) for name, value in metadata.items()}
    )


class _OnnxForest(nn.Module):
    """Stands in for a forest while it is traced, as ONNX's own operator for trees."""

    def __init__(self, forest: Forest) -> None:
        super().__init__()
        left, values = forest.left.tolist(), forest.value.tolist()
        nodes = [(tree, root) for tree, root in enumerate(forest.roots.tolist())]
        for tree, node in nodes:
            if left[node] != node:
                nodes += [(tree, left[node]), (tree, left[node] + 1)]
        nodes.sort()
        leaves = [(tree, node) for tree, node in nodes if left[node] == node]
        order = [node for _, node in nodes]
        self.attributes: dict[str, Any] = {
            "n_targets": 1,
            "nodes_treeids": [tree for tree, _ in nodes],
            "nodes_nodeids": order,
            "nodes_modes": ["LEAF" if left[node] == node else "BRANCH_GT" for node in order],
            "nodes_featureids": forest.feature[order].tolist(),
            "nodes_values": forest.threshold[order].nan_to_num().tolist(),
            "nodes_falsenodeids": [left[node] for node in order],
            "nodes_truenodeids": [left[node] + 1 for node in order],
            "target_treeids": [tree for tree, _ in leaves],
            "target_nodeids": [node for _, node in leaves],
            "target_ids": [0] * len(leaves),
            "target_weights": [values[node] for _, node in leaves],
        }

    def forward(self, rows: Tensor) -> Tensor:
        return torch.onnx.ops.symbolic(
            f"ai.onnx.ml::{TREES}", [rows], self.attributes, dtype=rows.dtype, shape=[rows.shape[0], 1], version=3
        )[:, 0]


def _cummax(values: Any, dim: int) -> tuple[Any, Any]:
    """The maximum with a copy shifted by 1, 2, 4 and so on. The indices are a stand-in: none are read."""
    for shift in (2**power for power in range(math.ceil(math.log2(values.shape[dim])))):
        head, rest = (op.Slice(values, *_constants(0, end, dim)) for end in (shift, -shift))
        values = op.Max(values, op.Concat(head, rest, axis=dim))
    return op.Identity(values), op.Cast(values, to=onnx.TensorProto.INT64)


def _constants(*numbers: int) -> list[Any]:
    return [op.Constant(value_ints=[number]) for number in numbers]


@contextmanager
def _silence() -> Iterator[None]:
    """The exporter warns of its own internals, on which a user cannot act."""
    levels = {logger: logger.level for logger in map(logging.getLogger, _TALKATIVE)}
    try:
        for logger in levels:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)

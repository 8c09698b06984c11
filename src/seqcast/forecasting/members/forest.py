"""LightGBM's trees as tensors, so that predicting and exporting need only torch."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

ROWS_AT_ONCE = 2048


class Forest(nn.Module):
    """(row, feature) to (row). All nodes lie in flat arrays, and a leaf leads to itself."""

    feature: Tensor
    threshold: Tensor
    left: Tensor
    """The right child comes next to it."""
    value: Tensor
    roots: Tensor
    levels: Tensor
    """As long as the deepest tree."""

    def __init__(self) -> None:
        super().__init__()
        self.plant([])

    def plant(self, trees: list[dict[str, Any]]) -> None:
        """`trees` are the `tree_structure` entries of a booster's `dump_model()`."""
        nodes = [(tree, 0) for tree in trees or [{"leaf_value": 0.0}]]
        roots, left = len(nodes), []
        for index, (node, depth) in enumerate(nodes):
            left.append(len(nodes) if "threshold" in node else index)
            if "threshold" in node:
                nodes += [(node["left_child"], depth + 1), (node["right_child"], depth + 1)]
        exact = np.array([node.get("threshold", np.inf) for node, _ in nodes])
        rounded = exact.astype(np.float32)
        arrays = {
            "feature": torch.tensor([node.get("split_feature", 0) for node, _ in nodes]),
            # Rounded down, a float32 threshold sends every float32 value the way that LightGBM does.
            "threshold": torch.tensor(np.where(rounded > exact, np.nextafter(rounded, -np.inf), rounded)),
            "left": torch.tensor(left),
            "value": torch.tensor([node.get("leaf_value", 0.0) for node, _ in nodes], dtype=torch.float32),
            "roots": torch.arange(roots),
            "levels": torch.arange(nodes[-1][1]),
        }
        for name, array in arrays.items():
            self.register_buffer(name, array)

    def forward(self, rows: Tensor) -> Tensor:
        if torch.compiler.is_exporting():
            return self._walk(rows)
        return torch.cat([self._walk(part) for part in rows.split(ROWS_AT_ONCE)])

    def _walk(self, rows: Tensor) -> Tensor:
        node = self.roots.expand(rows.shape[0], -1)

        def at_node(table: Tensor) -> Tensor:
            return table.index_select(0, node.flatten()).view(-1, len(self.roots))

        for _ in range(len(self.levels)):
            node = at_node(self.left) + (rows.gather(1, at_node(self.feature)) > at_node(self.threshold))
        return at_node(self.value).sum(1)

"""Look inside any network: its layers, their outputs, and its attention."""

from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from html import escape
from typing import Any

import torch
from torch import Tensor, nn

from seqcast.errors import InputError, unknown_name

ATTENTION_LAYER = "attention.weights"


@dataclass(frozen=True)
class Layer:
    name: str
    kind: str
    shape: tuple[int, ...]
    """Of its output, without the batch axis."""
    parameters: int


@dataclass(frozen=True, repr=False)
class Summary:
    """A network's layers in the order that they run."""

    layers: tuple[Layer, ...]
    parameters: int

    def rows(self) -> list[tuple[str, str, str, str]]:
        """A header, the layers and the total, as text."""
        return [
            ("layer", "kind", "output", "parameters"),
            *((one.name, one.kind, " × ".join(map(str, one.shape)), f"{one.parameters:,}") for one in self.layers),
            ("total", "", "", f"{self.parameters:,}"),
        ]

    def __repr__(self) -> str:
        rows = self.rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("{0:{4}}  {1:{5}}  {2:{6}}  {3:>{7}}".format(*row, *widths) for row in rows)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def summarize(net: nn.Module, run: Callable[[], object]) -> Summary:
    """`run` passes one batch through `net`."""
    layers = dict(net.named_modules())
    leaves = [name for name, layer in layers.items() if next(layer.children(), None) is None]
    return Summary(
        tuple(
            Layer(name, type(layers[name]).__name__, tuple(output.shape[1:]), _count_parameters(layers[name]))
            for name, output in _record(net, run, leaves).items()
        ),
        _count_parameters(net),
    )


def activations(net: nn.Module, run: Callable[[], object], layer: str) -> Tensor:
    """The named layer's output for each batch that `run` passes through `net`, joined along the first axis."""
    names = [name for name, module in net.named_modules() if name and not isinstance(module, nn.ModuleList)]
    if layer not in names:
        raise unknown_name("layer", layer, names, most_listed=len(names))
    return _record(net, run, [layer])[layer]


def attention(net: nn.Module, run: Callable[[], object]) -> Tensor:
    """Weights (sample, query, patch) that sum to one over the patches."""
    if ATTENTION_LAYER not in dict(net.named_modules()):
        raise InputError("This network has no attention layer. Fit the attention or transformer model to see one.")
    return activations(net, run, ATTENTION_LAYER)


def _count_parameters(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())


def _record(net: nn.Module, run: Callable[[], object], names: Collection[str]) -> dict[str, Tensor]:
    outputs: dict[str, list[Tensor]] = {}

    def keep(name: str, _layer: nn.Module, _inputs: Any, output: Any) -> None:
        outputs.setdefault(name, []).append((output[0] if isinstance(output, tuple) else output).cpu())

    net.eval()
    with ExitStack() as hooks, torch.no_grad():
        for name in names:
            hooks.enter_context(net.get_submodule(name).register_forward_hook(partial(keep, name)))
        run()
    return {name: torch.cat(parts) for name, parts in outputs.items()}

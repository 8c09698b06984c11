"""A fitted array model as tensors, from raw sequences to answers. `predict` and ONNX both run this."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from seqcast.arrays.samples import Samples
from seqcast.nets import probe
from seqcast.nets.sequence import Kind, SequenceNet
from seqcast.nets.settings import NetSettings

FARTHEST = 1e4
"""In spreads from the center. Inputs stop here, so that nothing overflows."""


@dataclass(frozen=True)
class Outline:
    """What the training data looked like."""

    samples: int
    shortest: int
    longest: int
    features: int
    outputs: int
    has_gaps: bool
    """If so, the network is also told which values are missing."""
    classifies: bool


class ArrayModel(nn.Module):
    center: Tensor
    spread: Tensor
    target_center: Tensor
    target_spread: Tensor

    def __init__(self, kind: Kind, outline: Outline, settings: NetSettings) -> None:
        super().__init__()
        self.outline = outline
        self.net = SequenceNet(kind, outline.features * (1 + outline.has_gaps), outline.outputs, settings)
        for prefix, width in (("", outline.features), ("target_", outline.outputs)):
            self.register_buffer(f"{prefix}center", torch.zeros(width, dtype=torch.float64))
            self.register_buffer(f"{prefix}spread", torch.ones(width, dtype=torch.float64))

    def forward(self, values: Tensor, lengths: Tensor) -> Tensor:
        """Raw (batch, step, feature) and (batch) to predictions or probabilities (batch, output)."""
        outputs = self.net(*self.prepare(values, lengths)).double()
        if self.outline.classifies:
            return outputs.softmax(dim=1)
        return outputs * self.target_spread + self.target_center

    def prepare(self, values: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Scaled steps and their mask. Each sample is shifted so that its last step ends a patch."""
        # A feature that was constant in training taught nothing, so its later changes are not read.
        scaled = (values.double() - self.center) / torch.where(self.spread > 0, self.spread, torch.inf)
        missing = scaled.isnan()
        steps = torch.where(missing, 0.0, scaled.clamp(-FARTHEST, FARTHEST)).float()
        if self.outline.has_gaps:
            steps = torch.cat([steps, missing.float()], dim=2)
        places = self._places(values.shape[1], lengths)
        mask = places < lengths[:, None]
        steps = steps.gather(1, places.clamp(0, values.shape[1] - 1)[..., None].expand(-1, -1, steps.shape[2]))
        return steps * (places >= 0)[..., None], mask

    @torch.inference_mode()
    def predict(self, samples: Samples) -> NDArray[np.float64]:
        answers = np.empty((len(samples), self.outline.outputs))
        for rows in samples.batches(np.arange(len(samples))):
            answers[rows] = self(*samples.padded(rows)).numpy()
        return answers

    def summary(self) -> probe.Summary:
        blank = torch.zeros(1, self.outline.longest, self.outline.features)
        return probe.summarize(self.net, lambda: self(blank, torch.tensor([self.outline.longest])))

    def activations(self, samples: Samples, layer: str) -> NDArray[np.float32]:
        return probe.activations(self.net, self._runner(samples), layer).numpy()

    def attention(self, samples: Samples) -> NDArray[np.float32]:
        """(sample, step). A patch's weight is shared among its real steps, and padding has none."""
        by_patch, patch = probe.attention(self.net, self._runner(samples))[:, 0], self.net.patch
        lengths = torch.from_numpy(samples.lengths)[:, None]
        shift, steps = -lengths % patch, torch.arange(samples.longest)
        patch_of = ((steps + shift) // patch).clamp(max=by_patch.shape[1] - 1)
        sharers = patch - shift * (patch_of == 0)
        return (by_patch.gather(1, patch_of) / sharers * (steps < lengths)).numpy()

    def _places(self, steps: int, lengths: Tensor) -> Tensor:
        patch = self.net.patch
        return torch.arange(math.ceil(steps / patch) * patch) - (patch - lengths[:, None] % patch) % patch

    def _runner(self, samples: Samples) -> Callable[[], None]:
        def run() -> None:
            longest = samples.longest
            size = samples.rows_at_once(longest)
            for rows in np.split(np.arange(len(samples)), range(size, len(samples), size)):
                self(*samples.padded(rows, longest))

        return run

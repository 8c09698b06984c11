"""Figures as compact JSON for the page. Arrays are binary, and whatever figures share is stored once."""

import json
from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seqcast.report.style import Figure

_as_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
SINGLE_PRECISION_SPREAD = 1e-3
"""Values that differ by less than this share of their size need double precision to be drawn."""


class Packer:
    """Gives each distinct part a number. `unpack` in page.js puts a figure together again."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self.size = 0

    def pack(self, figure: Figure) -> list[Any]:
        """The layout's number, and for each trace the numbers of its style and of its arrays."""
        packed: list[Any] = [self._number(_as_json(figure["layout"]))]
        for trace in figure["data"]:
            arrays = {key: self._array(one) for key, one in trace.items() if isinstance(one, np.ndarray)}
            style = {key: one for key, one in trace.items() if key not in arrays}
            packed.append([self._number(_as_json(style)), arrays])
            self.size += 8 + 10 * len(arrays)
        return packed

    def to_json(self, **packed: Any) -> str:
        """Safe inside a script element, whatever text it holds."""
        return f'{{"parts":[{",".join(self._numbers)}],{_as_json(packed)[1:]}'.replace("<", "\\u003c")

    def _array(self, values: NDArray[Any]) -> int:
        if values.dtype.kind == "M":
            kind, values = "t", values.astype("datetime64[ms]").astype("<f8")
        else:
            low, high = (extreme.reduce(values, initial=np.nan, dtype=float) for extreme in (np.fmin, np.fmax))
            size = max(-low, high)
            is_fine = high - low < SINGLE_PRECISION_SPREAD * size or size > 2**24 or size < 1e-30
            kind, values = ("d", values.astype("<f8")) if is_fine else ("f", values.astype("<f4"))
        return self._number(f'"{kind}{b64encode(values.tobytes()).decode()}"')

    def _number(self, part: str) -> int:
        if part not in self._numbers:
            self._numbers[part] = len(self._numbers)
            self.size += len(part) + 1 + 5 * part.count("<")
        return self._numbers[part]

"""The model file: safetensors arrays, with JSON and a checksum in the header. Loading one runs no code."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from seqcast.errors import InputError
from seqcast.store.atomic import PathLike, atomic_file

FORMAT_VERSION = 2
MOST_BYTES = 2 * 1024**3
_HEADER_KEY = "seqcast"


@dataclass(frozen=True)
class Saved:
    """A fitted model as plain data. It can be pickled, so it is also what travels to other processes."""

    kind: str
    state: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    format: int = FORMAT_VERSION


def write_model(saved: Saved, path: PathLike) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in saved.arrays.items()}
    state = json.dumps(saved.state, ensure_ascii=False)
    header = {"format": saved.format, "kind": saved.kind, "state": state}
    header["sha256"] = _checksum(saved.kind, state, arrays)
    # One key, because safetensors writes several in no fixed order.
    content = safetensors.numpy.save(arrays, metadata={_HEADER_KEY: json.dumps(header, ensure_ascii=False)})
    if len(content) > MOST_BYTES:
        raise InputError(f"This model is over the limit of {MOST_BYTES >> 30} GB for a model file. Make it smaller.")
    with atomic_file(path) as scratch:
        scratch.write_bytes(content)


def read_model(path: PathLike) -> Saved:
    path = Path(path)
    if not path.is_file():
        raise InputError(f"There is no model file at {path}. `forecast` and `classify` write one as model.seqcast.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over the limit of {MOST_BYTES >> 30} GB for a model file. Check the path.")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()[_HEADER_KEY])
            if header["format"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format {header['format']}, and this seqcast reads up to format "
                    f"{FORMAT_VERSION}. Upgrade seqcast to open it."
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["format"] < 1 or header["sha256"] != _checksum(header["kind"], header["state"], arrays):
            raise damaged(path)
        return Saved(header["kind"], json.loads(header["state"]), arrays, header["format"])
    except InputError:
        raise
    except safetensors.SafetensorError, ValueError, KeyError, TypeError, AttributeError, RecursionError:
        raise damaged(path) from None


def looks_like_model(path: PathLike) -> bool:
    """Whether to open `path` as a model and not as data. A damaged model still looks like one."""
    path = Path(path)
    if path.suffix == ".seqcast" or not path.is_file():
        return path.suffix == ".seqcast"
    with path.open("rb") as file:
        return file.read(64)[8:].startswith(f'{{"__metadata__":{{"{_HEADER_KEY}"'.encode())


def damaged(path: PathLike) -> InputError:
    return InputError(
        f"{path} is damaged, or is not a seqcast model: it was cut short or altered. "
        "Copy it again, or train the model again."
    )


def _checksum(kind: str, state: str, arrays: dict[str, NDArray[Any]]) -> str:
    digest = hashlib.sha256(json.dumps([kind, state]).encode())
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.dtype.str, array.shape]).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()

"""Where training runs, and with which random numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import torch

from seqcast.errors import InputError
from seqcast.settings import Between

type Seed = Annotated[int, Between(0, 2**31 - 1)]


def choose_device(name: str) -> torch.device:
    """`auto` takes CUDA where there is one, and otherwise the CPU."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    present = ["cpu", *(["mps"] if torch.backends.mps.is_available() else [])]
    if name not in present and torch.cuda.is_available():
        present += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name not in present:
        raise InputError(f"There is no device {name!r} on this machine. Use auto or {' or '.join(present)}.")
    return torch.device(name)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the generators of the CPU and `device`, and give the caller's state back afterwards."""
    on_cpu = device.type == "cpu"
    with torch.random.fork_rng(devices=[] if on_cpu else [device], device_type=device.type):
        torch.default_generator.manual_seed(seed)
        if not on_cpu:
            state = torch.Generator(device).manual_seed(seed).get_state()
            torch.get_device_module(device).set_rng_state(state, device)
        yield

"""Where a stamp lies in the day, the week and the year."""

import torch
from torch import Tensor

DAY = 86_400
WEEK = 7 * DAY
YEAR = 31_556_952


def usable_cycles(step_seconds: float, steps: int) -> tuple[int, ...]:
    """The cycles that are longer than a step, and that the data has seen at least twice."""
    return tuple(cycle for cycle in (DAY, WEEK, YEAR) if 1.5 * step_seconds < cycle <= steps * step_seconds / 2)


def phases(times: Tensor, cycles: tuple[int, ...]) -> Tensor:
    """Clock seconds (...) to (..., cycle), each from 0 to 1."""
    lengths = torch.tensor(cycles, dtype=torch.int64, device=times.device)
    return (times[..., None] % lengths).float() / lengths.float()


def harmonics(cycles: tuple[int, ...], step_seconds: float, rich: bool) -> Tensor:
    """(cycle, wave): how often each wave turns in a cycle. Rich waves can draw any usual weekly profile."""
    most = {DAY: 8, WEEK: 21, YEAR: 6 if step_seconds > DAY else 3} if rich else {DAY: 2, WEEK: 3, YEAR: 1}
    waves = [
        (index, turns)
        for index, cycle in enumerate(cycles)
        for turns in range(1, min(most[cycle], round(cycle / step_seconds) // 2) + 1)
        if not (cycle == WEEK and DAY in cycles and turns % 7 == 0)
    ]
    table = torch.zeros(len(cycles), len(waves))
    for wave, (index, turns) in enumerate(waves):
        table[index, wave] = turns
    return table


def waves(phase: Tensor, turns: Tensor) -> Tensor:
    """Phases (..., cycle) to sines and cosines (..., 2 * wave)."""
    angle = phase @ turns * (2 * torch.pi)
    return torch.cat([angle.sin(), angle.cos()], dim=-1)

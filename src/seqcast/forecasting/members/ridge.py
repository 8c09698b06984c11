"""Ridge regression to every step at once. One set of moment matrices serves all the penalties tried."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import torch
from torch import Tensor

STRENGTHS = (1e-4, 1e-3, 1e-2, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1e4)
LEAST_GAIN = 0.0003
NEAR_STEPS = (1, 4, 12, 24)
"""The ends of the horizon's first stretches. These follow the last readings closely, so each has its own easing."""
EASINGS = (1, 32, 1024, 32768)
LEAST_GAIN_BY_EASING = 0.005
ROBUST_ROUNDS = 4
OVERSHOOT = 1.6
"""Each robust round steps this far, to need fewer of them. Below 2 it cannot diverge."""


@dataclass(frozen=True)
class Penalty:
    lookback: int
    """Features that read further back are left out."""
    strengths: dict[str, float]
    """By group of features, relative to the group's mean square."""
    sharing: float = 1.0
    """How much each target learns from the other targets' rows."""
    easings: Sequence[int] = ()
    """For each of the first steps: readings younger than this are penalised less, in proportion to their age."""


class Ridge:
    """Rows (group, row, feature) to labels (group, row, step), NaN where missing. A group is a target."""

    def __init__(self, rows: Tensor, labels: Tensor, groups: list[str], ages: Tensor) -> None:
        self.rows, self.labels, self.groups, self.ages = rows, labels, groups, ages
        self.gram = (rows.mT @ rows).cpu().double()
        self.moments = self._moments(labels.nan_to_num())
        squares = self.gram.diagonal(dim1=1, dim2=2).mean(0)
        masks = {name: torch.tensor([group == name for group in groups]) for name in dict.fromkeys(groups)}
        self.sizes = {name: squares[mask].mean().item() + 1e-9 for name, mask in masks.items()}

    def solve(self, penalty: Penalty, robust: bool = False) -> Tensor:
        """Weights (group, feature, step). Robust ones come near the least absolute error."""
        parts, start = [], 0
        for easing, run in groupby([*penalty.easings, *[1] * (self.labels.shape[2] - len(penalty.easings))]):
            end = start + len([*run])
            parts.append(self._solve(penalty, easing, slice(start, end), robust))
            start = end
        return torch.cat(parts, dim=2)

    def _solve(self, penalty: Penalty, easing: int, steps: slice, robust: bool) -> Tensor:
        used = (self.ages <= penalty.lookback).nonzero()[:, 0]
        by_age = (1 + self.ages / 200) * torch.where(self.ages > 0, self.ages / easing, 1).clamp(max=1)
        # Below the least strength, the rounding in the moments can outweigh the penalty and wreck the solution.
        strengths = (by_age * torch.tensor([penalty.strengths[name] for name in self.groups])).clamp(min=STRENGTHS[0])
        diagonal = strengths.double() * torch.tensor([self.sizes[name] for name in self.groups], dtype=torch.float64)
        gram = _share(self.gram[:, used[:, None], used], penalty.sharing) + diagonal[used].diag()
        factor = torch.linalg.cholesky_ex(gram).L

        def weights_for(moments: Tensor) -> Tensor:
            solved = torch.cholesky_solve(_share(moments[:, used], penalty.sharing), factor)
            weights = torch.zeros(len(solved), *moments.shape[1:]).index_copy(1, used, solved.float())
            return weights.to(self.rows.device)

        weights = weights_for(self.moments[..., steps])
        for _ in range(ROBUST_ROUNDS if robust else 0):
            # Wild labels move toward the fit, and missing ones onto it, where they pull no way at all.
            fitted = self.rows @ weights
            errors = self.labels[..., steps] - fitted
            limit = errors.abs().nanmean(dim=1, keepdim=True).nan_to_num()
            calmer = fitted + errors.nan_to_num().clamp(-limit, limit)
            weights = weights + OVERSHOOT * (weights_for(self._moments(calmer)) - weights)
        return weights

    def choose(self, lookbacks: list[int], errors_of: Callable[[Tensor], Tensor]) -> Penalty:
        """Search one setting at a time, and move only for a clear gain. `errors_of` gives each step's total."""
        best = Penalty(lookbacks[len(lookbacks) // 2], dict.fromkeys(self.sizes, 0.1))
        least = errors_of(self.solve(best)).sum().item()

        def improves(option: Penalty) -> bool:
            nonlocal best, least
            error = errors_of(self.solve(option)).sum().item()
            if gains := error < least * (1 - LEAST_GAIN) or (least != least and error == error):
                best, least = option, error
            return gains

        def walk(names: list[str], stride: int) -> None:
            for direction in (stride, -stride):
                moved = False
                while (option := _stepped(best, names, direction)) != best and improves(option):
                    moved = True
                if moved:
                    return

        walk(list(self.sizes), 2)
        for sharing in (0.2, 0.0) if len(self.gram) > 1 else ():
            improves(replace(best, sharing=sharing))
        for name in self.sizes:
            walk([name], 2)
        for lookback in lookbacks:
            if lookback != best.lookback:
                improves(replace(best, lookback=lookback))
        walk(list(self.sizes), 1)
        return replace(best, easings=self._choose_easings(best, errors_of))

    def _choose_easings(self, penalty: Penalty, errors_of: Callable[[Tensor], Tensor]) -> list[int]:
        errors = torch.stack([errors_of(self._solve(penalty, easing, slice(None), False)) for easing in EASINGS])
        errors = errors.nan_to_num(torch.inf)
        errors[0] *= 1 - LEAST_GAIN_BY_EASING
        stretches = (errors[:, start:end] for start, end in pairwise((0, *NEAR_STEPS)))
        return [EASINGS[stretch.sum(1).argmin()] for stretch in stretches for _ in range(stretch.shape[1])]

    def _moments(self, labels: Tensor) -> Tensor:
        return (self.rows.mT @ labels).cpu().double()


def _stepped(penalty: Penalty, names: list[str], by: int) -> Penalty:
    places = {name: STRENGTHS.index(penalty.strengths[name]) + by for name in names}
    moved = {name: STRENGTHS[max(0, min(place, len(STRENGTHS) - 1))] for name, place in places.items()}
    return replace(penalty, strengths=penalty.strengths | moved)


def _share(moments: Tensor, sharing: float) -> Tensor:
    mean = moments.mean(0, keepdim=True)
    return mean if sharing == 1 else torch.lerp(moments, mean, sharing)

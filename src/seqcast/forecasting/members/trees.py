"""`trees`: one LightGBM for all steps, on the linear member's error."""

from dataclasses import dataclass
from typing import Annotated

import torch
from torch import Tensor

from seqcast.forecasting.bands import size_by_step
from seqcast.forecasting.layout import Layout
from seqcast.forecasting.members.forest import Forest
from seqcast.forecasting.members.member import Base, Member
from seqcast.forecasting.study import Study
from seqcast.forecasting.window import Window
from seqcast.settings import Between, Count

STEPS_PER_WINDOW = 8
VALIDATION_ROWS = 24_000
MOST_SEASONS_BACK = 7
SIZING_WINDOWS = 500


@dataclass(frozen=True)
class TreeSettings:
    rounds: Annotated[int, Between(1, 5000)] = 240
    learning_rate: Annotated[float, Between(1e-4, 1)] = 0.12
    leaves: Annotated[int, Between(2, 1024)] = 48
    rows: Count = 64_000


class Trees(Member):
    corrects_linear = True
    settings: TreeSettings
    step_sizes: Tensor
    """(target, horizon): the linear error at each step over its mean, since near steps need smaller corrections."""

    def __init__(self, layout: Layout, settings: TreeSettings) -> None:
        super().__init__(layout, settings)
        self.forest = Forest()
        self.register_buffer("step_sizes", torch.ones(len(layout.targets), layout.horizon))

    def forward(self, window: Window, base: Tensor) -> Tensor:
        features, unit = self._features(window, base)
        return base + unit * self.step_sizes * self.forest(features.flatten(0, 2)).view(-1, *base.shape[1:])

    def fit(self, study: Study, base: Base) -> None:
        import lightgbm

        some = study.sample(max(16, SIZING_WINDOWS // len(self.layout.targets)))
        sizes = size_by_step((study.labels(some) - study.over(some, base)).cpu())
        self.step_sizes = (sizes / sizes.mean(-1, keepdim=True)).clamp(min=0.05).to(study.device)
        rows_per_window = min(STEPS_PER_WINDOW, self.layout.horizon) * len(self.layout.targets)
        rows, errors, units = self._rows(study, base, study.sample(self.settings.rows // rows_per_window), False)
        parameters = {
            "objective": "huber",
            "alpha": max(0.7 * errors.abs().mean().item(), 1e-6),
            "metric": "l1",
            "learning_rate": self.settings.learning_rate,
            "num_leaves": self.settings.leaves,
            "max_depth": self.settings.leaves.bit_length() + 2,
            "min_data_in_leaf": max(20, len(rows) // 800),
            "feature_fraction": 0.5,
            "bagging_fraction": 0.5,
            "bagging_freq": 5,
            "extra_trees": True,
            "max_bin": 63,
            "bin_construct_sample_cnt": 10_000,
            "boost_from_average": False,
            "use_missing": False,
            "feature_pre_filter": False,
            "force_row_wise": True,
            "deterministic": True,
            "seed": study.seed,
            "num_threads": torch.get_num_threads(),
            "verbosity": -1,
        }
        train = lightgbm.Dataset(rows.numpy(), errors.numpy(), weight=units.numpy())
        if study.validates:
            most = max(1, VALIDATION_ROWS // rows_per_window)
            cutoffs = study.validation[:: -(-len(study.validation) // most)]
            rows, errors, units = self._rows(study, base, cutoffs, True)
            held_out = train.create_valid(rows.numpy(), errors.numpy(), weight=units.numpy())
            stop = lightgbm.early_stopping(20, verbose=False)
            booster = lightgbm.train(parameters, train, self.settings.rounds, [held_out], callbacks=[stop])
            untrained = ((errors.abs() * units).sum() / units.sum()).item()
            gain = 1 - booster.best_score["valid_0"]["l1"] / untrained if untrained else 0.0
            self.choices = {"rounds": booster.best_iteration, "gain": gain}
        else:
            booster = lightgbm.train(parameters, train, self.choices["rounds"])
        self.forest.plant([tree["tree_structure"] for tree in booster.dump_model()["tree_info"]])
        self.forest.to(study.device)

    def _rows(self, study: Study, base: Base, cutoffs: Tensor, held_out: bool) -> tuple[Tensor, Tensor, Tensor]:
        """Features, errors and units for a few steps of each window, drawn at random."""
        generator = torch.Generator().manual_seed(study.seed)
        parts = []
        for batch in study.batches(cutoffs):
            window, labels = study.window(batch), study.labels(batch, held_out)
            forecast = base(window)
            lots = torch.rand(labels.shape, generator=generator).to(study.device) + labels.isnan()
            steps = lots.topk(min(STEPS_PER_WINDOW, self.layout.horizon), largest=False).indices
            features, unit = self._features(window, forecast, steps)
            units = (unit * self.step_sizes).gather(2, steps)
            errors = (labels - forecast).gather(2, steps) / units
            seen = ~errors.isnan()
            parts.append((features[seen], errors[seen], units[seen]))
        rows, errors, units = (torch.cat(part).cpu() for part in zip(*parts, strict=True))
        return rows, errors, units / units.mean()

    def _features(self, window: Window, base: Tensor, steps: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """(batch, target, step, feature), and the unit (batch, target, 1) of the correction."""
        layout, target, season = self.layout, window.target, self.layout.season
        recent = max(season, 8)
        unit = window.volatility(4 * recent)

        def at_steps(values: Tensor) -> Tensor:
            """(batch, 1 or target, horizon) to (batch, target, step)."""
            values = values.expand(base.shape[0], base.shape[1], -1)
            return values if steps is None else values.gather(2, steps)

        forecast = at_steps(base)

        def beside(values: Tensor) -> Tensor:
            return (values - forecast) / unit

        last, lately = target[..., -1:], target[..., -recent:]
        level = lately.mean(-1, keepdim=True)
        step = torch.arange(layout.horizon, device=base.device).float()
        which = torch.arange(base.shape[1], device=base.device).float()[:, None]
        # No feature is a level: trees cannot follow a series to one that they have not seen.
        features = [at_steps(step), which, unit, window.volatility(recent) / unit]
        summaries = [last, level, lately.amin(-1, keepdim=True), lately.amax(-1, keepdim=True)]
        longer = target[..., -MOST_SEASONS_BACK * recent :]
        summaries += [
            longer.amin(-1, keepdim=True),
            longer.amax(-1, keepdim=True),
            _median(lately),
            _median(longer),
        ]
        features.append((level - target[..., -2 * recent :].mean(-1, keepdim=True)) / unit)
        features += map(beside, [*summaries, target.mean(-1, keepdim=True), base.mean(-1, keepdim=True)])
        features += [(last - target[..., -lag - 1, None]) / unit for lag in {1, 3, recent} if lag < layout.lookback]
        for cycle in (cycle for cycle in layout.seasons if cycle <= layout.lookback):
            backs = range(1, min(layout.lookback // cycle, MOST_SEASONS_BACK) + 1)
            earlier = torch.stack([at_steps(target[..., window.seasons_ago(cycle, back)]) for back in backs])
            features += map(beside, [*earlier[:2], earlier.mean(0), earlier.amin(0), earlier.amax(0)])
            then = target[..., -cycle:].mean(-1, keepdim=True)
            features.append((earlier[0] - then - forecast + base.mean(-1, keepdim=True)) / unit)
        if layout.cycles:
            phases = window.phases()
            features += [at_steps(phase[:, None]) for phase in phases.unbind(-1)]
            features.append(phases[:, :1, :1])
        for index in range(window.known.shape[1]):
            before, ahead = window.known_before[:, index, None], window.known_ahead[:, index, None]
            now, usual = at_steps(ahead), before[..., -recent:].mean(-1, keepdim=True)
            features += [now, now - usual, now - ahead.mean(-1, keepdim=True), now - before[..., -1:]]
            if 1 < season <= layout.lookback:
                features.append(now - at_steps(before[..., window.seasons_ago(season)]))
        for index in range(window.past.shape[1]):
            past = window.past[:, index, None]
            features += [past[..., -1:], past[..., -1:] - past[..., -recent:].mean(-1, keepdim=True)]
        # Saved trees know features by number, so a new one goes last.
        padded = torch.cat([base[..., :1], base, base[..., -1:]], dim=-1)
        features += [beside(at_steps(padded[..., :-2])), beside(at_steps(padded[..., 2:])), beside(base[..., :1])]
        # Rounded, so that no tree splits on the float noise around a value that should be zero.
        return (torch.stack([feature.expand_as(forecast) for feature in features], dim=-1) * 1000).round(), unit


def _median(values: Tensor) -> Tensor:
    """Of at most about 50 evenly spaced steps, since sorting is slow."""
    some = values[..., :: values.shape[-1] // 50 + 1]
    return some.topk(some.shape[-1] // 2 + 1, sorted=False).values.amin(-1, keepdim=True)

"""Whether a model beat the obvious guess."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Verdict:
    """`skill` is 1 minus our error over the baseline's. Its 95% interval is None when the test is too small."""

    baseline: str
    skill: float
    skill_low: float | None
    skill_high: float | None

    @property
    def beats_baseline(self) -> bool:
        return self.skill_low is not None and self.skill_low > 0

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"beats_baseline": self.beats_baseline}

    def sentence(self, model: str, error_name: str = "error") -> str:
        baseline = f"the {self.baseline.replace('_', ' ')}"
        if self.baseline.startswith("last_") and self.baseline != "last_value":
            baseline = baseline.replace("the last", "the same time last").replace("last day", "yesterday")
        change = f"its {error_name} was {abs(self.skill):.1%} {'lower' if self.skill >= 0 else 'higher'}"
        if self.skill_low is None or self.skill_high is None:
            return f"The test is too small to say whether {model} beats {baseline}: {change}."
        if self.beats_baseline:
            outcome = "beat"
        else:
            outcome = "did worse than" if self.skill_high < 0 else "did no better than"
            change += "" if self.skill_high < 0 else ", which is within chance"
        interval = f"95% interval for the gain: {self.skill_low:.1%} to {self.skill_high:.1%}"
        return f"The {model} model {outcome} {baseline}: {change} ({interval})."

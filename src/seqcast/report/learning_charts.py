"""Charts of how any model learnt, and of what it used."""

from itertools import islice

import numpy as np

from seqcast.report import style
from seqcast.report.style import BLUE, ORANGE, Figure
from seqcast.training.history import History

MOST_INPUTS = 12


def loss(history: History) -> Figure:
    steps = np.array(history.steps)
    traces = [style.line("Training", steps, np.array(history.loss), BLUE)]
    if history.validation_loss:
        traces.append(style.line("Validation", steps, np.array(history.validation_loss), ORANGE, "dash"))
    last = max(history.steps, default=1)
    return style.figure(
        [style.dotted(trace, 5) if len(steps) <= 30 else trace for trace in traces],
        260,
        xaxis=style.axis("Training step", range=[-0.02 * last, 1.03 * last]),
        yaxis=style.axis("Loss", hoverformat=".4~g"),
        hovermode="x unified",
        showlegend=True,
        **style.upright(history.best_step, "kept", "left" if history.best_step > last / 2 else "right"),
    )


def importance(rises: dict[str, float], error: str, spec: str) -> Figure:
    return style.ranking(dict(islice(rises.items(), MOST_INPUTS)), f"Rise in {error} when shuffled", spec)

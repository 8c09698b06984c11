"""Bring a saved model from an earlier format up to today's, one format at a time."""

from dataclasses import replace

import numpy as np

from seqcast.store.model_file import FORMAT_VERSION, Saved


def migrated(saved: Saved) -> Saved:
    for version in range(saved.format, FORMAT_VERSION):
        saved = replace(_FROM_FORMAT[version](saved), format=version + 1)
    return saved


def _with_even_steps(saved: Saved) -> Saved:
    """In format 1, a forecaster's blend and its trees treat every step of the horizon alike."""
    if saved.kind != "forecaster":
        return saved
    layout = saved.state["predictor"]["layout"]
    added = {"lean": np.zeros(layout["horizon"], dtype=np.float32)}
    if "trees" in saved.state["predictor"]["members"]:
        added["parts.trees.step_sizes"] = np.ones((len(layout["targets"]), layout["horizon"]), dtype=np.float32)
    return replace(saved, arrays=saved.arrays | added)


_FROM_FORMAT = {1: _with_even_steps}

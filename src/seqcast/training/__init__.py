"""The one training loop, with its settings, history, progress and device."""

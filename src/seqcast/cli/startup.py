"""Savings that only a process of our own may make: a library must leave the interpreter as it finds it."""

import sys
from importlib import import_module


def import_lightgbm_alone() -> None:
    """LightGBM imports scikit-learn and pandas if it can, for wrappers that we do not use. That costs a second."""
    hidden = [name for name in ("sklearn", "pandas", "matplotlib") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import_module("lightgbm")
    finally:
        for name in hidden:
            del sys.modules[name]

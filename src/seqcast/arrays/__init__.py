"""The scikit-learn estimators, which learn from plain arrays."""

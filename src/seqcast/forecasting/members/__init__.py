"""The models that a forecaster can name or blend."""

"""From a table to a fitted forecaster, its forecasts and an honest score."""

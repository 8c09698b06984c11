"""Results as charts and pages. Computes no score."""

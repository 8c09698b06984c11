"""Named arrays and JSON to one file and back, and results written whole or not at all."""

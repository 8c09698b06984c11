"""Generated data for the demo, the examples and the docs. None of it was measured."""

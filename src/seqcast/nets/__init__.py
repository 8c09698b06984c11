"""Torch modules, arrays to arrays. They know nothing of tables or files."""

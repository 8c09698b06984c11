"""Flags to API calls, and printing."""

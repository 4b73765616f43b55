"""Measurements. Run each from the repository's root as `uv run python -m benchmarks.NAME`."""

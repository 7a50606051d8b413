"""Measurements behind the figures in the docs. Run `python -m benchmarks.quality` or `python -m benchmarks.races`."""

"""Measuring speed, and comparing it with a baseline."""

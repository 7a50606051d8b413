"""Naming, fetching, importing and storing models."""

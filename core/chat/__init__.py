"""Saved conversations, and what a chat samples with."""

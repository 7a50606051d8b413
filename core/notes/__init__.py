"""Tagging a folder of notes in place: front matter, the index, and safe writes."""

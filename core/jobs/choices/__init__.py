"""Answering with one of a set of labels."""

"""Speculative decoding: draft tokens that are checked in the same step as the next real one."""

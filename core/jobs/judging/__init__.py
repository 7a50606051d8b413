"""Judging whether a condition holds of a text. `filter`, `--choices yes,no` and several labels stand on this."""
